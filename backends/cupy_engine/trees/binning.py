"""Turn every column into at most 256 ordered bins."""

from dataclasses import dataclass

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.trees.edges import MAX_BINS, SAMPLE, find_edges
from backends.cupy_engine.trees.float_keys import INFINITE_KEY
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import blocks_for, grid_index

THREADS = 256
STRIP_ROWS = 8  # that a thread transposes: a sector's worth
BLOCK_ROWS = 32  # that a block puts in bins
SECTOR = 32  # bytes


@dataclass(frozen=True)
class BinnedShape:
    """What the host needs to know of a binned table to plan the work."""

    rows: int
    widths: NDArray[np.int32]


@dataclass(frozen=True)
class Binned:
    """A value is in the first bin of its column whose edge is no smaller."""

    x: DeviceArray
    by_column: DeviceArray  # its transpose, since a split reads one column of many rows
    bins: DeviceArray  # uint8, rows by columns and some padding
    edges: DeviceArray  # float32, columns by MAX_BINS
    widths: DeviceArray  # the places a column can be cut at: one fewer than its bins
    coarse: DeviceArray  # whether a column has more values than bins
    shape: BinnedShape


def bin_columns(x: DeviceArray, max_bins: int) -> Binned:
    """A column with at most `max_bins` values gets a bin for each."""
    rows, columns = x.shape
    # Rows start at a word and, if they are long, at a sector of the cache.
    unit = SECTOR if columns > SECTOR // 2 else 4
    padded = blocks_for(columns, unit) * unit
    chunk_size(1, x.nbytes + rows * padded + 4 * MAX_BINS * columns, "binning the table")
    # The last of `widths` says whether any value is not finite, so that one copy fetches both.
    bits, widths = cp.empty((columns, rows), cp.int32), cp.zeros(columns + 1, cp.int32)
    blocks = blocks_for(blocks_for(rows, STRIP_ROWS) * columns, THREADS)
    transpose((blocks,), (THREADS,), (x.view(cp.int32), bits, widths[columns:]))
    bins, edges = cp.empty((rows, padded), cp.uint8), cp.empty((columns, MAX_BINS), cp.float32)
    coarse, threads = cp.empty(columns, cp.bool_), 1024 if rows > SAMPLE else 128
    find_edges((columns,), (threads,), (bits, max_bins, edges, widths, coarse))
    host_widths, widths = widths.get(), widths[:columns]
    if host_widths[columns]:
        raise ValueError("the features hold NaN, infinity or a value too large for float32")
    assign_bins((blocks_for(rows, BLOCK_ROWS),), (THREADS,), (x, edges, widths, bins))
    shape = BinnedShape(rows, host_widths[:columns])
    return Binned(x, bits.view(cp.float32), bins, edges, widths, coarse, shape)


@jit.rawkernel()
def transpose(bits: DeviceArray, by_column: DeviceArray, not_finite: DeviceArray) -> None:
    """A value that is not finite sets the flag, and is copied as 0."""
    columns = cp.int32(bits.shape[1])
    first, column = grid_index() // columns * STRIP_ROWS, grid_index() % columns
    for row in rolled(first, min(first + STRIP_ROWS, len(bits))):
        value = bits[row, column]
        if value & INFINITE_KEY == INFINITE_KEY:
            jit.atomic_or(not_finite, 0, 1)
            value = 0
        by_column[column, row] = value


@jit.rawkernel()
def assign_bins(x: DeviceArray, edges: DeviceArray, widths: DeviceArray, bins: DeviceArray) -> None:
    columns = cp.uint32(bins.shape[1])
    first = cp.int32(jit.blockIdx.x) * BLOCK_ROWS
    cells = cp.uint32(min(BLOCK_ROWS, len(x) - first)) * columns
    for cell in rolled(jit.threadIdx.x, cells, jit.blockDim.x):
        row, column = first + cp.int32(cell // columns), cell % columns
        value, low = cp.float32(0), 0
        high = 0
        if column < len(widths):
            value, high = x[row, column], widths[column]
        while low < high:
            middle = (low + high) >> 1
            if edges[column, middle] < value:
                low = middle + 1
            else:
                high = middle
        bins[row, column] = cp.uint8(low)
