"""Histograms of a node's rows in shared memory, for as many features at once as fit.

A feature has a slot for each bin but its first, which the node's totals imply. So a one-hot
column takes one slot and its zeros cost no write. Slots run within channels: slot s of channel c
is word `c * used + s`.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import feature_at, scaled
from backends.cupy_engine.trees.edges import MAX_BINS
from backends.cupy_engine.warp import (
    WARP,
    Scalar,
    Shared,
    grid_index,
    thread_index,
    warp_running_sum,
)

ROW_MASK = 0x7FFFFFFF  # an entry is its row's weight << 32 | the row's number
IN_FLIGHT = 4  # rows that a thread loads before it counts any


@jit.rawkernel(device=True)
def halves(pair: Scalar) -> tuple[Scalar, Scalar]:
    """The low and high words of an entry, or of a queued part: its record and first row."""
    return cp.int32(pair & ROW_MASK), cp.int32(pair >> 32)


@jit.rawkernel(device=True)
def lay_out(
    widths: DeviceArray,
    rules: DeviceArray,
    key: Scalar,
    first: Scalar,
    stop: Scalar,
    features: Shared,
    starts: Shared,
) -> Scalar:
    """List the features drawn from place `first` on, and their first slots; say how many fit."""
    jit.syncthreads()
    lane = thread_index()
    if lane < WARP:
        width = 0
        if first + lane < stop:
            features[lane] = feature_at(key, first + lane, rules[at.DRAWN], cp.int32(len(widths)))
            width = widths[features[lane]]
        starts[lane + 1] = warp_running_sum(width)
        if lane == 0:
            starts[0] = 0
    jit.syncthreads()
    taken = min(stop - first, WARP)
    while starts[taken] > rules[at.SLOTS]:
        taken -= 1
    return taken


@jit.rawkernel(device=True)
def add_wide(words: Shared, low: Scalar, high: Scalar, value: Scalar) -> None:
    """Add to a sum kept as `words[high] << 32` plus a signed `words[low]`.

    Shared memory has no fast 64-bit addition, and the high word seldom changes.
    """
    exact = jit.atomic_add(words, low, cp.int32(value)) + value
    carry = cp.int32((exact - cp.int32(exact)) >> 32)
    if carry != 0:
        jit.atomic_add(words, high, carry)


@jit.rawkernel(device=True)
def count_row(
    words: Shared,
    used: Scalar,
    before: Scalar,
    row_channel: Scalar,
    centre: Scalar,
    scale: Scalar,
    bin_: Scalar,
    entry: Scalar,
    target: Scalar,
) -> None:
    """`scale` is 0 for classes."""
    if bin_ > 0:
        slot, weight = before + bin_, cp.int32(entry >> 32)
        if scale > 0:
            jit.atomic_add(words, slot, weight)
            value = cp.int64(scaled(target, centre, scale)) * weight
            add_wide(words, used + slot, at.HIGH_WORD_CHANNEL * used + slot, value)
        else:
            jit.atomic_add(words, cp.int32(target) * used + slot, weight)
        if row_channel > 0:
            jit.atomic_add(words, row_channel * used + slot, 1)


@jit.rawkernel(device=True)
def fill(
    bins: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    facts: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    first: Scalar,
    stop: Scalar,
    taken: Scalar,
    features: Shared,
    starts: Shared,
    words: Shared,
) -> None:
    """Count entries `first` to `stop`. Neighbouring threads read the features of one row."""
    threads, used = cp.int32(jit.blockDim.x), starts[taken]
    for word in range(thread_index(), used * rules[at.CHANNELS], threads):
        words[word] = 0
    jit.syncthreads()
    step = cp.int32(jit.blockDim.x // cp.uint32(taken))
    offset = cp.int32(jit.threadIdx.x // cp.uint32(taken))
    mine = thread_index() - offset * taken
    feature, before, extra = features[mine], starts[mine] - 1, rules[at.ROW_CHANNEL]
    centre, scale = cp.float32(facts[record, at.CENTRE]), cp.float32(facts[record, at.SCALE])
    i = first + offset if offset < step else stop
    while i + (IN_FLIGHT - 1) * step < stop:
        a, b, c, d = entries[i], entries[i + step], entries[i + 2 * step], entries[i + 3 * step]
        y_a, y_b = targets[i], targets[i + step]
        y_c, y_d = targets[i + 2 * step], targets[i + 3 * step]
        bin_a, bin_b = bins[a & ROW_MASK, feature], bins[b & ROW_MASK, feature]
        bin_c, bin_d = bins[c & ROW_MASK, feature], bins[d & ROW_MASK, feature]
        count_row(words, used, before, extra, centre, scale, bin_a, a, y_a)
        count_row(words, used, before, extra, centre, scale, bin_b, b, y_b)
        count_row(words, used, before, extra, centre, scale, bin_c, c, y_c)
        count_row(words, used, before, extra, centre, scale, bin_d, d, y_d)
        i += IN_FLIGHT * step
    while i < stop:
        bin_a = bins[entries[i] & ROW_MASK, feature]
        count_row(words, used, before, extra, centre, scale, bin_a, entries[i], targets[i])
        i += step
    jit.syncthreads()


@jit.rawkernel(device=True)
def first_entry(entries: DeviceArray, records: DeviceArray, record: Scalar) -> Scalar:
    """Rows move between the two halves of `entries` at each level."""
    half = cp.int32(len(entries) >> 1)
    return records[record, at.START] + (records[record, at.DEPTH] & 1) * half


@jit.rawkernel(device=True)
def stored_at(records: DeviceArray, rules: DeviceArray, record: Scalar, place: Scalar) -> Scalar:
    """Where `store` keeps the words of the features laid out from `place`."""
    place += records[record, at.STORE] * rules[at.DRAWN]
    return place * rules[at.CHANNELS] * (MAX_BINS - 1)


@jit.rawkernel()
def count_chunks(
    bins: DeviceArray,
    widths: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    chunk_queue: DeviceArray,
    found: DeviceArray,
    store: DeviceArray,
) -> None:
    """Open a level, and sum in `store` the histograms of nodes too large for one block."""
    words = jit.shared_memory(cp.int32, None)
    features = jit.shared_memory(cp.int32, WARP)
    starts = jit.shared_memory(cp.int32, WARP + 1)
    if grid_index() == 0:
        counters[at.LEVEL_START] = counters[at.LEVEL_END]
        counters[at.LEVEL_END] = counters[at.OPENED]
        counters[at.PIECES_TO_MOVE] = counters[at.PIECES_QUEUED]
        counters[at.PIECES_QUEUED] = 0
    groups = cp.uint32(found.shape[1])
    regression = rules[at.CRITERION] >= at.SQUARED_ERROR
    items = cp.uint32(counters[at.CHUNKS_QUEUED]) * groups
    for item in range(jit.blockIdx.x, items, jit.gridDim.x):
        record, skipped = halves(chunk_queue[item // groups])
        first = first_entry(entries, records, record) + skipped
        stop = first + min(records[record, at.COUNT] - skipped, rules[at.CHUNK_ROWS])
        place = cp.int32(item % groups) * rules[at.GROUP]
        last = min(place + rules[at.GROUP], rules[at.DRAWN])
        while place < last:
            taken = lay_out(widths, rules, records[record, at.KEY], place, last, features, starts)
            fill(
                bins, entries, targets, facts, rules, record, first, stop, taken, features, starts,
                words,
            )  # fmt: skip
            used, base = starts[taken], stored_at(records, rules, record, place)
            for i in range(thread_index(), used * rules[at.CHANNELS], cp.int32(jit.blockDim.x)):
                if words[i] == 0:
                    continue
                if regression and i >= used and i < at.HIGH_WORD_CHANNEL * used:
                    add_wide(store, base + i, base + i + used, cp.int64(words[i]))
                else:
                    jit.atomic_add(store, base + i, words[i])
            place += taken
