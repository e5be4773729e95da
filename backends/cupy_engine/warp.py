"""Reductions and scans across the threads of a warp or a block, for use inside kernels.

Every thread of the warp (or block) must make the call, and every thread gets the answer.
Values may be 32-bit or 64-bit integers or floats. The order of additions is fixed, so float
sums repeat exactly. Blocks are one-dimensional and hold whole warps.
"""

from typing import Any, TypeAlias

import cupy as cp
from cupyx import jit

Scalar: TypeAlias = Any  # a number inside a kernel; cupyx.jit infers its type
Shared: TypeAlias = Any  # what jit.shared_memory returns

WARP = 32
ALL_LANES = 0xFFFFFFFF


def blocks_for(count: int, per_block: int) -> int:
    """How many blocks cover `count` items: at least one, as a GPU refuses an empty grid."""
    return max(1, -(-count // per_block))


@jit.rawkernel(device=True)
def thread_index() -> Scalar:
    """This thread's place in its block, as an int32."""
    return cp.int32(jit.threadIdx.x)


@jit.rawkernel(device=True)
def lane_index() -> Scalar:
    """This thread's place in its warp, as an int32."""
    return cp.int32(jit.threadIdx.x) & (WARP - 1)


@jit.rawkernel(device=True)
def grid_index() -> Scalar:
    """This thread's place along the grid's first axis, as an int64."""
    return cp.int64(jit.blockIdx.x) * cp.int64(jit.blockDim.x) + cp.int64(jit.threadIdx.x)


@jit.rawkernel(device=True)
def warp_sum(value: Scalar) -> Scalar:
    for step in jit.range(5, unroll=True):
        value += jit.shfl_xor_sync(ALL_LANES, value, 16 >> step)
    return value


@jit.rawkernel(device=True)
def warp_max(value: Scalar) -> Scalar:
    for step in jit.range(5, unroll=True):
        other = jit.shfl_xor_sync(ALL_LANES, value, 16 >> step)
        value = other if other > value else value
    return value


@jit.rawkernel(device=True)
def warp_min(value: Scalar) -> Scalar:
    for step in jit.range(5, unroll=True):
        other = jit.shfl_xor_sync(ALL_LANES, value, 16 >> step)
        value = other if other < value else value
    return value


@jit.rawkernel(device=True)
def warp_argmax(score: Scalar, index: Scalar) -> tuple[Scalar, Scalar]:
    """The highest score and its index; of equal scores, the lowest index."""
    for step in jit.range(5, unroll=True):
        other_score = jit.shfl_xor_sync(ALL_LANES, score, 16 >> step)
        other_index = jit.shfl_xor_sync(ALL_LANES, index, 16 >> step)
        if other_score > score or (other_score == score and other_index < index):
            score = other_score
            index = other_index
    return score, index


@jit.rawkernel(device=True)
def warp_running_sum(value: Scalar) -> Scalar:
    """The sum over this lane and those before it."""
    lane = lane_index()
    for step in jit.range(5, unroll=True):
        before = jit.shfl_up_sync(ALL_LANES, value, cp.uint32(1 << step))
        if lane >= (1 << step):
            value += before
    return value


@jit.rawkernel(device=True)
def block_sum(value: Scalar, scratch: Shared) -> Scalar:
    """`scratch` is shared memory for WARP values of this type, free again on return."""
    value = warp_sum(value)
    if lane_index() == 0:
        scratch[thread_index() >> 5] = value
    jit.syncthreads()
    value = scratch[0]
    for warp in range(1, cp.int32(jit.blockDim.x) >> 5):
        value += scratch[warp]
    jit.syncthreads()
    return value


@jit.rawkernel(device=True)
def block_argmax(
    score: Scalar, index: Scalar, scores: Shared, indices: Shared
) -> tuple[Scalar, Scalar]:
    """As `warp_argmax`. `scores` and `indices` hold WARP values each, free again on return."""
    score, index = warp_argmax(score, index)
    if jit.blockDim.x == WARP:
        jit.syncthreads()
        return score, index
    if lane_index() == 0:
        scores[thread_index() >> 5] = score
        indices[thread_index() >> 5] = index
    jit.syncthreads()
    warp = min(lane_index(), (cp.int32(jit.blockDim.x) >> 5) - 1)
    score, index = warp_argmax(scores[warp], indices[warp])
    jit.syncthreads()
    return score, index
