"""Target leakage: columns that predict the target on their own.

Rows are sorted by a column. If neighbours then almost never differ in the target, compared with
rows paired by chance, the column leaks it.
"""

from collections.abc import Container

import numpy as np
import pandas as pd

from bench.dataset.table import SAMPLE_SEED, Table, feature_names
from bench.read.phrases import listed

# The share of chance differences that may remain: about 96% accuracy, or an R² of 0.995 on ranks.
CLASS_SHARE = 0.15
NUMBER_SHARE = 0.005
# About 99%. An honest measurement may sort several classes into bands, as a petal's width does.
STRICT_CLASS_SHARE = 0.05
# About 94%. That a cell is filled is rarely an honest sign of the class.
BLANK_SHARE = 0.22
MIN_CHANCE_DIFFERENCES = 8  # fewer could vanish by luck
# A few rows clear most columns; the rest are judged on more.
PREVIEW_ROWS = 500
PREVIEW_SHARE = 0.5
JUDGED_ROWS = 20_000


def leakage_warnings(table: Table, curated: bool = False, times: Container[str] = ()) -> list[str]:
    """The strong features of `curated` data are known to be honest, so the limit is strict.

    The columns `times` cannot leak, since the split tests only their later values.
    """
    origin = feature_names(table.info.columns)
    leaking = _leaking_features(table.features, table.y, curated)
    columns = (origin[name][0].name for name in leaking)
    if not (names := dict.fromkeys(repr(name) for name in columns if name not in times)):
        return []
    which = "each of the columns" if len(names) > 1 else "the column"
    return [
        f"Possible target leakage: {which} {listed(names)} alone predicts the target "
        f"{table.info.dataset.target!r}. If it is not known at the time of prediction, the scores "
        "are too good: leave it out with --drop."
    ]


def _leaking_features(features: pd.DataFrame, y: np.ndarray, strict: bool) -> list[str]:
    """The features that alone predict `y`, which holds class codes or numbers."""
    # In random order, so that equal values are not neighbours because the file is sorted.
    rng = np.random.default_rng(SAMPLE_SEED)
    rows = rng.choice(len(y), min(len(y), JUDGED_ROWS), replace=False)
    is_class = y.dtype.kind == "i"
    target = y[rows] if is_class else pd.Series(y[rows]).rank().to_numpy()
    limit = (STRICT_CLASS_SHARE if strict else CLASS_SHARE) if is_class else NUMBER_SHARE
    band_limit = STRICT_CLASS_SHARE if is_class and y.max() > 1 else limit

    def leaks(values: np.ndarray, is_ordered: bool, limit: float) -> bool:
        preview = _shares_left(values[rows[:PREVIEW_ROWS]], target[:PREVIEW_ROWS], is_ordered)
        if np.fmin(*preview) > PREVIEW_SHARE:
            return False
        within, in_bands = _shares_left(values[rows], target, is_ordered)
        return within <= limit or in_bands <= band_limit

    found = []
    for name, column in features.items():
        if column.dtype == np.float64:
            values = column.to_numpy()
            blank, leaking = np.isnan(values), leaks(values, True, limit)
        elif isinstance(column.dtype, pd.CategoricalDtype):
            blank, leaking = column.array.codes < 0, leaks(column.array.codes, False, limit)
        else:
            blank, leaking = (column == "").to_numpy(), False
        if leaking or (is_class and blank.any() and leaks(blank, False, BLANK_SHARE)):
            found.append(str(name))
    return found


def _shares_left(values: np.ndarray, target: np.ndarray, is_ordered: bool) -> tuple[float, float]:
    """How much equal, and all, neighbours differ in the target, as a share of chance.

    NaN where too few tell.
    """
    order = np.argsort(values, kind="stable")
    values, target = values[order], target[order]
    is_class, steps = target.dtype.kind == "i", np.diff(target)
    differences = steps != 0 if is_class else steps**2
    tied = (values[1:] == values[:-1]) | np.isnan(values[:-1])  # missing values sort last

    def share(left: float, pairs: int, among: np.ndarray) -> float:
        if is_class:
            shares = np.bincount(among) / len(among)
            expected = evidence = float(pairs * (1 - shares @ shares))
        else:
            expected = pairs * (2 * among.var())
            evidence = pairs / 2 if expected > 0 else 0
        return float(left / expected) if evidence >= MIN_CHANCE_DIFFERENCES else np.nan

    # Where values repeat, each may stand for its own target, in any order.
    within = np.nan
    if tied.sum() >= len(tied) * (0.9 if is_ordered else 0.5):
        within = share(differences[tied].sum(), tied.sum(), target[1:][tied])
    if not is_ordered:
        return within, np.nan
    # Classes that lie in bands differ at the edges of the bands.
    edges = min(len(pd.unique(target)) - 1, differences[~tied].sum()) if is_class else 0
    return within, share(differences.sum() - edges, len(tied) - edges, target)
