"""Sequential minimal optimisation within a working set, by one block.

A step raises member i and lowers member j, chosen as libsvm chooses them. Its direction is also
made conjugate to the last one, unless that ended at a bound: this saves most of the steps on
unscaled data. Slopes here are float32 offsets that last one round; weights are float64.

Steps are serial, and each warp repeats their bookkeeping. So there are few warps: a thread holds
four members, numbered 0 to 3 in the names below.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.distance.smo_member import (
    FALL,
    RISE,
    WEIGHT,
    Member,
    load_member,
    meets_bound,
    moved,
    reach_of,
    save_member,
    turned,
)
from backends.cupy_engine.distance.working_set import BOTTOM, MOST_MEMBERS, STEPS, TOP, place_among
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.tuples import Values
from backends.cupy_engine.warp import WARP, Scalar, Shared, blocks_for, lane_index, thread_index

# A round ends once its set's gap is down to a share of the problem's. The share starts small,
# since a few outlying rows can make the whole gap, and a round costs as much as many steps.
EARLY_SHARE, EARLY_STEPS, LATE_SHARE = 0.01, 256, 0.35
ROUND_STEPS = 512  # fresh members then help more, and no pair of classes holds up the others
LEAST_CURVATURE = 1e-12  # libsvm's, for equal rows and kernels that are not positive definite
FLATTEST = 1e-3  # a conjugate direction that keeps less of the curvature is lost in rounding
LEVELS = 1 << 21  # what an int32 has left beside the index of a member
RISER, FALLER, BLOCKED = range(3)  # the best bids for i and j; how many threads meet a bound
WARP_MEMBERS = 4 * WARP  # a thread's members lie WARP apart, so that a warp's loads coalesce


def threads_for(members: int) -> int:
    return blocks_for(members, WARP_MEMBERS) * WARP


@jit.rawkernel(device=True)
def bid(score: Scalar, member: Scalar, allowed: Scalar) -> Scalar:
    """A score within ±128 and its member as one integer, so that an atomic finds the best."""
    level = cp.fmin(cp.fmax(score * (LEVELS / 256) + LEVELS / 2, 1.0), LEVELS - 1.0)
    return cp.int32(level) * MOST_MEMBERS + member if allowed else 0


@jit.rawkernel(device=True)
def share(cells: Shared, first: Scalar, v0: Scalar, v1: Scalar, v2: Scalar, v3: Scalar) -> None:
    cells[first], cells[first + WARP] = v0, v1
    cells[first + 2 * WARP], cells[first + 3 * WARP] = v2, v3


@jit.rawkernel(device=True)
def steeper(a: Scalar, member_a: Scalar, b: Scalar, member_b: Scalar) -> tuple[Scalar, Scalar]:
    return cp.fmax(a, b), member_a if a > b else member_b


@jit.rawkernel(device=True)
def partner(
    drop: Scalar, enough: Scalar, own_i: Scalar, own: Scalar, with_i: Scalar, member: Scalar
) -> Values:
    """A member as a choice for j: a step with it gains the first value over the second."""
    curvature = cp.fmax((own_i - with_i) + (own - with_i), LEAST_CURVATURE)
    return drop * drop if drop > enough else 0.0, curvature, member


@jit.rawkernel(device=True)
def better_partner(a: Values, b: Values) -> Values:
    keep = (b[0] == 0) | (a[0] * b[1] > b[0] * a[1])  # with no division and no branch
    return a[0] if keep else b[0], a[1] if keep else b[1], a[2] if keep else b[2]


@jit.rawkernel(device=True)
def has_changed(member: Member, weights: DeviceArray, variable: Scalar) -> Scalar:
    return cp.int32(variable >= 0 and member[WEIGHT] != weights[variable])


@jit.rawkernel()
def optimise_members(
    members: DeviceArray,
    grams: DeviceArray,
    rows: DeviceArray,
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
    """A block of `threads_for` the working set for each problem.

    Leaves the `counts` members that changed at the front of `member_rows` and `changes`.
    """
    slopes = jit.shared_memory(cp.float32, MOST_MEMBERS)
    bends = jit.shared_memory(cp.float32, MOST_MEMBERS)
    diagonal = jit.shared_memory(cp.float32, MOST_MEMBERS)
    curvatures = jit.shared_memory(cp.float32, MOST_MEMBERS)
    reaches = jit.shared_memory(cp.float64, MOST_MEMBERS // 4)
    board = jit.shared_memory(cp.int32, 3)
    scratch = jit.shared_memory(cp.int32, WARP)
    problem, thread = cp.int32(jit.blockIdx.x), thread_index()
    count, top, gram = counts[problem], state[problem, TOP], grams[problem]
    if count == 0:
        return
    p0 = (thread >> 5) * WARP_MEMBERS + lane_index()  # places in the working set
    p1, p2, p3 = p0 + WARP, p0 + 2 * WARP, p0 + 3 * WARP
    c0, c1, c2, c3 = min(p0, count - 1), min(p1, count - 1), min(p2, count - 1), min(p3, count - 1)
    v0, s0, m0 = load_member(members[problem], p0, gradient, top, weights, bounds)
    v1, s1, m1 = load_member(members[problem], p1, gradient, top, weights, bounds)
    v2, s2, m2 = load_member(members[problem], p2, gradient, top, weights, bounds)
    v3, s3, m3 = load_member(members[problem], p3, gradient, top, weights, bounds)
    own0, own1, own2, own3 = gram[c0, c0], gram[c1, c1], gram[c2, c2], gram[c3, c3]
    share(diagonal, p0, own0, own1, own2, own3)
    if thread < 3:
        board[thread] = 0
    gap = cp.float32(top - state[problem, BOTTOM])
    final_share, per_gap = 0.9 * cp.float32(tol) / gap, 1 / gap
    steps, allowed = 0, cp.int32(min(most_steps - state[problem, STEPS], ROUND_STEPS))
    # For the direction d: K·d; 1 / d·K·d, or 0 to start afresh; whether d moves this thread.
    b0, b1, b2, b3 = 0.0, 0.0, 0.0, 0.0
    flatness, moving = 0.0, False
    jit.syncthreads()

    while steps < allowed:
        enough = cp.fmax(final_share, EARLY_SHARE if steps < EARLY_STEPS else LATE_SHARE)
        share(slopes, p0, s0, s1, s2, s3)
        share(bends, p0, b0, b1, b2, b3)
        low = steeper(s0 + m0[RISE], p0, s1 + m1[RISE], p1)
        high = steeper(s2 + m2[RISE], p2, s3 + m3[RISE], p3)
        slope, i = steeper(low[0], low[1], high[0], high[1])
        jit.atomic_max(board, RISER, bid(slope * per_gap, i, slope > -cp.inf))
        jit.syncthreads()  # i is known
        i = board[RISER] & (MOST_MEMBERS - 1)
        slope, own = slopes[i], diagonal[i]
        i0, i1, i2, i3 = gram[i, c0], gram[i, c1], gram[i, c2], gram[i, c3]
        gain, curvature, j = better_partner(
            better_partner(
                partner((slope - s0) * per_gap + m0[FALL], enough, own, own0, i0, p0),
                partner((slope - s1) * per_gap + m1[FALL], enough, own, own1, i1, p1),
            ),
            better_partner(
                partner((slope - s2) * per_gap + m2[FALL], enough, own, own2, i2, p2),
                partner((slope - s3) * per_gap + m3[FALL], enough, own, own3, i3, p3),
            ),
        )
        curvatures[j] = curvature
        useful = (board[RISER] > 0) & (gain > 0)
        # The log of 0 / curvature would take the slow path of both functions.
        score = cp.log2((gain if useful else 1.0) / curvature)
        jit.atomic_max(board, FALLER, bid(score, j, useful))
        if thread == 0:
            board[BLOCKED] = 0
        jit.syncthreads()  # j is known
        if board[FALLER] == 0:
            break
        j = board[FALLER] & (MOST_MEMBERS - 1)
        curvature = curvatures[j]
        j0, j1, j2, j3 = gram[j, c0], gram[j, c1], gram[j, c2], gram[j, c3]
        carry = (bends[j] - bends[i]) * flatness
        left = curvature - carry * (bends[j] - bends[i])
        if left > FLATTEST * curvature:
            curvature = left
        else:
            carry = 0
        flatness = 1 / curvature
        length, far = cp.float64((slope - slopes[j]) * flatness), cp.float64(cp.inf)
        r0, r1, r2, r3 = far, far, far, far
        chosen = (i | 3 * WARP == p3) | (j | 3 * WARP == p3)
        if moving or chosen:
            m0, m1 = turned(m0, carry, p0, i, j), turned(m1, carry, p1, i, j)
            m2, m3 = turned(m2, carry, p2, i, j), turned(m3, carry, p3, i, j)
            moving = chosen or carry != 0
            meets = meets_bound(m0, length) | meets_bound(m1, length)
            if meets | meets_bound(m2, length) | meets_bound(m3, length):
                r0, r1 = reach_of(m0, length), reach_of(m1, length)
                r2, r3 = reach_of(m2, length), reach_of(m3, length)
                least = cp.fmin(cp.fmin(r0, r1), cp.fmin(r2, r3))
                reaches[jit.atomic_add(board, BLOCKED, 1)] = least
        if thread == 0:
            board[RISER] = 0
        jit.syncthreads()  # the bounds in the way are known
        for other in jit.range(MOST_MEMBERS, unroll=False):  # unrolled, it takes many registers
            if other >= board[BLOCKED]:
                break
            length, flatness = reaches[other] if reaches[other] < length else length, 0
        if moving:
            m0, m1 = moved(m0, length, r0), moved(m1, length, r1)
            m2, m3 = moved(m2, length, r2), moved(m3, length, r3)
        b0, b1 = carry * b0 + (i0 - j0), carry * b1 + (i1 - j1)
        b2, b3 = carry * b2 + (i2 - j2), carry * b3 + (i3 - j3)
        step = cp.float32(length)
        s0, s1, s2, s3 = s0 - step * b0, s1 - step * b1, s2 - step * b2, s3 - step * b3
        if thread == 0:
            board[FALLER] = 0
        steps += 1

    changed = has_changed(m0, weights, v0) + has_changed(m1, weights, v1)
    changed += has_changed(m2, weights, v2) + has_changed(m3, weights, v3)
    place, count = place_among(changed, scratch)
    for _ in jit.range(4, unroll=False):
        if has_changed(m0, weights, v0):
            member_rows[problem, place] = rows[v0]
            changes[problem, place] = m0[WEIGHT] - weights[v0]
            place += 1
        save_member(m0, v0, weights, moves)
        m0, m1, m2 = m1, m2, m3
        v0, v1, v2 = v1, v2, v3
    if thread == 0:
        counts[problem] = count
        state[problem, STEPS] += steps
