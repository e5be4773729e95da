"""The Python interface: the commands' own code paths, with data frames for results."""
