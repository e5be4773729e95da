"""k-nearest neighbours: the search alone, and votes or means over what it finds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import cupy as cp
from cupyx import jit

from backends.cupy_engine.checks import require_columns
from backends.cupy_engine.distance.nearest import MOST_NEIGHBOURS, nearest_rows
from backends.cupy_engine.distance.pairs import ABSOLUTE, SQUARED
from backends.cupy_engine.distance.screen import Screen, packed_bytes
from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.products.classes import best_columns
from backends.cupy_engine.warp import blocks_for, grid_index

POWERS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1}


@jit.rawkernel()
def tally(
    indices: DeviceArray, weights: DeviceArray, labels: DeviceArray, votes: DeviceArray
) -> None:
    query = grid_index()
    if query < len(indices):
        for place in range(indices.shape[1]):
            votes[query, labels[indices[query, place]]] += weights[query, place]


@dataclass(kw_only=True)
class NearestNeighbors(Estimator):
    n_neighbors: int = 5
    metric: str = "minkowski"
    p: float = 2
    algorithm: str = "auto"  # these two change only how scikit-learn searches
    leaf_size: int = 30

    choices: ClassVar[Mapping[str, Collection[Any]]] = {
        "n_neighbors": range(1, MOST_NEIGHBOURS + 1),
        "metric": ("minkowski", *POWERS),
        "p": (1, 2),
    }

    def fit(self, x: DeviceArray, y: DeviceArray = None) -> Self:
        chunk_size(1, packed_bytes(*x.shape), "preparing the rows for a neighbour search")
        self._x, self._y, self._screen = x, y, Screen.of(x)
        return self

    def kneighbors(self, x: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
        """float64 distances and int32 indices, nearest first; of equals, the earlier row."""
        k, (rows, columns) = self.n_neighbors, self._x.shape
        if k > min(rows, MOST_NEIGHBOURS):
            raise ValueError(
                f"n_neighbors={k} is more than the {rows} training rows "
                f"or the limit of {MOST_NEIGHBOURS}"
            )
        require_columns(x, columns)
        term = ABSOLUTE if POWERS.get(self.metric, self.p) == 1 else SQUARED
        return nearest_rows(self._x, self._screen, x, k, term)


@dataclass(kw_only=True)
class WeightedNeighbors(NearestNeighbors):
    weights: str = "uniform"

    choices: ClassVar[Mapping[str, Collection[Any]]] = {
        **NearestNeighbors.choices,
        "weights": ("uniform", "distance"),
    }

    def _weighted(self, x: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
        """Indices and weights. By distance, rows equal to the query take all the weight."""
        distances, indices = self.kneighbors(x)
        if self.weights == "uniform":
            return indices, cp.ones_like(distances)
        equal = distances == 0
        return indices, cp.where(equal[:, :1], equal, 1 / (distances + equal))


@dataclass(kw_only=True)
class KNeighborsClassifier(WeightedNeighbors):
    def fit(self, x: DeviceArray, y: DeviceArray = None) -> Self:
        self._classes = int(y.max()) + 1
        return super().fit(x, y)

    def _votes(self, x: DeviceArray) -> DeviceArray:
        votes = cp.zeros((len(x), self._classes))
        tally((blocks_for(len(x), 128),), (128,), (*self._weighted(x), self._y, votes))
        return votes

    def predict_proba(self, x: DeviceArray) -> DeviceArray:
        votes = self._votes(x)
        return votes / votes.sum(axis=1, keepdims=True)

    def predict(self, x: DeviceArray) -> DeviceArray:
        return best_columns(self._votes(x))


@dataclass(kw_only=True)
class KNeighborsRegressor(WeightedNeighbors):
    def predict(self, x: DeviceArray) -> DeviceArray:
        indices, weights = self._weighted(x)
        means = (self._y[indices] * weights).sum(axis=1) / weights.sum(axis=1)
        return means.astype(self._y.dtype)
