"""The best split of each small node, from its rows' own values: a warp for each group of features.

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
from backends.cupy_engine.trees.histograms import first_entry, halves
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    Shared,
    thread_index,
    warp_argmax,
    warp_running_sum,
)

WORDS_PER_ROW = 3  # of shared memory: its number, weight and label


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
) -> None:
    """Copy a node's rows to shared memory, class by class. In regression a label is a target."""
    first, count = first_entry(entries, records, record), records[record, at.COUNT]
    centre, scale = cp.float32(facts[record, at.CENTRE]), cp.float32(facts[record, at.SCALE])
    for i in range(thread_index(), count, WARP):
        entry, target = entries[first + i], targets[first + i]
        if scale > 0:
            to, label = i, scaled(target, centre, scale)
        else:
            to, label = 0, cp.int32(target)
            for j in range(count):
                other = targets[first + j]
                to += cp.int32(other < target or (other == target and j < i))
        rows[to], weights[to] = halves(entry)
        labels[to] = label


@jit.rawkernel(device=True)
def list_varying(
    x: DeviceArray,
    rules: DeviceArray,
    key: Scalar,
    first: Scalar,
    stop: Scalar,
    count: Scalar,
    rows: Shared,
    features: Shared,
    lows: Shared,
    highs: Shared,
) -> Scalar:
    """List the features at places `first` to `stop` that are not constant; say how many."""
    jit.syncwarp()
    feature, low, high = 0, cp.float32(cp.inf), cp.float32(-cp.inf)
    if first + thread_index() < stop:
        feature = feature_at(key, first + thread_index(), rules[at.DRAWN], cp.int32(x.shape[1]))
        for j in range(count):
            value = x[rows[j], feature]
            low, high = (value if value < low else low), (value if value > high else high)
    listed = warp_running_sum(cp.int32(low < high))
    if low < high:
        features[listed - 1], lows[listed - 1], highs[listed - 1] = feature, low, high
    jit.syncwarp()
    return jit.shfl_sync(ALL_LANES, listed, WARP - 1)


@jit.rawkernel(device=True)
def try_cut(
    x: DeviceArray,
    facts: DeviceArray,
    class_weights: DeviceArray,
    rules: DeviceArray,
    record: Scalar,
    feature: Scalar,
    cut: Scalar,
    count: Scalar,
    rows: Shared,
    weights: Shared,
    labels: Shared,
) -> tuple[Scalar, Scalar]:
    """The score of a cut, and how many rows it sends left."""
    criterion, rows_right, moved = rules[at.CRITERION], 0, 0
    if criterion >= at.SQUARED_ERROR:
        total = cp.int64(0)
        for j in range(count):
            if x[rows[j], feature] > cut:
                rows_right, moved = rows_right + 1, moved + weights[j]
                total += cp.int64(labels[j]) * weights[j]
        score = regression_gain(facts, record, moved, total)
    else:
        left, right, stayed = cp.float64(0), cp.float64(0), 0
        left_terms, right_terms = cp.float64(0), cp.float64(0)
        for j in range(count):
            if x[rows[j], feature] > cut:
                rows_right, moved = rows_right + 1, moved + weights[j]
            else:
                stayed += weights[j]
            if j == count - 1 or labels[j + 1] != labels[j]:
                to_left = class_weights[labels[j]] * stayed
                to_right = class_weights[labels[j]] * moved
                left, left_terms = left + to_left, left_terms + class_term(criterion, to_left)
                right, right_terms = right + to_right, right_terms + class_term(criterion, to_right)
                stayed, moved = 0, 0
        score = gain_of(criterion, left_terms, left, right_terms, right, facts[record, at.PURITY])
    if min(rows_right, count - rows_right) < rules[at.MIN_LEAF]:
        score = cp.float64(FORBIDDEN)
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
    """Blocks of one warp."""
    rows = jit.shared_memory(cp.int32, None)
    weights, labels = rows + rules[at.EXACT_ROWS], rows + 2 * rules[at.EXACT_ROWS]
    features = jit.shared_memory(cp.int32, WARP)
    lows, highs = jit.shared_memory(cp.float32, WARP), jit.shared_memory(cp.float32, WARP)
    lane, groups, columns = thread_index(), cp.uint32(found.shape[1]), cp.int32(x.shape[1])
    for item in range(jit.blockIdx.x, cp.uint32(counters[at.EXACT_QUEUED]) * groups, jit.gridDim.x):
        record, group = exact_queue[item // groups], cp.int32(item % groups)
        key, count = records[record, at.KEY], records[record, at.COUNT]
        stage_rows(entries, targets, records, facts, record, rows, weights, labels)
        place = group * rules[at.GROUP]
        stop, spare = min(place + rules[at.GROUP], rules[at.DRAWN]), False
        while True:
            varying = list_varying(x, rules, key, place, stop, count, rows, features, lows, highs)
            place = max(stop, rules[at.DRAWN])
            if varying > 0 or group > 0 or place == columns:
                break
            stop, spare = min(place + WARP, columns), True
        if spare:
            varying = min(varying, 1)
        cuts_each = cp.uint32(1 if rules[at.RANDOM_CUTS] else count)
        best, best_rank = cp.float64(NOTHING), cp.int64(NO_RANK) + lane
        best_at, best_cut = 0, cp.float32(0)
        for pair in range(jit.threadIdx.x, cp.uint32(varying) * cuts_each, WARP):
            mine, row = pair // cuts_each, rows[pair % cuts_each]
            if rules[at.RANDOM_CUTS]:
                cut = random_cut(key, features[mine], lows[mine], highs[mine])
            else:
                cut = x[row, features[mine]]
            if cut < highs[mine]:
                score, rows_left = try_cut(
                    x, facts, class_weights, rules, record, features[mine], cut, count, rows,
                    weights, labels,
                )  # fmt: skip
                rank = tie_rank(key, features[mine]) + (rows_left * WARP + lane)
                if score > best or (score == best and rank < best_rank):
                    best, best_rank, best_at, best_cut = score, rank, features[mine], cut
        if warp_argmax(best, best_rank)[1] == best_rank:
            report(found, record - counters[at.LEVEL_START], group, spare, best, best_at, best_cut)
        jit.syncwarp()
