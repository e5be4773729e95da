"""A frame's category columns, as each model that takes categories needs them."""

import numpy as np
import pandas as pd

MAX_BINNED_LEVELS = 255  # histogram boosting takes no more
# LightGBM and histogram boosting split on no rarer level. XGBoost does, and among many it finds
# some that fit any noise.
MIN_LEVEL_ROWS = 10
MANY_LEVELS = 50


def for_histogram_boosting(
    frame: pd.DataFrame, training: pd.DataFrame, max_bins: int = MAX_BINNED_LEVELS
) -> pd.DataFrame:
    return _pooled(frame, training, max_bins, 1, max_bins - 1)


def for_xgboost(frame: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    return _pooled(frame, training, MANY_LEVELS, MIN_LEVEL_ROWS, None)


def for_catboost(frame: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """It takes a missing number, but not a missing category."""
    filled = {
        name: column.cat.set_categories(column.cat.categories.union([-1])).fillna(-1)
        for name, column in frame.select_dtypes("category").items()
    }
    return frame.assign(**filled)


def _pooled(
    frame: pd.DataFrame, training: pd.DataFrame, past: int, min_rows: int, max_kept: int | None
) -> pd.DataFrame:
    """In each column of more than `past` levels, all but the commonest become one."""
    pooled = {}
    for name, column in training.select_dtypes("category").items():
        if len(column.cat.categories) > past:
            counts = column.value_counts(sort=False).to_numpy()
            kept = np.argsort(-counts, kind="stable")[: np.sum(counts >= min_rows)][:max_kept]
            recode = np.full(len(counts) + 1, len(kept))
            recode[kept], recode[-1] = np.arange(len(kept)), -1  # a missing value's code is -1
            codes = recode[frame[name].cat.codes.to_numpy()]
            pooled[name] = pd.Categorical.from_codes(codes, range(len(kept) + 1))
    return frame.assign(**pooled)
