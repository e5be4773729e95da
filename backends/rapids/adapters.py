"""cuML estimators, made to treat their data as scikit-learn's do.

All that depends on the data happens inside fit, so that it is timed.
"""

import math
import warnings
from functools import partial
from typing import Any, Self

import cupy as cp
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from backends.rapids.settings import FOREST_BINS

READS_ROWS = {"predict", "predict_proba", "decision_function", "transform", "kneighbors"}


def is_sparse(x: Any) -> bool:
    return hasattr(x, "nnz")


def warn_if_stopped(model: Any) -> None:
    """cuML reports reaching max_iter in its C++ log, if at all."""
    limit, steps = getattr(model, "max_iter", None), getattr(model, "n_iter_", None)
    if limit is not None and steps is not None and 0 < limit <= np.max(steps):
        message = f"{type(model).__name__} stopped at max_iter={limit} before it converged"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)


class Adapter:
    """Has just the methods and attributes of `model`, which is given `_rows(x)` for x."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def _study(self, x: Any) -> None:
        """Learn from the training rows what `_rows` or the model needs."""

    def _rows(self, x: Any) -> Any:
        return x

    def fit(self, x: Any, y: Any = None) -> Self:
        self._study(x)
        self.model.fit(self._rows(x), y)
        warn_if_stopped(self.model)
        return self

    def _read(self, method: Any, x: Any = None, *args: Any, **options: Any) -> Any:
        return method(None if x is None else self._rows(x), *args, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "fit_")):
            raise AttributeError(name)
        value = getattr(self.model, name)
        return partial(self._read, value) if name in READS_ROWS else value


class InDoubles(Adapter):
    """cuML keeps counts and Gram matrices in the input's type.

    In float32, Bernoulli naive Bayes with a small alpha gives NaN for a column of ones.
    """

    def _rows(self, x: Any) -> Any:
        return x.astype(np.float64)


class OnACopy(Adapter):
    """cuML's PCA centres its input in place, and adding the mean back does not restore it."""

    def _rows(self, x: Any) -> Any:
        return x if is_sparse(x) else x.copy(order="F")


class Centred(Adapter):
    """cuML finds distances as |a|² + |b|² - 2ab, which cancels far from the origin."""

    def _study(self, x: Any) -> None:
        self._centre = None
        if not is_sparse(x) and self.model.metric != "cosine":
            # A value that the column holds, not its mean, so that whole numbers stay exact.
            nearest = abs(x - x.mean(axis=0)).argmin(axis=0)
            self._centre = x[nearest, cp.get_array_module(x).arange(x.shape[1])]

    def _rows(self, x: Any) -> Any:
        return x if self._centre is None else x - self._centre


class Neighbours(Centred):
    def kneighbors(self, x: Any = None, n_neighbors: int | None = None) -> tuple[Any, Any]:
        """cuML's distances are float32 whatever the rows are."""
        distances, indices = self._read(self.model.kneighbors, x, n_neighbors)
        return distances.astype(np.float64), indices


class Clusters(Centred):
    def fit_predict(self, x: Any, y: Any = None, sample_weight: Any = None) -> Any:
        x = x.astype(np.float64)
        self._study(x)
        return self.model.fit_predict(self._rows(x), sample_weight=sample_weight)


def feature_share(max_features: Any, columns: int) -> float:
    """The fraction from which cuML gets scikit-learn's number of features a split."""
    if isinstance(max_features, str):
        count = int(math.sqrt(columns) if max_features == "sqrt" else math.log2(columns))
    elif isinstance(max_features, float):
        count = int(max_features * columns)
    else:
        count = max_features or columns
    # cuML multiplies in float32 and truncates, so exactly 7/23 of 23 columns would be 6.
    return min((max(count, 1) + 0.25) / columns, 1.0)


class Forest(Adapter):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._max_features = model.max_features

    def _study(self, x: Any) -> None:
        rows, columns = x.shape
        self.model.set_params(
            n_bins=min(FOREST_BINS, rows), max_features=feature_share(self._max_features, columns)
        )
