"""A regressor as a classifier, on any engine."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator


class OneHotTargets(BaseEstimator):
    """Fits one-hot targets and predicts the arg-max. `arange` is NumPy's or CuPy's."""

    def __init__(self, regressor: Any, classes: int, arange: Any = np.arange) -> None:
        self.regressor, self.classes, self.arange = regressor, classes, arange

    def fit(self, x: Any, y: Any, **weights: Any) -> Self:
        targets = y[:, None] == self.arange(self.classes, dtype=y.dtype)
        self.regressor.fit(x, targets.astype(x.dtype), **weights)
        return self

    def decision_function(self, x: Any) -> Any:
        return self.regressor.predict(x).reshape(x.shape[0], self.classes)

    def predict(self, x: Any) -> Any:
        return self.decision_function(x).argmax(axis=1)
