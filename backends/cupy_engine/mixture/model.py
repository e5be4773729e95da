"""Expectation-maximisation: passes over rows on the device, small factorisations on the host."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.checks import require_columns
from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.launching import recorded
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.mixture.kmeans import fill_memberships
from backends.cupy_engine.products.classes import best_columns, softmax
from backends.cupy_engine.products.columns import column_sums, plan_column_sums
from backends.cupy_engine.products.scatter import plan_scatter, scatter_bytes
from backends.cupy_engine.warp import blocks_for, grid_index

THREADS = 64
EMPTY_SIZE = 10 * np.finfo(float).eps  # what scikit-learn adds, so that no component is empty


@dataclass(kw_only=True)
class GaussianMixture(Estimator):
    """`weights_`, `means_` and `covariances_` are NumPy arrays."""

    n_components: int = 1
    tol: float = 1e-3
    reg_covar: float = 1e-6
    max_iter: int = 100
    random_state: int | None = None

    def fit(self, x: DeviceArray, y: None = None) -> Self:
        (rows, columns), count = x.shape, self.n_components
        if not 1 <= count <= rows:
            raise ValueError(f"n_components={count} must be between 1 and the {rows} rows")
        needed = 3 * 8 * rows * (count + 1) + scatter_bytes(columns, count)
        chunk_size(1, needed, f"a mixture of {count} on {rows:,} rows of {columns:,} columns")
        iterations = self._iterations(x)
        next(iterations)  # the start, from k-means
        likelihood, self.n_iter_, self.converged_ = -np.inf, 0, False
        while self.n_iter_ < self.max_iter and not self.converged_:
            before, likelihood = likelihood, next(iterations)
            self.n_iter_ += 1
            self.converged_ = abs(likelihood - before) < self.tol
        if not self.converged_:
            message = f"the mixture did not converge in max_iter={self.max_iter} iterations"
            warnings.warn(ConvergenceWarning(message), stacklevel=2)
        return self

    def predict(self, x: DeviceArray) -> DeviceArray:
        return best_columns(self._expect(x), self.n_components)

    def bic(self, x: DeviceArray) -> float:
        rows, columns = x.shape
        free = self.n_components * (1 + columns + columns * (columns + 1) // 2) - 1
        likelihood = column_sums(x, self._expect(x)).get()[-1, -1]
        return float(free * np.log(rows) - 2 * likelihood)

    def _expect(self, x: DeviceArray) -> DeviceArray:
        require_columns(x, self.means_.shape[1])
        return self._fill_shares(x, cp.empty((len(x), self.n_components + 1)))

    def _fill_shares(self, x: DeviceArray, shares: DeviceArray) -> DeviceArray:
        """Each row's share in each component, then its log-likelihood."""
        arguments = (x, self._means, self._whiteners, self._peaks, shares)
        _shares((blocks_for(len(x), THREADS),), (THREADS,), arguments)
        return shares

    def _iterations(self, x: DeviceArray) -> Iterator[float]:
        """Fit the components to the rows' shares, yield their mean log-likelihood, and repeat."""
        (rows, columns), count = x.shape, self.n_components
        shares = cp.empty((rows, count + 1))
        fill_memberships(x, count, np.random.RandomState(self.random_state), shares)
        self._means, self._peaks = cp.empty((count, columns)), cp.empty(count)
        self._whiteners = cp.empty((count, columns, columns))
        share_sums, spreads = plan_column_sums(x, shares), plan_scatter(x, self._means, shares)

        def expect_and_sum() -> None:
            self._fill_shares(x, shares)
            share_sums()

        share_sums()
        replay = recorded(expect_and_sum)
        while True:
            sums = share_sums.total.get()
            sizes = sums[:count, -1] + EMPTY_SIZE
            self.weights_, self.means_ = sizes / sizes.sum(), sums[:count, :-1] / sizes[:, None]
            self._means.set(self.means_)
            self._set_covariances(spreads().get() / sizes[:, None, None])
            yield float(sums[-1, -1]) / rows
            replay()

    def _set_covariances(self, covariances: NDArray[Any]) -> None:
        self.covariances_ = covariances + self.reg_covar * np.eye(covariances.shape[1])
        try:
            factors = np.linalg.cholesky(self.covariances_)
        except np.linalg.LinAlgError:
            raise ValueError("a component collapsed: raise reg_covar or scale the data") from None
        log_volumes = np.log(np.einsum("kjj->kj", factors) * np.sqrt(2 * np.pi)).sum(axis=1)
        self._whiteners.set(np.linalg.inv(factors))
        self._peaks.set(np.log(self.weights_) - log_volumes)


@jit.rawkernel()
def _shares(
    x: DeviceArray,
    means: DeviceArray,
    whiteners: DeviceArray,
    peaks: DeviceArray,
    shares: DeviceArray,
) -> None:
    row, count = grid_index(), cp.int32(peaks.size)
    if row < x.shape[0]:
        for k in range(count):
            distance = cp.float64(0)
            for i in range(cp.int32(x.shape[1])):
                white = cp.float64(0)
                for j in range(i + 1):
                    white += whiteners[k, i, j] * (x[row, j] - means[k, j])
                distance += white * white
            shares[row, k] = peaks[k] - distance / 2
        shares[row, count] = softmax(shares[row], count)
