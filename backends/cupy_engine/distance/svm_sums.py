"""Values of an SVM's kernel function, computed a tile at a time wherever they are needed.

Values are float32 and their weighted sums float64, as in libsvm.
"""

from typing import NamedTuple

import cupy as cp
from cupyx import jit

from backends.cupy_engine.distance.pairs import (
    PARTS,
    PITCH,
    PRODUCT,
    SQUARED,
    TILE,
    TILE_CELLS,
    TILE_THREADS,
    fill_tile,
    staged_range,
    staged_rows,
    sum_parts,
)
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import Scalar, Shared, thread_index

KINDS = ("linear", "poly", "rbf", "sigmoid")
LINEAR, POLY, RBF, SIGMOID = range(len(KINDS))


class KernelFunction(NamedTuple):
    """Kernels take these four, in this order, as their last arguments."""

    kind: int
    gamma: float
    coef0: float
    degree: int


@jit.rawkernel(device=True)
def fill_for_kind(
    tile: Shared,
    left: DeviceArray,
    left_low: Scalar,
    left_high: Scalar,
    right: DeviceArray,
    right_low: Scalar,
    right_high: Scalar,
    kind: Scalar,
) -> None:
    """`fill_tile` with the sums that this kind of kernel function is a function of."""
    if kind == RBF:
        fill_tile(tile, left, left_low, left_high, right, right_low, right_high, SQUARED)
    else:
        fill_tile(tile, left, left_low, left_high, right, right_low, right_high, PRODUCT)


@jit.rawkernel(device=True)
def kernel_value(
    total: Scalar, kind: Scalar, gamma: Scalar, coef0: Scalar, degree: Scalar
) -> Scalar:
    if kind == RBF:
        return cp.exp(-gamma * total)
    if kind == LINEAR:
        return total
    base = gamma * total + coef0
    if kind == SIGMOID:
        return cp.tanh(base)
    if degree == 3:  # the default, without a loop
        return base * base * base
    power = 1.0
    for _ in range(degree):
        power *= base
    return power


@jit.rawkernel()
def fill_grams(
    x: DeviceArray,
    member_rows: DeviceArray,
    counts: DeviceArray,
    grams: DeviceArray,
    kind: Scalar,
    gamma: Scalar,
    coef0: Scalar,
    degree: Scalar,
) -> None:
    """The kernel matrix of each unsolved problem's working set. Grid: problems, tiles, tiles."""
    tile = jit.shared_memory(cp.float32, TILE_CELLS, 16)
    problem = cp.int32(jit.blockIdx.x)
    top, side = cp.int32(jit.blockIdx.y) * TILE, cp.int32(jit.blockIdx.z) * TILE
    if max(top, side) >= counts[problem]:
        return
    low, high = staged_rows(member_rows[problem], top, top + TILE)
    side_low, side_high = staged_rows(member_rows[problem], side, side + TILE)
    fill_for_kind(tile, x, low, high, x, side_low, side_high, kind)
    j = thread_index() % TILE
    for i in range(thread_index() // TILE, TILE, PARTS):
        value = kernel_value(tile[i * PITCH + j], kind, gamma, coef0, degree)
        grams[problem, top + i, side + j] = value


@jit.rawkernel()
def update_gradient(
    x: DeviceArray,
    rows: DeviceArray,
    owners: DeviceArray,
    member_rows: DeviceArray,
    changes: DeviceArray,
    counts: DeviceArray,
    gradient: DeviceArray,
    kind: Scalar,
    gamma: Scalar,
    coef0: Scalar,
    degree: Scalar,
) -> None:
    """Apply the first `counts` changes of its problem to each tile of variables."""
    tile = jit.shared_memory(cp.float32, TILE_CELLS, 16)
    scratch = jit.shared_memory(cp.float64, TILE_THREADS)
    start, problem = cp.int32(jit.blockIdx.x) * TILE, owners[jit.blockIdx.x]
    part, j, count = thread_index() // TILE, thread_index() % TILE, counts[problem]
    if count == 0:
        return
    own_low, own_high = staged_rows(rows, start, start + TILE)
    total = cp.float64(0)
    for first in range(0, count, TILE):
        low, high = staged_rows(member_rows[problem], first, count)
        fill_for_kind(tile, x, low, high, x, own_low, own_high, kind)
        for i in range(part, min(TILE, count - first), PARTS):
            value = kernel_value(tile[i * PITCH + j], kind, gamma, coef0, degree)
            total += changes[problem, first + i] * value
    total = sum_parts(total, scratch)
    if part == 0:
        gradient[start + j] -= total


@jit.rawkernel()
def sum_by_class(
    queries: DeviceArray,
    vectors: DeviceArray,
    starts: DeviceArray,
    coefficients: DeviceArray,
    sums: DeviceArray,
    kind: Scalar,
    gamma: Scalar,
    coef0: Scalar,
    degree: Scalar,
) -> None:
    """Add to `sums[class, rival, query]` what a class's support vectors say against each rival.

    Grid: tiles of queries, classes.
    """
    tile = jit.shared_memory(cp.float32, TILE_CELLS, 16)
    start, group = cp.int32(jit.blockIdx.x) * TILE, cp.int32(jit.blockIdx.y)
    part, j, stop = thread_index() // TILE, thread_index() % TILE, starts[group + 1]
    own_low, own_high = staged_range(start, cp.int32(len(queries)))
    for first in range(starts[group], stop, TILE):
        low, high = staged_range(first, stop)
        fill_for_kind(tile, vectors, low, high, queries, own_low, own_high, kind)
        for i in range(part, TILE, PARTS):
            tile[i * PITCH + j] = kernel_value(tile[i * PITCH + j], kind, gamma, coef0, degree)
        jit.syncthreads()
        if start + j < len(queries):
            for rival in range(part, cp.int32(len(coefficients)), PARTS):
                total = sums[group, rival, start + j]
                for i in range(min(TILE, stop - first)):
                    total += coefficients[rival, first + i] * tile[i * PITCH + j]
                sums[group, rival, start + j] = total
