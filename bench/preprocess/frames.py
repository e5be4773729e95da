"""The pipeline's encoder for models that take a data frame, with its categories."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from bench.dataset.table import feature_names
from bench.preprocess.columns import column_kinds
from bench.preprocess.encoding import MatrixEncoder
from bench.records.schema import ColumnUse
from bench.suite.schema import Preprocessing

MISSING_LEVEL = "(missing)"


class FrameEncoder(MatrixEncoder):
    """With "none", the user's own columns and labels. With "native", numbers stand for both.

    The libraries refuse some characters in either. To them, a level that training lacks is missing.
    """

    def __init__(self, settings: Preprocessing, columns: Sequence[ColumnUse]) -> None:
        self.settings, self.columns = settings, columns

    def fit(self, frame: pd.DataFrame, y: None = None) -> Self:
        self.numbers_, categories, _ = column_kinds(frame)
        self.levels_ = {}
        self._fit_numbers(frame)
        self.categories_ = {name: _trained_levels(self._filled(frame[name])) for name in categories}
        return self

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        scaled = (self._filled_numbers(frame) - self.scaler_.mean) / self.scaler_.scale
        columns = {name: each.array for name, each in frame.items() if name not in self.correlated_}
        columns |= dict(zip(self.numbers_, scaled.T, strict=True))
        is_native = self.settings.encoding == "native"
        for name, trained in self.categories_.items():
            column = self._filled(frame[name])
            if is_native:
                codes = column.cat.set_categories(trained).cat.codes
                columns[name] = pd.Categorical.from_codes(codes, range(max(len(trained), 1)))
            else:
                columns[name] = column.array
        if is_native:
            return pd.DataFrame({f"c{n}": column for n, column in enumerate(columns.values())})
        return pd.DataFrame(self._as_in_the_file(frame, columns))

    def _filled(self, column: pd.Series) -> pd.Series:
        if self.settings.missing != "level":
            return column
        levels = column.cat.categories.union([MISSING_LEVEL], sort=False)
        return column.cat.set_categories(levels).fillna(MISSING_LEVEL)

    def _as_in_the_file(self, frame: pd.DataFrame, columns: dict[str, object]) -> dict[str, object]:
        """A date is one column again, and not its parts."""
        whole: dict[str, object] = {}
        for name, (use, part) in feature_names(self.columns).items():
            if part in ("days", "hour"):
                unit = "D" if part == "days" else "h"
                span = pd.to_timedelta(frame[name].to_numpy(), unit).round("s")
                whole[use.name] = span + whole.get(use.name, pd.Timestamp(0))
            elif not part and name in columns:
                whole[name] = columns[name]
        return whole


class CategoryAdapter(TransformerMixin, BaseEstimator):
    """Recodes a "native" frame's levels as `adapter(frame, training frame)` does."""

    def __init__(self, adapter: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]) -> None:
        self.adapter = adapter

    def fit(self, frame: pd.DataFrame, y: None = None) -> Self:
        self.recoded_ = {}  # by code, from that of a missing value, which is -1
        for name, column in frame.select_dtypes("category").items():
            codes = np.arange(-1, len(column.cat.categories))
            each = pd.DataFrame({name: pd.Categorical.from_codes(codes, dtype=column.dtype)})
            self.recoded_[name] = self.adapter(each, frame[[name]])[name].array
        return self

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        codes = {name: frame[name].cat.codes.to_numpy(np.intp) + 1 for name in self.recoded_}
        return frame.assign(**{name: self.recoded_[name][each] for name, each in codes.items()})


def _trained_levels(column: pd.Series) -> pd.Index:
    codes = column.cat.codes.to_numpy()
    return column.cat.categories[np.flatnonzero(np.bincount(codes[codes >= 0]))]
