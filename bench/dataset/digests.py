"""Summaries of a column that stay small however many rows it has, for judging new rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.dataset.table import FEATURE_USES, first_features
from bench.records.schema import ColumnUse

KEPT_AT_AN_END = 16  # more values than the search for sentinels looks at
MAX_EXPANDED = 20_000
MAX_SAMPLED = 2_000
END_ROWS = 5


@dataclass(frozen=True, eq=False)
class Extremes:
    """The lowest and highest values, sorted. Rows between them count for the last of the low."""

    values: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    counts: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> Self:
        return cls._trimmed(*np.unique(values, return_counts=True))

    def joined(self, other: Self) -> Self:
        if not len(self.values):
            return other
        values, places = np.unique([*self.values, *other.values], return_inverse=True)
        counts = np.bincount(places, np.concatenate([self.counts, other.counts]))
        return self._trimmed(values, counts.astype(np.int64))

    def spans(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        low, high = self.values.min(initial=np.inf), self.values.max(initial=-np.inf)
        return (values >= low) & (values <= high)

    def expanded(self) -> NDArray[np.float64]:
        """A column with these values, in their shares of the rows. What repeats still does."""
        scaled = (self.counts * min(1, MAX_EXPANDED / self.counts.sum())).astype(np.int64)
        return np.repeat(self.values, np.maximum(scaled, np.minimum(self.counts, 2)))

    @classmethod
    def _trimmed(cls, values: NDArray[np.float64], counts: NDArray[np.int64]) -> Self:
        if len(values) <= 2 * KEPT_AT_AN_END:
            return cls(values, counts)
        middle = slice(KEPT_AT_AN_END, -KEPT_AT_AN_END)
        counts[KEPT_AT_AN_END - 1] += counts[middle].sum()
        return cls(np.delete(values, middle), np.delete(counts, middle))


class Sample:
    """The first few values, then evenly spaced ones: the same however they are cut into parts."""

    def __init__(self) -> None:
        self._values, self._places = np.empty(0), np.empty(0, np.int64)
        self._seen, self._step = 0, 1

    def add(self, values: NDArray[np.float64]) -> None:
        places = np.append(self._places, self._seen + np.arange(len(values)))
        self._seen += len(values)
        while self._seen > MAX_SAMPLED * self._step:
            self._step *= 2
        kept = (places % self._step == 0) | (places < END_ROWS)
        self._values, self._places = np.append(self._values, values)[kept], places[kept]

    def without(self, codes: Sequence[float]) -> NDArray[np.float64]:
        return self._values[~np.isin(self._values, codes)] if codes else self._values


@dataclass(frozen=True)
class Sizes:
    """Of the numbers other than 0, without their signs."""

    distinct: int = 0
    low: float = nan
    median: float = nan
    high: float = nan
    start: float = nan  # the median of the first few
    end: float = nan

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> Self:
        if not len(sizes := np.abs(values[values != 0])):
            return cls()
        parts = (sizes, sizes[:END_ROWS], sizes[-END_ROWS:])
        median, start, end = (float(np.median(part)) for part in parts)
        return cls(
            len(np.unique(sizes)), float(sizes.min()), median, float(sizes.max()), start, end
        )


@dataclass(frozen=True, eq=False)
class Trained:
    """What a column held in the training rows."""

    rows: int
    missing: int
    levels: Mapping[str, int] = field(default_factory=dict)  # their rows, commonest first
    extremes: Extremes = field(default_factory=Extremes)
    sizes: Sizes = field(default_factory=Sizes)


def summarise(uses: Iterable[ColumnUse], features: pd.DataFrame) -> dict[str, Trained]:
    """By the name of each column in use."""
    used = [use for use in uses if use.use in FEATURE_USES]
    first = first_features(used)
    return {use.name: _summary(use, features[first[use.name]]) for use in used}


def _summary(use: ColumnUse, feature: pd.Series) -> Trained:
    is_missing = (feature == "" if use.use == "text" else feature.isna()).to_numpy()
    counts = len(feature), int(is_missing.sum())
    if use.use == "category":
        return Trained(*counts, feature.value_counts().to_dict())
    if use.use == "number" or (use.use == "date" and use.values[0] == "days"):
        values = feature.to_numpy()[~is_missing]
        return Trained(*counts, {}, Extremes.of(values), Sizes.of(values))
    return Trained(*counts)
