"""Friedman's test of models' ranks over tables, and Nemenyi's critical difference (Demšar 2006)."""

from functools import cache
from math import inf, sqrt

import numpy as np

from bench.metrics import Array
from bench.stats.uncertainty import ALPHA

# With fewer, not even a model that always beats its one rival is significant: 2 / 2⁵ > 0.05.
MIN_TABLES = 6
PERMUTATIONS = 4_999


def ranks_of(scores: Array) -> Array:
    """Within each row, from 1 for the highest. Equal scores share the mean of their places."""
    ours, theirs = scores[..., :, None], scores[..., None, :]
    is_equal = np.isclose(ours, theirs, rtol=1e-9, atol=0)
    return ((theirs > ours) & ~is_equal).sum(-1) + (is_equal.sum(-1) + 1) / 2


def friedman(ranks: Array) -> float:
    """The p-value against all models being alike, from ranks by table and model.

    It is found by permuting each table's ranks, which holds for ties and for few tables, where
    the chi-squared and F approximations do not.
    """
    rng, sums = np.random.default_rng(0), np.zeros((PERMUTATIONS, ranks.shape[1]))
    for row in ranks:
        sums += rng.permuted(np.broadcast_to(row, sums.shape), axis=1)
    as_large = np.square(sums).sum(1) >= np.square(ranks.sum(0)).sum()
    return float(as_large.sum() + 1) / (PERMUTATIONS + 1)


def critical_difference(models: int, tables: int) -> float:
    """Mean ranks that are further apart differ, at the 5% level for all pairs together."""
    return _studentized_range(models) * sqrt(models * (models + 1) / (12 * tables))


@cache
def _studentized_range(models: int) -> float:
    from scipy.stats import studentized_range  # slow to import

    return float(studentized_range.ppf(1 - ALPHA, models, inf))
