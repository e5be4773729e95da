"""Parity checks: a GPU engine runs a model only once it has matched scikit-learn on a sample."""
