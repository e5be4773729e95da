"""Passes over a table that accumulate in float64, without a float64 copy of it.

Sums are taken in a fixed order, so results repeat exactly.
"""
