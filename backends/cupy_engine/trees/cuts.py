"""The cuts of a node that a block can try, given its histograms in shared memory."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import (
    class_term,
    gain_of,
    random_cut,
)
from backends.cupy_engine.trees.histograms import ROW_MASK
from backends.cupy_engine.warp import Scalar, Shared, thread_index

NO_SLOT = 1 << 30


@jit.rawkernel(device=True)
def sum_from_the_right(rules: DeviceArray, taken: Scalar, starts: Shared, words: Shared) -> None:
    """Afterwards a slot holds its own bin and all above: the right side of the cut below it."""
    used, regression = starts[taken], rules[at.CRITERION] >= at.SQUARED_ERROR
    for task in range(jit.threadIdx.x, cp.uint32(taken * rules[at.CHANNELS]), jit.blockDim.x):
        channel, mine = cp.int32(task // cp.uint32(taken)), task % cp.uint32(taken)
        first, last = channel * used + starts[mine], channel * used + starts[mine + 1] - 1
        if not regression or channel == at.WEIGHT_CHANNEL or channel > at.HIGH_WORD_CHANNEL:
            count = 0
            for i in range(last, first - 1, -1):
                count += words[i]
                words[i] = count
        elif channel == at.LOW_WORD_CHANNEL:
            total = cp.int64(0)
            for i in range(last, first - 1, -1):
                total += wide_value(words, used, i)
                words[i] = cp.int32(total)
                words[i + used] = cp.int32((total - cp.int32(total)) >> 32)


@jit.rawkernel(device=True)
def wide_value(words: Shared, used: Scalar, low: Scalar) -> Scalar:
    return cp.int64(words[low + used]) * (1 << 32) + words[low]


@jit.rawkernel(device=True)
def weight_right(rules: DeviceArray, words: Shared, used: Scalar, slot: Scalar) -> Scalar:
    weight = words[slot]
    if rules[at.CRITERION] < at.SQUARED_ERROR:
        for channel in range(1, rules[at.CHANNELS] - cp.int32(rules[at.ROW_CHANNEL] > 0)):
            weight += words[channel * used + slot]
    return weight


@jit.rawkernel(device=True)
def class_gain(
    counts: DeviceArray,
    class_weights: DeviceArray,
    criterion: Scalar,
    node: Scalar,
    parent_purity: Scalar,
    words: Shared,
    used: Scalar,
    slot: Scalar,
) -> Scalar:
    left, right, left_terms, right_terms = (
        cp.float64(0),
        cp.float64(0),
        cp.float64(0),
        cp.float64(0),
    )
    for label in range(cp.int32(len(class_weights))):
        if counts[node, label] > 0:
            moved = words[label * used + slot]
            to_left = class_weights[label] * (counts[node, label] - moved)
            to_right = class_weights[label] * moved
            left, left_terms = left + to_left, left_terms + class_term(criterion, to_left)
            right, right_terms = right + to_right, right_terms + class_term(criterion, to_right)
    return gain_of(criterion, left_terms, left, right_terms, right, parent_purity)


@jit.rawkernel(device=True)
def mark_cuts(
    edges: DeviceArray,
    rules: DeviceArray,
    key: Scalar,
    weight: Scalar,
    taken: Scalar,
    features: Shared,
    starts: Shared,
    words: Shared,
    lowest: Shared,
    highest: Shared,
) -> None:
    """For each feature, the range of slots to try: empty if it is constant in the node."""
    used, mine = starts[taken], 0
    if thread_index() < taken:
        lowest[thread_index()] = NO_SLOT
        highest[thread_index()] = -1
    jit.syncthreads()
    for slot in range(thread_index(), used, cp.int32(jit.blockDim.x)):
        while slot >= starts[mine + 1]:
            mine += 1
        right = weight_right(rules, words, used, slot)
        if right > 0 and right < weight:
            if slot == starts[mine] or weight_right(rules, words, used, slot - 1) == weight:
                lowest[mine] = slot
            if slot + 1 == starts[mine + 1] or weight_right(rules, words, used, slot + 1) == 0:
                highest[mine] = slot
    jit.syncthreads()
    mine = thread_index()
    if rules[at.RANDOM_CUTS] and mine < taken and highest[mine] >= 0:
        feature, bin_ = features[mine], lowest[mine] - starts[mine]
        top = edges[feature, highest[mine] - starts[mine] + 1]
        cut = random_cut(key, feature, edges[feature, bin_], top)
        while edges[feature, bin_ + 1] <= cut:
            bin_ += 1
        lowest[mine] = starts[mine] + bin_
        highest[mine] = starts[mine] + bin_
    jit.syncthreads()


@jit.rawkernel(device=True)
def halve_a_bin(
    x: DeviceArray,
    coarse: DeviceArray,
    entries: DeviceArray,
    min_leaf: Scalar,
    first: Scalar,
    count: Scalar,
) -> tuple[Scalar, Scalar]:
    """For rows that share every bin: a feature they still differ in, or -1, and its midrange.

    Such cuts count as gaining nothing. They lead on to nodes small enough for the exact search.
    """
    chosen, cut = -1, cp.float32(0)
    for feature in range(thread_index(), cp.int32(len(coarse)), cp.int32(jit.blockDim.x)):
        if coarse[feature] and chosen < 0:
            low, high, right = cp.float32(cp.inf), cp.float32(-cp.inf), 0
            for i in range(first, first + count):
                value = x[entries[i] & ROW_MASK, feature]
                low, high = (value if value < low else low), (value if value > high else high)
            cut = low / 2 + high / 2
            cut = cut if cut < high else low
            for i in range(first, first + count):
                right += cp.int32(x[entries[i] & ROW_MASK, feature] > cut)
            if min(right, count - right) >= min_leaf:
                chosen = feature
    return chosen, cut
