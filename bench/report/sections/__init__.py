"""The sections of a report. Each is a function that returns its blocks; see page.py."""
