"""Sequential minimal optimisation within a working set, by one block.

A step raises member i and lowers member j, chosen as libsvm chooses them. Its direction is also
made conjugate to the last one, unless that ended at a bound: this saves most of the steps on
unscaled data. Slopes here are float32 offsets that last one round; weights are float64.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.distance.working_set import (
    BOTTOM,
    DOWN,
    MOST_MEMBERS,
    STEPS,
    TOP,
    UP,
    place_among,
)
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import WARP, Scalar, thread_index

GAP_SHARE = 0.2  # a round ends once its set's gap is down to this share of the problem's,
ROUND_STEPS = 4096  # or after this many steps: fresh members then help more
LEAST_CURVATURE = 1e-12  # libsvm's, for equal rows and kernels that are not positive definite
FLATTEST = 1e-3  # a conjugate direction that keeps less of the curvature is lost in rounding
LEVELS = 1 << 21  # what an int32 has left beside the index of a member
RISER, FALLER, BLOCKED = range(3)  # the best bids for i and j; how many members meet a bound


@jit.rawkernel(device=True)
def bid(score: Scalar, allowed: Scalar) -> Scalar:
    """A score within ±128 and this thread as one integer, so that an atomic finds the best."""
    level = cp.fmin(cp.fmax(score * (LEVELS / 256) + LEVELS / 2, 1.0), LEVELS - 1.0)
    return cp.int32(level) * MOST_MEMBERS + thread_index() if allowed else 0


@jit.rawkernel()
def optimise_members(
    members: DeviceArray,
    grams: DeviceArray,
    bounds: DeviceArray,
    gradient: DeviceArray,
    weights: DeviceArray,
    moves: DeviceArray,
    state: DeviceArray,
    member_rows: DeviceArray,
    changes: DeviceArray,
    counts: DeviceArray,
    tol: Scalar,
    most_steps: Scalar,
) -> None:
    """A block for each problem and a thread for each member.

    Leaves the `counts` members that changed at the front of `member_rows` and `changes`.
    """
    slopes = jit.shared_memory(cp.float32, MOST_MEMBERS)
    bends = jit.shared_memory(cp.float32, MOST_MEMBERS)
    diagonal = jit.shared_memory(cp.float32, MOST_MEMBERS)
    curvatures = jit.shared_memory(cp.float32, MOST_MEMBERS)
    reaches = jit.shared_memory(cp.float64, MOST_MEMBERS)
    board = jit.shared_memory(cp.int32, 3)
    scratch = jit.shared_memory(cp.int32, WARP)
    problem, thread = cp.int32(jit.blockIdx.x), thread_index()
    if counts[problem] == 0:
        return
    gram, column = grams[problem], min(thread, counts[problem] - 1)
    member, row = members[problem, thread], member_rows[problem, thread]
    slope, before, bound = 0.0, cp.float64(0), cp.float64(0)
    if member >= 0:
        slope = gradient[member] - state[problem, TOP]
        before, bound = weights[member], bounds[member]
    lower, upper, weight = min(bound, 0), max(bound, 0), before
    may_rise, may_fall, own = weight < upper, weight > lower, gram[column, column]
    diagonal[thread] = own
    if thread < 3:
        board[thread] = 0
    gap = cp.float32(state[problem, TOP] - state[problem, BOTTOM])
    enough, per_gap = max(0.9 * cp.float32(tol), GAP_SHARE * gap), 1 / gap
    steps, allowed = 0, cp.int32(min(most_steps - state[problem, STEPS], ROUND_STEPS))
    # The direction d, K·d, and 1 / d·K·d or 0 to start afresh.
    direction, bend, flatness = cp.float64(0), 0.0, 0.0
    jit.syncthreads()

    while steps < allowed:
        slopes[thread], bends[thread] = slope, bend
        jit.atomic_max(board, RISER, bid(slope * per_gap, may_rise))
        jit.syncthreads()  # i is known
        i = board[RISER] & (MOST_MEMBERS - 1)
        with_i, drop = gram[i, column], slopes[i] - slope
        curvature = cp.fmax((diagonal[i] - with_i) + (own - with_i), LEAST_CURVATURE)
        curvatures[thread] = curvature
        useful = board[RISER] > 0 and may_fall and drop > enough
        jit.atomic_max(board, FALLER, bid(cp.log2(drop * drop / curvature), useful))
        if thread == 0:
            board[BLOCKED] = 0
        jit.syncthreads()  # j is known
        if board[FALLER] == 0:
            break
        j = board[FALLER] & (MOST_MEMBERS - 1)
        with_j, curvature = gram[j, column], curvatures[j]
        carry = (bends[j] - bends[i]) * flatness
        left = curvature - carry * (bends[j] - bends[i])
        if left > FLATTEST * curvature:
            curvature = left
        else:
            carry = 0
        flatness = 1 / curvature
        length, reach = cp.float64((slopes[i] - slopes[j]) * flatness), cp.float64(cp.inf)
        direction *= carry
        if thread == i:
            direction += 1
        elif thread == j:
            direction -= 1
        ahead = upper if direction > 0 else lower
        if direction != 0 and length * cp.absolute(direction) >= cp.absolute(ahead - weight):
            reach = (ahead - weight) / direction
            reaches[jit.atomic_add(board, BLOCKED, 1)] = reach
        if thread == 0:
            board[RISER] = 0
        jit.syncthreads()  # the bounds in the way are known
        for other in jit.range(MOST_MEMBERS, unroll=False):  # unrolled, it takes many registers
            if other >= board[BLOCKED]:
                break
            length, flatness = reaches[other] if reaches[other] < length else length, 0
        if direction != 0:
            weight = ahead if reach <= length else weight + length * direction
            may_rise, may_fall = weight < upper, weight > lower
        bend = carry * bend + (with_i - with_j)
        slope -= cp.float32(length) * bend
        if thread == 0:
            board[FALLER] = 0
        steps += 1

    if member >= 0:
        weights[member], moves[member] = weight, UP * cp.int32(may_rise) + DOWN * cp.int32(may_fall)
    place, count = place_among(weight != before, scratch)
    if weight != before:
        member_rows[problem, place], changes[problem, place] = row, weight - before
    if thread == 0:
        counts[problem] = count
        state[problem, STEPS] += steps
