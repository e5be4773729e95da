"""Naive Bayes: class sums on the device, the tables of logarithms on the host."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cupy as cp
import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.estimator import Csr, DeviceArray
from backends.cupy_engine.products.classes import ScoringClassifier, one_hot, require_scores
from backends.cupy_engine.products.columns import column_sums
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.sparse import sparse_class_sums
from backends.cupy_engine.products.terms import EXCEEDS, PLAIN, SQUARED_DEVIATION


@dataclass(kw_only=True)
class NaiveBayes(ScoringClassifier):
    def scores(self, x: DeviceArray | Csr) -> DeviceArray:
        return self._sums(x)

    def _keep(
        self,
        seen: NDArray[Any],
        weights: NDArray[Any],
        bias: Any,
        centres: Any = None,
        term: int = PLAIN,
    ) -> Self:
        """`weights` and `bias` have a row for each class that was `seen`."""
        all_weights = np.zeros((len(seen), weights.shape[1]))
        all_bias = np.full(len(seen), -np.inf)
        all_weights[seen], all_bias[seen] = weights, bias
        self._sums = RowSums.upload(all_weights.T, all_bias, centres, term)
        return self


@dataclass(kw_only=True)
class GaussianNB(NaiveBayes):
    var_smoothing: float = 1e-9

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        members = _members(y)
        sums = column_sums(x, members).get()
        seen = sums[:, -1] > 0
        counts = sums[seen, -1:]
        means = sums[:, :-1] / np.maximum(sums[:, -1:], 1)
        squares = column_sums(x, members, cp.asarray(means), SQUARED_DEVIATION).get()[seen, :-1]
        between = counts * (means[seen] - sums[:, :-1].sum(axis=0) / len(y)) ** 2
        smoothing = self.var_smoothing * (squares + between).sum(axis=0).max() / len(y)
        variances = squares / counts + smoothing
        bias = np.log(counts[:, 0] / len(y)) - np.log(2 * np.pi * variances).sum(axis=1) / 2
        return self._keep(seen, -0.5 / variances, bias, means.T, SQUARED_DEVIATION)


@dataclass(kw_only=True)
class CountingNB(NaiveBayes):
    takes_sparse: ClassVar[bool] = True

    alpha: float = 1.0
    fit_prior: bool = True

    def _count(
        self, x: DeviceArray | Csr, y: DeviceArray, centre: float = 0.0, term: int = PLAIN
    ) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
        """Which codes were seen; and for those, the column sums and the numbers of rows."""
        if isinstance(x, Csr):
            sums = sparse_class_sums(x, y, int(y.max()) + 1, centre, term).get()
        else:
            centres = None if term == PLAIN else cp.asarray(np.full((1, x.shape[1]), centre))
            sums = column_sums(x, _members(y), centres, term).get()
        seen = sums[:, -1] > 0
        return seen, sums[seen, :-1], sums[seen, -1]

    def _log_prior(self, rows: NDArray[Any]) -> Any:
        return np.log(rows / rows.sum() if self.fit_prior else 1 / len(rows))

    def _refuse_negatives(self, x: DeviceArray | Csr) -> None:
        values = x.data if isinstance(x, Csr) else x
        if values.size and float(values.min()) < 0:
            raise ValueError(f"{type(self).__name__} cannot take negative values")


@dataclass(kw_only=True)
class MultinomialNB(CountingNB):
    def fit(self, x: DeviceArray | Csr, y: DeviceArray) -> Self:
        self._refuse_negatives(x)
        seen, sums, rows = self._count(x, y)
        return self._keep(seen, _log_shares(sums + self.alpha), self._log_prior(rows))


@dataclass(kw_only=True)
class ComplementNB(CountingNB):
    """`fit_prior` has no effect, as in scikit-learn."""

    norm: bool = False

    def fit(self, x: DeviceArray | Csr, y: DeviceArray) -> Self:
        self._refuse_negatives(x)
        seen, sums, _ = self._count(x, y)
        logs = _log_shares(sums.sum(axis=0) - sums + self.alpha)
        return self._keep(seen, logs / logs.sum(axis=1, keepdims=True) if self.norm else -logs, 0)


@dataclass(kw_only=True)
class BernoulliNB(CountingNB):
    binarize: float | None = 0.0

    def fit(self, x: DeviceArray | Csr, y: DeviceArray) -> Self:
        term = PLAIN if self.binarize is None else EXCEEDS
        # NumPy, and so scikit-learn, compares in the precision of the data.
        threshold = (x.data if isinstance(x, Csr) else x).dtype.type(self.binarize or 0)
        if isinstance(x, Csr) and threshold < 0:
            raise ValueError("binarize cannot be negative for sparse input")
        seen, sums, rows = self._count(x, y, float(threshold), term)
        chances = (sums + self.alpha) / (rows[:, None] + 2 * self.alpha)
        absent = np.log1p(-chances)
        bias = self._log_prior(rows) + absent.sum(axis=1)
        return self._keep(seen, np.log(chances) - absent, bias, threshold, term)


def _members(y: DeviceArray) -> DeviceArray:
    classes = int(y.max()) + 1
    require_scores(len(y), classes, f"naive Bayes on {len(y):,} rows of {classes:,} classes")
    return one_hot(y, classes)


def _log_shares(counts: NDArray[Any]) -> NDArray[Any]:
    return np.log(counts / counts.sum(axis=1, keepdims=True))
