"""The best split of each larger node, from histograms: a block for each group of its features."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import NO_RANK, NOTHING, report, tie_rank
from backends.cupy_engine.trees.cuts import FIRST_VARYING, LISTED, SLOT_MASK, list_cuts
from backends.cupy_engine.trees.entries import first_entry, halves
from backends.cupy_engine.trees.histograms import fill, lay_out
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.trees.scoring import score_of, screen
from backends.cupy_engine.trees.shared_bins import halve_a_bin, share_every_bin
from backends.cupy_engine.trees.stores import add_to_store, load_stored
from backends.cupy_engine.warp import WARP, block_argmax, lane_index, thread_index

FIRST_SPARES = 8  # features counted at the first look for a spare, which seldom needs more


@jit.rawkernel()
def search_binned(
    by_column: DeviceArray,
    coarse: DeviceArray,
    bins: DeviceArray,
    packed_bins: DeviceArray,
    edges: DeviceArray,
    widths: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    counts: DeviceArray,
    class_weights: DeviceArray,
    class_weights32: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    chunk_queue: DeviceArray,
    binned_queue: DeviceArray,
    found: DeviceArray,
    store: DeviceArray,
    store_starts: DeviceArray,
    from_store: int,
) -> None:
    """Count the chunks of stored nodes, and search the other nodes; or search those `from_store`.

    Nodes differ much in size, so a block takes its next item from a counter.
    """
    words = jit.shared_memory(cp.int32, None)
    cuts = words + rules[at.SLOTS] * rules[at.CHANNELS]
    features, starts = jit.shared_memory(cp.int32, WARP), jit.shared_memory(cp.int32, WARP + 1)
    listing, next_item = jit.shared_memory(cp.int32, 2), jit.shared_memory(cp.uint32, 1)
    scores, ranks = jit.shared_memory(cp.float32, WARP), jit.shared_memory(cp.int64, WARP)
    threads, groups = cp.int32(jit.blockDim.x), cp.uint32(found.shape[1])
    drawn, columns = rules[at.DRAWN], cp.int32(len(widths))
    chunks = 0 if from_store else counters[at.CHUNKS_QUEUED]
    nodes = counters[at.STORED_QUEUED if from_store else at.BINNED_QUEUED]
    item, items = jit.blockIdx.x, cp.uint32(chunks + nodes) * groups
    while item < items:
        handed_out = 0
        if thread_index() == 0 and items > jit.gridDim.x:
            handed_out = jit.atomic_add(counters, at.ITEMS_TAKEN + from_store, 1)
        queued, group = cp.int32(item // groups), cp.int32(item % groups)
        is_chunk = queued < chunks
        if is_chunk:
            record, skipped = halves(chunk_queue[queued])
        else:
            record, skipped = binned_queue[queued - chunks], 0
        key, count = records[record, at.KEY], records[record, at.COUNT]
        first = first_entry(entries, records, record) + skipped
        stop = first + (min(count - skipped, rules[at.CHUNK_ROWS]) if is_chunk else count)
        own, weight = records[record, at.STORE], cp.int32(facts[record, at.WEIGHT])
        place = group * rules[at.GROUP]
        last, best_at = min(place + rules[at.GROUP], drawn), 0
        best, best_rank = cp.float32(NOTHING), cp.int64(NO_RANK) + thread_index()
        varied, spare = False, False
        while place < last:
            limit = min(place + FIRST_SPARES, last) if place == drawn else last
            taken = lay_out(widths, rules, key, place, limit, features, starts)
            used = starts[taken]
            if thread_index() == 0:
                listing[LISTED], listing[FIRST_VARYING] = 0, WARP
            if from_store and not spare:
                parent = records[record, at.PARENT_STORE]
                load_stored(store, rules, own, parent, store_starts[place], used, words)
            else:
                fill(
                    bins, packed_bins, entries, targets, facts, rules, record, first, stop,
                    drawn == columns, taken, features, starts, words,
                )  # fmt: skip
            if is_chunk:
                add_to_store(store, rules, own, store_starts[place], used, words)
                place += taken
                continue
            list_cuts(edges, rules, key, weight, taken, features, starts, words, cuts, listing)
            first_cut, stop_cut = thread_index(), listing[LISTED]
            varied = varied or stop_cut > 0
            if stop_cut > threads and rules[at.CRITERION] < at.SQUARED_ERROR and not spare:
                first_cut, stop_cut = screen(
                    counts, class_weights32, records, facts, rules, record, words, used, cuts,
                    stop_cut,
                )  # fmt: skip
            for i in rolled(first_cut, stop_cut, threads):
                mine, slot = cuts[i] >> 16, cuts[i] & SLOT_MASK
                if spare and mine != listing[FIRST_VARYING]:
                    continue
                score = score_of(
                    counts, class_weights, records, facts, rules, record, weight, words, used, slot
                )
                if score >= best:
                    rank = tie_rank(key, features[mine]) + (slot - starts[mine])
                    if score > best or rank < best_rank:
                        best, best_rank = score, rank
                        best_at = features[mine]
            place += taken
            if spare and varied:
                break
            if place == last and group == 0 and not varied and not spare:
                place, last = drawn, columns
                spare = True
        if not is_chunk:
            cut = edges[best_at, best_rank & 0xFF] if best >= 0 else 0
            # Other groups may vary, and then this group's answer is not needed.
            if spare and not varied and share_every_bin(packed_bins, entries, first, stop):
                min_leaf = rules[at.MIN_LEAF]
                feature, cut = halve_a_bin(by_column, coarse, entries, key, min_leaf, first, stop)
                if feature >= 0 and lane_index() == 0:
                    best, best_rank = 0, tie_rank(key, feature)
                    best_at = feature
            if block_argmax(best, best_rank, scores, ranks)[1] == best_rank:
                report(found, record, group, spare, best, best_at, cut)
        if thread_index() == 0:
            next_item[0] = jit.gridDim.x + cp.uint32(handed_out) if items > jit.gridDim.x else items
        jit.syncthreads()
        item = next_item[0]
