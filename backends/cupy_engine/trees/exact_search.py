"""The best split of each small node, from its rows' own values: a block for each group of features.

Most nodes hold a few rows. Trying each value against every row is cheaper for them than clearing
and scanning histograms, and does not slow down with the number of classes.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.criteria import (
    FORBIDDEN,
    NO_RANK,
    NOTHING,
    class_term,
    feature_at,
    gain_of,
    random_cut,
    regression_gain,
    report,
    scaled,
    tie_rank,
)
from backends.cupy_engine.trees.entries import first_entry, halves
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.trees.queues import open_level
from backends.cupy_engine.warp import (
    WARP,
    Scalar,
    Shared,
    block_argmax,
    block_sum,
    grid_index,
    thread_index,
    warp_running_sum,
)

WORDS_PER_ROW = 4  # of shared memory: its number, weight and label, and where its class ends
MAX_THREADS = 1024


def exact_words(rows: int, group: int) -> int:
    """Shared memory for a node's rows, and for their values in a group of features."""
    return WORDS_PER_ROW * rows + group * (rows + 1)


@jit.rawkernel(device=True)
def stage_rows(
    entries: DeviceArray,
    targets: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    record: Scalar,
    rows: Shared,
    weights: Shared,
    labels: Shared,
    ends: Shared,
    scratch: Shared,
) -> Scalar:
    """Copy a node's rows to shared memory, class by class.

    In regression a label is a scaled target, and their mean is returned. Being exact, it makes
    two features tie if they part the rows alike but in opposite directions.
    """
    first, count = first_entry(entries, records, record), records[record, at.COUNT]
    centre, scale = cp.float32(facts[record, at.CENTRE]), cp.float32(facts[record, at.SCALE])
    total = cp.int64(0)
    for i in rolled(thread_index(), count, jit.blockDim.x):
        entry, target = entries[first + i], targets[first + i]
        if scale > 0:
            to, label = i, scaled(target, centre, scale)
            total += label * (entry >> 32)
        else:
            to, label = 0, cp.int32(target)
            end = 0
            for j in range(count):
                other = targets[first + j]
                to += cp.int32(other < target or (other == target and j < i))
                end += cp.int32(other <= target)
            ends[to] = end
        rows[to], weights[to] = halves(entry)
        labels[to] = label
    return block_sum(total, scratch) / facts[record, at.WEIGHT] if scale > 0 else 0


