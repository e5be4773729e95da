"""The pipeline's PCA."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from backends.engines import EngineSpec
from backends.interface import Shape
from backends.models import exact_pca_solver
from bench.measure.step import Step


class ExactPCA(TransformerMixin, BaseEstimator):
    """It works in float64: one-hot data has near-equal eigenvalues, which float32 would mix up."""

    def __init__(self, n_components: int) -> None:
        self.n_components = n_components

    def fit(self, x: Any, y: None = None) -> Self:
        self.fit_transform(x)
        return self

    def fit_transform(self, x: Any, y: None = None) -> NDArray[Any]:
        wide, self.n_features_in_ = x.astype(np.float64), x.shape[1]
        projected, self.components_, variance = self._decompose(wide)
        self.explained_variance_ratio_ = np.nan_to_num(variance)
        self.mean_ = np.asarray(wide.mean(axis=0)).reshape(1, -1)
        return projected.astype(x.dtype)

    def transform(self, x: Any) -> NDArray[Any]:
        projected = x.astype(np.float64) @ self.components_.T - self.mean_ @ self.components_.T
        return projected.astype(x.dtype)

    def get_feature_names_out(self, input_features: Any = None) -> list[str]:
        return [f"PC{number + 1}" for number in range(self.n_components)]

    def _decompose(self, x: Any) -> list[Any]:
        from sklearn.decomposition import PCA

        size = {"n_components": self.n_components}
        solver = exact_pca_solver(size, Shape(x.shape[0], x.shape[1], sparse=sparse.issparse(x)))
        return _decomposition(PCA(**size, **solver, random_state=0), x)


class Projection(ExactPCA):
    """Fitted and timed on an engine, and kept on the host."""

    def __init__(self, n_components: int, engines: Sequence[EngineSpec]) -> None:
        self.n_components, self.engines = n_components, engines

    def step(self, x: Any) -> Step:
        return Step(self.engines, "pca", {"n_components": self.n_components}, x)

    def _decompose(self, x: Any) -> list[Any]:
        step = self.step(x)

        def project(rows: Any) -> list[Any]:
            return _decomposition(step.estimator(), rows)

        step.warm_up(project, x)
        found, self.timed_ = step.time(project, x)
        return found


def _decomposition(pca: Any, rows: Any) -> list[Any]:
    pca = pca.fit(rows)
    return [pca.transform(rows), pca.components_, pca.explained_variance_ratio_]
