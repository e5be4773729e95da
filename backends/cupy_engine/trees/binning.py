"""Turn every column into at most 256 ordered bins."""

from dataclasses import dataclass

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw_below, scramble
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.trees.float_keys import INFINITE_KEY, value_of
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    Shared,
    blocks_for,
    thread_index,
    warp_running_sum,
)

MAX_BINS = 256
SAMPLE = 8192  # rows that place the edges of a column with too many values
TABLE = 2048  # hash slots: MAX_BINS values, one more for each thread, and room to spare
EMPTY = 0x7FFFFFFF
MAGNITUDE = 0x7FFFFFFF


@dataclass(frozen=True)
class Binned:
    """A value is in the first bin of its column whose edge is no smaller, or else in the last."""

    x: DeviceArray
    bins: DeviceArray  # uint8, shaped as x
    edges: DeviceArray  # float32, columns by MAX_BINS
    widths: DeviceArray  # the places a column can be cut at: one fewer than its bins


def bin_columns(x: DeviceArray, max_bins: int) -> Binned:
    """A column with at most `max_bins` values gets a bin for each."""
    rows, columns = x.shape
    chunk_size(1, x.size + 4 * MAX_BINS * columns, "binning the table")
    bins = cp.empty(x.shape, cp.uint8)
    edges = cp.empty((columns, MAX_BINS), cp.float32)
    widths = cp.empty(columns, cp.int32)
    threads = 1024 if rows > SAMPLE else 128
    find_edges((columns,), (threads,), (x.view(cp.int32), max_bins, edges, widths))
    finite = cp.ones(1, cp.int32)
    assign_bins((blocks_for(rows, 32),), (256,), (x, 32, edges, widths, bins, finite))
    if not finite.get()[0]:
        raise ValueError("the features hold NaN, infinity or a value too large for float32")
    return Binned(x, bins, edges, widths)


@jit.rawkernel(device=True)
def key_from_bits(bits: Scalar) -> Scalar:
    size = min(bits & MAGNITUDE, INFINITE_KEY - 1)
    return -size if bits < 0 else size


@jit.rawkernel(device=True)
def collect_distinct(
    bits: DeviceArray, column: Scalar, limit: Scalar, keys: Shared, count: Shared
) -> None:
    """List a column's distinct keys, giving up soon after `limit`."""
    table = jit.shared_memory(cp.int32, TABLE)
    threads = cp.int32(jit.blockDim.x)
    for i in range(thread_index(), TABLE, threads):
        table[i] = EMPTY
    if thread_index() == 0:
        count[0] = 0
    jit.syncthreads()
    for row in range(thread_index(), cp.int32(len(bits)), threads):
        key = key_from_bits(bits[row, column])
        slot = cp.int32(scramble(cp.uint32(key))) & (TABLE - 1)
        while table[slot] != key and count[0] <= limit:
            held = jit.atomic_cas(table, slot, EMPTY, key)
            if held == EMPTY:
                keys[jit.atomic_add(count, 0, 1)] = key
            elif held != key:
                slot = (slot + 1) & (TABLE - 1)
        if count[0] > limit:
            break
    jit.syncthreads()


@jit.rawkernel(device=True)
def sort_keys(keys: Shared, count: Scalar) -> None:
    """A bitonic sort by the whole block."""
    threads = cp.int32(jit.blockDim.x)
    padded = 1
    while padded < count:
        padded <<= 1
    for i in range(count + thread_index(), padded, threads):
        keys[i] = EMPTY
    jit.syncthreads()
    run = 2
    while run <= padded:
        gap = run >> 1
        while gap > 0:
            for pair in range(thread_index(), padded >> 1, threads):
                i = 2 * pair - (pair & (gap - 1))
                first, second = keys[i], keys[i + gap]
                if (first > second) == ((i & run) == 0):
                    keys[i] = second
                    keys[i + gap] = first
            jit.syncthreads()
            gap >>= 1
        run <<= 1


@jit.rawkernel(device=True)
def count_below(keys: Shared, count: Scalar, key: Scalar) -> Scalar:
    low = 0
    while low < count:
        middle = (low + count) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            count = middle
    return low


