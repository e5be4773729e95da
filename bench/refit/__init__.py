"""Refitting a stored run's model, to predict with it or to export it."""
