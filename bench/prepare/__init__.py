"""From a table to the matrices of one fold. All of it learns from training rows only."""
