"""Expectation-maximisation: passes over rows on the device, small factorisations on the host."""

import warnings
from dataclasses import dataclass
from typing import Self

import cupy as cp
import numpy as np
from cupyx import jit
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.mixture.kmeans import memberships
from backends.cupy_engine.products.classes import best_columns, softmax
from backends.cupy_engine.products.columns import column_sums
from backends.cupy_engine.products.scatter import scatter, scatter_bytes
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
        self._maximise(x, memberships(x, count, np.random.RandomState(self.random_state)))
        likelihood, self.n_iter_, self.converged_ = -np.inf, 0, False
        while self.n_iter_ < self.max_iter and not self.converged_:
            before, likelihood = likelihood, self._maximise(x, self._expect(x))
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
        """Each row's share in each component, then its log-likelihood."""
        if x.shape[1] != self.means_.shape[1]:
            raise ValueError(f"the mixture has {self.means_.shape[1]} columns, not {x.shape[1]}")
        shares = cp.empty((len(x), self.n_components + 1))
        _shares((blocks_for(len(x), THREADS),), (THREADS,), (x, *self._on_device, shares))
        return shares

    def _maximise(self, x: DeviceArray, shares: DeviceArray) -> float:
        """Fit the components to `shares`; return the mean of its last column."""
        count, columns = self.n_components, x.shape[1]
        sums = column_sums(x, shares).get()
        sizes = sums[:count, -1] + EMPTY_SIZE
        self.weights_, self.means_ = sizes / sizes.sum(), sums[:count, :-1] / sizes[:, None]
        means = cp.asarray(self.means_)
        self.covariances_ = scatter(x, means, shares).get() / sizes[:, None, None]
        self.covariances_ += self.reg_covar * np.eye(columns)
        try:
            factors = np.linalg.cholesky(self.covariances_)
        except np.linalg.LinAlgError:
            raise ValueError("a component collapsed: raise reg_covar or scale the data") from None
        log_volumes = np.log(np.einsum("kjj->kj", factors) * np.sqrt(2 * np.pi)).sum(axis=1)
        peaks = np.log(self.weights_) - log_volumes
        self._on_device = (means, cp.asarray(np.linalg.inv(factors)), cp.asarray(peaks))
        return float(sums[-1, -1]) / len(x)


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
