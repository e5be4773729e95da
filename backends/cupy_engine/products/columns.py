"""Weighted sums down each column: means, variances, class counts and gradients."""

from typing import Any

import cupy as cp
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.products.slices import THREADS, Sum, slice_count, sliced, sum_over_warps
from backends.cupy_engine.products.terms import (
    DEVIATION,
    EXCEEDS,
    OUTPUTS,
    PLAIN,
    SQUARED_DEVIATION,
    term_of,
)
from backends.cupy_engine.tuples import Values
from backends.cupy_engine.warp import ALL_LANES, WARP, Scalar, Shared, blocks_for, thread_index

FEWEST_ROWS = 16  # of a thread


def column_sums(
    x: DeviceArray, weights: DeviceArray, centres: DeviceArray = None, term: int = PLAIN
) -> DeviceArray:
    """out[k, j] = the sum over i of weights[i, k] * term(x[i, j], centres[k, j]), in float64.

    One more column holds the sum of the weights. One row of `centres` serves for all.
    """
    return plan_column_sums(x, weights, centres, term)()


def plan_column_sums(
    x: DeviceArray, weights: DeviceArray, centres: DeviceArray = None, term: int = PLAIN
) -> Sum:
    (rows, columns), outputs = x.shape, weights.shape[1]
    # 2**shift threads share a row, so a warp takes several rows of a narrow table.
    shift = (min(columns, WARP) - 1).bit_length()
    tiles, groups = blocks_for(columns, WARP), blocks_for(outputs, OUTPUTS)
    slices = slice_count(rows, tiles * groups, FEWEST_ROWS * (THREADS >> shift))
    parts = cp.empty((slices, outputs, columns + 1))
    centres = cp.empty((1, columns)) if centres is None else centres  # PLAIN ignores them
    arguments = (x, weights, centres, term, shift, groups, parts)
    return sliced(lambda: _sum_columns((tiles * groups, slices), (THREADS,), arguments), parts)


def column_means(x: DeviceArray) -> DeviceArray:
    """The means as a float64 matrix of one row."""
    return column_sums(x, cp.ones((len(x), 1)))[:, :-1] / len(x)


def column_moments(x: DeviceArray) -> tuple[NDArray[Any], NDArray[Any]]:
    """The means and the variances, on the host."""
    means = column_means(x)
    squares = column_sums(x, cp.ones((len(x), 1)), means, SQUARED_DEVIATION)
    return means.get()[0], squares.get()[0, :-1] / len(x)


@jit.rawkernel(device=True)
def _add_four_rows(
    sums: Values,
    values: Values,
    weights: DeviceArray,
    row: Scalar,
    stride: Scalar,
    k: Scalar,
    centre: Scalar,
    term: Scalar,
) -> Values:
    """To a sum of weighted terms and a sum of weights. A row past the end weighs nothing."""
    left, zero = cp.int32(len(weights)) - row, cp.float64(0)
    w0 = weights[row, k]
    w1 = weights[row + stride, k] if stride < left else zero
    w2 = weights[row + 2 * stride, k] if 2 * stride < left else zero
    w3 = weights[row + 3 * stride, k] if 3 * stride < left else zero
    total = sums[0] + w0 * term_of(values[0], centre, term) + w1 * term_of(values[1], centre, term)
    total = total + w2 * term_of(values[2], centre, term) + w3 * term_of(values[3], centre, term)
    return total, sums[1] + ((w0 + w1) + (w2 + w3))


@jit.rawkernel(device=True)
def _sum_rows(
    x: DeviceArray,
    weights: DeviceArray,
    centres: Values,
    start: Scalar,
    stride: Scalar,
    j: Scalar,
    k: Scalar,
    term: Scalar,
) -> Values:
    """Of column j, every `stride` rows, for those of outputs k to k + 3 that exist."""
    last, outputs = cp.int32(len(x)) - 1, cp.int32(weights.shape[1])
    zero = cp.float64(0)
    a, b, c, d = (zero, zero), (zero, zero), (zero, zero), (zero, zero)
    for row in range(start, last + 1, 4 * stride):
        values = (  # four loads in flight at once
            cp.float64(x[row, j]),
            cp.float64(x[min(row + stride, last), j]),
            cp.float64(x[min(row + 2 * stride, last), j]),
            cp.float64(x[min(row + 3 * stride, last), j]),
        )
        a = _add_four_rows(a, values, weights, row, stride, k, centres[0], term)
        if k + 1 < outputs:
            b = _add_four_rows(b, values, weights, row, stride, k + 1, centres[1], term)
        if k + 2 < outputs:
            c = _add_four_rows(c, values, weights, row, stride, k + 2, centres[2], term)
        if k + 3 < outputs:
            d = _add_four_rows(d, values, weights, row, stride, k + 3, centres[3], term)
    return a, b, c, d


@jit.rawkernel(device=True)
def _sum_over_rows(value: Scalar, shift: Scalar, scratch: Shared) -> Scalar:
    """Over the block's threads that share a column. Only the first warp gets the answer."""
    for bit in range(shift, 5):
        value += jit.shfl_xor_sync(ALL_LANES, value, 1 << bit)
    value = sum_over_warps(value, scratch)
    jit.syncthreads()
    return value


@jit.rawkernel()
def _sum_columns(
    x: DeviceArray,
    weights: DeviceArray,
    centres: DeviceArray,
    term: int,
    shift: int,
    groups: int,
    parts: DeviceArray,
) -> None:
    scratch = jit.shared_memory(cp.float64, THREADS)
    thread, part, columns = thread_index(), cp.int32(jit.blockIdx.y), cp.int32(x.shape[1])
    column = cp.int32(jit.blockIdx.x) // groups * WARP + (thread & ((1 << shift) - 1))
    j, k = min(column, columns - 1), cp.int32(jit.blockIdx.x) % groups * OUTPUTS
    last = cp.int32(len(centres)) - 1
    own = (
        centres[min(k, last), j],
        centres[min(k + 1, last), j],
        centres[min(k + 2, last), j],
        centres[min(k + 3, last), j],
    )
    start = (part * THREADS + thread) >> shift
    stride = (cp.int32(jit.gridDim.y) * THREADS) >> shift
    if term == PLAIN:
        a, b, c, d = _sum_rows(x, weights, own, start, stride, j, k, PLAIN)
    elif term == DEVIATION:
        a, b, c, d = _sum_rows(x, weights, own, start, stride, j, k, DEVIATION)
    elif term == SQUARED_DEVIATION:
        a, b, c, d = _sum_rows(x, weights, own, start, stride, j, k, SQUARED_DEVIATION)
    else:
        a, b, c, d = _sum_rows(x, weights, own, start, stride, j, k, EXCEEDS)
    for output in range(k, min(k + OUTPUTS, cp.int32(parts.shape[1]))):
        total = _sum_over_rows(a[0], shift, scratch)
        weight = _sum_over_rows(a[1], shift, scratch)
        if thread >> shift == 0 and column < columns:
            parts[part, output, column] = total
            if column == 0:
                parts[part, output, columns] = weight
        a, b, c = b, c, d
