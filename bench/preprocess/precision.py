"""Whether scaling, and rounding to float32, would merge values that a tree could split between."""

import numpy as np
import pandas as pd

from bench.dataset.table import sample_positions
from bench.preprocess.columns import NumberScaler, column_kinds
from bench.suite.schema import Scale

SAMPLED_ROWS = 1_000
# scikit-learn's trees take closer values to be equal.
SMALLEST_GAP = 2e-7
# Of the gaps between a column's sampled values. A few close by chance in any column.
MAX_MERGED_SHARE = 0.02


def merges_values(features: pd.DataFrame, scale: Scale) -> bool:
    rows = sample_positions(len(features), SAMPLED_ROWS)
    for name in column_kinds(features)[0]:
        column = features[name].to_numpy()[:, None]
        values = np.unique(column[rows])
        values = values[~np.isnan(values)]
        # Values that differ only by the rounding of a sum were never meant to differ.
        values = values[np.diff(values, prepend=-np.inf) > 4 * np.spacing(np.abs(values))]
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = NumberScaler.fit(column, scale).transform(values).astype(np.float32)
            merged = ~(np.diff(scaled) > SMALLEST_GAP)
        if merged.sum() > MAX_MERGED_SHARE * len(merged):
            return True
    return False
