"""Choosing, ordering and recording the cases of a run. It renders nothing."""
