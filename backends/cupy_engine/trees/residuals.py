"""The step between two rounds of boosting."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw, shuffled
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.float_keys import key_of
from backends.cupy_engine.trees.grove import leaf_of
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import Scalar, grid_index, lane_index, warp_max

MAX_RESIDUAL = 1e37  # only a diverging fit gets here; beyond it float32 would overflow


@jit.rawkernel(device=True)
def write_class_residuals(
    scores: DeviceArray, codes: DeviceArray, label: Scalar, row: Scalar, goals: DeviceArray
) -> None:
    """One output is the log odds of the last of `codes`; several are a softmax over them."""
    outputs = cp.int32(len(scores))
    if outputs == 1:
        sign = 1 if label == codes[1] else -1
        goals[0, row] = sign / (1 + cp.exp(sign * scores[0, row]))
    else:
        top, total = scores[0, row], cp.float64(0)
        for k in rolled(1, outputs):
            top = max(top, scores[k, row])
        for k in rolled(outputs):
            total += cp.exp(scores[k, row] - top)
        for k in rolled(outputs):
            goals[k, row] = cp.int32(label == codes[k]) - cp.exp(scores[k, row] - top) / total


@jit.rawkernel()
def next_residuals(
    x: DeviceArray,
    y: DeviceArray,
    codes: DeviceArray,
    links: DeviceArray,
    thresholds: DeviceArray,
    values: DeviceArray,
    counters: DeviceArray,
    scores: DeviceArray,
    goals: DeviceArray,
    weights: DeviceArray,
    largest_key: DeviceArray,
    seed: int,
    first_tree: int,
    draws: int,
) -> None:
    """Add the last round's trees to `scores`; write the next round's goals and sample of rows.

    A thread for each row. `codes` is empty in regression.
    """
    row, outputs, planted = grid_index(), cp.int32(len(scores)), counters[at.PLANTED]
    size = cp.float32(0)
    if row < len(x):
        for k in rolled(outputs if planted > 0 else 0):
            leaf = leaf_of(x, row, links, thresholds, planted - outputs + k)
            scores[k, row] += values[leaf, 0]
        if len(codes) > 0:
            write_class_residuals(scores, codes, y[row], row, goals)
        else:
            goals[0, row] = min(max(y[row] - scores[0, row], -MAX_RESIDUAL), MAX_RESIDUAL)
            size = cp.absolute(goals[0, row])
        if draws < len(x):
            key = draw(draw(seed, first_tree + planted), at.FOR_ROWS)
            weights[0, row] = cp.int32(shuffled(key, row, len(x)) < draws)
    if len(codes) == 0:
        size = warp_max(size)
        if lane_index() == 0 and key_of(size) > largest_key[0]:
            jit.atomic_max(largest_key, 0, key_of(size))
