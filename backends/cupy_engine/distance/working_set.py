"""Choosing which of a problem's variables the next round of SMO works on."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    Shared,
    block_argmax,
    lane_index,
    thread_index,
    warp_running_sum,
)

MOST_MEMBERS = 1024
UP, DOWN, HELD = 1, 2, 4  # bits of `moves`: may rise, may fall, is in the set already
# Columns of `state`: the steepest gradient that may rise and that may fall, and the steps taken.
TOP, BOTTOM, STEPS = range(3)


@jit.rawkernel(device=True)
def place_among(chosen: Scalar, scratch: Shared) -> tuple[Scalar, Scalar]:
    """How many earlier threads of the block are `chosen`, and how many in all."""
    running = warp_running_sum(cp.int32(chosen))
    if lane_index() == WARP - 1:
        scratch[thread_index() >> 5] = running
    jit.syncthreads()
    place, total = running - cp.int32(chosen), 0
    for warp in range(cp.int32(jit.blockDim.x) >> 5):
        total += scratch[warp]
        if warp < thread_index() >> 5:
            place += scratch[warp]
    jit.syncthreads()
    return place, total


@jit.rawkernel(device=True)
def best_of_two(score: Scalar, variable: Scalar) -> tuple[Scalar, Scalar]:
    """The higher score of two neighbouring threads, and its variable."""
    other_score = jit.shfl_xor_sync(ALL_LANES, score, 1)
    other = jit.shfl_xor_sync(ALL_LANES, variable, 1)
    if other_score > score or (other_score == score and other > variable):
        return other_score, other
    return score, variable


@jit.rawkernel()
def choose_members(
    starts: DeviceArray,
    rows: DeviceArray,
    gradient: DeviceArray,
    moves: DeviceArray,
    state: DeviceArray,
    members: DeviceArray,
    member_rows: DeviceArray,
    counts: DeviceArray,
    tol: Scalar,
    most_steps: Scalar,
    most_kept: Scalar,
) -> None:
    """A block for each problem and a thread for each member; -1 is an empty place.

    The newest members between their bounds stay, or the rounds would zigzag. The other variables
    are dealt into stripes, each of which gives its steepest in each direction: that includes the
    worst pair of all, with no sort. A solved problem gets a count of 0.
    """
    chosen = jit.shared_memory(cp.int32, MOST_MEMBERS)
    scores = jit.shared_memory(cp.float64, WARP)
    scratch = jit.shared_memory(cp.int32, WARP)
    problem, thread, size = cp.int32(jit.blockIdx.x), thread_index(), cp.int32(jit.blockDim.x)
    if counts[problem] == 0:
        return
    start, stop, old = starts[problem], starts[problem + 1], members[problem, thread]
    chosen[thread] = -1
    free = old >= 0 and moves[max(old, 0)] == UP + DOWN
    place, kept = place_among(free, scratch)
    place -= max(kept - most_kept, 0)
    kept = min(kept, most_kept)
    top, bottom = cp.float64(-cp.inf), cp.float64(-cp.inf)  # bottom is negated
    if free and place >= 0:
        chosen[place], moves[old] = old, HELD
        top, bottom = gradient[old], -gradient[old]
    jit.syncthreads()  # held

    stride = (size - kept) & ~1
    rise, fall, riser, faller = cp.float64(-cp.inf), cp.float64(-cp.inf), -1, -1
    if thread < stride:
        for first in range(start + thread, stop, 8 * stride):
            for step in jit.range(8, unroll=True):  # so that the loads overlap
                variable = min(first + step * stride, stop - 1)
                slope, may = gradient[variable], cp.int32(moves[variable])
                may = may if first + step * stride < stop else 0
                if may & UP != 0 and slope > rise:
                    rise, riser = slope, variable
                if may & DOWN != 0 and -slope > fall:
                    fall, faller = -slope, variable
    rise, riser = best_of_two(rise, riser)
    fall, faller = best_of_two(fall, faller)
    if thread < stride:
        chosen[kept + thread] = riser if thread & 1 == 0 else (faller if faller != riser else -1)
    top, _ = block_argmax(max(top, rise), thread, scores, scratch)
    bottom, _ = block_argmax(max(bottom, fall), thread, scores, scratch)

    member = chosen[thread]
    if stop - start <= size:
        member = start + thread if start + thread < stop else -1
    members[problem, thread] = member
    member_rows[problem, thread] = rows[max(member, start)]
    if thread == 0:
        state[problem, TOP], state[problem, BOTTOM] = top, -bottom
        if not top + bottom >= tol or state[problem, STEPS] >= most_steps:
            counts[problem] = 0
