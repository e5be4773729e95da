"""Matplotlib figures of the charts that charts.py describes."""
