"""Start new trees: draw their rows and total their roots."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw, draw_below
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.trees.partition import grain_for, move_rows, total_rows
from backends.cupy_engine.warp import ALL_LANES, WARP, grid_index, lane_index, warp_sum


@jit.rawkernel()
def draw_bootstrap(
    pool: DeviceArray,
    strata: DeviceArray,
    seed: int,
    first_tree: int,
    draws: int,
    weights: DeviceArray,
) -> None:
    """Count in `weights` how often each tree draws each row.

    With several `strata`, which are offsets into the rows listed in `pool`, each is drawn from
    equally often.
    """
    n_strata, rows = cp.int32(len(strata)) - 1, weights.shape[1]
    for i in rolled(grid_index(), len(weights) * draws, cp.int64(jit.gridDim.x * jit.blockDim.x)):
        tree = cp.int32(cp.uint64(i) // cp.uint64(draws))
        turn = i - cp.int64(tree) * draws
        key = draw(draw(seed, first_tree + tree), at.FOR_ROWS)
        if n_strata > 1:
            stratum = draw_below(~key, turn, n_strata)
            size = strata[stratum + 1] - strata[stratum]
            row = pool[strata[stratum] + draw_below(key, turn, size)]
        else:
            row = draw_below(key, turn, rows)
        jit.atomic_add(weights, (tree, row), 1)


@jit.rawkernel()
def fill_roots(
    goals: DeviceArray,
    weights: DeviceArray,
    largest: DeviceArray,
    entries: DeviceArray,
    targets: DeviceArray,
    nodes: DeviceArray,
    counts: DeviceArray,
    moments: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    draws: int,
    rows: int,
    new_roots: int,
    every_row: bool,
) -> None:
    """Give each new root its rows of positive weight: a warp for each piece of each tree.

    `goals` and `weights` have a row for each new tree, or one that all share. If `every_row`
    has weight, the rows are written where they will stay.
    """
    lane, half, size = lane_index(), cp.int32(len(entries) >> 1), rules[at.PIECE_ROWS]
    pieces, warps = (rows + size - 1) // size, cp.int32(jit.gridDim.x * jit.blockDim.x) >> 5
    if grid_index() == 0:
        counters[at.PLANTED] = counters[at.GROWING] + new_roots
    grain = grain_for(largest[0], draws)
    for item in rolled(cp.int32(grid_index() >> 5), new_roots * pieces, warps):
        tree, first = item // pieces, item % pieces * size
        stop, root = min(first + size, rows), counters[at.GROWING] + tree
        staged = tree * rows + (0 if every_row else half)
        chosen, bit = cp.uint32(0), cp.uint32(1)
        n_chosen = 0
        for row in range(first + lane, stop, WARP):
            weight = weights[min(tree, len(weights) - 1), row]
            targets[staged + row] = goals[min(tree, len(goals) - 1), row]
            entries[staged + row] = cp.int64(weight) << 32 | row
            chosen |= bit if weight > 0 else 0
            n_chosen += cp.int32(weight > 0)
            bit += bit
        n_chosen, earlier = warp_sum(n_chosen), 0
        if lane == 0:
            earlier = jit.atomic_add(nodes, (root, at.ROWS), n_chosen)
        first, stop = staged + first, staged + stop
        if not every_row:
            jit.syncwarp()
            to = tree * rows + jit.shfl_sync(ALL_LANES, earlier, 0)
            move_rows(entries, targets, first, stop, chosen, to, -1)
        total_rows(
            entries, targets, counts, moments, rules[at.CRITERION], first, stop, chosen, root, grain
        )
