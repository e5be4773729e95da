"""The best split of each larger node, from histograms: a block for each group of its features."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import (
    FORBIDDEN,
    NO_RANK,
    NOTHING,
    regression_gain,
    report,
    tie_rank,
)
from backends.cupy_engine.trees.cuts import (
    class_gain,
    halve_a_bin,
    mark_cuts,
    sum_from_the_right,
    weight_right,
    wide_value,
)
from backends.cupy_engine.trees.histograms import fill, first_entry, lay_out, stored_at
from backends.cupy_engine.warp import WARP, block_argmax, thread_index


@jit.rawkernel()
def search_binned(
    x: DeviceArray,
    coarse: DeviceArray,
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
    items = cp.uint32(counters[at.BINNED_QUEUED]) * groups
    for item in range(jit.blockIdx.x, items, jit.gridDim.x):
        record, group = binned_queue[item // groups], cp.int32(item % groups)
        key, count = records[record, at.KEY], records[record, at.COUNT]
        first, weight = first_entry(entries, records, record), cp.int32(facts[record, at.WEIGHT])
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
        cut = edges[best_at, best_rank & 0xFF] if best >= 0 else 0
        if spare and not varied:
            feature, cut = halve_a_bin(x, coarse, entries, rules[at.MIN_LEAF], first, count)
            if feature >= 0:
                best, best_rank, best_at = 0, tie_rank(key, feature), feature
        if block_argmax(best, best_rank, scores, ranks)[1] == best_rank:
            report(found, record - counters[at.LEVEL_START], group, spare, best, best_at, cut)
