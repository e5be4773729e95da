"""Confusion matrices over several splits, and how they stand against the majority baseline."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.stats.summary import Result

Matrices: TypeAlias = NDArray[np.float64]  # split, true class, predicted class

DEVIATIONS = 3


def counts_of(result: Result) -> Matrices:
    return np.array([case.confusion for case in result.cases], dtype=np.float64)


def shares_of_class(counts: Matrices) -> Matrices:
    """Each entry over its true class's rows; masked where a split has none of them."""
    return np.ma.masked_invalid(np.ma.divide(counts, counts.sum(axis=2, keepdims=True)))


def always_predicting(code: int, counts: Matrices) -> Matrices:
    """The matrices of a model that gives one class, on the same test rows."""
    constant = np.zeros_like(counts)
    constant[:, :, code] = counts.sum(axis=2)
    return constant


def share_range(counts: Matrices, entries: object) -> tuple[float, float, float]:
    """The mean share of all rows in the `entries` (an index), and DEVIATIONS below and above."""
    shares = np.array([matrix[entries].sum() / matrix.sum() for matrix in counts])
    mean, margin = shares.mean(), DEVIATIONS * shares.std(ddof=1)
    return mean, mean - margin, mean + margin


def dominates(counts: Matrices, code: int) -> bool:
    """Whether the range of the share predicted rightly lies above that of always giving `code`."""
    right = np.diag_indices(counts.shape[1])
    return share_range(counts, right)[1] > share_range(always_predicting(code, counts), right)[2]
