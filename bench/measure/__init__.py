"""Timing estimators, inside a worker."""