@jit.rawkernel(device=True)
def stage_values(
    x: DeviceArray,
    taken: Scalar,
    count: Scalar,
    rows: Shared,
    features: Shared,
    values: Shared,
) -> None:
    """Copy the rows' values, `count | 1` words apart so that features start in different banks."""
    step, stride = cp.int32(jit.blockDim.x // cp.uint32(count)), count | 1
    first = cp.int32(jit.threadIdx.x // cp.uint32(count))
    if first >= max(step, 1):
        return
    step = max(step, 1)
    for j in rolled(thread_index() - first * count, count, cp.int32(jit.blockDim.x)):
        row = rows[j]
        for mine in rolled(first, taken, 4 * step):
            a = x[row, features[mine]]
            b = x[row, features[min(mine + step, taken - 1)]]
            c = x[row, features[min(mine + 2 * step, taken - 1)]]
            d = x[row, features[min(mine + 3 * step, taken - 1)]]
            for k in jit.range(4, unroll=True):
                if mine + k * step < taken:
                    values[(mine + k * step) * stride + j] = a
                a, b = b, c
                c = d


@jit.rawkernel(device=True)
def list_varying(
    taken: Scalar, count: Scalar, values: Shared, varying: Shared, lows: Shared, highs: Shared
) -> Scalar:
    """Find the range of each staged feature, and list those that are not constant; say how many."""
    jit.syncthreads()
    mine = thread_index()
    if mine < WARP:
        low, high = cp.float32(cp.inf), cp.float32(-cp.inf)
        for j in range(count if mine < taken else 0):
            value = values[mine * (count | 1) + j]
            low, high = (value if value < low else low), (value if value > high else high)
        lows[mine], highs[mine] = low, high
        listed = warp_running_sum(cp.int32(low < high))
        if low < high:
            varying[listed - 1] = mine
        if mine == WARP - 1:
            varying[WARP] = listed
    jit.syncthreads()
    return varying[WARP]


@jit.rawkernel(device=True)
def try_cut(
    facts: DeviceArray,
    class_weights: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    mean: Scalar,
    cut: Scalar,
    count: Scalar,
    values: Shared,
    weights: Shared,
    labels: Shared,
    ends: Shared,
) -> tuple[Scalar, Scalar]:
    """The score of a cut in one feature's `values`, and how many rows it sends left."""
    criterion, rows_right = rules[at.CRITERION], 0
    if criterion >= at.SQUARED_ERROR:
        total, moved = cp.int64(0), 0
        for j in range(count):
            weight = weights[j] * cp.int32(values[j] > cut)
            rows_right, moved = rows_right + cp.int32(values[j] > cut), moved + weight
            total += cp.int64(labels[j]) * weight
        weight = cp.int32(facts[record, at.WEIGHT])
        score = regression_gain(weight, mean, moved, total)
    else:
        left, right = cp.float64(0), cp.float64(0)
        left_terms, right_terms = cp.float64(0), cp.float64(0)
        first = 0
        while first < count:
            both, moved = 0, 0
            for j in range(first, ends[first]):
                goes_right, weight = cp.int32(values[j] > cut), weights[j]
                rows_right, moved = rows_right + goes_right, moved + weight * goes_right
                both += weight
            to_left = class_weights[labels[first]] * (both - moved)
            to_right = class_weights[labels[first]] * moved
            left, left_terms = left + to_left, left_terms + class_term(criterion, to_left)
            right, right_terms = right + to_right, right_terms + class_term(criterion, to_right)
            first = ends[first]
        score = gain_of(criterion, left_terms, left, right_terms, right, facts[record, at.PURITY])
    if min(rows_right, count - rows_right) < rules[at.MIN_LEAF]:
        score = FORBIDDEN
    return score, count - rows_right


@jit.rawkernel()
def search_exact(
    x: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    records: DeviceArray,
    facts: DeviceArray,
    class_weights: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    exact_queue: DeviceArray,
    found: DeviceArray,
) -> None:
    """Also opens the level."""
    rows, most = jit.shared_memory(cp.int32, None), rules[at.EXACT_ROWS]
    weights, labels = rows + most, rows + 2 * most
    ends, values = rows + 3 * most, jit.shared_memory(cp.float32, None) + WORDS_PER_ROW * most
    features, varying = jit.shared_memory(cp.int32, WARP), jit.shared_memory(cp.int32, WARP + 1)
    lows, highs = jit.shared_memory(cp.float32, WARP), jit.shared_memory(cp.float32, WARP)
    scores, ranks = jit.shared_memory(cp.float32, WARP), jit.shared_memory(cp.int64, WARP)
    groups, columns = cp.uint32(found.shape[1]), cp.int32(x.shape[1])
    drawn, items = rules[at.DRAWN], cp.uint32(counters[at.EXACT_QUEUED]) * groups
    if grid_index() == 0:
        open_level(counters)
    for item in rolled(jit.blockIdx.x, items, jit.gridDim.x):
        record, group = exact_queue[item // groups], cp.int32(item % groups)
        key, count = records[record, at.KEY], records[record, at.COUNT]
        mean = stage_rows(
            entries, targets, records, facts, record, rows, weights, labels, ends, ranks
        )
        place = group * rules[at.GROUP]
        taken, spare = min(rules[at.GROUP], drawn - place), False
        while True:
            if thread_index() < taken:
                features[thread_index()] = feature_at(key, place + thread_index(), drawn, columns)
            jit.syncthreads()
            stage_values(x, taken, count, rows, features, values)
            listed = list_varying(taken, count, values, varying, lows, highs)
            place = max(place + taken, drawn)
            if listed > 0 or group > 0 or place == columns:
                break
            room = cp.int32(cp.uint32(rules[at.GROUP] * (most + 1)) // cp.uint32(count | 1))
            taken, spare = min(room, WARP, columns - place), True
        cuts_each = cp.uint32(1 if rules[at.RANDOM_CUTS] else count)
        pairs = cp.uint32(min(listed, 1) if spare else listed) * cuts_each
        best, best_rank = cp.float32(NOTHING), cp.int64(NO_RANK) + thread_index()
        best_at, best_cut = 0, cp.float32(0)
        for pair in rolled(jit.threadIdx.x, pairs, jit.blockDim.x):
            mine = varying[pair // cuts_each]
            its_values = values + mine * (count | 1)
            if rules[at.RANDOM_CUTS]:
                cut = random_cut(key, features[mine], lows[mine], highs[mine])
            else:
                cut = its_values[pair % cuts_each]
            if cut < highs[mine]:
                score, rows_left = try_cut(
                    facts, class_weights, rules, record, mean, cut, count, its_values, weights,
                    labels, ends,
                )  # fmt: skip
                rank = tie_rank(key, features[mine]) + (rows_left * MAX_THREADS + thread_index())
                if score > best or (score == best and rank < best_rank):
                    best, best_rank = score, rank
                    best_at, best_cut = features[mine], cut
        if block_argmax(best, best_rank, scores, ranks)[1] == best_rank:
            report(found, record, group, spare, best, best_at, best_cut)
