"""DBSCAN with no stored neighbour graph: every pass over the pairs measures them afresh."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import cupy as cp
import numpy as np
from cupyx import jit

from backends.cupy_engine.distance.checks import require_finite
from backends.cupy_engine.distance.pairs import (
    PARTS,
    PITCH,
    SQUARED,
    TILE,
    TILE_CELLS,
    TILE_THREADS,
    fill_tile,
    staged_rows,
    sum_parts,
)
from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.warp import Scalar, blocks_for, grid_index, thread_index

ROW_BYTES = 64  # the weights, totals and labels kept for each row


@jit.rawkernel()
def survey(
    x: DeviceArray,
    rows: DeviceArray,
    weights: DeviceArray,
    roots: DeviceArray,
    squared_radius: Scalar,
    totals: DeviceArray,
    lowest: DeviceArray,
) -> None:
    """Over each row's neighbours: total their weights, and bring `lowest` down to their roots."""
    tile = jit.shared_memory(cp.float64, TILE_CELLS, 16)
    scratch = jit.shared_memory(cp.float64, TILE_THREADS)
    count, start = cp.int32(len(x)), cp.int32(jit.blockIdx.x) * TILE
    part, j = thread_index() // TILE, thread_index() % TILE
    own_low, own_high = staged_rows(rows, start, count)
    total, root = cp.float64(0), count
    for first in range(0, count, TILE):
        low, high = staged_rows(rows, first, count)
        fill_tile(tile, x, low, high, x, own_low, own_high, SQUARED)
        for i in range(part, min(TILE, count - first), PARTS):
            weight, other = weights[first + i], roots[first + i]
            if tile[i * PITCH + j] <= squared_radius:
                total += weight
                root = min(root, other)
    total = sum_parts(total, scratch)
    if start + j < count:
        jit.atomic_min(lowest, start + j, root)
        if part == 0:
            totals[start + j] = total


@jit.rawkernel()
def follow_parents(parents: DeviceArray, roots: DeviceArray) -> None:
    """Move each core row's root to the top of its chain of parents."""
    row = grid_index()
    if row < len(roots):
        root = roots[row]
        if root < len(roots):
            while parents[root] != root:
                root = parents[root]
            roots[row] = root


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
        rows, totals = cp.arange(count, dtype=cp.int32), cp.empty(count)

        def lowest_near(roots: DeviceArray) -> DeviceArray:
            lowest = roots.copy()
            arguments = (x, rows, weights, roots, np.float64(self.eps) ** 2, totals, lowest)
            survey((blocks_for(count, TILE),), (TILE_THREADS,), arguments)
            return lowest

        lowest_near(rows)
        core = totals >= self.min_samples
        roots = cp.where(core, rows, np.int32(count))
        parents = cp.arange(count + 1, dtype=cp.int32)
        while True:  # passes grow with the logarithm of the rows, however long a cluster is
            lowest = lowest_near(roots)
            joins_up = (core & (lowest != roots)).get().any()
            # Also after the last pass, so that a warm-up with no core row compiles these too.
            cp.minimum.at(parents, roots, lowest)
            follow_parents((blocks_for(count, 256),), (256,), (parents, roots))
            if not joins_up:
                break
        numbers = cp.full(count + 1, -1, cp.int32)
        numbers[:count] += cp.cumsum(roots == rows, dtype=cp.int32)
        return numbers[lowest]
