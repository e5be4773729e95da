"""Splitting a node whose rows share a bin in every column.

Such cuts count as gaining nothing. They lead on to nodes small enough for the exact search.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees.criteria import NO_RANK, tie_rank
from backends.cupy_engine.trees.entries import ROW_MASK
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
    i = first + thread_index()
    while i < stop and jit.atomic_or(differs, 0, 0) == 0:
        row, word = entries[i] & ROW_MASK, 0
        while word < packed_bins.shape[1] and packed_bins[row, word] == packed_bins[model, word]:
            word += 1
        if word < packed_bins.shape[1]:
            jit.atomic_or(differs, 0, 1)
        i += cp.int32(jit.blockDim.x)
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
    for feature in range(thread_index() >> 5, cp.int32(len(coarse)), warps):
        if not coarse[feature] or tie_rank(key, feature) > best_rank:
            continue
        low, high = cp.float32(cp.inf), cp.float32(-cp.inf)
        i, right = first + lane_index(), 0
        while i < stop:
            value = by_column[feature, entries[i] & ROW_MASK]
            low, high = (value if value < low else low), (value if value > high else high)
            i += WARP
        low, high = warp_min(low), warp_max(high)
        cut = low / 2 + high / 2
        cut, i = cut if cut < high else low, first + lane_index()
        while i < stop:
            right += cp.int32(by_column[feature, entries[i] & ROW_MASK] > cut)
            i += WARP
        right = warp_sum(right)
        if min(right, stop - first - right) >= min_leaf:
            chosen, chosen_cut = feature, cut
            best_rank = tie_rank(key, feature)
    return chosen, chosen_cut
