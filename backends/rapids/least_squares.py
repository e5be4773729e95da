"""cuML's least squares, ridge and lasso: thresholds free of the data's units, and class targets."""

from typing import Any, Self

import cupy as cp
import numpy as np
from sklearn.base import clone

from backends.rapids.adapters import Adapter, warn_if_stopped

CUML_SINGULAR_CUT = 1e-10
SKLEARN_SINGULAR_SHARE = 1e-6
# A power of two, so that scaling by it rounds nothing.
LASSO_GAIN = 2.0**40


class MinimumNorm(Adapter):
    """Least squares on collinear columns, as one-hot ones are, by a ridge with no penalty.

    cuML's LinearRegression keeps the directions that the data do not span, and is then wild on an
    unseen category. Its Ridge drops singular values below a constant, and scikit-learn those below
    a share of the largest, so the rows are scaled until the two cuts meet.
    """

    def _study(self, x: Any) -> None:
        x = x.astype(np.float64)
        if self.model.fit_intercept:
            x -= x.mean(axis=0)
        gram = x.T @ x if x.shape[0] >= x.shape[1] else x @ x.T
        largest = float(cp.get_array_module(x).linalg.eigvalsh(gram)[-1]) ** 0.5
        self._scale = CUML_SINGULAR_CUT / SKLEARN_SINGULAR_SHARE / (largest or 1.0)

    def _rows(self, x: Any) -> Any:
        return x.astype(np.float64) * self._scale


class TwoClassTarget:
    """OneHotTargets for two classes, by fitting only the second's indicator.

    With an intercept, the first's fit is one minus that. cuML's ridge solves for one target from
    the covariance matrix, and for more by an SVD of all the rows.
    """

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, x: Any, y: Any) -> Self:
        self.regressor.fit(x, y.astype(x.dtype))
        return self

    def decision_function(self, x: Any) -> Any:
        second = self.regressor.predict(x)
        return cp.get_array_module(second).stack([1 - second, second], axis=1)

    def predict(self, x: Any) -> Any:
        return (self.regressor.predict(x) > 0.5).astype(np.int32)


class LassoByTarget:
    """cuML's lasso takes one target, and stops as soon as every coefficient is below tol.

    Scaling the target and alpha together scales the coefficients and changes nothing else, which
    leaves only the test that it shares with scikit-learn: the relative change in a sweep.
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, x: Any, y: Any) -> Self:
        self._fitted = []
        for target in y.reshape(x.shape[0], -1).T:
            model = clone(self.model).set_params(alpha=self.model.alpha * LASSO_GAIN)
            rows = x.astype(np.float64, order="F")  # also a copy, which cuML centres in place
            self._fitted.append(model.fit(rows, target.astype(np.float64) * LASSO_GAIN))
            warn_if_stopped(model)
        return self

    def predict(self, x: Any) -> Any:
        x = x.astype(np.float64)
        columns = [model.predict(x) / LASSO_GAIN for model in self._fitted]
        return columns[0] if len(columns) == 1 else cp.get_array_module(x).stack(columns, axis=1)
