"""Move rows into their nodes and total them: a warp for each piece of at most 1,024 rows.

A lane looks at every 32nd row of a piece and keeps its choices as the bits of one word.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import NO_RANK, NOTHING, SPARE, tie_rank
from backends.cupy_engine.trees.float_keys import KEY_BIAS, key_of
from backends.cupy_engine.trees.histograms import ROW_MASK, first_entry, halves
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
GROUP_MASK = (1 << 24) - 1


@jit.rawkernel(device=True)
def grain_for(largest: Scalar, weight: Scalar) -> Scalar:
    """The power of two that makes the most of 63 bits in a sum of targets up to `largest`."""
    bound = max(cp.float64(largest) * weight, cp.float64(1e-60))
    return cp.ldexp(cp.float64(1), 61 - cp.int32(cp.floor(cp.log2(bound))))


@jit.rawkernel(device=True)
def move_chosen(
    entries: DeviceArray,
    targets: DeviceArray,
    nodes: DeviceArray,
    counts: DeviceArray,
    moments: DeviceArray,
    rules: DeviceArray,
    first: Scalar,
    stop: Scalar,
    chosen: Scalar,
    n_chosen: Scalar,
    node: Scalar,
    anchor: Scalar,
    backwards: Scalar,
    grain: Scalar,
) -> None:
    """Give `node` the chosen entries of a piece; its rows grow from `anchor`, up or down."""
    lane, classes = lane_index(), cp.int32(counts.shape[1])
    tallies = jit.shared_memory(cp.int32, None) + (thread_index() >> 5) * classes
    regression = rules[at.CRITERION] >= at.SQUARED_ERROR
    to = 0
    if lane == 0:
        to = jit.atomic_add(nodes, (node, at.ROWS), n_chosen)
    for label in range(lane, classes, WARP):
        tallies[label] = 0
    jit.syncwarp()
    to = jit.shfl_sync(ALL_LANES, to, 0)
    to = anchor - to - n_chosen if backwards else anchor + to
    mass, total, curvature = 0, cp.int64(0), cp.int64(0)
    low, high = cp.float32(cp.inf), cp.float32(-cp.inf)
    for i in range(first + lane, stop + lane, WARP):
        moves = cp.int32(chosen & 1) if i < stop else 0
        chosen >>= cp.uint32(1)
        place = warp_running_sum(moves)
        if moves:
            entry, target = entries[i], targets[i]
            entries[to + place - 1], targets[to + place - 1] = entry, target
            weight = cp.int32(entry >> 32)
            if regression:
                mass, total = mass + weight, total + cp.int64(cp.rint(target * grain)) * weight
                low, high = (target if target < low else low), (target if target > high else high)
                if rules[at.CRITERION] == at.NEWTON:
                    miss = cp.absolute(cp.float64(target))
                    curvature += cp.int64(cp.rint(miss * (1 - miss) * grain)) * weight
            else:
                jit.atomic_add(tallies, cp.int32(target), weight)
        to += jit.shfl_sync(ALL_LANES, place, WARP - 1)
    if regression:
        mass, total, curvature = warp_sum(mass), warp_sum(total), warp_sum(curvature)
        low, high = warp_min(low), warp_max(high)
        if lane <= at.CURVATURE:
            amount = cp.int64(mass) if lane == at.MASS else total if lane == at.SUM else curvature
            jit.atomic_add(moments, (node, lane), cp.uint64(amount))
        elif lane <= at.LOWEST:
            key = key_of(high if lane == at.HIGHEST else -low)
            jit.atomic_max(moments, (node, lane), cp.uint64(key + KEY_BIAS))
    else:
        jit.syncwarp()
        for label in range(lane, classes, WARP):
            if tallies[label] > 0:
                jit.atomic_add(counts, (node, label), tallies[label])


@jit.rawkernel(device=True)
def best_found(found: DeviceArray, slot: Scalar, key: Scalar) -> tuple[Scalar, Scalar]:
    """A node's best gain, negative if it cannot be split, and the group that found it."""
    score, group = found[slot, 0, at.SCORE], 0
    if found.shape[1] > 1:
        score, best_rank = cp.float64(NOTHING), cp.int64(NO_RANK)
        for other in range(lane_index(), cp.int32(found.shape[1]), WARP):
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
    x: DeviceArray,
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
    n_trees: int,
    least_gain: float,
) -> None:
    """Send the rows of every node that found a split to its children, and empty the queues."""
    lane, half = lane_index(), cp.int32(len(entries) >> 1)
    if grid_index() == 0:
        for counter in range(at.EXACT_QUEUED, at.PIECES_QUEUED):
            counters[counter] = 0
    warps = cp.int32(jit.gridDim.x * jit.blockDim.x) >> 5
    for item in range(cp.int32(grid_index() >> 5), counters[at.PIECES_TO_MOVE], warps):
        record, skipped = halves(piece_queue[item])
        slot, scale = record - counters[at.LEVEL_START], facts[record, at.SCALE]
        gain, group = best_found(found, slot, records[record, at.KEY])
        if gain < least_gain * (scale * scale if scale > 0 else 1):
            continue
        feature = cp.int32(found[slot, group, at.ON_FEATURE])
        cut = cp.float32(found[slot, group, at.CUT])
        start, count = first_entry(entries, records, record), records[record, at.COUNT]
        first = start + skipped
        stop = first + min(count - skipped, rules[at.PIECE_ROWS])
        right, bit, n_right = cp.uint32(0), cp.uint32(1), 0
        left_most, right_least = cp.float32(-cp.inf), cp.float32(cp.inf)
        for i in range(first + lane, stop, WARP):
            value = x[entries[i] & ROW_MASK, feature]
            right |= bit if value > cut else 0
            n_right += cp.int32(value > cut)
            right_least = value if value > cut and value < right_least else right_least
            left_most = value if value <= cut and value > left_most else left_most
            bit += bit
        n_right = warp_sum(n_right)
        left_most, right_least = warp_max(left_most), warp_min(right_least)
        nearest = key_of(left_most if lane == 0 else right_least)
        if lane == 0:
            jit.atomic_max(records, (record, at.LEFT_MOST), nearest)
            if skipped == 0:
                nodes[records[record, at.NODE], at.FEATURE] = feature
        elif lane == 1:
            jit.atomic_min(records, (record, at.RIGHT_LEAST), nearest)
        start += half if start < half else -half
        for side in jit.range(2, unroll=False):
            n_chosen = n_right if side else stop - first - n_right
            if n_chosen > 0:
                move_chosen(
                    entries, targets, nodes, counts, moments, rules, first, stop,
                    right if side else ~right, n_chosen, n_trees + 2 * record + side,
                    start + side * count, side, facts[record, at.GRAIN],
                )  # fmt: skip
