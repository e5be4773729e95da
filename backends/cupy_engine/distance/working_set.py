"""Choosing which of a problem's variables the next round of SMO works on."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw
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
STEEPEST_EVERY = 8  # one stripe in so many gives its steepest variables
UNROLLED = 8  # loads in flight for each thread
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


@jit.rawkernel(device=True)
def scan_stripe(
    gradient: DeviceArray,
    moves: DeviceArray,
    start: Scalar,
    stop: Scalar,
    stride: Scalar,
    at_random: Scalar,
    middle: Scalar,
    key: Scalar,
) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    """The score and index of the best variable to raise, then to lower; two threads a stripe.

    The score is the slope in that direction or, `at_random`, a draw among those beyond `middle`.
    """
    rise, fall, riser, faller = cp.float64(-cp.inf), cp.float64(-cp.inf), -1, -1
    thread = thread_index()
    for first in range(start + thread, stop if thread < stride else 0, UNROLLED * stride):
        for step in jit.range(UNROLLED, unroll=True):
            variable = min(first + step * stride, stop - 1)
            up, may = gradient[variable], cp.int32(moves[variable])
            down, may = -up, may if first + step * stride < stop else 0
            if at_random:
                may &= UP if up > middle else (DOWN if up < middle else 0)
                up = draw(key, variable)
                down = up
            if may & UP != 0 and up > rise:
                rise, riser = up, variable
            if may & DOWN != 0 and down > fall:
                fall, faller = down, variable
    rise, riser = best_of_two(rise, riser)
    fall, faller = best_of_two(fall, faller)
    return rise, riser, fall, faller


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
) -> None:
    """A block for each problem and a thread for each member; -1 is an empty place.

    The newest members between their bounds keep up to half the places, or rounds would zigzag. The
    other variables are dealt into stripes, which each give one to raise and one to lower. The
    worst pair of all is among them, but most are drawn at random from those that should move:
    the steepest are much alike, so a few steps would use them all up.

    Sets `counts` to the places in use, or 0 for a problem that has ended.
    """
    chosen = jit.shared_memory(cp.int32, MOST_MEMBERS)
    scores = jit.shared_memory(cp.float64, WARP)
    scratch = jit.shared_memory(cp.int32, WARP)
    problem, thread, size = cp.int32(jit.blockIdx.x), thread_index(), cp.int32(jit.blockDim.x)
    if counts[problem] == 0:
        return
    start, stop, old = starts[problem], starts[problem + 1], members[problem, thread]
    steps = state[problem, STEPS]
    chosen[thread] = -1
    free = old >= 0 and moves[max(old, 0)] == UP + DOWN
    place, kept = place_among(free, scratch)
    place -= max(kept - size // 2, 0)
    kept = min(kept, size // 2)
    top, bottom = cp.float64(-cp.inf), cp.float64(-cp.inf)  # bottom is negated
    if free and place >= 0:
        chosen[place], moves[old] = old, HELD
        top, bottom = gradient[old], -gradient[old]
    jit.syncthreads()  # held

    stride, key = (size - kept) & ~1, cp.uint32(cp.int64(steps))
    rise, riser, fall, faller = scan_stripe(gradient, moves, start, stop, stride, False, top, key)
    top, worst_up = block_argmax(max(top, rise), thread >> 1, scores, scratch)
    bottom, worst_down = block_argmax(max(bottom, fall), thread >> 1, scores, scratch)
    middle = (top - bottom) / 2
    rise, any_up, fall, any_down = scan_stripe(
        gradient, moves, start, stop, stride, True, middle, key
    )
    if (thread >> 1) % STEEPEST_EVERY != 0:
        riser = any_up if any_up >= 0 and thread >> 1 != worst_up else riser
        faller = any_down if any_down >= 0 and thread >> 1 != worst_down else faller
    if thread < stride:
        chosen[kept + thread] = riser if thread & 1 == 0 else (faller if faller != riser else -1)
    jit.syncthreads()  # chosen

    member = chosen[thread]
    if stop - start <= size:
        member = start + thread if start + thread < stop else -1
    members[problem, thread] = member
    member_rows[problem, thread] = rows[max(member, start)]
    if thread == 0:
        state[problem, TOP], state[problem, BOTTOM] = top, -bottom
        goes_on = top + bottom >= tol and steps < most_steps
        counts[problem] = min(stop - start, size) if goes_on else 0
