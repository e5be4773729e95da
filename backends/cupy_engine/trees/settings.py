"""scikit-learn's tree settings, checked and turned into whole numbers for one table."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import cupy as cp
import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.trees import layout as at

CRITERIA = {
    "gini": at.GINI,
    "entropy": at.ENTROPY,
    "log_loss": at.ENTROPY,
    "squared_error": at.SQUARED_ERROR,
}


@dataclass(frozen=True, kw_only=True)
class Growth:
    """What decides the shape of a tree."""

    criterion: int
    max_depth: int
    min_split: int
    min_leaf: int
    drawn: int  # features tried at a node
    least_gain: float
    draws: int  # a tree's total weight of rows
    repeats: bool = False  # whether a row can weigh more than 1
    random_cuts: bool = False
    class_weights: tuple[float, ...] = (1.0,)  # one entry in regression
    step: float = 1.0  # what a regression node's value is multiplied by


@dataclass(kw_only=True)
class TreeSettings(Estimator):
    """The settings that trees, forests and boosting share."""

    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_impurity_decrease: float = 0.0
    max_features: str | float | None = None
    random_state: int | None = None

    def _growth(self, shape: tuple[int, int], criterion: int, draws: int, **more: Any) -> Growth:
        rows, columns = shape
        require(rows > 0 and columns > 0, "the table's shape", shape, "at least one cell")
        depth = rows if self.max_depth is None else whole("max_depth", self.max_depth)
        min_leaf = count_of("min_samples_leaf", self.min_samples_leaf, rows, 1)
        min_split = count_of("min_samples_split", self.min_samples_split, rows, 2)
        decrease = self.min_impurity_decrease
        require(decrease >= 0, "min_impurity_decrease", decrease, "at least 0")
        # scikit-learn measures entropy in bits.
        unit = math.log(2) if criterion == at.ENTROPY else 1.0
        return Growth(
            criterion=criterion,
            max_depth=min(depth, rows),
            min_split=min(max(min_split, 2 * min_leaf), rows + 1),
            min_leaf=min(min_leaf, rows),
            drawn=min(self._features_drawn(columns), columns),
            least_gain=decrease * draws * unit,
            draws=draws,
            **more,
        )

    def _features_drawn(self, columns: int) -> int:
        match self.max_features:
            case None:
                return columns
            case "sqrt":
                return math.isqrt(columns)
            case "log2":
                return max(1, int(math.log2(columns)))
            case Integral():
                return whole("max_features", self.max_features)
        return max(1, int(share("max_features", self.max_features) * columns))


def require(holds: bool, name: str, value: Any, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {wanted}, not {value!r}")


def whole(name: str, value: Any, least: int = 1) -> int:
    holds = isinstance(value, Integral) and int(value) >= least
    require(holds, name, value, f"an integer from {least}")
    return int(value)


def share(name: str, value: Any) -> float:
    require(isinstance(value, Real) and 0 < float(value) <= 1, name, value, "above 0 and at most 1")
    return float(value)


def count_of(name: str, value: float, rows: int, least: int) -> int:
    """A number of rows, given as itself or as a share of `rows`."""
    if isinstance(value, Integral):
        return whole(name, value, least)
    return max(least, math.ceil(share(name, value) * rows))


def class_sizes(y: DeviceArray) -> NDArray[np.int64]:
    return np.bincount(y.get())


def finite_targets(y: DeviceArray) -> NDArray[np.float32]:
    """The targets, on the host."""
    targets = as_float32(y).get()
    if not np.isfinite(targets).all():
        raise ValueError("the target holds NaN, infinity or a value too large for float32")
    return targets


def as_float32(array: DeviceArray) -> DeviceArray:
    """Trees work in float32, as scikit-learn's do."""
    if array.dtype == cp.float32 and array.flags.c_contiguous:
        return array
    return cp.ascontiguousarray(array, dtype=cp.float32)
