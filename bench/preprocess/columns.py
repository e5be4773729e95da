"""What is learnt of single columns: a number's fill and scale, and a category's levels."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.suite.schema import Scale

Floats: TypeAlias = NDArray[np.float64]


def column_kinds(frame: pd.DataFrame) -> tuple[list[str], list[str], list[str]]:
    """The names of the number, category and text columns."""
    numbers, categories, texts = list[str](), list[str](), list[str]()
    for name, dtype in frame.dtypes.items():
        is_category = isinstance(dtype, pd.CategoricalDtype)
        (categories if is_category else numbers if dtype == np.float64 else texts).append(name)
    return numbers, categories, texts


@dataclass(frozen=True)
class NumberScaler:
    """Fills missing values with `fill`, then subtracts `mean` and divides by `scale`."""

    fill: Floats
    mean: Floats
    scale: Floats

    @classmethod
    def fit(cls, values: Floats, method: Scale) -> Self:
        fill = values.mean(axis=0)
        for column in np.flatnonzero(np.isnan(fill)):
            known = values[~np.isnan(values[:, column]), column]
            fill[column] = known.mean() if len(known) else 0
        mean, scale = np.zeros(len(fill)), np.ones(len(fill))
        values = cls(fill, mean, scale).filled(values)
        if method == "standard":
            mean, scale = values.mean(axis=0), values.std(axis=0)
        elif method == "max":
            scale = np.abs(values).max(axis=0)
        constant = scale <= len(values) * np.finfo(float).eps * np.abs(mean)
        return cls(fill, mean, np.where(constant, 1, scale))

    def transform(self, values: Floats) -> Floats:
        return (self.filled(values) - self.mean) / self.scale

    def filled(self, values: Floats) -> Floats:
        missing = np.isnan(values)
        return np.where(missing, self.fill, values) if missing.any() else values

    def scaled(self, frame: Any, frames: Any) -> Any:
        """A pandas or cuDF frame with no missing value; `frames` is its library."""
        mean, scale = (frames.Series(v, index=frame.columns) for v in (self.mean, self.scale))
        return (frame - mean) / scale


@dataclass(frozen=True)
class Ranks:
    """Each number's place among its column's training values, from 0 to 1. NaN stays NaN."""

    distinct: list[Floats]

    @classmethod
    def fit(cls, values: Floats) -> Self:
        known = (np.unique(column[~np.isnan(column)]) for column in values.T)
        return cls([column if len(column) else np.zeros(1) for column in known])

    def transform(self, values: Floats) -> Floats:
        ranks = np.empty(values.shape, order="F")
        for place, known in enumerate(self.distinct):
            ranks[:, place] = np.interp(values[:, place], known, np.linspace(0, 1, len(known)))
        return np.where(np.isnan(values), np.nan, ranks)


@dataclass(frozen=True)
class LevelCodes:
    """A category's codes: its kept levels, then the rarer ones as one, then missing values."""

    kept: pd.Index
    has_other: bool
    has_missing: bool

    @classmethod
    def fit(cls, column: pd.Series, limit: int | None) -> Self:
        categories, codes = column.cat.categories, column.cat.codes.to_numpy(np.intp)
        missing, *counts = np.bincount(codes + 1, minlength=len(categories) + 1)
        commonest = np.argsort(-np.array(counts), kind="stable")[: np.count_nonzero(counts)]
        kept = np.sort(commonest[:limit])
        return cls(categories[kept], len(kept) < len(commonest), bool(missing))

    @property
    def names(self) -> list[str]:
        more = {"(other)": self.has_other, "(missing)": self.has_missing}
        return [*self.kept, *(name for name, present in more.items() if present)]

    def codes(self, column: pd.Series) -> NDArray[np.int32]:
        """What training never saw gets the code after the last, which has no one-hot column."""
        unseen = len(self.kept) + self.has_other + self.has_missing
        known = self.kept.get_indexer(column.cat.categories)
        known[known < 0] = len(self.kept) if self.has_other else unseen
        recode = np.append(known, unseen - self.has_missing).astype(np.int32)
        return recode[column.cat.codes.to_numpy()]  # a missing value's code is -1
