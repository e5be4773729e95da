"""Close a level: give each new node its value, and queue those worth splitting."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import class_term, purity, random_cut
from backends.cupy_engine.trees.float_keys import INFINITE_KEY, KEY_BIAS, value_of
from backends.cupy_engine.trees.partition import grain_for
from backends.cupy_engine.warp import Scalar, grid_index

SEARCH_SPAN = 2.0**30  # the search scales a node's range of targets to this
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
    for label in range(classes):
        present, mass = present + cp.int32(counts[node, label] > 0), mass + counts[node, label]
        weight += class_weights[label] * counts[node, label]
        terms += class_term(criterion, class_weights[label] * counts[node, label])
    for label in range(classes):
        values[node, label] = class_weights[label] * counts[node, label] / weight
    if not may_split or present < 2:
        return -1
    record = open_record(counters, facts, mass)
    facts[record, at.PURITY] = purity(criterion, terms, weight)
    facts[record, at.CENTRE], facts[record, at.SCALE], facts[record, at.GRAIN] = 0, 0, 0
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
) -> Scalar:
    """Write a node's mean or Newton step, times `step`. Return as `settle_classes` does."""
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
    total = (mean - centre) * scale * weight
    facts[record, at.CENTRE], facts[record, at.SCALE] = centre, scale
    facts[record, at.TOTAL], facts[record, at.PURITY] = total, total * total / weight
    facts[record, at.GRAIN] = grain_for(max(high, -low), weight)
    return record


@jit.rawkernel(device=True)
def queue_parts(
    queue: DeviceArray,
    counters: DeviceArray,
    counter: Scalar,
    record: Scalar,
    count: Scalar,
    size: Scalar,
) -> None:
    parts = (count + size - 1) // size
    first = jit.atomic_add(counters, counter, parts)
    for part in range(parts):
        queue[first + part] = cp.int64(part * size) << 32 | record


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
    for i in range(first + cp.int32(grid_index()), stop, cp.int32(jit.gridDim.x * jit.blockDim.x)):
        if new_roots > 0:
            node = counters[at.PLANTED] - new_roots + i
            start, depth, key = i * rows, 0, draw(seed, first_tree + node)
            count, grain = nodes[node, at.ROWS], grain_for(largest[0], draws)
        else:
            node, parent, side = n_trees + i, i >> 1, i & 1
            count, grain = nodes[node, at.ROWS], facts[parent, at.GRAIN]
            if count == 0:
                continue
            start = records[parent, at.START] + side * (records[parent, at.COUNT] - count)
            depth, key = records[parent, at.DEPTH] + 1, draw(records[parent, at.KEY], side)
            if side == 0:
                write_split(records, nodes, thresholds, rules, parent, node)
        criterion = rules[at.CRITERION]
        may_split = depth < rules[at.MAX_DEPTH] and count >= rules[at.MIN_SPLIT]
        if criterion < at.SQUARED_ERROR:
            record = settle_classes(
                counts, class_weights, values, facts, counters, criterion, node, may_split
            )
        else:
            record = settle_targets(
                moments, values, facts, counters, criterion, step, grain, node, may_split
            )
        if record < 0:
            continue
        records[record, at.NODE], records[record, at.KEY] = node, cp.int32(key)
        records[record, at.START], records[record, at.COUNT] = start, count
        records[record, at.DEPTH], records[record, at.STORE] = depth, -1
        records[record, at.LEFT_MOST], records[record, at.RIGHT_LEAST] = -INFINITE_KEY, INFINITE_KEY
        queue_parts(piece_queue, counters, at.PIECES_QUEUED, record, count, rules[at.PIECE_ROWS])
        if count <= rules[at.EXACT_ROWS]:
            exact_queue[jit.atomic_add(counters, at.EXACT_QUEUED, 1)] = record
            continue
        binned_queue[jit.atomic_add(counters, at.BINNED_QUEUED, 1)] = record
        if count > rules[at.CHUNK_ROWS]:
            records[record, at.STORE] = jit.atomic_add(counters, at.STORES_TAKEN, 1)
            queue_parts(
                chunk_queue, counters, at.CHUNKS_QUEUED, record, count, rules[at.CHUNK_ROWS]
            )
