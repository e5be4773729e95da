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
from backends.cupy_engine.trees.entries import ROW_MASK
from backends.cupy_engine.warp import (
    WARP,
    Scalar,
    Shared,
    lane_index,
    thread_index,
    warp_running_sum,
)

IN_FLIGHT = 4  # rows that a thread loads before it counts any


def histogram_words(slots: int, channels: int) -> int:
    """Shared memory for the histograms, and after them for idle words and then a list of cuts."""
    return slots * (channels + 1) + WARP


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
            feature = feature_at(key, first + lane, rules[at.DRAWN], cp.int32(len(widths)))
            features[lane], width = feature, widths[feature]
        starts[lane + 1] = warp_running_sum(width)
        if lane == 0:
            starts[0] = 0
    jit.syncthreads()
    taken = min(stop - first, WARP)
    while starts[taken] > rules[at.SLOTS]:
        taken -= 1
    return taken


@jit.rawkernel(device=True)
def wide_value(words: Shared, used: Scalar, low: Scalar) -> Scalar:
    """A sum of targets is kept as a signed low word and, a channel on, a high word."""
    return cp.int64(words[low + used]) * (1 << 32) + words[low]


@jit.rawkernel(device=True)
def high_word(value: Scalar) -> Scalar:
    return cp.int32((value - cp.int32(value)) >> 32)


@jit.rawkernel(device=True)
def slot_of(firsts: Scalar, four: Scalar, place: Scalar, offset: Scalar, idle: Scalar) -> Scalar:
    """The word for one of four bins, the bytes of `four`; or `idle` if it is a first bin.

    `firsts` holds their features' first slots, 16 bits each. Counting in an idle word is cheaper
    than a branch.
    """
    bin_ = (four >> 8 * place) & 0xFF
    return offset + (cp.int32(firsts >> 16 * place) & 0xFFFF) - 1 + bin_ if bin_ > 0 else idle


@jit.rawkernel(device=True)
def add_to_channel(
    words: Shared, offset: Scalar, idle: Scalar, firsts: Scalar, four: Scalar, amount: Scalar
) -> None:
    for k in jit.range(4, unroll=True):
        jit.atomic_add(words, slot_of(firsts, four, k, offset, idle), amount)


@jit.rawkernel(device=True)
def overflows(held: Scalar, added: Scalar) -> Scalar:
    """Negative if the sum of two int32 does not fit one."""
    total = cp.int32(cp.uint32(held) + cp.uint32(added))
    return (total ^ held) & (total ^ added)


@jit.rawkernel(device=True)
def add_target(
    words: Shared, used: Scalar, idle: Scalar, firsts: Scalar, four: Scalar, value: Scalar
) -> None:
    """Shared memory has no fast 64-bit addition, and the high word seldom changes."""
    low, lows = cp.int32(value), words + at.LOW_WORD_CHANNEL * used
    a = jit.atomic_add(lows, slot_of(firsts, four, 0, 0, idle), low)
    b = jit.atomic_add(lows, slot_of(firsts, four, 1, 0, idle), low)
    c = jit.atomic_add(lows, slot_of(firsts, four, 2, 0, idle), low)
    d = jit.atomic_add(lows, slot_of(firsts, four, 3, 0, idle), low)
    overflow = overflows(a, low) | overflows(b, low) | overflows(c, low) | overflows(d, low)
    if overflow < 0 or value != low:
        for k in jit.range(4, unroll=False):
            slot = slot_of(firsts, four, k, 0, idle)
            if slot != idle:
                jit.atomic_add(lows, used + slot, high_word(a + value))
            a, b = b, c
            c = d


@jit.rawkernel(device=True)
def count_row(
    words: Shared,
    used: Scalar,
    idle: Scalar,
    firsts: Scalar,
    row_channel: Scalar,
    centre: Scalar,
    scale: Scalar,
    four: Scalar,
    entry: Scalar,
    target: Scalar,
) -> None:
    """Count a row in four bins. `scale` is 0 for classes."""
    weight = cp.int32(entry >> 32)
    if scale > 0:
        add_to_channel(words, 0, idle, firsts, four, weight)
        value = cp.int64(scaled(target, centre, scale)) * weight
        add_target(words, used, idle, firsts, four, value)
    else:
        add_to_channel(words, cp.int32(target) * used, idle, firsts, four, weight)
    if row_channel > 0:
        add_to_channel(words, row_channel * used, idle, firsts, four, 1)


