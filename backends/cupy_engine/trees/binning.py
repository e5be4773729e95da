"""Turn every column into at most 256 ordered bins."""

from dataclasses import dataclass

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.trees.edges import MAX_BINS, SAMPLE, find_edges
from backends.cupy_engine.trees.float_keys import INFINITE_KEY, KEY_BIAS, key_from_bits
from backends.cupy_engine.warp import blocks_for, grid_index

THREADS = 256
STRIP_ROWS = 16  # that a thread measures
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

    by_column: DeviceArray  # float32, columns by rows: a split reads one column of many rows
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
    bits, reach = cp.empty((columns, rows), cp.int32), cp.zeros((2, columns), cp.uint32)
    blocks = blocks_for(blocks_for(rows, STRIP_ROWS) * columns, THREADS)
    transpose_and_measure((blocks,), (THREADS,), (x.view(cp.int32), bits, reach))
    if reach.get().max() >= KEY_BIAS + INFINITE_KEY:
        raise ValueError("the features hold NaN, infinity or a value too large for float32")
    bins, edges = cp.empty((rows, padded), cp.uint8), cp.empty((columns, MAX_BINS), cp.float32)
    widths, coarse = cp.empty(columns, cp.int32), cp.empty(columns, cp.bool_)
    threads = 1024 if rows > SAMPLE else 128
    find_edges((columns,), (threads,), (bits, reach, max_bins, edges, widths, coarse))
    shape = BinnedShape(rows, widths.get())
    assign_bins((blocks_for(rows, BLOCK_ROWS),), (THREADS,), (x, edges, widths, bins))
    return Binned(bits.view(cp.float32), bins, edges, widths, coarse, shape)


@jit.rawkernel()
def transpose_and_measure(bits: DeviceArray, by_column: DeviceArray, reach: DeviceArray) -> None:
    """Leave in `reach` each column's lowest key, negated, and its highest, both plus KEY_BIAS."""
    columns = cp.int32(bits.shape[1])
    first, column = grid_index() // columns * STRIP_ROWS, grid_index() % columns
    low, high = INFINITE_KEY, -INFINITE_KEY
    if first < len(bits):
        stop = cp.int32(min(first + STRIP_ROWS, len(bits)))
        for row in range(cp.int32(first), stop):
            key = key_from_bits(bits[row, column])
            low, high = min(low, key), max(high, key)
        # A loop of its own, so that the loads above need not wait for these stores.
        for row in range(cp.int32(first), stop):
            by_column[column, row] = bits[row, column]
        if cp.uint32(KEY_BIAS - low) > reach[0, column]:
            jit.atomic_max(reach, (0, column), cp.uint32(KEY_BIAS - low))
        if cp.uint32(KEY_BIAS + high) > reach[1, column]:
            jit.atomic_max(reach, (1, column), cp.uint32(KEY_BIAS + high))


@jit.rawkernel()
def assign_bins(x: DeviceArray, edges: DeviceArray, widths: DeviceArray, bins: DeviceArray) -> None:
    columns = cp.uint32(bins.shape[1])
    first = cp.int32(jit.blockIdx.x) * BLOCK_ROWS
    cells = cp.uint32(min(BLOCK_ROWS, len(x) - first)) * columns
    for cell in range(jit.threadIdx.x, cells, jit.blockDim.x):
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
