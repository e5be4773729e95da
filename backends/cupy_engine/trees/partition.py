"""Move rows into their nodes and total them: a warp for each piece of at most 1,024 rows.

A lane looks at every 32nd row of a piece and keeps its choices as the bits of one word.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import NO_RANK, NOTHING, SPARE, found_at, tie_rank
from backends.cupy_engine.trees.entries import ROW_MASK, first_entry, halves
from backends.cupy_engine.trees.float_keys import KEY_BIAS, key_of
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.trees.stores import clear_stale
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    grid_index,
    lane_index,
    thread_index,
    warp_argmax,
    warp_max,
    warp_min,
    warp_running_sum,
    warp_sum,
)

MAX_PIECE_ROWS = WARP * 32
BATCH_ROWS = WARP * 4  # that a warp loads at once, so as to wait for memory only once
GROUP_MASK = (1 << 24) - 1
EACH_BYTE = 0x01010101
BITS_TO_BYTES = 0x00204081  # times four bits, this has them at the foot of its four bytes


@jit.rawkernel(device=True)
def grain_for(largest: Scalar, weight: Scalar) -> Scalar:
    """The power of two that makes the most of 63 bits in a sum of targets up to `largest`."""
    bound = max(cp.float64(largest) * weight, cp.float64(1e-60))
    return cp.ldexp(cp.float64(1), 61 - cp.int32(cp.floor(cp.log2(bound))))


@jit.rawkernel(device=True)
def move_rows(
    entries: DeviceArray,
    targets: DeviceArray,
    first: Scalar,
    stop: Scalar,
    chosen: Scalar,
    chosen_to: Scalar,
    others_to: Scalar,
) -> None:
    """Copy the chosen entries of a piece to one place and, unless it is -1, the rest to another."""
    lane, keeps_others = lane_index(), others_to >= 0
    for start in rolled(first, stop, BATCH_ROWS):
        i_a, i_b = min(start + lane, stop - 1), min(start + lane + WARP, stop - 1)
        i_c, i_d = min(start + lane + 2 * WARP, stop - 1), min(start + lane + 3 * WARP, stop - 1)
        a, b = entries[i_a], entries[i_b]
        c, d = entries[i_c], entries[i_d]
        y_a, y_b = targets[i_a], targets[i_b]
        y_c, y_d = targets[i_c], targets[i_d]
        # One scan counts the chosen of all four loads, a byte for each.
        flags = (cp.int32(chosen & 15) * BITS_TO_BYTES) & EACH_BYTE
        through = warp_running_sum(flags)
        totals = cp.uint32(jit.shfl_sync(ALL_LANES, through, WARP - 1)) * cp.uint32(EACH_BYTE)
        befores = through - flags + cp.int32(totals << cp.uint32(8))
        for k in jit.range(4, unroll=True):
            before, is_chosen = (befores >> 8 * k) & 0xFF, (flags >> 8 * k) & 1 != 0
            to = chosen_to + before if is_chosen else others_to + k * WARP + lane - before
            if start + k * WARP + lane < stop and (is_chosen or keeps_others):
                entries[to], targets[to] = a, y_a
            a, y_a = b, y_b
            b, y_b = c, y_c
            c, y_c = d, y_d
        n_chosen = cp.int32(totals >> cp.uint32(24))
        chosen_to, others_to = chosen_to + n_chosen, others_to + BATCH_ROWS - n_chosen
        chosen >>= cp.uint32(4)


@jit.rawkernel(device=True)
def total_classes(
    entries: DeviceArray,
    targets: DeviceArray,
    counts: DeviceArray,
    first: Scalar,
    stop: Scalar,
    chosen: Scalar,
    node: Scalar,
) -> None:
    """Add the chosen entries of a piece to a node's class counts."""
    lane, classes = lane_index(), cp.int32(counts.shape[1])
    tallies = jit.shared_memory(cp.int32, None) + (thread_index() >> 5) * classes
    for label in rolled(lane, classes, WARP):
        tallies[label] = 0
    jit.syncwarp()
    for i in range(first + lane, stop, WARP):
        entry, target = entries[i], targets[i]
        if chosen & 1:
            jit.atomic_add(tallies, cp.int32(target), cp.int32(entry >> 32))
        chosen >>= cp.uint32(1)
    jit.syncwarp()
    for label in rolled(lane, classes, WARP):
        if tallies[label] > 0:
            jit.atomic_add(counts, (node, label), tallies[label])


@jit.rawkernel(device=True)
def total_targets(
    entries: DeviceArray,
    targets: DeviceArray,
    moments: DeviceArray,
    newton: Scalar,
    first: Scalar,
    stop: Scalar,
    chosen: Scalar,
    node: Scalar,
    grain: Scalar,
) -> None:
    """Add the chosen entries of a piece to a node's moments."""
    lane, mass = lane_index(), 0
    total, curvature = cp.int64(0), cp.int64(0)
    low, high = cp.float32(cp.inf), cp.float32(-cp.inf)
    for i in range(first + lane, stop, WARP):
        target, weight = targets[i], cp.int32(entries[i] >> 32) * cp.int32(chosen & 1)
        chosen >>= cp.uint32(1)
        mass, total = mass + weight, total + cp.int64(cp.rint(target * grain)) * weight
        low = target if weight > 0 and target < low else low
        high = target if weight > 0 and target > high else high
        if newton:
            miss = cp.absolute(cp.float64(target))
            curvature += cp.int64(cp.rint(miss * (1 - miss) * grain)) * weight
    mass, total = warp_sum(mass), warp_sum(total)
    low, high = warp_min(low), warp_max(high)
    curvature = warp_sum(curvature)
    if lane <= at.CURVATURE:
        amount = cp.int64(mass) if lane == at.MASS else total if lane == at.SUM else curvature
        jit.atomic_add(moments, (node, lane), cp.uint64(amount))
    elif lane <= at.LOWEST:
        key = key_of(high if lane == at.HIGHEST else -low)
        jit.atomic_max(moments, (node, lane), cp.uint64(key + KEY_BIAS))


