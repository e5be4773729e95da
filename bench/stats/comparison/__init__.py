"""Runs side by side: what is faster, slower, better or worse, and whether a gate trips."""
