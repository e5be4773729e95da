"""From a data source to a typed Table, with an account of every column and dropped row."""
