"""Splitting a node whose rows share a bin in every column.

Such cuts count as gaining nothing. They lead on to nodes small enough for the exact search.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees.criteria import NO_RANK, tie_rank
from backends.cupy_engine.trees.entries import ROW_MASK
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import (
    WARP,
    Scalar,
    lane_index,
    thread_index,
    warp_max,
    warp_min,
    warp_sum,
)


@jit.rawkernel(device=True)
def share_every_bin(
    packed_bins: DeviceArray, entries: DeviceArray, first: Scalar, stop: Scalar
) -> Scalar:
    """For the whole block, which gives up at the first difference."""
    differs, model = jit.shared_memory(cp.int32, 1), entries[first] & ROW_MASK
    if thread_index() == 0:
        differs[0] = 0
    jit.syncthreads()
    for i in rolled(first + thread_index(), stop, jit.blockDim.x):
        if differs[0]:
            break
        row = entries[i] & ROW_MASK
        for word in rolled(cp.int32(packed_bins.shape[1])):
            if packed_bins[row, word] != packed_bins[model, word]:
                jit.atomic_or(differs, 0, 1)
                break
    jit.syncthreads()
    return differs[0] == 0


@jit.rawkernel(device=True)
def halve_a_bin(
    by_column: DeviceArray,
    coarse: DeviceArray,
    entries: DeviceArray,
    key: Scalar,
    min_leaf: Scalar,
    first: Scalar,
    stop: Scalar,
) -> tuple[Scalar, Scalar]:
    """Of this warp's share of the features, one that still varies, or -1, and its midrange."""
    chosen, chosen_cut = -1, cp.float32(0)
    best_rank, warps = cp.int64(NO_RANK), cp.int32(jit.blockDim.x) >> 5
    for feature in rolled(thread_index() >> 5, cp.int32(len(coarse)), warps):
        if not coarse[feature] or tie_rank(key, feature) > best_rank:
            continue
        low, high = cp.float32(cp.inf), cp.float32(-cp.inf)
        for i in rolled(first + lane_index(), stop, WARP):
            value = by_column[feature, entries[i] & ROW_MASK]
            low, high = (value if value < low else low), (value if value > high else high)
        low, high = warp_min(low), warp_max(high)
        cut = low / 2 + high / 2
        cut, right = cut if cut < high else low, 0
        for i in rolled(first + lane_index(), stop, WARP):
            right += cp.int32(by_column[feature, entries[i] & ROW_MASK] > cut)
        right = warp_sum(right)
        if min(right, stop - first - right) >= min_leaf:
            chosen, chosen_cut = feature, cut
            best_rank = tie_rank(key, feature)
    return chosen, chosen_cut
