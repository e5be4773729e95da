"""Where a column's bins end. Values are handled as the keys of `float_keys`."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw_below, scramble
from backends.cupy_engine.trees.float_keys import key_from_bits, value_of
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import (
    WARP,
    Scalar,
    Shared,
    lane_index,
    thread_index,
    warp_running_sum,
)

MAX_BINS = 256
SAMPLE = 8192  # rows that place the edges of a column with too many values
TAIL_SHARE = 3 / 16  # of the bins, for each tail
TAIL_ROWS, TAIL_FRACTION = 512, 32  # a tail is so many rows, or one row in so many if that is fewer
TABLE = 2048  # hash slots: MAX_BINS values, one more for each thread, and room to spare
EMPTY = 0x7FFFFFFF


@jit.rawkernel(device=True)
def collect_distinct(
    bits: DeviceArray, column: Scalar, limit: Scalar, keys: Shared, count: Shared
) -> None:
    """List a column's distinct keys, giving up soon after `limit`."""
    table = jit.shared_memory(cp.int32, TABLE)
    threads = cp.int32(jit.blockDim.x)
    for i in rolled(thread_index(), TABLE, threads):
        table[i] = EMPTY
    if thread_index() == 0:
        count[0] = 0
    jit.syncthreads()
    for row in rolled(thread_index(), cp.int32(bits.shape[1]), threads):
        key = key_from_bits(bits[column, row])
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
    for i in rolled(count + thread_index(), padded, threads):
        keys[i] = EMPTY
    jit.syncthreads()
    run = 2
    while run <= padded:
        gap = run >> 1
        while gap > 0:
            for pair in rolled(thread_index(), padded >> 1, threads):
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
def choose_edges(keys: Shared, count: Scalar, max_bins: Scalar, chosen: Shared) -> None:
    """Raise `chosen` to the highest key of each bin of a sorted sample.

    Bins are even in a blend of three scales: rows, distinct values (so that one common value
    does not use them up) and the value itself (so that a long tail is not one bin).
    """
    totals, threads = jit.shared_memory(cp.int32, WARP), cp.int32(jit.blockDim.x)
    share = (count + threads - 1) // threads
    first = thread_index() * share
    stop = min(first + share, count)
    mine = 0
    for i in rolled(first, stop):
        mine += cp.int32(i == 0 or keys[i] != keys[max(i - 1, 0)])
    through_lane = warp_running_sum(mine)
    if lane_index() == WARP - 1:
        totals[thread_index() >> 5] = through_lane
    jit.syncthreads()
    rank, distinct = through_lane - mine, 0
    for warp in rolled(threads >> 5):
        distinct += totals[warp]
        rank += totals[warp] if warp < (thread_index() >> 5) else 0
    low = cp.float64(value_of(keys[0]))
    span = max(value_of(keys[count - 1]) - low, cp.float64(1e-60))
    for i in rolled(first, stop):
        if i == 0 or keys[i] != keys[max(i - 1, 0)]:
            by_rows = cp.float64(i + count_below(keys, count, keys[i] + 1)) / (2 * count)
            by_rank = (cp.float64(rank) + 0.5) / distinct
            place = 0.5 * by_rows + 0.25 * by_rank + 0.25 * (value_of(keys[i]) - low) / span
            jit.atomic_max(chosen, min(cp.int32(place * max_bins), max_bins - 1), keys[i])
            rank += 1


@jit.rawkernel(device=True)
def collect_extremes(bits: DeviceArray, column: Scalar, keys: Shared) -> Scalar:
    """List the two lowest and the two highest keys of each thread's rows; say how many that is.

    Few threads have a third among the column's extremes, so nearly all of those are listed.
    """
    lowest, low = EMPTY, EMPTY
    highest, high = -EMPTY, -EMPTY
    for row in range(thread_index(), cp.int32(bits.shape[1]), jit.blockDim.x):
        key = key_from_bits(bits[column, row])
        lowest, low = min(lowest, key), min(low, max(lowest, key))
        highest, high = max(highest, key), max(high, min(highest, key))
    first = 4 * thread_index()
    keys[first], keys[first + 1] = lowest, low
    keys[first + 2], keys[first + 3] = high, highest
    return 4 * cp.int32(jit.blockDim.x)


