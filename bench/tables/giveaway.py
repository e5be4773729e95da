"""Finds columns that tell the target on their own.

Rows are sorted by a column. If neighbours then almost never differ in the target, compared with
rows paired by chance, the column gives it away.
"""

import numpy as np
import pandas as pd

from bench.tables.table import SAMPLE_SEED

# The share of chance differences that may remain: about 99% accuracy, or an R² of 0.995 on ranks.
CLASS_SHARE = 0.05
NUMBER_SHARE = 0.005
MIN_CHANCE_DIFFERENCES = 8  # fewer could vanish by luck
# A few rows clear most columns; the rest are judged on more.
GLANCE_ROWS = 500
GLANCE_SHARE = 0.5
JUDGED_ROWS = 20_000


def give_aways(features: pd.DataFrame, y: np.ndarray) -> list[str]:
    """The features that alone predict `y`, which holds class codes or numbers."""
    # In random order, so that equal values are not neighbours because the file is sorted.
    rng = np.random.default_rng(SAMPLE_SEED)
    rows = rng.choice(len(y), min(len(y), JUDGED_ROWS), replace=False)
    is_class = y.dtype.kind == "i"
    target = y[rows] if is_class else pd.Series(y[rows]).rank().to_numpy()
    glance = _Judge(target[:GLANCE_ROWS], is_class)
    judge = _Judge(target, is_class)
    found = []
    for name, column in features.items():
        is_category = isinstance(column.dtype, pd.CategoricalDtype)
        if not is_category and column.dtype != np.float64:
            continue
        values = column.array.codes if is_category else column.to_numpy()
        # Too few rows to tell gives NaN, which passes the glance and fails the judgement.
        if glance.share_left(values[rows[:GLANCE_ROWS]], is_category) > GLANCE_SHARE:
            continue
        if judge.share_left(values[rows], is_category) <= (
            CLASS_SHARE if is_class else NUMBER_SHARE
        ):
            found.append(str(name))
    return found


class _Judge:
    def __init__(self, target: np.ndarray, is_class: bool) -> None:
        self.target, self.is_class = target, is_class
        shares = np.bincount(target) / len(target) if is_class else np.ones(1)
        self.chance = float(1 - shares @ shares if is_class else 2 * target.var())
        self.boundaries = int(np.count_nonzero(shares)) - 1

    def share_left(self, values: np.ndarray, is_category: bool) -> float:
        """How much neighbours differ in the target, as a share of chance."""
        order = np.argsort(values, kind="stable")
        values, steps = values[order], np.diff(self.target[order])
        differences = steps != 0 if self.is_class else steps**2
        tied = (values[1:] == values[:-1]) | (np.isnan(values[1:]) & np.isnan(values[:-1]))
        if tied.sum() * 2 >= len(tied) and (is_category or tied.mean() > 0.9):
            pairs, left = int(tied.sum()), float(differences[tied].sum())
        elif is_category:
            return np.nan
        else:
            free = min(self.boundaries, int(np.count_nonzero(differences[~tied])))
            pairs, left = len(tied) - free, float(differences.sum()) - free
        expected = pairs * self.chance
        enough = expected if self.is_class else pairs / 2 * (self.chance > 0)
        return left / expected if enough >= MIN_CHANCE_DIFFERENCES else np.nan
