"""A score's variance over test sets, from the influence of each row."""

from math import inf, sqrt

import numpy as np

from bench.metrics.metric import Array, Outcome


def variance_of(influences: Array, outcome: Outcome) -> float:
    """Over test sets, from the influence of each of the outcome's rows."""
    of_rows = float((influences**2 * (1 if outcome.repeats is None else outcome.repeats)).sum())
    if outcome.clusters is None:
        return of_rows
    # A few clusters can agree by luck.
    return max(of_rows, float(np.square(by_cluster(influences, outcome)).sum()))


def by_cluster(influences: Array, outcome: Outcome) -> Array:
    """The influences of the outcome's independent parts."""
    if outcome.clusters is None:
        return influences
    sums = np.bincount(outcome.clusters, influences)
    return sums * sqrt(len(sums) / max(len(sums) - 1, 1))


def dof_of(outcome: Outcome | None) -> float:
    """The degrees of freedom of `variance_of`. Given weights, by Satterthwaite's rule."""
    if outcome is None:
        return inf
    if outcome.weights is None:
        return inf if outcome.clusters is None else float(outcome.clusters.max())
    squares = np.square(by_cluster(outcome.weights, outcome))
    return max(float(squares.sum() ** 2 / np.square(squares).sum()) - 1, 1)
