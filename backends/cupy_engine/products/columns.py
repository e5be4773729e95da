"""Weighted sums down each column: means, variances, class counts and gradients."""

from typing import Any

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.products.slices import WARPS, add_slices, slice_count, sum_over_warps
from backends.cupy_engine.products.terms import OUTPUTS, TERMS, Term, plain
from backends.cupy_engine.warp import WARP, blocks_for, lane_index, thread_index

FEWEST_ROWS = 128  # of a slice


def column_sums(
    x: DeviceArray,
    weights: DeviceArray,
    centres: DeviceArray = None,
    term: Term = plain,
    outputs: int | None = None,
) -> DeviceArray:
    """out[k, j] = the sum over i of weights[i, k] * term(x[i, j], centres[k, j]), in float64.

    One more column holds the sum of the weights. Only the first `outputs` columns of `weights`
    are used. One row of `centres` serves for all.
    """
    rows, columns = x.shape
    outputs = outputs or weights.shape[1]
    tiles, groups = blocks_for(columns, WARP), blocks_for(outputs, OUTPUTS)
    parts = cp.empty((slice_count(rows, tiles * groups, FEWEST_ROWS), outputs, columns + 1))
    arguments = (x, weights, cp.empty((1, columns)) if centres is None else centres, groups, parts)
    _KERNELS[term]((tiles * groups, len(parts)), (WARPS * WARP,), arguments)
    return add_slices(parts)


def column_means(x: DeviceArray) -> DeviceArray:
    """The means as a float64 matrix of one row."""
    return column_sums(x, cp.ones((len(x), 1)))[:, :-1] / len(x)


def _kernel(term: Term) -> Any:
    @jit.rawkernel()
    def sum_columns(
        x: DeviceArray, weights: DeviceArray, centres: DeviceArray, groups: int, parts: DeviceArray
    ) -> None:
        scratch = jit.shared_memory(cp.float64, WARPS * WARP)
        rows, columns = cp.int32(x.shape[0]), cp.int32(x.shape[1])
        last, last_centre = cp.int32(parts.shape[1]) - 1, cp.int32(centres.shape[0]) - 1
        part = cp.int32(jit.blockIdx.y)
        column = cp.int32(jit.blockIdx.x) // groups * WARP + lane_index()
        j = min(column, columns - 1)
        k0 = cp.int32(jit.blockIdx.x) % groups * OUTPUTS
        k1, k2, k3 = min(k0 + 1, last), min(k0 + 2, last), min(k0 + 3, last)
        c0, c1 = centres[min(k0, last_centre), j], centres[min(k1, last_centre), j]
        c2, c3 = centres[min(k2, last_centre), j], centres[min(k3, last_centre), j]
        s0, s1, s2, s3 = cp.float64(0), cp.float64(0), cp.float64(0), cp.float64(0)
        t0, t1, t2, t3 = cp.float64(0), cp.float64(0), cp.float64(0), cp.float64(0)
        stride = cp.int32(jit.gridDim.y) * WARPS
        for start in range(part * WARPS + (thread_index() >> 5), rows, 4 * stride):
            # Four rows' loads are in flight at once; a row past the end weighs nothing.
            for turn in jit.range(4, unroll=True):
                row = min(start + turn * stride, rows - 1)
                real = cp.float64(start + turn * stride < rows)
                value = cp.float64(x[row, j])
                weight = weights[row]
                w0, w1 = real * weight[k0], real * weight[k1]
                w2, w3 = real * weight[k2], real * weight[k3]
                s0, s1 = s0 + w0 * term(value, c0), s1 + w1 * term(value, c1)
                s2, s3 = s2 + w2 * term(value, c2), s3 + w3 * term(value, c3)
                t0, t1, t2, t3 = t0 + w0, t1 + w1, t2 + w2, t3 + w3
        for k in range(k0, k3 + 1):
            total = sum_over_warps(s0, scratch)
            if thread_index() < WARP and column < columns:
                parts[part, k, column] = total
            jit.syncthreads()
            total = sum_over_warps(t0, scratch)
            if thread_index() < WARP and column == 0:
                parts[part, k, columns] = total
            jit.syncthreads()
            s0, s1, s2 = s1, s2, s3
            t0, t1, t2 = t1, t2, t3

    return sum_columns


_KERNELS = {term: _kernel(term) for term in TERMS}
