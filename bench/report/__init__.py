"""A run's report, made from its records alone."""
