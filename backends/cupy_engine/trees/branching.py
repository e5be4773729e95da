"""Close a level: give each new node its value, and queue those worth splitting."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import class_term, float32_slack, purity, random_cut
from backends.cupy_engine.trees.float_keys import INFINITE_KEY, KEY_BIAS, value_of
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.trees.partition import grain_for
from backends.cupy_engine.trees.queues import queue_node
from backends.cupy_engine.warp import Scalar, grid_index, lane_index

SEARCH_SPAN = 2.0**28  # the search scales a node's range of targets to this
MIN_SPAN = 2.0**22  # a node keeps its parent's scale down to this, so that histograms subtract
MAX_SCALE = 2.0**120  # within float32


@jit.rawkernel(device=True)
def open_record(counters: DeviceArray, facts: DeviceArray, weight: Scalar) -> Scalar:
    record = jit.atomic_add(counters, at.OPENED, 1)
    facts[record, at.WEIGHT] = weight
    return record


@jit.rawkernel(device=True)
def settle_classes(
    counts: DeviceArray,
    class_weights: DeviceArray,
    values: DeviceArray,
    facts: DeviceArray,
    counters: DeviceArray,
    criterion: Scalar,
    node: Scalar,
    may_split: Scalar,
) -> Scalar:
    """Write a node's class shares. Return its new record, or -1 if it is a leaf."""
    classes, present, mass = cp.int32(len(class_weights)), 0, 0
    weight, terms = cp.float64(0), cp.float64(0)
    for label in rolled(classes):
        present, mass = present + cp.int32(counts[node, label] > 0), mass + counts[node, label]
        weight += class_weights[label] * counts[node, label]
        terms += class_term(criterion, class_weights[label] * counts[node, label])
    for label in rolled(classes):
        values[node, label] = class_weights[label] * counts[node, label] / weight
    if not may_split or present < 2:
        return -1
    record = open_record(counters, facts, mass)
    facts[record, at.PURITY] = purity(criterion, terms, weight)
    facts[record, at.SLACK] = float32_slack(criterion, classes, weight)
    facts[record, at.CENTRE], facts[record, at.SCALE] = 0, 0
    facts[record, at.GRAIN] = 0
    return record


@jit.rawkernel(device=True)
def settle_targets(
    moments: DeviceArray,
    values: DeviceArray,
    facts: DeviceArray,
    counters: DeviceArray,
    criterion: Scalar,
    step: Scalar,
    grain: Scalar,
    node: Scalar,
    may_split: Scalar,
    scale_from: Scalar,
) -> Scalar:
    """Write a node's mean or Newton step, times `step`. Return as `settle_classes` does.

    `scale_from` is the record whose scale it may keep, or -1.
    """
    weight, total = cp.float64(moments[node, at.MASS]), cp.float64(cp.int64(moments[node, at.SUM]))
    high = cp.float64(value_of(cp.int64(moments[node, at.HIGHEST]) - KEY_BIAS))
    low = cp.float64(-value_of(cp.int64(moments[node, at.LOWEST]) - KEY_BIAS))
    mean = min(max(total / grain / weight, low), high)
    if criterion == at.NEWTON:
        curvature = cp.float64(moments[node, at.CURVATURE])
        values[node, 0] = step * total / curvature if curvature > 0 else 0
    else:
        values[node, 0] = step * mean
    if not may_split or low == high:
        return -1
    record = open_record(counters, facts, weight)
    centre = cp.float64(cp.float32(mean))
    scale = cp.float64(cp.float32(min(SEARCH_SPAN / (high - low), cp.float64(MAX_SCALE))))
    if scale_from >= 0 and (high - low) * facts[scale_from, at.SCALE] >= MIN_SPAN:
        centre, scale = facts[scale_from, at.CENTRE], facts[scale_from, at.SCALE]
    facts[record, at.CENTRE], facts[record, at.SCALE] = centre, scale
    facts[record, at.MEAN] = (mean - centre) * scale
    facts[record, at.GRAIN] = grain_for(max(high, -low), weight)
    return record


