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
def place_among(count: Scalar, scratch: Shared) -> tuple[Scalar, Scalar]:
    """The sum of `count` over the block's earlier threads, and over all of them."""
    running = warp_running_sum(count)
    if lane_index() == WARP - 1:
        scratch[thread_index() >> 5] = running
    jit.syncthreads()
    place, total = running - count, 0
    for warp in range(cp.int32(jit.blockDim.x) >> 5):
        total += scratch[warp]
        if warp < thread_index() >> 5:
            place += scratch[warp]
    jit.syncthreads()
    return place, total


@jit.rawkernel(device=True)
def if_free(moves: DeviceArray, variable: Scalar) -> Scalar:
    """The variable if it lies between its bounds, else -1."""
    return variable if variable >= 0 and moves[variable] == UP + DOWN else -1


@jit.rawkernel(device=True)
def best_of_team(score: Scalar, variable: Scalar, shift: Scalar) -> tuple[Scalar, Scalar]:
    """The highest score of 2**shift neighbouring threads, and its variable."""
    for bit in range(shift):
        other_score = jit.shfl_xor_sync(ALL_LANES, score, 1 << bit)
        other = jit.shfl_xor_sync(ALL_LANES, variable, 1 << bit)
        if other_score > score or (other_score == score and other > variable):
            score, variable = other_score, other
    return score, variable


@jit.rawkernel(device=True)
def scan_stripe(
    gradient: DeviceArray,
    moves: DeviceArray,
    start: Scalar,
    stop: Scalar,
    stripes: Scalar,
    shift: Scalar,
    at_random: Scalar,
    middle: Scalar,
    key: Scalar,
) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    """The score and index of the best variable to raise, then to lower; 2**shift threads a stripe.

    The score is the slope in that direction or, `at_random`, a draw among those beyond `middle`.
    """
    rise, fall, riser, faller = cp.float64(-cp.inf), cp.float64(-cp.inf), -1, -1
    thread, stride = thread_index(), stripes << shift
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
    rise, riser = best_of_team(rise, riser, shift)
    fall, faller = best_of_team(fall, faller, shift)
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
    """A block for each problem and a thread for every two members; -1 is an empty place.

    The newest members between their bounds keep up to three quarters of the places, or rounds would
    zigzag. The other variables are dealt into stripes, which each give one to raise and one to
    lower. The worst pair of all is among them, but most are drawn at random from those that should
    move: the steepest are much alike, so a few steps would use them all up.

    Sets `counts` to the places in use, or 0 for a problem that has ended.
    """
    chosen = jit.shared_memory(cp.int32, MOST_MEMBERS)
    scores = jit.shared_memory(cp.float64, WARP)
    scratch = jit.shared_memory(cp.int32, WARP)
    problem, thread, half = cp.int32(jit.blockIdx.x), thread_index(), cp.int32(jit.blockDim.x)
    if counts[problem] == 0:
        return
    start, stop, steps = starts[problem], starts[problem + 1], state[problem, STEPS]
    first, second = members[problem, 2 * thread], members[problem, 2 * thread + 1]
    first, second = if_free(moves, first), if_free(moves, second)
    chosen[thread], chosen[half + thread] = -1, -1
    place, kept = place_among(cp.int32(first >= 0) + cp.int32(second >= 0), scratch)
    most_kept = half + (half >> 1)
    place -= max(kept - most_kept, 0)
    kept = min(kept, most_kept)
    top, bottom = cp.float64(-cp.inf), cp.float64(-cp.inf)  # bottom is negated
    for turn in jit.range(2, unroll=True):
        old = first if turn == 0 else second
        if old >= 0 and place >= 0:
            chosen[place], moves[old] = old, HELD
            top, bottom = max(top, gradient[old]), max(bottom, -gradient[old])
        place += cp.int32(old >= 0)
    jit.syncthreads()  # held

    stripes, key = (2 * half - kept) >> 1, cp.uint32(cp.int64(steps))
    shift = cp.int32(2 * stripes <= half) + cp.int32(4 * stripes <= half)
    stripe = thread >> shift
    rise, riser, fall, faller = scan_stripe(
        gradient, moves, start, stop, stripes, shift, False, top, key
    )
    top, worst_up = block_argmax(max(top, rise), stripe, scores, scratch)
    bottom, worst_down = block_argmax(max(bottom, fall), stripe, scores, scratch)
    middle = (top - bottom) / 2
    rise, any_up, fall, any_down = scan_stripe(
        gradient, moves, start, stop, stripes, shift, True, middle, key
    )
    if stripe % STEEPEST_EVERY != 0:
        riser = any_up if any_up >= 0 and stripe != worst_up else riser
        faller = any_down if any_down >= 0 and stripe != worst_down else faller
    if stripe < stripes and thread == stripe << shift:
        chosen[kept + 2 * stripe] = riser
        chosen[kept + 2 * stripe + 1] = faller if faller != riser else -1
    jit.syncthreads()  # chosen

    for place in range(thread, 2 * half, half):
        member = chosen[place]
        if stop - start <= 2 * half:
            member = start + place if start + place < stop else -1
        members[problem, place] = member
        member_rows[problem, place] = rows[max(member, start)]
    if thread == 0:
        state[problem, TOP], state[problem, BOTTOM] = top, -bottom
        goes_on = top + bottom >= tol and steps < most_steps
        counts[problem] = min(stop - start, 2 * half) if goes_on else 0
