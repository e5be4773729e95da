"""Where a column's bins end. Values are handled as the keys of `float_keys`."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw_below, scramble
from backends.cupy_engine.trees.float_keys import KEY_BIAS, key_from_bits, key_of, value_of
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
TAIL_SHARE = 16  # one bin in this many is kept for each tail that the sample missed
TABLE = 2048  # hash slots: MAX_BINS values, one more for each thread, and room to spare
EMPTY = 0x7FFFFFFF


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
    for row in range(thread_index(), cp.int32(bits.shape[1]), threads):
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
    if lane_index() == WARP - 1:
        totals[thread_index() >> 5] = through_lane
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


@jit.rawkernel(device=True)
def write_even_edges(keys: Shared, first: Scalar, count: Scalar, near: Scalar, far: Scalar) -> None:
    """From place `first` on, `count` edges in even steps of value from key `near` to key `far`."""
    if thread_index() < count:
        end = cp.float64(value_of(far))
        back = (value_of(near) - end) * thread_index() / count
        keys[first + thread_index()] = key_of(cp.float32(end + back))


@jit.rawkernel()
def find_edges(
    bits: DeviceArray,
    reach: DeviceArray,
    max_bins: int,
    edges: DeviceArray,
    widths: DeviceArray,
    coarse: DeviceArray,
) -> None:
    """A block for each row of `bits`, which is the table's transpose viewed as int32."""
    keys, distinct = jit.shared_memory(cp.int32, SAMPLE), jit.shared_memory(cp.int32, 1)
    column, threads = cp.int32(jit.blockIdx.x), cp.int32(jit.blockDim.x)
    collect_distinct(bits, column, max_bins, keys, distinct)
    count, rows = distinct[0], cp.int32(bits.shape[1])
    if count > max_bins:
        count = min(rows, SAMPLE)
        for i in range(thread_index(), count, threads):
            row = i if rows == count else draw_below(column, i, rows)
            keys[i] = key_from_bits(bits[column, row])
        sort_keys(keys, count)
        low, high = keys[0], keys[count - 1]
        lowest = cp.int32(KEY_BIAS - reach[0, column])
        highest = cp.int32(reach[1, column] - KEY_BIAS)
        below = max_bins // TAIL_SHARE if lowest < low else 0
        above = max_bins // TAIL_SHARE if highest > high else 0
        choose_edges(keys, count, max_bins - below - above)
        write_even_edges(keys, max_bins - below - above, below, low, lowest)
        write_even_edges(keys, max_bins - above, above, high, highest)
        count = MAX_BINS
    sort_keys(keys, count)
    count = count_below(keys, count, EMPTY)
    for i in range(thread_index(), count, threads):
        edges[column, i] = value_of(keys[i])
    if thread_index() == 0:
        widths[column], coarse[column] = count - 1, distinct[0] > max_bins
