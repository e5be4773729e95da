"""Scatter matrices: the weighted cross-products of centred columns."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.products.slices import Sum, slice_count, sliced
from backends.cupy_engine.warp import Scalar, Shared, blocks_for, thread_index

SIDE = 16  # a block is SIDE x SIDE threads, each with 4 x 4 sums
TILE = 4 * SIDE
STAGED = 32  # rows in shared memory at a time
FEWEST_ROWS = 256  # of a slice


def scatter_bytes(columns: int, count: int = 1) -> int:
    """The memory for `count` matrices while they are being summed, give or take 32 MiB."""
    return 2 * 8 * count * columns**2


def scatter(x: DeviceArray, centres: DeviceArray, weights: DeviceArray) -> DeviceArray:
    """out[k] = the sum over i of weights[i, k] * outer(x[i] - centres[k]), in float64."""
    return plan_scatter(x, centres, weights)()


def plan_scatter(x: DeviceArray, centres: DeviceArray, weights: DeviceArray) -> Sum:
    rows, columns = x.shape
    count, tiles = len(centres), blocks_for(columns, TILE)
    slices = slice_count(rows, count * tiles**2, FEWEST_ROWS)
    parts = cp.empty((slices, count, columns, columns))
    arguments = (x, centres, weights, tiles, parts)
    return sliced(lambda: _scatter((tiles**2, count, slices), (SIDE * SIDE,), arguments), parts)


@jit.rawkernel(device=True)
def _add_products(
    s0: Scalar, s1: Scalar, s2: Scalar, s3: Scalar, factor: Scalar, tile: Shared, at: Scalar
) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    return (
        s0 + factor * tile[at],
        s1 + factor * tile[at + SIDE],
        s2 + factor * tile[at + 2 * SIDE],
        s3 + factor * tile[at + 3 * SIDE],
    )


@jit.rawkernel(device=True)
def _store(
    s0: Scalar, s1: Scalar, s2: Scalar, s3: Scalar, matrix: DeviceArray, i: Scalar, j: Scalar
) -> None:
    """Store what lies on or above the diagonal, and its mirror image."""
    size = cp.int32(matrix.shape[0])
    for column in range(j, min(j + TILE, size), SIDE):
        if i <= column:
            matrix[i, column] = s0
            matrix[column, i] = s0
        s0, s1, s2 = s1, s2, s3


@jit.rawkernel()
def _scatter(
    x: DeviceArray,
    centres: DeviceArray,
    weights: DeviceArray,
    tiles: int,
    parts: DeviceArray,
) -> None:
    down = jit.shared_memory(cp.float64, STAGED * TILE)
    across = jit.shared_memory(cp.float64, STAGED * TILE)
    top, left = cp.int32(jit.blockIdx.x) // tiles * TILE, cp.int32(jit.blockIdx.x) % tiles * TILE
    if top > left:
        return
    rows, columns = cp.int32(x.shape[0]), cp.int32(x.shape[1])
    k, part, thread = cp.int32(jit.blockIdx.y), cp.int32(jit.blockIdx.z), thread_index()
    i, j = thread // SIDE, thread % SIDE
    p, q = min(top + thread % TILE, columns - 1), min(left + thread % TILE, columns - 1)
    centre_p, centre_q = centres[k, p], centres[k, q]
    a0, a1, a2, a3 = cp.float64(0), cp.float64(0), cp.float64(0), cp.float64(0)
    b0, b1, b2, b3 = a0, a0, a0, a0
    c0, c1, c2, c3 = a0, a0, a0, a0
    d0, d1, d2, d3 = a0, a0, a0, a0
    for start in range(part * STAGED, rows, cp.int32(jit.gridDim.z) * STAGED):
        for turn in jit.range(STAGED // 4, unroll=True):
            row = min(start + 4 * turn + thread // TILE, rows - 1)
            down[4 * turn * TILE + thread] = (x[row, p] - centre_p) * weights[row, k]
            across[4 * turn * TILE + thread] = x[row, q] - centre_q
        jit.syncthreads()
        stop = min(STAGED, rows - start) * TILE if top + i < columns and left + j < columns else 0
        if columns <= SIDE:  # the other fifteen sums lie outside the matrix
            for at in range(0, stop, TILE):
                a0 += down[at + i] * across[at + j]
        else:
            for at in range(0, stop, TILE):
                a0, a1, a2, a3 = _add_products(a0, a1, a2, a3, down[at + i], across, at + j)
                b0, b1, b2, b3 = _add_products(b0, b1, b2, b3, down[at + i + SIDE], across, at + j)
                factor = down[at + i + 2 * SIDE]
                c0, c1, c2, c3 = _add_products(c0, c1, c2, c3, factor, across, at + j)
                factor = down[at + i + 3 * SIDE]
                d0, d1, d2, d3 = _add_products(d0, d1, d2, d3, factor, across, at + j)
        jit.syncthreads()
    matrix = parts[part, k]
    _store(a0, a1, a2, a3, matrix, top + i, left + j)
    _store(b0, b1, b2, b3, matrix, top + i + SIDE, left + j)
    _store(c0, c1, c2, c3, matrix, top + i + 2 * SIDE, left + j)
    _store(d0, d1, d2, d3, matrix, top + i + 3 * SIDE, left + j)
