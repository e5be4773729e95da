"""The best split of each larger node, from histograms: a block for each group of its features."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import (
    FORBIDDEN,
    NO_RANK,
    NOTHING,
    class_term,
    gain_of,
    random_cut,
    regression_gain,
    report,
    tie_rank,
)
from backends.cupy_engine.trees.histograms import fill, first_entry, lay_out, stored_at
from backends.cupy_engine.warp import WARP, Scalar, Shared, block_argmax, thread_index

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


@jit.rawkernel()
def search_binned(
    bins: DeviceArray,
    edges: DeviceArray,
    widths: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    counts: DeviceArray,
    class_weights: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    binned_queue: DeviceArray,
    found: DeviceArray,
    store: DeviceArray,
) -> None:
    words = jit.shared_memory(cp.int32, None)
    features, starts = jit.shared_memory(cp.int32, WARP), jit.shared_memory(cp.int32, WARP + 1)
    lowest, highest = jit.shared_memory(cp.int32, WARP), jit.shared_memory(cp.int32, WARP)
    scores, ranks = jit.shared_memory(cp.float64, WARP), jit.shared_memory(cp.int64, WARP)
    threads, groups = cp.int32(jit.blockDim.x), cp.uint32(found.shape[1])
    for item in range(
        jit.blockIdx.x, cp.uint32(counters[at.BINNED_QUEUED]) * groups, jit.gridDim.x
    ):
        record, group = binned_queue[item // groups], cp.int32(item % groups)
        key, count = records[record, at.KEY], records[record, at.COUNT]
        weight = cp.int32(facts[record, at.WEIGHT])
        place = group * rules[at.GROUP]
        last = min(place + rules[at.GROUP], rules[at.DRAWN])
        best, best_rank, best_at = cp.float64(NOTHING), cp.int64(NO_RANK) + thread_index(), 0
        varied, spare = False, False
        while place < last:
            taken = lay_out(widths, rules, key, place, last, features, starts)
            used = starts[taken]
            if records[record, at.STORE] >= 0 and not spare:
                base = stored_at(records, rules, record, place)
                for i in range(thread_index(), used * rules[at.CHANNELS], threads):
                    words[i] = store[base + i]
                    store[base + i] = 0
                jit.syncthreads()
            else:
                first = first_entry(entries, records, record)
                fill(
                    bins, entries, targets, facts, rules, record, first, first + count, taken,
                    features, starts, words,
                )  # fmt: skip
            sum_from_the_right(rules, taken, starts, words)
            mark_cuts(edges, rules, key, weight, taken, features, starts, words, lowest, highest)
            mine = 0
            while mine < taken and highest[mine] < 0:
                mine += 1
            varied = varied or mine < taken
            stop = starts[min(mine + 1, taken)] if spare else used
            for slot in range(starts[mine] + thread_index(), stop, threads):
                while slot >= starts[mine + 1]:
                    mine += 1
                if slot < lowest[mine] or slot > highest[mine]:
                    continue
                right = weight_right(rules, words, used, slot)
                left = weight - right
                if rules[at.ROW_CHANNEL] > 0:
                    right = words[rules[at.ROW_CHANNEL] * used + slot]
                    left = count - right
                if min(left, right) < rules[at.MIN_LEAF]:
                    score = cp.float64(FORBIDDEN)
                elif rules[at.CRITERION] >= at.SQUARED_ERROR:
                    total = wide_value(words, used, used + slot)
                    score = regression_gain(facts, record, words[slot], total)
                else:
                    score = class_gain(
                        counts, class_weights, rules[at.CRITERION], records[record, at.NODE],
                        facts[record, at.PURITY], words, used, slot,
                    )  # fmt: skip
                if score >= best:
                    rank = tie_rank(key, features[mine]) + (slot - starts[mine])
                    if score > best or rank < best_rank:
                        best, best_rank, best_at = score, rank, features[mine]
            place += taken
            if spare and varied:
                break
            if place == last and group == 0 and not varied and not spare:
                place, last, spare = rules[at.DRAWN], cp.int32(len(widths)), True
        if block_argmax(best, best_rank, scores, ranks)[1] == best_rank:
            cut = edges[best_at, best_rank & 0xFF]
            report(found, record - counters[at.LEVEL_START], group, spare, best, best_at, cut)
