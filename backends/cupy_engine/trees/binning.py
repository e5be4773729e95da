"""Turn every column into at most 256 ordered bins."""

from dataclasses import dataclass

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.trees.edges import MAX_BINS, SAMPLE, find_edges
from backends.cupy_engine.trees.float_keys import INFINITE_KEY, KEY_BIAS, key_from_bits
from backends.cupy_engine.warp import blocks_for, grid_index

THREADS = 256
STRIP_ROWS = 128  # that a thread measures
BLOCK_ROWS = 32  # that a block puts in bins


@dataclass(frozen=True)
class Binned:
    """A value is in the first bin of its column whose edge is no smaller."""

    x: DeviceArray
    bins: DeviceArray  # uint8, shaped as x
    edges: DeviceArray  # float32, columns by MAX_BINS
    widths: DeviceArray  # the places a column can be cut at: one fewer than its bins
    coarse: DeviceArray  # whether a column has more values than bins


def bin_columns(x: DeviceArray, max_bins: int) -> Binned:
    """A column with at most `max_bins` values gets a bin for each."""
    rows, columns = x.shape
    chunk_size(1, x.size + 4 * MAX_BINS * columns, "binning the table")
    bits, reach = x.view(cp.int32), cp.zeros((2, columns), cp.uint32)
    strips = blocks_for(rows, STRIP_ROWS)
    measure_columns((blocks_for(strips * columns, THREADS),), (THREADS,), (bits, reach))
    if reach.get().max() >= KEY_BIAS + INFINITE_KEY:
        raise ValueError("the features hold NaN, infinity or a value too large for float32")
    bins, edges = cp.empty(x.shape, cp.uint8), cp.empty((columns, MAX_BINS), cp.float32)
    widths, coarse = cp.empty(columns, cp.int32), cp.empty(columns, cp.bool_)
    threads = 1024 if rows > SAMPLE else 128
    find_edges((columns,), (threads,), (bits, reach, max_bins, edges, widths, coarse))
    assign_bins((blocks_for(rows, BLOCK_ROWS),), (THREADS,), (x, edges, widths, bins))
    return Binned(x, bins, edges, widths, coarse)


@jit.rawkernel()
def measure_columns(bits: DeviceArray, reach: DeviceArray) -> None:
    """Leave in `reach` each column's lowest key, negated, and its highest, both plus KEY_BIAS."""
    columns = cp.int32(bits.shape[1])
    first, column = grid_index() // columns * STRIP_ROWS, grid_index() % columns
    low, high = INFINITE_KEY, -INFINITE_KEY
    if first < len(bits):
        for row in range(cp.int32(first), cp.int32(min(first + STRIP_ROWS, len(bits)))):
            key = key_from_bits(bits[row, column])
            low, high = min(low, key), max(high, key)
        jit.atomic_max(reach, (0, column), cp.uint32(KEY_BIAS - low))
        jit.atomic_max(reach, (1, column), cp.uint32(KEY_BIAS + high))


@jit.rawkernel()
def assign_bins(x: DeviceArray, edges: DeviceArray, widths: DeviceArray, bins: DeviceArray) -> None:
    columns = cp.uint32(x.shape[1])
    first = cp.int32(jit.blockIdx.x) * BLOCK_ROWS
    cells = cp.uint32(min(BLOCK_ROWS, len(x) - first)) * columns
    for cell in range(jit.threadIdx.x, cells, jit.blockDim.x):
        row, column = first + cp.int32(cell // columns), cell % columns
        value = x[row, column]
        low, high = 0, widths[column]
        while low < high:
            middle = (low + high) >> 1
            if edges[column, middle] < value:
                low = middle + 1
            else:
                high = middle
        bins[row, column] = cp.uint8(low)
