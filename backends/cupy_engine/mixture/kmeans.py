"""A mixture's start: greedy k-means++ with scikit-learn's draws, then Lloyd's iterations."""

from typing import Any

import cupy as cp
import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.checks import require_finite
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import recorded
from backends.cupy_engine.products.classes import fill_best_columns, fill_one_hot
from backends.cupy_engine.products.columns import column_moments, column_sums, plan_column_sums
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.terms import SQUARED_DEVIATION

MAX_ITER, TOL = 300, 1e-4  # the defaults of scikit-learn's KMeans


def fill_memberships(
    x: DeviceArray, count: int, random: np.random.RandomState, members: DeviceArray
) -> None:
    """Each row's cluster, one-hot. A cluster that empties keeps its centre."""
    settled = TOL * column_moments(x)[1].mean()
    require_finite(settled)
    centres = _seeds(x, count, random)
    nearness = _distances_to(centres, sign=-1)
    scores, nearest = cp.empty((len(x), count)), cp.empty(len(x), cp.int32)
    cluster_sums = plan_column_sums(x, members)

    def assign_and_sum() -> None:
        fill_one_hot(fill_best_columns(nearness.fill(x, scores), count, nearest), members)
        cluster_sums()

    replay = recorded(assign_and_sum)
    replay()
    for _ in range(MAX_ITER):
        sums = cluster_sums.total.get()[:count]
        sizes = sums[:, -1:]
        before, centres = centres, np.where(sizes > 0, sums[:, :-1] / np.maximum(sizes, 1), centres)
        nearness.centres[:-1].set(centres.T.copy())
        replay()
        if ((centres - before) ** 2).sum() <= settled:
            break


def _distances_to(centres: NDArray[Any], sign: int = 1) -> RowSums:
    return RowSums.upload(np.full(centres.T.shape, sign), 0, centres.T, SQUARED_DEVIATION)


def _seeds(x: DeviceArray, count: int, random: np.random.RandomState) -> NDArray[Any]:
    rows, trials = len(x), 2 + int(np.log(count))
    centres = [x[int(random.uniform() * rows)].get()]
    closest = _distances_to(np.array(centres))(x)
    ones = cp.ones((rows, 1))
    potential = column_sums(closest, ones).get()[0, 0]
    for _ in range(1, count):
        draws = cp.asarray(random.uniform(size=trials) * potential)
        candidates = x[cp.searchsorted(closest.cumsum()[:-1], draws)].get()
        distances = cp.minimum(_distances_to(candidates)(x), closest)
        potentials = column_sums(distances, ones).get()[0, :-1]
        best = int(potentials.argmin())
        centres.append(candidates[best])
        closest, potential = distances[:, best : best + 1].copy(), potentials[best]
    return np.array(centres, np.float64)
