"""The pipeline's imputer for categories."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from threadpoolctl import threadpool_limits

from backends.engines import EngineSpec
from backends.interface import Shape
from backends.models import STEPS
from bench.measure.step import Step
from bench.preprocess.columns import NumberScaler, column_kinds
from bench.records.schema import Timed


class ModeImputer(TransformerMixin, BaseEstimator):
    """A missing category takes the mode: overall, or of the row's cluster if `max_components`.

    The clusters are those of the Gaussian mixture of lowest BIC on the standardised numbers.
    """

    def __init__(self, max_components: int = 0, seed: int = 0) -> None:
        self.max_components, self.seed = max_components, seed

    def fit(self, frame: pd.DataFrame, y: None = None) -> Self:
        self.numbers_, categories, _ = column_kinds(frame)
        self.mixture_: Any = None
        self.timed_: Timed | None = None
        self.bic_: tuple[float, ...] = ()
        if self.max_components and self.numbers_ and categories:
            values = frame[self.numbers_].to_numpy()
            self.scaler_ = NumberScaler.fit(values, "standard")
            self._fit_mixture(self.scaler_.transform(values))
        clusters, count = self._clusters(frame), self.max_components or 1
        self.modes_ = {name: _modes(frame[name], clusters, count) for name in categories}
        return self

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        incomplete = [name for name in self.modes_ if frame[name].hasnans]
        if not incomplete:
            return frame
        clusters, frame = self._clusters(frame), frame.copy(deep=False)
        for name in incomplete:
            column, guesses = frame[name], self.modes_[name][clusters]
            levels = column.cat.categories.union(guesses.categories)
            guessed = pd.Series(guesses.set_categories(levels), column.index)
            frame[name] = column.cat.set_categories(levels).fillna(guessed)
        return frame

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return input_features

    def _clusters(self, frame: pd.DataFrame) -> NDArray[np.intp]:
        if self.mixture_ is None:
            return np.zeros(len(frame), np.intp)
        return self.mixture_.predict(self.scaler_.transform(frame[self.numbers_].to_numpy()))

    def _fit_mixture(self, x: NDArray[np.float64]) -> None:
        from sklearn.mixture import GaussianMixture

        sizes = range(1, min(self.max_components, len(x)) + 1)
        with warnings.catch_warnings(action="ignore"):  # a poor mixture shows in its BIC
            bic, weights, means, covariances = self._search(sizes, x)
        self.bic_ = tuple(bic.tolist())
        # As scikit-learn's class whichever engine fitted it, so that the pipeline needs no GPU.
        self.mixture_ = mixture = GaussianMixture(len(weights))
        mixture.weights_, mixture.means_, mixture.covariances_ = weights, means, covariances
        mixture.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(covariances)).mT

    def _search(self, sizes: range, x: NDArray[np.float64]) -> list[Any]:
        from sklearn.mixture import GaussianMixture

        with threadpool_limits(1):
            make = partial(GaussianMixture, random_state=self.seed)
            return _best_mixture(make, sizes, np.asfortranarray(x))


class CategoryImputer(ModeImputer):
    """Its mixtures are fitted on an engine, and timed."""

    def __init__(self, max_components: int, engines: Sequence[EngineSpec], seed: int) -> None:
        self.max_components, self.engines, self.seed = max_components, engines, seed

    def _search(self, sizes: range, x: NDArray[np.float64]) -> list[Any]:
        step = Step(self.engines, "gaussian_mixture", {"n_components": 2}, x, self.seed)
        # Thousands of small products: threads would only wait for each other.
        threaded = STEPS["gaussian_mixture"].uses_threads(Shape(*x.shape))
        with threadpool_limits(None if threaded else 1):
            step.warm_up(partial(_best_mixture, step.estimator, sizes[:2]), x)
            found, self.timed_ = step.time(partial(_best_mixture, step.estimator, sizes), x)
        return found


def _best_mixture(make: Callable[..., Any], sizes: range, rows: Any) -> list[Any]:
    """The BIC of each size, then the weights, means and covariances of the best."""
    mixtures = [make(n_components=size).fit(rows) for size in sizes]
    bic = np.array([float(mixture.bic(rows)) for mixture in mixtures])
    best = mixtures[bic.argmin()]
    return [bic, best.weights_, best.means_, best.covariances_]


def _modes(column: pd.Series, clusters: NDArray[np.intp], count: int) -> pd.Categorical:
    """Each cluster's commonest value. One with no known value takes the overall mode."""
    codes, modes = column.cat.codes.to_numpy(), np.full(count, -1)
    if (known := codes >= 0).any():
        levels = len(column.cat.categories)
        cells = clusters[known] * levels + codes[known]
        tally = np.bincount(cells, minlength=count * levels).reshape(count, levels)
        modes = np.where(tally.any(axis=1), tally.argmax(axis=1), tally.sum(axis=0).argmax())
    return pd.Categorical.from_codes(modes, dtype=column.dtype)
