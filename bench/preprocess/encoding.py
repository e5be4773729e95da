"""The pipeline's encoder. It gives a ColumnTransformer's matrix, several times faster."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from backends.engines import EngineSpec, load_engine
from bench.preprocess.columns import Floats, LevelCodes, NumberScaler, Ranks, column_kinds
from bench.preprocess.words import fit_words
from bench.read.levels import MAX_LEVELS
from bench.suite.schema import Preprocessing

# Encoded at once. This bounds the float64 copies, and cuDF refuses 2**31 one-hot cells.
CHUNK_CELLS = 2**26
# Frames are stored by column. In blocks that fit the cache, they transpose ten times faster.
BLOCK_ROWS = 1024


class MatrixEncoder(TransformerMixin, BaseEstimator):
    """Typed columns to numbers and ordinal codes in file order, then one-hot ones, then words."""

    def __init__(self, settings: Preprocessing) -> None:
        self.settings = settings

    def fit(self, frame: pd.DataFrame, y: None = None) -> Self:
        settings = self.settings
        self.numbers_, self.one_hot_, texts = column_kinds(frame)
        limit = None if settings.encoding == "ordinal" else MAX_LEVELS
        self.levels_ = {name: LevelCodes.fit(frame[name], limit) for name in self.one_hot_}
        if settings.encoding == "ordinal":
            self.numbers_, self.one_hot_ = [name for name in frame if name not in texts], []
        self._fit_numbers(frame)
        self.one_hot_scaler_ = None
        if settings.scale_dummies and settings.scale == "standard" and self.one_hot_:
            counts = [np.bincount(self.levels_[name].codes(frame[name])) for name in self.one_hot_]
            share = np.concatenate(counts) / len(frame)
            deviation = np.where(share < 1, np.sqrt(share * (1 - share)), 1)
            self.one_hot_scaler_ = NumberScaler(share, share, deviation)
        self.words_ = {name: found for name in texts if (found := fit_words(frame[name]))}
        return self

    def transform(self, frame: pd.DataFrame) -> Any:
        """A C-ordered host array or, if there is text, a CSR matrix."""
        start = len(self.numbers_)
        width = start + sum(len(self.levels_[name].names) for name in self.one_hot_)
        dense = np.empty((len(frame), width), self.settings.dtype)
        step = max(CHUNK_CELLS // max(width, 1), 1)
        for first in range(0, len(frame), step):
            rows = slice(first, first + step)
            if self.numbers_:
                _copy(self._scaled_numbers(frame.iloc[rows]), dense[rows, :start])
            if self.one_hot_:
                _copy(self._one_hot(frame.iloc[rows]), dense[rows, start:])
        if not self.words_:
            return dense
        words = [vectorizer.transform(frame[name]) for name, vectorizer in self.words_.items()]
        return sparse.hstack([sparse.csr_matrix(dense), *words], "csr", self.settings.dtype)

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        levels = (f"{name}={level}" for name in self.one_hot_ for level in self.levels_[name].names)
        words = (f"{n}: {w}" for n, v in self.words_.items() for w in v.get_feature_names_out())
        return [*self.numbers_, *levels, *words]

    def _fit_numbers(self, frame: pd.DataFrame) -> None:
        settings = self.settings
        values, self.correlated_ = self._number_values(frame), []
        if settings.max_correlation and settings.encoding != "none":
            kept = _uncorrelated(values, settings.max_correlation)
            self.correlated_ = [n for n, keep in zip(self.numbers_, kept, strict=True) if not keep]
            self.numbers_ = [name for name in self.numbers_ if name not in self.correlated_]
            values = values[:, kept]
        self.ranks_ = Ranks.fit(values) if settings.scale == "rank" else None
        values = self.ranks_.transform(values) if self.ranks_ else values
        self.scaler_ = NumberScaler.fit(values, settings.scale)

    def _number_values(self, frame: pd.DataFrame) -> Floats:
        """With ordinal codes in place of any category."""
        names, levels = self.numbers_, self.levels_
        if levels.keys().isdisjoint(names):
            return frame[names].to_numpy(np.float64)
        columns = [levels[n].codes(frame[n]) if n in levels else frame[n] for n in names]
        return np.array(columns, np.float64).T

    def _filled_numbers(self, frame: pd.DataFrame) -> Floats:
        values = self._number_values(frame)
        values = self.ranks_.transform(values) if self.ranks_ else values
        return values if self.settings.missing == "keep" else self.scaler_.filled(values)

    def _moved(self, frame: pd.DataFrame) -> tuple[Any, Any]:
        """The frame in the library that transforms it, and that library."""
        return frame, pd

    def _scaled_numbers(self, frame: pd.DataFrame) -> Any:
        filled = pd.DataFrame(self._filled_numbers(frame), copy=False)
        return self.scaler_.scaled(*self._moved(filled))

    def _one_hot(self, frame: pd.DataFrame) -> Any:
        """cuDF mirrors these calls so long as categories are declared and no null is left."""
        declared, unseen = {}, []
        for place, name in enumerate(self.one_hot_):
            levels = self.levels_[name]
            count = len(levels.names)
            codes = levels.codes(frame[name])
            declared[f"c{place}"] = pd.Categorical.from_codes(codes, range(count + 1))
            unseen.append(f"c{place}_{count}")
        table, frames = self._moved(pd.DataFrame(declared))
        one_hot = frames.get_dummies(table).drop(columns=unseen)
        if self.one_hot_scaler_:
            return self.one_hot_scaler_.scaled(one_hot.astype("float64"), frames)
        return one_hot


class Encoder(MatrixEncoder):
    """Fitted on the host, it transforms with the engine's data frames: pandas or cuDF."""

    def __init__(self, settings: Preprocessing, engine: EngineSpec) -> None:
        self.settings, self.engine = settings, engine

    def _moved(self, frame: pd.DataFrame) -> tuple[Any, Any]:
        engine = load_engine(self.engine)
        return engine.move_table(frame), engine.frames


def _copy(frame: Any, into: NDArray[Any]) -> None:
    values = frame.to_numpy()
    for first in range(0, len(values), BLOCK_ROWS):
        into[first : first + BLOCK_ROWS] = values[first : first + BLOCK_ROWS]


def _uncorrelated(values: Floats, limit: float) -> NDArray[np.bool_]:
    """Keep each column unless it correlates beyond the limit with an earlier, kept one."""
    standard = NumberScaler.fit(values, "standard").transform(values)
    close = np.abs(standard.T @ standard) / len(values) > limit
    kept = np.zeros(len(close), bool)
    for column in range(len(close)):
        kept[column] = not (close[column] & kept).any()
    return kept
