"""The score of a listed cut between bins.

Most GPUs are slow in float64, so class gains are screened in float32 and only those that could
be the best are worked out in full.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import (
    FORBIDDEN,
    NOTHING,
    class_term,
    gain_of,
    regression_gain,
)
from backends.cupy_engine.trees.cuts import SLOT_MASK, weight_right
from backends.cupy_engine.trees.histograms import wide_value
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import Scalar, Shared, thread_index, warp_max


@jit.rawkernel(device=True)
def is_allowed(
    rules: DeviceArray, count: Scalar, words: Shared, used: Scalar, slot: Scalar
) -> Scalar:
    """Whether both sides have `min_leaf` rows. Without a row channel, each row weighs 1."""
    if rules[at.MIN_LEAF] == 1:
        return True
    if rules[at.ROW_CHANNEL] > 0:
        right = words[rules[at.ROW_CHANNEL] * used + slot]
    else:
        right = weight_right(rules, words, used, slot)
    return min(right, count - right) >= rules[at.MIN_LEAF]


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
    """Worked out in the precision of `class_weights` and `parent_purity`."""
    left = parent_purity  # only to take its type
    left = 0
    right, left_terms = left, left
    right_terms = left
    for label in rolled(cp.int32(len(class_weights))):
        count, moved = counts[node, label], words[label * used + slot]
        to_left, to_right = class_weights[label] * (count - moved), class_weights[label] * moved
        left, left_terms = left + to_left, left_terms + class_term(criterion, to_left)
        right, right_terms = right + to_right, right_terms + class_term(criterion, to_right)
    return gain_of(criterion, left_terms, left, right_terms, right, parent_purity)


@jit.rawkernel(device=True)
def score_of(
    counts: DeviceArray,
    class_weights: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    weight: Scalar,
    words: Shared,
    used: Scalar,
    slot: Scalar,
) -> Scalar:
    if not is_allowed(rules, records[record, at.COUNT], words, used, slot):
        return cp.float32(FORBIDDEN)
    if rules[at.CRITERION] >= at.SQUARED_ERROR:
        total = wide_value(words, used, used + slot)
        return regression_gain(weight, facts[record, at.MEAN], words[slot], total)
    return class_gain(
        counts, class_weights, rules[at.CRITERION], records[record, at.NODE],
        facts[record, at.PURITY], words, used, slot,
    )  # fmt: skip


@jit.rawkernel(device=True)
def screen(
    counts: DeviceArray,
    class_weights32: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    words: Shared,
    used: Scalar,
    cuts: Shared,
    listed: Scalar,
) -> tuple[Scalar, Scalar]:
    """The range of this thread's listed cuts that could be its warp's best: none, one or all."""
    node, count = records[record, at.NODE], records[record, at.COUNT]
    criterion, parent_purity = rules[at.CRITERION], cp.float32(facts[record, at.PURITY])
    top, second = cp.float32(NOTHING), cp.float32(NOTHING)
    top_at = listed
    for i in rolled(thread_index(), listed, cp.int32(jit.blockDim.x)):
        slot, gain = cuts[i] & SLOT_MASK, cp.float32(FORBIDDEN)
        if is_allowed(rules, count, words, used, slot):
            gain = class_gain(
                counts, class_weights32, criterion, node, parent_purity, words, used, slot
            )
        if gain > top:
            top, second = gain, top
            top_at = i
        elif gain > second:
            second = gain
    least = warp_max(top) - cp.float32(facts[record, at.SLACK])
    if second >= least:
        return thread_index(), listed
    return top_at, top_at + cp.int32(top >= least)
