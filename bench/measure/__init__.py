"""The clock, warm-up and one timed trial, inside a worker."""
