"""The blocks of a comparison of runs."""