@jit.rawkernel(device=True)
def gather_four(
    bins: DeviceArray, entry: Scalar, a: Scalar, b: Scalar, c: Scalar, d: Scalar
) -> Scalar:
    row = entry & ROW_MASK
    low = cp.int32(bins[row, a]) | cp.int32(bins[row, b]) << 8
    return low | cp.int32(bins[row, c]) << 16 | cp.int32(bins[row, d]) << 24


@jit.rawkernel(device=True)
def fill(
    bins: DeviceArray,
    packed_bins: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    facts: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    first: Scalar,
    stop: Scalar,
    in_order: Scalar,
    taken: Scalar,
    features: Shared,
    starts: Shared,
    words: Shared,
) -> None:
    """Count entries `first` to `stop`. A thread takes four features, and its neighbours the others.

    Features that are `in_order` are neighbouring columns, so four of them take one load.
    """
    used, skew = starts[taken], features[0] & 3 if in_order else 0
    per_row = cp.uint32((skew + taken + 3) >> 2)
    step, offset = cp.int32(jit.blockDim.x // per_row), cp.int32(jit.threadIdx.x // per_row)
    mine = 4 * (thread_index() - offset * cp.int32(per_row)) - skew
    firsts, wanted = cp.int64(0), 0
    for k in jit.range(4, unroll=True):
        if mine + k >= 0 and mine + k < taken:
            firsts |= cp.int64(starts[mine + k]) << 16 * k
            wanted |= 0xFF << 8 * k
    f_a, f_b = features[max(mine, 0)], features[min(max(mine + 1, 0), taken - 1)]
    f_c, f_d = features[min(max(mine + 2, 0), taken - 1)], features[min(mine + 3, taken - 1)]
    centre, scale = cp.float32(facts[record, at.CENTRE]), cp.float32(facts[record, at.SCALE])
    row_channel, idle = rules[at.ROW_CHANNEL], rules[at.SLOTS] * rules[at.CHANNELS] + lane_index()
    for word in range(jit.threadIdx.x, cp.uint32(used * rules[at.CHANNELS]), jit.blockDim.x):
        words[word] = 0
    jit.syncthreads()
    i = first + offset if offset < step else stop
    while i < stop:
        i_b, i_c = min(i + step, stop - 1), min(i + 2 * step, stop - 1)
        i_d = min(i + 3 * step, stop - 1)
        a, b = entries[i], entries[i_b]
        c, d = entries[i_c], entries[i_d]
        y_a, y_b = targets[i], targets[i_b]
        y_c, y_d = targets[i_c], targets[i_d]
        if in_order:
            four_a = packed_bins[a & ROW_MASK, f_a >> 2]
            four_b = packed_bins[b & ROW_MASK, f_a >> 2]
            four_c = packed_bins[c & ROW_MASK, f_a >> 2]
            four_d = packed_bins[d & ROW_MASK, f_a >> 2]
        else:
            four_a = gather_four(bins, a, f_a, f_b, f_c, f_d)
            four_b = gather_four(bins, b, f_a, f_b, f_c, f_d)
            four_c = gather_four(bins, c, f_a, f_b, f_c, f_d)
            four_d = gather_four(bins, d, f_a, f_b, f_c, f_d)
        # Taking turns in `a` keeps one copy of the counting code.
        for _turn in jit.range(IN_FLIGHT, unroll=False):
            four_a &= wanted
            if i < stop and four_a != 0:
                count_row(words, used, idle, firsts, row_channel, centre, scale, four_a, a, y_a)
            a, b = b, c
            y_a, y_b = y_b, y_c
            four_a, four_b = four_b, four_c
            c, y_c = d, y_d
            four_c = four_d
            i += step
    jit.syncthreads()
