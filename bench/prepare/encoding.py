"""Typed columns to a matrix: learnt once on the host, applied on pandas or cuDF."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from backends.interface import Engine
from bench.suite.schema import Experiment, Scale
from bench.tables.table import MAX_LEVELS

Floats: TypeAlias = NDArray[np.float64]

STEP = "encoding"  # its name among the preparation steps
# Encoded at once. This bounds the float64 copies, and cuDF refuses 2**31 dummies.
CHUNK_CELLS = 2**26
# Frames are stored by column. In blocks that fit the cache, dummies transpose ten times faster.
BLOCK_ROWS = 1024


@dataclass(frozen=True)
class Levels:
    """A category's codes: its kept levels, then the rarer ones as one, then gaps."""

    kept: pd.Index
    has_other: bool
    has_gap: bool

    @property
    def names(self) -> list[str]:
        return [*self.kept, *["(other)"] * self.has_other, *["(missing)"] * self.has_gap]

    def codes(self, column: pd.Series) -> NDArray[np.int32]:
        """What training never saw gets the code after the last, which has no dummy."""
        unseen = len(self.kept) + self.has_other + self.has_gap
        known = self.kept.get_indexer(column.cat.categories)
        known[known < 0] = len(self.kept) if self.has_other else unseen
        recode = np.append(known, unseen - self.has_gap).astype(np.int32)
        return recode[column.cat.codes.to_numpy()]  # a gap's code is -1


@dataclass(frozen=True)
class Scaling:
    shift: Floats
    spread: Floats

    def apply(self, frame: Any, frames: Any) -> Any:
        shift, spread = (frames.Series(v, index=frame.columns) for v in (self.shift, self.spread))
        return (frame - shift) / spread


@dataclass(frozen=True)
class Encoding:
    """The matrix holds numbers (and ordinal codes) in file order, then dummies, then words."""

    numbers: list[str]
    fill: Floats
    scaling: Scaling
    levels: dict[str, Levels]
    one_hot: list[str]
    dummy_scaling: Scaling | None
    words: dict[str, Any]  # a fitted TfidfVectorizer for each text column
    correlated: list[str]
    dtype: str

    def names(self) -> list[str]:
        dummies = (f"{name}={level}" for name in self.one_hot for level in self.levels[name].names)
        words = (f"{n}: {w}" for n, v in self.words.items() for w in v.get_feature_names_out())
        return [*self.numbers, *dummies, *words]


def kinds(frame: pd.DataFrame) -> tuple[list[str], list[str], list[str]]:
    """The names of the number, category and text columns."""
    numbers, categories, texts = list[str](), list[str](), list[str]()
    for name, dtype in frame.dtypes.items():
        is_category = isinstance(dtype, pd.CategoricalDtype)
        (categories if is_category else numbers if dtype == np.float64 else texts).append(name)
    return numbers, categories, texts


def means(values: Floats) -> Floats:
    """Of each column's known values; 0 where there are none."""
    result = values.mean(axis=0)
    for column in np.flatnonzero(np.isnan(result)):
        known = values[~np.isnan(values[:, column]), column]
        result[column] = known.mean() if len(known) else 0
    return result


def filled(values: Floats, fill: Floats) -> Floats:
    gaps = np.isnan(values)
    return np.where(gaps, fill, values) if gaps.any() else values


def learn_scaling(values: Floats, scale: Scale) -> Scaling:
    shift, spread = np.zeros(values.shape[1]), np.ones(values.shape[1])
    if scale == "standard":
        shift, spread = values.mean(axis=0), values.std(axis=0)
    elif scale == "max":
        spread = np.abs(values).max(axis=0)
    constant = spread <= len(values) * np.finfo(float).eps * np.abs(shift)
    return Scaling(shift, np.where(constant, 1, spread))


def learn(train: pd.DataFrame, experiment: Experiment, scale: Scale) -> Encoding:
    numbers, one_hot, texts = kinds(train)
    ordinal = experiment.encoding == "ordinal"
    levels = {name: _learn_levels(train[name], None if ordinal else MAX_LEVELS) for name in one_hot}
    if ordinal:
        numbers, one_hot = [name for name in train if name not in texts], []
    values = _number_values(train, numbers, levels)
    fill = means(values)
    values, correlated = filled(values, fill), []
    if experiment.max_correlation:
        kept = _uncorrelated(values, experiment.max_correlation)
        correlated = [name for name, keep in zip(numbers, kept, strict=True) if not keep]
        numbers = [name for name in numbers if name not in correlated]
        values, fill = values[:, kept], fill[kept]
    dummy_scaling = None
    if experiment.scale_dummies and scale == "standard" and one_hot:
        counts = [np.bincount(levels[name].codes(train[name])) for name in one_hot]
        share = np.concatenate(counts) / len(train)
        dummy_scaling = Scaling(share, np.where(share < 1, np.sqrt(share * (1 - share)), 1))
    words = {name: found for name in texts if (found := _learn_words(train[name]))}
    scaling = learn_scaling(values, scale)
    return Encoding(
        numbers, fill, scaling, levels, one_hot, dummy_scaling, words, correlated, experiment.dtype
    )


