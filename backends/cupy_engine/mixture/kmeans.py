"""A mixture's start: greedy k-means++ with scikit-learn's draws, then Lloyd's iterations."""

from typing import Any

import cupy as cp
import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.products.classes import best_columns, one_hot
from backends.cupy_engine.products.columns import column_moments, column_sums
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.terms import SQUARED_DEVIATION

MAX_ITER, TOL = 300, 1e-4  # the defaults of scikit-learn's KMeans


def memberships(x: DeviceArray, count: int, random: np.random.RandomState) -> DeviceArray:
    """Each row's cluster, one-hot. A cluster that empties keeps its centre."""
    settled = TOL * column_moments(x)[1].mean()
    centres = _seeds(x, count, random)
    for _ in range(MAX_ITER):
        sums = column_sums(x, _nearest(x, centres)).get()
        sizes = sums[:, -1:]
        before, centres = centres, np.where(sizes > 0, sums[:, :-1] / np.maximum(sizes, 1), centres)
        if ((centres - before) ** 2).sum() <= settled:
            break
    return _nearest(x, centres)


def _distances(x: DeviceArray, centres: NDArray[Any], sign: int = 1) -> DeviceArray:
    return RowSums.upload(np.full(centres.T.shape, sign), 0, centres.T, SQUARED_DEVIATION)(x)


def _nearest(x: DeviceArray, centres: NDArray[Any]) -> DeviceArray:
    return one_hot(best_columns(_distances(x, centres, -1)), len(centres))


def _seeds(x: DeviceArray, count: int, random: np.random.RandomState) -> NDArray[Any]:
    rows, trials = len(x), 2 + int(np.log(count))
    centres = [x[int(random.uniform() * rows)].get()]
    closest = _distances(x, np.array(centres))
    ones = cp.ones((rows, 1))
    potential = column_sums(closest, ones).get()[0, 0]
    for _ in range(1, count):
        draws = cp.asarray(random.uniform(size=trials) * potential)
        candidates = x[cp.searchsorted(closest.cumsum()[:-1], draws)].get()
        distances = cp.minimum(_distances(x, candidates), closest)
        potentials = column_sums(distances, ones).get()[0, :-1]
        best = int(potentials.argmin())
        centres.append(candidates[best])
        closest, potential = distances[:, best : best + 1].copy(), potentials[best]
    return np.array(centres, np.float64)
