"""From a suite to records: what to run, in which order, and where."""
