"""Row and class sums of a sparse matrix, a warp to a row. Zeros add nothing."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import Csr, DeviceArray
from backends.cupy_engine.products.terms import term_of
from backends.cupy_engine.warp import WARP, blocks_for, grid_index, lane_index, warp_sum

THREADS = 128


def sparse_row_sums(
    x: Csr, table: DeviceArray, centres: DeviceArray, term: int, out: DeviceArray
) -> None:
    """Fill `out` as `RowSums` describes."""
    arguments = (x.data, x.indices, x.indptr, table, centres, term, out)
    _sparse_rows((blocks_for(x.shape[0] * WARP, THREADS),), (THREADS,), arguments)


def sparse_class_sums(
    x: Csr, y: DeviceArray, classes: int, centre: float, term: int
) -> DeviceArray:
    """Each class's column sums of term(value, centre), and its count of rows as one more column.

    Atomic additions come in any order, but float32 values add exactly in float64 until a sum
    is 2**29 times the smallest of them.
    """
    sums = cp.zeros((classes, x.shape[1] + 1))
    arguments = (x.data, x.indices, x.indptr, y, cp.float64(centre), term, sums)
    _sparse_classes((blocks_for(x.shape[0] * WARP, THREADS),), (THREADS,), arguments)
    return sums


@jit.rawkernel()
def _sparse_rows(
    data: DeviceArray,
    indices: DeviceArray,
    indptr: DeviceArray,
    table: DeviceArray,
    centres: DeviceArray,
    term: int,
    out: DeviceArray,
) -> None:
    row = grid_index() >> 5
    if row < out.shape[0]:
        for k in range(cp.int32(out.shape[1])):
            total = cp.float64(0)
            for at in range(indptr[row] + lane_index(), indptr[row + 1], WARP):
                j = indices[at]
                total += table[j, k] * term_of(cp.float64(data[at]), centres[j, k], term)
            total = warp_sum(total)
            if lane_index() == 0:
                out[row, k] = total + table[table.shape[0] - 1, k]


@jit.rawkernel()
def _sparse_classes(
    data: DeviceArray,
    indices: DeviceArray,
    indptr: DeviceArray,
    y: DeviceArray,
    centre: float,
    term: int,
    sums: DeviceArray,
) -> None:
    row = grid_index() >> 5
    if row < y.size:
        own = sums[y[row]]
        for at in range(indptr[row] + lane_index(), indptr[row + 1], WARP):
            jit.atomic_add(own, indices[at], term_of(cp.float64(data[at]), centre, term))
        if lane_index() == 0:
            jit.atomic_add(own, sums.shape[1] - 1, cp.float64(1))