@jit.rawkernel(device=True)
def tail_rank(edge: Scalar, edges: Scalar, rows: Scalar) -> Scalar:
    """How many rows lie beyond an edge of a tail: one more at each edge, then ever more."""
    reach = cp.log(cp.float64(max(min(rows // TAIL_FRACTION, TAIL_ROWS), 1)))
    return max(edge, cp.int32(cp.rint(cp.exp(reach * edge / (edges - 1)))) - 1)


@jit.rawkernel(device=True)
def choose_tails(
    keys: Shared, count: Scalar, rows: Scalar, max_bins: Scalar, chosen: Shared, used: Shared
) -> tuple[Scalar, Scalar]:
    """From sorted keys that include the extremes, add the tails' edges; return the innermost two.

    With a long-tailed target most of the squared error lies in a few rows at the ends of a column,
    and a split needs to part exactly those.
    """
    edges, edge = cp.int32(max_bins * TAIL_SHARE), thread_index()
    inner = tail_rank(edges - 1, edges, rows)
    low, high = keys[inner], keys[count - 1 - inner]
    if edge < edges:
        rank, outer = tail_rank(edge, edges, rows), tail_rank(max(edge - 1, 0), edges, rows)
        if edge == 0 or keys[rank] != keys[outer]:
            chosen[jit.atomic_add(used, 0, 1)] = keys[rank]
        key = keys[count - 1 - rank]
        if key > low and (edge == 0 or key != keys[count - 1 - outer]):
            chosen[jit.atomic_add(used, 0, 1)] = key
    jit.syncthreads()
    return low, high


@jit.rawkernel(device=True)
def coarse_edges(bits: DeviceArray, column: Scalar, max_bins: Scalar, keys: Shared) -> None:
    """Leave MAX_BINS keys, in no order: the highest of each bin, or EMPTY."""
    chosen, used = jit.shared_memory(cp.int32, MAX_BINS), jit.shared_memory(cp.int32, 1)
    rows = cp.int32(bits.shape[1])
    for i in rolled(thread_index(), MAX_BINS, jit.blockDim.x):
        chosen[i] = -EMPTY
    if thread_index() == 0:
        used[0] = 0
    if rows > SAMPLE:
        count = collect_extremes(bits, column, keys)
    else:
        count = rows
        for i in rolled(thread_index(), rows, jit.blockDim.x):
            keys[i] = key_from_bits(bits[column, i])
    sort_keys(keys, count)
    low, high = choose_tails(keys, count, rows, max_bins, chosen, used)
    if rows > SAMPLE:
        count = SAMPLE
        for i in rolled(thread_index(), SAMPLE, jit.blockDim.x):
            keys[i] = key_from_bits(bits[column, draw_below(column, i, rows)])
        sort_keys(keys, SAMPLE)
    first, stop = count_below(keys, count, low + 1), count_below(keys, count, high)
    if first < stop:
        choose_edges(keys + first, stop - first, max_bins - used[0], chosen + used[0])
    jit.syncthreads()
    for i in rolled(thread_index(), MAX_BINS, jit.blockDim.x):
        keys[i] = EMPTY if chosen[i] == -EMPTY else chosen[i]


@jit.rawkernel()
def find_edges(
    bits: DeviceArray,
    max_bins: int,
    edges: DeviceArray,
    widths: DeviceArray,
    coarse: DeviceArray,
) -> None:
    """A block for each row of `bits`, which is the table's transpose viewed as int32."""
    keys, distinct = jit.shared_memory(cp.int32, SAMPLE), jit.shared_memory(cp.int32, 1)
    column, threads = cp.int32(jit.blockIdx.x), cp.int32(jit.blockDim.x)
    collect_distinct(bits, column, max_bins, keys, distinct)
    count = distinct[0]
    if count > max_bins:
        coarse_edges(bits, column, max_bins, keys)
        count = MAX_BINS
    sort_keys(keys, count)
    count = count_below(keys, count, EMPTY)
    for i in rolled(thread_index(), count, threads):
        edges[column, i] = value_of(keys[i])
    if thread_index() == 0:
        widths[column], coarse[column] = count - 1, distinct[0] > max_bins
