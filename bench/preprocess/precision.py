"""Whether scaling, and rounding to float32, would merge values that a tree could split between."""

import numpy as np
import pandas as pd

from bench.dataset.table import sample_positions
from bench.preprocess.columns import NumberScaler, column_kinds
from bench.suite.schema import Scale

SAMPLED_ROWS = 1_000
# scikit-learn's trees take closer values to be equal.
SMALLEST_GAP = 2e-7
# Of a column's sampled rows, or of the gaps between them. A few close by chance in any column.
MAX_MERGED_SHARE = 0.02


def merges_values(features: pd.DataFrame, scale: Scale) -> bool:
    rows = sample_positions(len(features), SAMPLED_ROWS)
    for name in column_kinds(features)[0]:
        column = features[name].to_numpy()[:, None]
        values, counts = np.unique(column[rows][~np.isnan(column[rows])], return_counts=True)
        # Values that differ only by the rounding of a sum were never meant to differ.
        differs = np.diff(values, prepend=-np.inf) > 4 * np.spacing(np.abs(values))
        values, counts = values[differs], counts[differs]
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = NumberScaler.fit(column, scale).transform(values).astype(np.float32)
            merged = ~(np.diff(scaled) > SMALLEST_GAP)
        # One gap is enough if many rows lie on both sides of it.
        parted = np.minimum(counts[:-1], counts[1:])[merged].sum()
        if merged.sum() > MAX_MERGED_SHARE * len(merged) or parted > MAX_MERGED_SHARE * len(rows):
            return True
    return False
