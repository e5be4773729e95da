"""Principal components from a float64 covariance matrix."""

from dataclasses import dataclass
from typing import Self

import cupy as cp
import numpy as np

from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.products.columns import column_means
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.spectrum import gram, where_quickest
from backends.cupy_engine.products.terms import DEVIATION


@dataclass(kw_only=True)
class PCA(Estimator):
    """`components_` and `explained_variance_ratio_` are NumPy arrays."""

    n_components: int | None = None

    def fit(self, x: DeviceArray, y: None = None) -> Self:
        most = min(x.shape)
        count = most if self.n_components is None else self.n_components
        if not 1 <= count <= most:
            raise ValueError(f"n_components={count} must be between 1 and {most}")
        mean = column_means(x)
        products = gram(x, mean, "PCA")
        xp, matrix = where_quickest(products.matrix)
        values, vectors = xp.linalg.eigh(matrix)
        variances = np.maximum(cp.asnumpy(values)[::-1], 0)
        axes = cp.asnumpy(vectors[:, -count:])[:, ::-1]
        if products.wide is not None:
            # QR scales the axes to unit length, and keeps those with no variance orthogonal.
            axes = cp.linalg.qr(products.wide.T @ cp.asarray(axes.copy()))[0].get()
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(count)])
        self.components_ = axes.T
        self.explained_variance_ratio_ = variances[:count] / (variances.sum() or 1)
        self._project = RowSums.upload(axes, 0, mean.get().T, DEVIATION)
        return self

    def transform(self, x: DeviceArray) -> DeviceArray:
        return self._project(x, x.dtype)
