"""Finished trees, and their predictions."""

from collections.abc import Sequence
from dataclasses import dataclass

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.entries import halves
from backends.cupy_engine.trees.settings import as_float32, require
from backends.cupy_engine.warp import Scalar, blocks_for, grid_index

THREADS = 128
MAX_LEAVES = 1 << 27  # held at once while predicting


@dataclass(frozen=True)
class Grove:
    """Trees that grew in one workspace."""

    trees: int
    nodes: DeviceArray  # as `layout` describes
    values: DeviceArray  # float32: nodes by classes, or by 1


def summed_leaves(
    groves: Sequence[Grove], x: DeviceArray, columns: int, start: DeviceArray
) -> DeviceArray:
    """`start` plus the values of each row's leaves: float64, rows by outputs.

    Trees with one value a leaf take turns at the outputs. They are added in their order, so the
    result does not depend on how they fall into groves.
    """
    require(x.shape[1] == columns, "the number of columns", x.shape[1], f"{columns}, as in the fit")
    x, outputs = as_float32(x), len(start)
    sums = cp.empty((len(x), outputs), cp.float64)
    most = max(grove.trees for grove in groves)
    step = chunk_size(min(len(x), MAX_LEAVES // most), 4 * most, "predicting one row")
    for first in range(0, len(x), step):
        part, out = x[first : first + step], sums[first : first + step]
        for grove in groves:
            leaves = cp.empty((grove.trees, len(part)), cp.int32)
            arguments = (part, grove.nodes.view(cp.int64), grove.nodes.view(cp.float32), leaves)
            find_leaves((blocks_for(leaves.size, THREADS),), (THREADS,), arguments)
            summands = (leaves, grove.values, start, int(grove is groves[0]), out)
            add_leaves((blocks_for(out.size, THREADS),), (THREADS,), summands)
    return sums


@jit.rawkernel(device=True)
def leaf_of(
    x: DeviceArray, row: Scalar, links: DeviceArray, thresholds: DeviceArray, node: Scalar
) -> Scalar:
    """`links` and `thresholds` view the nodes as int64 and float32, to save a load at each step."""
    while True:
        feature, child = halves(links[node, at.LINK])
        threshold = thresholds[node, at.THRESHOLD]
        if child == 0:
            break
        node = child + cp.int32(x[row, feature] > threshold)
    return node


@jit.rawkernel()
def find_leaves(
    x: DeviceArray, links: DeviceArray, thresholds: DeviceArray, leaves: DeviceArray
) -> None:
    if grid_index() < leaves.size:
        i, rows = cp.uint32(grid_index()), cp.uint32(len(x))
        tree, row = cp.int32(i // rows), i % rows
        leaves[tree, row] = leaf_of(x, row, links, thresholds, tree)


@jit.rawkernel()
def add_leaves(
    leaves: DeviceArray, values: DeviceArray, start: DeviceArray, fresh: int, sums: DeviceArray
) -> None:
    if grid_index() < sums.size:
        outputs = cp.int32(len(start))
        row, output = grid_index() // outputs, cp.int32(grid_index() % outputs)
        first, stride, column = 0, 1, output
        if values.shape[1] == 1:
            first, stride, column = output, outputs, 0
        total = start[output] if fresh else sums[row, output]
        for tree in range(cp.uint32(first), cp.uint32(len(leaves)), cp.uint32(stride)):
            total += values[leaves[tree, row], column]
        sums[row, output] = total