@jit.rawkernel(device=True)
def choose_edges(keys: Shared, count: Scalar, max_bins: Scalar) -> None:
    """Replace a sorted sample by the highest key of each bin; EMPTY for an unused bin.

    Bins are even in a blend of three scales: rows, distinct values (so that one common value
    does not use them up) and the value itself (so that a long tail is not one bin).
    """
    totals, chosen = jit.shared_memory(cp.int32, WARP), jit.shared_memory(cp.int32, MAX_BINS)
    threads = cp.int32(jit.blockDim.x)
    share = (count + threads - 1) // threads
    first = thread_index() * share
    stop = min(first + share, count)
    mine = 0
    for i in range(first, stop):
        mine += cp.int32(i == 0 or keys[i] != keys[max(i - 1, 0)])
    through_lane = warp_running_sum(mine)
    totals_of_warp = jit.shfl_sync(ALL_LANES, through_lane, WARP - 1)
    if thread_index() & (WARP - 1) == 0:
        totals[thread_index() >> 5] = totals_of_warp
    for i in range(thread_index(), MAX_BINS, threads):
        chosen[i] = -EMPTY
    jit.syncthreads()
    rank, distinct = through_lane - mine, 0
    for warp in range(threads >> 5):
        distinct += totals[warp]
        rank += totals[warp] if warp < (thread_index() >> 5) else 0
    low = cp.float64(value_of(keys[0]))
    span = max(value_of(keys[count - 1]) - low, cp.float64(1e-60))
    for i in range(first, stop):
        if i == 0 or keys[i] != keys[max(i - 1, 0)]:
            by_rows = cp.float64(i + count_below(keys, count, keys[i] + 1)) / (2 * count)
            by_rank = (cp.float64(rank) + 0.5) / distinct
            place = 0.5 * by_rows + 0.25 * by_rank + 0.25 * (value_of(keys[i]) - low) / span
            jit.atomic_max(chosen, min(cp.int32(place * max_bins), max_bins - 1), keys[i])
            rank += 1
    jit.syncthreads()
    for i in range(thread_index(), MAX_BINS, threads):
        keys[i] = EMPTY if chosen[i] == -EMPTY else chosen[i]
    jit.syncthreads()


@jit.rawkernel()
def find_edges(bits: DeviceArray, max_bins: int, edges: DeviceArray, widths: DeviceArray) -> None:
    """A block for each column of `bits`, which is the table viewed as int32."""
    keys = jit.shared_memory(cp.int32, SAMPLE)
    distinct = jit.shared_memory(cp.int32, 1)
    column = cp.int32(jit.blockIdx.x)
    threads = cp.int32(jit.blockDim.x)
    rows = cp.int32(len(bits))
    collect_distinct(bits, column, max_bins, keys, distinct)
    count = distinct[0]
    if count > max_bins:
        count = min(rows, SAMPLE)
        for i in range(thread_index(), count, threads):
            row = i if rows == count else draw_below(column, i, rows)
            keys[i] = key_from_bits(bits[row, column])
        sort_keys(keys, count)
        choose_edges(keys, count, max_bins)
        count = MAX_BINS
    sort_keys(keys, count)
    count = count_below(keys, count, EMPTY)
    for i in range(thread_index(), count, threads):
        edges[column, i] = value_of(keys[i])
    if thread_index() == 0:
        widths[column] = count - 1


@jit.rawkernel()
def assign_bins(
    x: DeviceArray,
    block_rows: int,
    edges: DeviceArray,
    widths: DeviceArray,
    bins: DeviceArray,
    finite: DeviceArray,
) -> None:
    columns = cp.uint32(x.shape[1])
    first = cp.int32(jit.blockIdx.x) * block_rows
    cells = cp.uint32(min(block_rows, len(x) - first)) * columns
    for cell in range(jit.threadIdx.x, cells, jit.blockDim.x):
        row, column = first + cp.int32(cell // columns), cell % columns
        value = x[row, column]
        if not cp.absolute(value) < cp.inf:
            jit.atomic_and(finite, 0, 0)
        low, high = 0, widths[column]
        while low < high:
            middle = (low + high) >> 1
            if edges[column, middle] < value:
                low = middle + 1
            else:
                high = middle
        bins[row, column] = cp.uint8(low)