@jit.rawkernel(device=True)
def total_rows(
    entries: DeviceArray,
    targets: DeviceArray,
    counts: DeviceArray,
    moments: DeviceArray,
    criterion: Scalar,
    first: Scalar,
    stop: Scalar,
    chosen: Scalar,
    node: Scalar,
    grain: Scalar,
) -> None:
    if criterion < at.SQUARED_ERROR:
        total_classes(entries, targets, counts, first, stop, chosen, node)
    else:
        newton = criterion == at.NEWTON
        total_targets(entries, targets, moments, newton, first, stop, chosen, node, grain)


@jit.rawkernel(device=True)
def best_found(found: DeviceArray, slot: Scalar, key: Scalar) -> tuple[Scalar, Scalar]:
    """A node's best gain, negative if it cannot be split, and the group that found it."""
    score, group = found[slot, 0, at.SCORE], 0
    if found.shape[1] > 1:
        score, best_rank = cp.float64(NOTHING), cp.int64(NO_RANK)
        for other in rolled(lane_index(), cp.int32(found.shape[1]), WARP):
            rank = tie_rank(key, cp.int32(found[slot, other, at.ON_FEATURE])) + other
            candidate = found[slot, other, at.SCORE]
            if candidate > score or (candidate == score and rank < best_rank):
                score, best_rank = candidate, rank
        score, best_rank = warp_argmax(score, best_rank)
        group = cp.int32(best_rank & GROUP_MASK)
    if score < 0 and score > NOTHING:
        score = SPARE - score
    return score, group


@jit.rawkernel()
def split_pieces(
    by_column: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    nodes: DeviceArray,
    counts: DeviceArray,
    moments: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    piece_queue: DeviceArray,
    found: DeviceArray,
    store: DeviceArray,
    n_trees: int,
    least_gain: float,
) -> None:
    """Send the rows of every node that found a split to its children, and empty the queues."""
    lane, half = lane_index(), cp.int32(len(entries) >> 1)
    if grid_index() == 0:
        for counter in range(at.EXACT_QUEUED, at.COUNTER_COUNT):
            counters[counter] = 0
    criterion, warps = rules[at.CRITERION], cp.int32(jit.gridDim.x * jit.blockDim.x) >> 5
    for item in rolled(cp.int32(grid_index() >> 5), counters[at.PIECES_TO_MOVE], warps):
        record, skipped = halves(piece_queue[item])
        slot, scale = found_at(found, record), facts[record, at.SCALE]
        start, count = first_entry(entries, records, record), records[record, at.COUNT]
        parent, grain = records[record, at.NODE], facts[record, at.GRAIN]
        last_level = records[record, at.DEPTH] + 1 == rules[at.MAX_DEPTH]
        gain, group = best_found(found, slot, records[record, at.KEY])
        feature = cp.int32(found[slot, group, at.ON_FEATURE])
        cut = cp.float32(found[slot, group, at.CUT])
        if gain < least_gain * (scale * scale if scale > 0 else 1):
            continue
        first = start + skipped
        stop = first + min(count - skipped, rules[at.PIECE_ROWS])
        right, bit = cp.uint32(0), cp.uint32(1)
        left_most, right_least = cp.float32(-cp.inf), cp.float32(cp.inf)
        n_right = 0
        for i in rolled(first + lane, stop, BATCH_ROWS):
            for k in jit.range(4, unroll=True):
                value = by_column[feature, entries[min(i + k * WARP, stop - 1)] & ROW_MASK]
                goes_right = value > cut and i + k * WARP < stop
                right |= bit if goes_right else 0
                n_right += cp.int32(goes_right)
                right_least = value if value > cut and value < right_least else right_least
                left_most = value if value <= cut and value > left_most else left_most
                bit += bit
        n_right = warp_sum(n_right)
        n_left, child = stop - first - n_right, n_trees + 2 * record
        left_most, right_least = warp_max(left_most), warp_min(right_least)
        earlier = 0
        if lane < 2:
            earlier = jit.atomic_add(nodes, (child + lane, at.ROWS), n_right if lane else n_left)
            nearest = key_of(right_least if lane else left_most)
            if lane:
                jit.atomic_min(records, (record, at.RIGHT_LEAST), nearest)
            else:
                jit.atomic_max(records, (record, at.LEFT_MOST), nearest)
                if skipped == 0:
                    nodes[parent, at.FEATURE] = feature
        if not last_level:
            # The left child fills the node's place from its start, and the right from its end.
            start += half if start < half else -half
            left_to = start + jit.shfl_sync(ALL_LANES, earlier, 0)
            right_to = start + count - jit.shfl_sync(ALL_LANES, earlier, 1) - n_right
            move_rows(entries, targets, first, stop, right, right_to, left_to)
        for side in jit.range(2, unroll=False):
            total_rows(
                entries, targets, counts, moments, criterion, first, stop,
                right if side else ~right, child + side, grain,
            )  # fmt: skip
    if rules[at.SUBTRACTS]:
        clear_stale(store, counters)
