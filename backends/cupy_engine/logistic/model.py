"""The estimator: scikit-learn's objective and stopping rule, reached in fewer steps."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.logistic.minimise import minimise
from backends.cupy_engine.logistic.objective import Objective
from backends.cupy_engine.products.classes import ScoringClassifier, class_counts
from backends.cupy_engine.products.rows import RowSums


@dataclass(kw_only=True)
class LogisticRegression(ScoringClassifier):
    """`random_state` has no effect, as with scikit-learn's solvers of the same objective."""

    choices: ClassVar[Mapping[str, Collection[Any]]] = {
        "class_weight": (None, "balanced"),
        "solver": ("lbfgs",),
        "l1_ratio": (0,),
    }

    C: float = 1.0
    l1_ratio: float = 0.0
    tol: float = 1e-4
    max_iter: int = 100
    fit_intercept: bool = True
    class_weight: str | None = None
    solver: str = "lbfgs"
    random_state: int | None = None

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        counts = class_counts(y)
        seen = np.flatnonzero(counts)
        if len(seen) < 2:
            raise ValueError("logistic regression needs rows of at least 2 classes")
        if self.class_weight == "balanced":
            row_weights = 1 / (len(seen) * np.maximum(counts, 1))
        else:
            row_weights = np.full(len(counts), 1 / len(y))
        scored = seen[1:] if len(seen) == 2 else seen  # of two classes, the first scores zero
        objective = Objective(x, y, scored, row_weights, 1 / (self.C * len(y)), self.fit_intercept)
        found, self.n_iter_, converged = minimise(objective, self.tol, self.max_iter)
        if not converged:
            message = f"logistic regression did not converge in {self.n_iter_} iterations"
            warnings.warn(ConvergenceWarning(message), stacklevel=2)
        table = np.zeros((len(counts), x.shape[1] + 1))
        table[scored] = found
        table[counts == 0, -1] = -np.inf
        self._sums = RowSums.upload(table[:, :-1].T, table[:, -1])
        return self

    def scores(self, x: DeviceArray) -> DeviceArray:
        return self._sums(x)
