"""cuML's SVMs with scikit-learn's gamma, class weights and votes."""

from itertools import combinations
from typing import Any, Self

import cupy as cp
import numpy as np
from sklearn.base import clone

from backends.rapids.adapters import Adapter, is_sparse, warn_if_stopped


def numeric_gamma(gamma: Any, x: Any) -> Any:
    """Resolves "scale": cuML would use each pair's rows alone, and divide by a zero variance."""
    if gamma != "scale":
        return gamma
    rows, columns = x.shape
    if is_sparse(x):
        values, cells = x.data.astype(np.float64), rows * columns
        variance = float((values**2).sum() / cells - (values.sum() / cells) ** 2)
    else:
        variance = float(x.var(dtype=np.float64))
    return 1 / (columns * variance) if variance > 0 else 1.0


class SupportVectorRegressor(Adapter):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._gamma = model.gamma

    def _study(self, x: Any) -> None:
        self.model.set_params(gamma=numeric_gamma(self._gamma, x))


class OneVsOne:
    """A two-class fit of `model` for each pair of classes, with the rows kept on the device.

    cuML's own loop copies them to the host, and breaks tied votes differently from scikit-learn.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, x: Any, y: Any) -> Self:
        self._arrays = cp.get_array_module(y)
        self._codes, counts = self._arrays.unique(y, return_counts=True)
        self.classes_ = codes = np.array(self._codes.tolist(), np.int32)
        if len(codes) < 2:
            raise ValueError("an SVM needs at least two classes, and the training rows have one")
        weights = [x.shape[0] / (len(codes) * count) for count in counts.tolist()]
        balanced = self.model.class_weight == "balanced"
        gamma = numeric_gamma(self.model.gamma, x)
        self._pairs = {}
        for i, j in combinations(range(len(codes)), 2):
            rows = self._arrays.flatnonzero((y == codes[i]) | (y == codes[j]))
            model = clone(self.model).set_params(
                gamma=gamma, class_weight={0: weights[i], 1: weights[j]} if balanced else None
            )
            self._pairs[i, j] = model.fit(x[rows], (y[rows] == codes[j]).astype(np.int32))
            warn_if_stopped(model)
        return self

    def _tally(self, x: Any) -> tuple[Any, Any]:
        """For each class and row, the pairs won and the sum of the margins."""
        x = x if is_sparse(x) else self._arrays.asfortranarray(x)  # once, not for each pair
        votes, margins = self._arrays.zeros((2, len(self.classes_), x.shape[0]))
        for (i, j), model in self._pairs.items():
            for_j = model.decision_function(x)
            votes[i] += for_j < 0
            votes[j] += for_j >= 0
            margins[i] -= for_j
            margins[j] += for_j
        return votes, margins

    def predict(self, x: Any) -> Any:
        votes, _ = self._tally(x)
        return self._codes[votes.argmax(axis=0)]

    def decision_function(self, x: Any) -> Any:
        votes, margins = self._tally(x)
        if len(self.classes_) == 2:
            return margins[1]
        return (votes + margins / (3 * (abs(margins) + 1))).T