def apply(encoding: Encoding, frame: pd.DataFrame, engine: Engine) -> Any:
    """A C-ordered host array or, if there is text, a CSR matrix."""
    width = len(encoding.numbers) + sum(len(encoding.levels[n].names) for n in encoding.one_hot)
    dense = np.empty((len(frame), width), encoding.dtype)
    step = max(CHUNK_CELLS // max(width, 1), 1)
    for first in range(0, len(frame), step):
        rows, start = slice(first, first + step), len(encoding.numbers)
        if encoding.numbers:
            _copy(_scaled_numbers(encoding, frame.iloc[rows], engine), dense[rows, :start])
        if encoding.one_hot:
            _copy(_dummies(encoding, frame.iloc[rows], engine), dense[rows, start:])
    if not encoding.words:
        return dense
    words = [vectorizer.transform(frame[name]) for name, vectorizer in encoding.words.items()]
    return sparse.hstack([sparse.csr_matrix(dense), *words], "csr", encoding.dtype)


def _scaled_numbers(encoding: Encoding, frame: pd.DataFrame, engine: Engine) -> Any:
    values = filled(_number_values(frame, encoding.numbers, encoding.levels), encoding.fill)
    numbers = engine.move_table(pd.DataFrame(values, copy=False))
    return encoding.scaling.apply(numbers, engine.frames)


def _dummies(encoding: Encoding, frame: pd.DataFrame, engine: Engine) -> Any:
    """cuDF mirrors these calls so long as categories are declared and no null is left."""
    declared, unseen = {}, []
    for place, name in enumerate(encoding.one_hot):
        levels = encoding.levels[name]
        count = len(levels.names)
        codes = levels.codes(frame[name])
        declared[f"c{place}"] = pd.Categorical.from_codes(codes, range(count + 1))
        unseen.append(f"c{place}_{count}")
    dummies = engine.frames.get_dummies(engine.move_table(pd.DataFrame(declared)))
    dummies = dummies.drop(columns=unseen)
    if encoding.dummy_scaling:
        return encoding.dummy_scaling.apply(dummies.astype("float64"), engine.frames)
    return dummies


def _copy(frame: Any, into: NDArray[Any]) -> None:
    values = frame.to_numpy()
    for first in range(0, len(values), BLOCK_ROWS):
        into[first : first + BLOCK_ROWS] = values[first : first + BLOCK_ROWS]


def _number_values(frame: pd.DataFrame, names: list[str], levels: dict[str, Levels]) -> Floats:
    """The named columns, with ordinal codes in place of any category."""
    if levels.keys().isdisjoint(names):
        return frame[names].to_numpy(np.float64)
    columns = [levels[name].codes(frame[name]) if name in levels else frame[name] for name in names]
    return np.array(columns, np.float64).T


def _learn_levels(column: pd.Series, limit: int | None) -> Levels:
    categories = column.cat.categories
    gaps, *counts = np.bincount(
        column.cat.codes.to_numpy(np.intp) + 1, minlength=len(categories) + 1
    )
    commonest = np.argsort(-np.array(counts), kind="stable")[: np.count_nonzero(counts)]
    kept = np.sort(commonest[:limit])
    return Levels(categories[kept], has_other=len(kept) < len(commonest), has_gap=bool(gaps))


def _learn_words(column: pd.Series) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer()
    has_words = any(map(vectorizer.build_analyzer(), column))
    return vectorizer.fit(column) if has_words else None


def _uncorrelated(values: Floats, limit: float) -> NDArray[np.bool_]:
    """Keep each column unless it correlates beyond the limit with an earlier, kept one."""
    scaling = learn_scaling(values, "standard")
    standard = (values - scaling.shift) / scaling.spread
    close = np.abs(standard.T @ standard) / len(values) > limit
    kept = np.zeros(len(close), bool)
    for column in range(len(close)):
        kept[column] = not (close[column] & kept).any()
    return kept
