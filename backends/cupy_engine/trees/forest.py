"""Decision trees, random forests and extra trees. A tree is a forest of one, grown on every row."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import cupy as cp
import numpy as np

from backends.cupy_engine.checks import require_columns
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import multiprocessors
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.ensemble import TreeModel
from backends.cupy_engine.trees.grower import Grower
from backends.cupy_engine.trees.plan import batch_size
from backends.cupy_engine.trees.planting import draw_bootstrap
from backends.cupy_engine.trees.settings import (
    CRITERIA,
    Growth,
    as_float32,
    class_sizes,
    finite_targets,
    require,
    whole,
)
from backends.cupy_engine.trees.structure import Structure, first_tree

FOR_CLASSES = {"criterion": ("gini", "entropy", "log_loss"), "class_weight": (None, "balanced")}
FOR_VALUES = {"criterion": ("squared_error",)}
SPLITTERS = {"splitter": ("best", "random")}
# As a share of a column's range: the chance that a random cut parts missing values from the rest.
MISSING_GAP = 0.25


@dataclass(kw_only=True)
class _Averaged(TreeModel):
    """Independent trees whose leaves are averaged."""

    criterion: str

    def _grow(
        self,
        x: DeviceArray,
        y: DeviceArray,
        trees: int,
        *,
        draws: int | None = None,
        warm: bool = False,
        random_cuts: bool = False,
    ) -> Self:
        """Grow up to `trees` trees, each on a bootstrap of `draws` rows or else on all rows."""
        for name, allowed in self.choices.items():
            require(getattr(self, name) in allowed, name, getattr(self, name), f"one of {allowed}")
        criterion, rows = CRITERIA[self.criterion], len(x)
        class_weights, strata, largest = np.ones(1), np.zeros(1), 0.0
        if criterion == at.SQUARED_ERROR:
            largest = float(np.abs(finite_targets(y)).max(initial=0))
        else:
            sizes = class_sizes(y)
            class_weights = np.ones(len(sizes))
            # As in scikit-learn, a bootstrap balances classes by drawing them equally often.
            if self._balanced and draws:
                strata = np.cumsum([0, *sizes[sizes > 0]])
            elif self._balanced:
                class_weights = rows / np.count_nonzero(sizes) / np.maximum(sizes, 1)
        more: dict[str, Any] = {"class_weights": tuple(class_weights), "random_cuts": random_cuts}
        growth = self._growth(x.shape, criterion, draws or rows, repeats=bool(draws), **more)
        progress = self._resume(x, y, growth, warm)
        self._require_more(trees, self._trees)
        self._start = cp.zeros(len(class_weights))
        goals, bound = as_float32(y).reshape(1, rows), cp.asarray(np.array([largest], np.float32))
        while self._trees < trees:
            batch = batch_size(growth, progress.binned.shape, trees - self._trees)
            grower = Grower(
                progress.binned,
                growth,
                goals=goals,
                weights=self._row_weights(y, growth, strata, progress.seed, batch),
                largest=bound,
                seed=progress.seed,
                first_tree=self._trees,
                trees=batch,
                at_once=batch,
            )
            grower.plant()
            grower.grow()
            self._groves.append(grower.harvest())
            del grower  # so that the next batch is sized with this memory free
        return self

    @property
    def _balanced(self) -> bool:
        return getattr(self, "class_weight", None) == "balanced"

    def _row_weights(
        self, y: DeviceArray, growth: Growth, strata: Any, seed: np.uint32, trees: int
    ) -> DeviceArray:
        if not growth.repeats:
            return cp.ones((1, len(y)), cp.int32)
        weights, offsets = cp.zeros((trees, len(y)), cp.int32), cp.asarray(strata.astype(np.int32))
        pool = cp.argsort(y).astype(cp.int32) if self._balanced else offsets
        arguments = (pool, offsets, seed, self._trees, growth.draws, weights)
        draw_bootstrap((8 * multiprocessors(),), (256,), arguments)
        return weights


@dataclass(kw_only=True)
class _Classifier(_Averaged):
    criterion: str = "gini"
    class_weight: str | None = None

    def predict_proba(self, x: DeviceArray) -> DeviceArray:
        return self._sums(x) / self._trees

    def predict(self, x: DeviceArray) -> DeviceArray:
        return self._sums(x).argmax(axis=1).astype(cp.int32)


@dataclass(kw_only=True)
class _Regressor(_Averaged):
    criterion: str = "squared_error"

    def predict(self, x: DeviceArray) -> DeviceArray:
        return self._sums(x).ravel() / self._trees


@dataclass(kw_only=True)
class _Tree(_Averaged):
    splitter: str = "best"

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        self._structure: Structure | None = None
        return self._grow(x, y, 1, random_cuts=self.splitter == "random")

    @property
    def tree_(self) -> Structure:
        """Copied to the host when first asked for."""
        self._structure = self._structure or first_tree(self._groves[0])
        return self._structure


@dataclass(kw_only=True)
class _Forest(_Averaged):
    random_cuts: ClassVar[bool] = False

    n_estimators: int = 100
    bootstrap: bool = True
    max_samples: float | None = None
    warm_start: bool = False

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        trees = whole("n_estimators", self.n_estimators)
        draws, warm = self._draws(len(x)), self.warm_start
        return self._grow(x, y, trees, draws=draws, warm=warm, random_cuts=self.random_cuts)

    def _draws(self, rows: int) -> int | None:
        size = self.max_samples
        if size is None:
            return rows if self.bootstrap else None
        require(self.bootstrap, "max_samples", size, "None without a bootstrap")
        draws = int(size) if isinstance(size, Integral) else max(1, int(size * rows))
        require(size > 0 and draws < 1 << 31, "max_samples", size, "above 0 and below 2**31 rows")
        return draws


@dataclass(kw_only=True)
class DecisionTreeClassifier(_Classifier, _Tree):
    choices: ClassVar = {**FOR_CLASSES, **SPLITTERS}


@dataclass(kw_only=True)
class DecisionTreeRegressor(_Regressor, _Tree):
    choices: ClassVar = {**FOR_VALUES, **SPLITTERS}


@dataclass(kw_only=True)
class RandomForestClassifier(_Classifier, _Forest):
    choices: ClassVar = FOR_CLASSES
    max_features: str | float | None = "sqrt"


@dataclass(kw_only=True)
class RandomForestRegressor(_Regressor, _Forest):
    choices: ClassVar = FOR_VALUES
    max_features: str | float | None = 1.0


@dataclass(kw_only=True)
class _ExtraTrees(_Forest):
    """The grower takes only finite values, so a missing one lies below its column's lowest."""

    random_cuts: ClassVar[bool] = True

    bootstrap: bool = False

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        if self._progress is None or x is not self._given:
            with warnings.catch_warnings(action="ignore"):  # of a column with no value
                ends = cp.nanmin(x, axis=0).get(), cp.nanmax(x, axis=0).get()
            low, high = np.nan_to_num(ends)
            below = low - (MISSING_GAP * (high - low) + (low == high) * (1 + abs(low)))
            self._lowest = cp.asarray(below.astype(x.dtype))
            self._given: DeviceArray = x
            self._filled = cp.fmax(x, self._lowest)
        super().fit(self._filled, y)
        if not self.warm_start:
            self._given = self._filled = None
        return self

    def _sums(self, x: DeviceArray) -> DeviceArray:
        if self._groves:
            require_columns(x, self._columns)
            x = cp.fmax(x, self._lowest)
        return super()._sums(x)


@dataclass(kw_only=True)
class ExtraTreesClassifier(_Classifier, _ExtraTrees):
    choices: ClassVar = FOR_CLASSES
    max_features: str | float | None = "sqrt"


@dataclass(kw_only=True)
class ExtraTreesRegressor(_Regressor, _ExtraTrees):
    choices: ClassVar = FOR_VALUES
    max_features: str | float | None = 1.0
