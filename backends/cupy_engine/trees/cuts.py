"""The cuts of a node that are worth trying, given its histograms in shared memory.

A cut lies just below a bin that holds rows. It is listed as its feature's place among those laid
out << 16 | that bin's slot.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import random_cut
from backends.cupy_engine.trees.edges import MAX_BINS
from backends.cupy_engine.trees.histograms import high_word, wide_value
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    Shared,
    lane_index,
    thread_index,
    warp_max,
    warp_min,
    warp_running_sum,
)

LANE_SLOTS = MAX_BINS // WARP + 1  # an odd number, so that lanes read different banks
SLOT_MASK = 0xFFFF
LISTED, FIRST_VARYING = range(2)  # the words of `listing`


@jit.rawkernel(device=True)
def sum_of_later_lanes(value: Scalar) -> Scalar:
    through = warp_running_sum(value)
    return jit.shfl_sync(ALL_LANES, through, WARP - 1) - through


@jit.rawkernel(device=True)
def sum_counts(words: Shared, first: Scalar, slots: Scalar) -> Scalar:
    """Sum one channel from the right. Return a bit for each of the lane's slots that held any."""
    total, held = 0, 0
    for k in jit.range(LANE_SLOTS, unroll=True):
        count = words[first + k] if k < slots else 0
        total, held = total + count, held | (1 << k if count != 0 else 0)
    total = sum_of_later_lanes(total)
    for k in jit.range(LANE_SLOTS - 1, -1, -1, unroll=True):
        if k < slots:
            total += words[first + k]
            words[first + k] = total
    return held


@jit.rawkernel(device=True)
def sum_targets(words: Shared, used: Scalar, first: Scalar, slots: Scalar) -> None:
    total = cp.int64(0)
    for k in jit.range(LANE_SLOTS, unroll=True):
        if k < slots:
            total += wide_value(words, used, first + k)
    total = sum_of_later_lanes(total)
    for k in jit.range(LANE_SLOTS - 1, -1, -1, unroll=True):
        if k < slots:
            total += wide_value(words, used, first + k)
            words[first + k], words[first + k + used] = cp.int32(total), high_word(total)


@jit.rawkernel(device=True)
def sum_from_the_right(
    rules: DeviceArray, words: Shared, used: Scalar, first: Scalar, slots: Scalar
) -> Scalar:
    """Afterwards a slot holds its own bin and all above: the right side of the cut below it.

    A warp does one feature. The lane's `slots` start at `first`; return which of them hold rows.
    """
    held, regression = 0, rules[at.CRITERION] >= at.SQUARED_ERROR
    for channel in rolled(rules[at.CHANNELS]):
        if not regression or channel == at.WEIGHT_CHANNEL or channel > at.HIGH_WORD_CHANNEL:
            held |= sum_counts(words, channel * used + first, slots)
    if regression:
        sum_targets(words, used, used + first, slots)
    jit.syncwarp()
    return held


@jit.rawkernel(device=True)
def weight_right(rules: DeviceArray, words: Shared, used: Scalar, slot: Scalar) -> Scalar:
    weight = words[slot]
    if rules[at.CRITERION] < at.SQUARED_ERROR:
        for channel in rolled(1, rules[at.CHANNELS] - cp.int32(rules[at.ROW_CHANNEL] > 0)):
            weight += words[channel * used + slot]
    return weight


@jit.rawkernel(device=True)
def random_slot(
    edges: DeviceArray, key: Scalar, feature: Scalar, held: Scalar, first_bin_empty: Scalar
) -> Scalar:
    """In place of the bits of `held`: one bit in the warp, for a cut at a random value, or none."""
    first, low = lane_index() * LANE_SLOTS, MAX_BINS if first_bin_empty else 0
    high, chosen = 0, 0
    for k in jit.range(LANE_SLOTS, unroll=False):
        if held >> k & 1:
            low, high = min(low, first + k + 1), first + k + 1
    low, high = warp_min(low), warp_max(high)
    if low < high:
        cut = random_cut(key, feature, edges[feature, low], edges[feature, high])
        for slot in rolled(first, min(first + LANE_SLOTS, high)):
            if edges[feature, slot] <= cut and cut < edges[feature, slot + 1]:
                chosen = 1 << (slot - first)
    return chosen


@jit.rawkernel(device=True)
def add_cuts(listing: Shared, mine: Scalar, count: Scalar) -> Scalar:
    jit.atomic_min(listing, FIRST_VARYING, mine)
    return jit.atomic_add(listing, LISTED, count)


@jit.rawkernel(device=True)
def list_cuts(
    edges: DeviceArray,
    rules: DeviceArray,
    key: Scalar,
    weight: Scalar,
    taken: Scalar,
    features: Shared,
    starts: Shared,
    words: Shared,
    cuts: Shared,
    listing: Shared,
) -> None:
    """Sum the histograms from the right, and list the cuts that leave rows on both sides."""
    used, mine = starts[taken], thread_index()
    # A feature of two values has nothing to sum, and needs only a thread.
    if mine < taken and starts[mine + 1] == starts[mine] + 1:
        right = weight_right(rules, words, used, starts[mine])
        if right > 0 and right < weight:
            cuts[add_cuts(listing, mine, 1)] = mine << 16 | starts[mine]
    for mine in rolled(thread_index() >> 5, taken, cp.int32(jit.blockDim.x) >> 5):
        start, stop = starts[mine], starts[mine + 1]
        if stop - start < 2:
            continue
        first = start + lane_index() * LANE_SLOTS
        held = sum_from_the_right(rules, words, used, first, stop - first)
        # If the first bin is empty, the lowest cut has nothing on its left.
        useless = cp.int32(weight_right(rules, words, used, start) == weight)
        if rules[at.RANDOM_CUTS]:
            held, useless = random_slot(edges, key, features[mine], held, useless), 0
        count = 0
        for k in jit.range(LANE_SLOTS, unroll=True):
            count += held >> k & 1
        through, base = warp_running_sum(count) - useless, 0
        if lane_index() == WARP - 1 and through > 0:
            base = add_cuts(listing, mine, through)
        base, place = jit.shfl_sync(ALL_LANES, base, WARP - 1), through - count
        for k in jit.range(LANE_SLOTS, unroll=True):
            if held >> k & 1 and place >= 0:
                cuts[base + place] = (mine << 16 | first) + k
            place += held >> k & 1
    jit.syncthreads()
