"""Summaries, intervals, the choice of model and comparisons. It knows nothing of presentation."""
