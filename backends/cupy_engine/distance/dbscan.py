"""DBSCAN with no stored neighbour graph: every pass over the pairs measures them afresh."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.checks import require_finite
from backends.cupy_engine.distance.pairs import (
    PARTS,
    PITCH,
    SQUARED,
    TILE,
    TILE_CELLS,
    TILE_THREADS,
    fill_tile,
    staged_range,
    sum_parts,
)
from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.warp import Scalar, blocks_for, thread_index

ROW_BYTES = 24  # the weights, totals and roots kept for each row
# Pairs times columns in one launch: a fraction of a second even where float64 is slow. A GPU that
# drives a display ends a launch that takes a few seconds.
MOST_TERMS = 1 << 33


@jit.rawkernel()
def survey(
    x: DeviceArray,
    begin: Scalar,
    stop: Scalar,
    weights: DeviceArray,
    roots: DeviceArray,
    squared_radius: Scalar,
    totals: DeviceArray,
    lowest: DeviceArray,
) -> None:
    """Over each row's neighbours among rows `begin` to `stop`: add their weights to `totals`, and
    bring `lowest` down to their roots."""
    tile = jit.shared_memory(cp.float64, TILE_CELLS, 16)
    scratch = jit.shared_memory(cp.float64, TILE_THREADS)
    count, start = cp.int32(len(x)), cp.int32(jit.blockIdx.x) * TILE
    part, j = thread_index() // TILE, thread_index() % TILE
    own_low, own_high = staged_range(start, count)
    total, root = cp.float64(0), count
    for first in range(begin, stop, TILE):
        low, high = staged_range(first, stop)
        fill_tile(tile, x, low, high, x, own_low, own_high, SQUARED)
        for i in range(part, min(TILE, stop - first), PARTS):
            weight, other = weights[first + i], roots[first + i]
            if tile[i * PITCH + j] <= squared_radius:
                total += weight
                root = min(root, other)
    total = sum_parts(total, scratch)
    if start + j < count:
        jit.atomic_min(lowest, start + j, root)
        if part == 0:
            totals[start + j] += total


def merged(roots: NDArray[np.int32], lowest: NDArray[np.int32]) -> NDArray[np.int32]:
    """The core rows' roots, once each cluster has joined the lowest that any of its rows meets."""
    parents = np.arange(roots.max() + 1, dtype=np.int32)
    np.minimum.at(parents, roots, lowest)
    while not np.array_equal(grandparents := parents[parents], parents):
        parents = grandparents
    return parents[roots]


@dataclass(kw_only=True)
class DBSCAN(Estimator):
    """A cluster is known by its root, its first core row. The row count stands for no root."""

    eps: float = 0.5
    min_samples: int = 5
    metric: str = "euclidean"

    choices: ClassVar[Mapping[str, Collection[Any]]] = {"metric": ("euclidean",)}

    def fit_predict(self, x: DeviceArray, sample_weight: DeviceArray = None) -> DeviceArray:
        """int32 labels as scikit-learn numbers them; -1 is noise."""
        count, columns = x.shape
        chunk_size(1, count * (8 * columns + ROW_BYTES), "DBSCAN")
        x = cp.ascontiguousarray(x, cp.float64)
        require_finite(float(x.sum()))
        weights = cp.ones(count) if sample_weight is None else sample_weight.astype(cp.float64)
        totals, squared_radius = cp.zeros(count), np.float64(self.eps) ** 2
        step = blocks_for(MOST_TERMS // (count * (columns + 2)), TILE) * TILE

        def lowest_near(roots: NDArray[np.int32]) -> NDArray[np.int32]:
            before, lowest = cp.asarray(roots), cp.asarray(roots)
            for begin in range(0, count, step):
                others = (begin, min(begin + step, count), weights, before)
                arguments = (x, *others, squared_radius, totals, lowest)
                survey((blocks_for(count, TILE),), (TILE_THREADS,), arguments)
            return lowest.get()

        rows = np.arange(count, dtype=np.int32)
        lowest_near(rows)
        core = totals.get() >= self.min_samples
        roots = np.where(core, rows, np.int32(count))
        # Passes grow with the logarithm of the rows, however long a cluster is.
        while ((lowest := lowest_near(roots)) != roots)[core].any():
            roots[core] = merged(roots[core], lowest[core])
        numbers = np.append(np.cumsum(roots == rows) - 1, -1).astype(np.int32)
        return cp.asarray(numbers[lowest])
