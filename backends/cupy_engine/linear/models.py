"""Each model reduces the table to float64 cross-products, then solves a small problem."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cupy as cp
import cupyx
import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.linear.descent import descend
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.products.columns import column_means, column_sums
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.scatter import scatter, scatter_bytes
from backends.cupy_engine.products.spectrum import gram, where_quickest
from backends.cupy_engine.products.terms import DEVIATION, SQUARED_DEVIATION


@dataclass(kw_only=True)
class LinearModel(Estimator):
    """`coef_` (a row for each target) and `intercept_` are NumPy arrays."""

    fit_intercept: bool = True

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        targets = cp.ascontiguousarray(y).reshape(len(y), -1)
        if self.fit_intercept:
            x_mean, y_mean = column_means(x), column_means(targets)
        else:
            x_mean, y_mean = cp.zeros((1, x.shape[1])), cp.zeros((1, targets.shape[1]))
        self.coef_ = self._solve(x, x_mean, targets, y_mean)
        self.intercept_ = y_mean.get()[0] - self.coef_ @ x_mean.get()[0]
        self._sums = RowSums.upload(self.coef_.T, self.intercept_)
        self._shape = y.shape[1:]
        return self

    def predict(self, x: DeviceArray) -> DeviceArray:
        return self._sums(x, x.dtype).reshape(len(x), *self._shape)

    def _solve(
        self, x: DeviceArray, x_mean: DeviceArray, y: DeviceArray, y_mean: DeviceArray
    ) -> NDArray[Any]:
        raise NotImplementedError


@dataclass(kw_only=True)
class LinearRegression(LinearModel):
    tol: float = 1e-6

    def _solve(
        self, x: DeviceArray, x_mean: DeviceArray, y: DeviceArray, y_mean: DeviceArray
    ) -> NDArray[Any]:
        return _least_squares(x, x_mean, y, y_mean, alpha=0, tol=self.tol)


@dataclass(kw_only=True)
class Ridge(LinearModel):
    """`max_iter`, `tol` and `random_state` have no effect on a direct solve, as in scikit-learn."""

    choices: ClassVar[Mapping[str, Collection[Any]]] = {"solver": ("auto", "cholesky", "svd")}

    alpha: float = 1.0
    max_iter: int | None = None
    tol: float = 1e-4
    solver: str = "auto"
    random_state: int | None = None

    def _solve(
        self, x: DeviceArray, x_mean: DeviceArray, y: DeviceArray, y_mean: DeviceArray
    ) -> NDArray[Any]:
        return _least_squares(x, x_mean, y, y_mean, alpha=self.alpha, tol=0)


@dataclass(kw_only=True)
class Lasso(LinearModel):
    """`random_state` has no effect on cyclic descent, as in scikit-learn."""

    alpha: float = 1.0
    max_iter: int = 1000
    tol: float = 1e-4
    random_state: int | None = None

    def _solve(
        self, x: DeviceArray, x_mean: DeviceArray, y: DeviceArray, y_mean: DeviceArray
    ) -> NDArray[Any]:
        rows, columns = x.shape
        chunk_size(1, scatter_bytes(columns), f"lasso on {columns:,} columns")
        ones = cp.ones((rows, 1))
        coefficients, converged = descend(
            scatter(x, x_mean, ones)[0],
            _cross_products(x, x_mean, y),
            column_sums(y, ones, y_mean, SQUARED_DEVIATION)[0],
            self.alpha * rows,
            self.max_iter,
            self.tol,
        )
        if not converged:
            message = f"lasso did not converge in max_iter={self.max_iter} sweeps"
            warnings.warn(ConvergenceWarning(message), stacklevel=3)
        return coefficients


def _cross_products(x: DeviceArray, x_mean: DeviceArray, y: DeviceArray) -> DeviceArray:
    # As float64, the targets take the kernel that all other weights have compiled.
    return column_sums(x, y.astype(cp.float64, copy=False), x_mean, DEVIATION)


def _least_squares(
    x: DeviceArray,
    x_mean: DeviceArray,
    y: DeviceArray,
    y_mean: DeviceArray,
    alpha: float,
    tol: float,
) -> NDArray[Any]:
    products = gram(x, x_mean, "least squares")
    if products.wide is not None:
        dual = _solve_normal(*where_quickest(products.matrix, y - y_mean), alpha=alpha, tol=tol)
        return (cp.asarray(dual).T @ products.wide).get()
    right = _cross_products(x, x_mean, y)
    xp, matrix, right = where_quickest(products.matrix, right)
    return cp.asnumpy(_solve_normal(xp, matrix, right[:, :-1].T, alpha=alpha, tol=tol)).T


def _solve_normal(xp: Any, matrix: Any, right: Any, *, alpha: float, tol: float) -> Any:
    """Solve (matrix + alpha I) w = right, with the least norm if that is singular.

    Singular values of the table below `tol` times the largest then count as zero.
    """
    if alpha > 0:
        try:
            with cupyx.errstate(linalg="raise"):
                return xp.linalg.solve(matrix + alpha * xp.eye(len(matrix)), right)
        except np.linalg.LinAlgError:
            pass  # alpha was lost in rounding
    values, vectors = xp.linalg.eigh(matrix)
    kept = values > values[-1] * max(tol**2, len(values) * np.finfo(float).eps)
    inverses = 1 / xp.where(kept, values, np.inf)
    return vectors @ (inverses[:, None] * (vectors.T @ right))
