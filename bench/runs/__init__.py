"""A run on disk: its records, and their summary."""
