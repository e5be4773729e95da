"""From typed columns to a data set: its target, features and rows."""