@jit.rawkernel(device=True)
def write_split(
    records: DeviceArray,
    nodes: DeviceArray,
    thresholds: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    child: Scalar,
) -> None:
    """The threshold is in the gap between the sides: halfway, or anywhere if cuts are random."""
    low, high = value_of(records[record, at.LEFT_MOST]), value_of(records[record, at.RIGHT_LEAST])
    if rules[at.RANDOM_CUTS]:
        threshold = random_cut(records[record, at.KEY], -1, low, high)
    else:
        middle = (cp.float64(low) + high) / 2
        threshold = cp.float32(middle)
        if threshold > middle:
            threshold = cp.nextafter(threshold, low)
    nodes[records[record, at.NODE], at.CHILD] = child
    # CuPy's kernels read a subnormal threshold as zero, which may be `high`.
    thresholds[records[record, at.NODE], at.THRESHOLD] = threshold if threshold < high else low


@jit.rawkernel()
def settle_nodes(
    records: DeviceArray,
    facts: DeviceArray,
    nodes: DeviceArray,
    thresholds: DeviceArray,
    values: DeviceArray,
    counts: DeviceArray,
    moments: DeviceArray,
    class_weights: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    exact_queue: DeviceArray,
    binned_queue: DeviceArray,
    chunk_queue: DeviceArray,
    stored_queue: DeviceArray,
    piece_queue: DeviceArray,
    largest: DeviceArray,
    n_trees: int,
    first_tree: int,
    seed: int,
    draws: int,
    rows: int,
    step: float,
    new_roots: int,
) -> None:
    """A thread for each of the last `new_roots` roots or, if 0, for each child of this level."""
    first, stop = 2 * counters[at.LEVEL_START], 2 * counters[at.LEVEL_END]
    if new_roots > 0:
        first, stop = 0, new_roots
    criterion, threads = rules[at.CRITERION], cp.int32(jit.gridDim.x * jit.blockDim.x)
    # Whole warps go round, since they fill the queues together.
    for i in rolled(first + cp.int32(grid_index()), stop + lane_index(), threads):
        record, parent = -1, -1 if new_roots > 0 else i >> 1
        node = counters[at.PLANTED] - new_roots + i if new_roots > 0 else n_trees + i
        count, same_scale = nodes[node, at.ROWS] if i < stop else 0, False
        if count > 0:
            if new_roots > 0:
                start, depth = i * rows, 0
                key, grain = draw(seed, first_tree + node), grain_for(largest[0], draws)
            else:
                start = records[parent, at.START] + (i & 1) * (records[parent, at.COUNT] - count)
                depth, grain = records[parent, at.DEPTH] + 1, facts[parent, at.GRAIN]
                key = draw(records[parent, at.KEY], i & 1)
                if i & 1 == 0:
                    write_split(records, nodes, thresholds, rules, parent, node)
            may_split = depth < rules[at.MAX_DEPTH] and count >= rules[at.MIN_SPLIT]
            if criterion < at.SQUARED_ERROR:
                record = settle_classes(
                    counts, class_weights, values, facts, counters, criterion, node, may_split
                )
            else:
                record = settle_targets(
                    moments, values, facts, counters, criterion, step, grain, node, may_split,
                    parent if rules[at.SUBTRACTS] and count > rules[at.EXACT_ROWS] else -1,
                )  # fmt: skip
            if record >= 0:
                records[record, at.NODE], records[record, at.KEY] = node, cp.int32(key)
                records[record, at.START], records[record, at.COUNT] = start, count
                records[record, at.DEPTH] = depth
                records[record, at.LEFT_MOST] = -INFINITE_KEY
                records[record, at.RIGHT_LEAST] = INFINITE_KEY
                if parent >= 0 and rules[at.SUBTRACTS]:
                    same_scale = facts[record, at.SCALE] == facts[parent, at.SCALE]
                    same_scale &= facts[record, at.CENTRE] == facts[parent, at.CENTRE]
        queue_node(
            records, rules, counters, exact_queue, binned_queue, chunk_queue, stored_queue,
            piece_queue, record, count if record >= 0 else 0,
            records[parent, at.STORE] if same_scale else -1,
        )  # fmt: skip
