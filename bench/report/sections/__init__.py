"""The sections of a report. Each is a function that gives its blocks; see page.py."""
