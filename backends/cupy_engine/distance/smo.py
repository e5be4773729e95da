"""Sequential minimal optimisation within a working set, by one block."""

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

LEAST_CURVATURE = 1e-12  # libsvm's, for equal rows and kernels that are not positive definite
LEVELS = 1 << 21  # what an int32 has left beside the index of a member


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
    round_steps: Scalar,
    gap_share: Scalar,
    strict: Scalar,
) -> None:
    """A thread for each member. A step raises member i and lowers j, chosen as libsvm does.

    Leaves the `counts` members that changed at the front of `member_rows` and `changes`.
    """
    slopes = jit.shared_memory(cp.float64, MOST_MEMBERS)
    rooms = jit.shared_memory(cp.float64, MOST_MEMBERS)
    lengths = jit.shared_memory(cp.float64, MOST_MEMBERS)
    diagonal = jit.shared_memory(cp.float32, MOST_MEMBERS)
    best = jit.shared_memory(
        cp.int32, 8
    )  # bids for i and j, and whether to go on; two steps' worth
    scratch = jit.shared_memory(cp.int32, WARP)
    problem, thread = cp.int32(jit.blockIdx.x), thread_index()
    if counts[problem] == 0:
        return
    gram, member, row = grams[problem], members[problem, thread], member_rows[problem, thread]
    slope, before, bound = cp.float64(0), cp.float64(0), cp.float64(0)
    if member >= 0:
        slope, before, bound = gradient[member], weights[member], bounds[member]
    lower, upper, weight = min(bound, 0), max(bound, 0), before
    own = gram[thread, thread]
    diagonal[thread] = own
    if thread < 8:
        best[thread] = 0
    top, gap = state[problem, TOP], cp.float32(state[problem, TOP] - state[problem, BOTTOM])
    enough, per_gap = max(0.9 * cp.float32(tol), gap_share * gap), 1 / gap
    steps, allowed = 0, cp.int32(min(most_steps - state[problem, STEPS], round_steps))
    jit.syncthreads()

    while steps < allowed:
        now = (steps & 1) * 4
        slopes[thread], rooms[thread] = slope, upper - weight
        jit.atomic_max(best, now, bid(cp.float32(slope - top) * per_gap, weight < upper))
        jit.syncthreads()  # i is known
        i = best[now] & (MOST_MEMBERS - 1)
        with_i, drop = gram[i, thread], cp.float32(slopes[i] - slope)
        ideal = drop / cp.fmax((diagonal[i] - with_i) + (own - with_i), LEAST_CURVATURE)
        useful = best[now] > 0 and weight > lower and drop > strict * enough
        room = rooms[i] if rooms[i] < weight - lower else weight - lower
        lengths[thread] = room if room < ideal else cp.float64(ideal)
        jit.atomic_max(best, now + 1, bid(cp.log2(drop * ideal), useful))
        jit.atomic_max(best, now + 2, cp.int32(useful and drop > enough))
        if thread < 4:
            best[4 - now + thread] = 0
        jit.syncthreads()  # j is known
        if best[now + 2] == 0:
            break
        j = best[now + 1] & (MOST_MEMBERS - 1)
        length = lengths[j]
        slope -= length * (cp.float64(with_i) - cp.float64(gram[j, thread]))
        if thread == i:
            weight = upper if length >= upper - weight else weight + length
        if thread == j:
            weight = lower if length >= weight - lower else weight - length
        steps += 1

    if member >= 0:
        weights[member] = weight
        moves[member] = UP * cp.int32(weight < upper) + DOWN * cp.int32(weight > lower)
    place, count = place_among(weight != before, scratch)
    if weight != before:
        member_rows[problem, place], changes[problem, place] = row, weight - before
    if thread == 0:
        counts[problem] = count
        state[problem, STEPS] += steps
