"""Sums over rows are taken a slice of rows to a block, then added in order."""

from collections.abc import Callable
from dataclasses import dataclass

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import WARP, Scalar, Shared, blocks_for, lane_index, thread_index

BLOCKS = 1024  # enough to fill the largest GPU
WARPS = 8
THREADS = WARPS * WARP


@dataclass(frozen=True)
class Sum:
    """Calling it fills and returns `total`. It allocates nothing, so a CUDA graph can record it."""

    fill_parts: Callable[[], None]
    parts: DeviceArray  # a row for each slice
    total: DeviceArray

    def __call__(self) -> DeviceArray:
        self.fill_parts()
        arguments = (self.parts, self.total.reshape(-1))
        _add_slices((blocks_for(self.total.size, WARP),), (THREADS,), arguments)
        return self.total


def slice_count(rows: int, blocks_a_slice: int, fewest_rows: int) -> int:
    return min(blocks_for(rows, fewest_rows), blocks_for(BLOCKS, blocks_a_slice))


def sliced(fill_parts: Callable[[], None], parts: DeviceArray) -> Sum:
    """`parts.sum(axis=0)` once they are filled, by one kernel whatever the shape."""
    return Sum(fill_parts, parts.reshape(len(parts), -1), cp.empty(parts.shape[1:]))


@jit.rawkernel(device=True)
def sum_over_warps(value: Scalar, scratch: Shared) -> Scalar:
    """Each lane's sum over the block's WARPS warps. Only the first warp gets the answer."""
    thread = thread_index()
    scratch[thread] = value
    jit.syncthreads()
    if thread < WARP:
        for warp in jit.range(1, WARPS, unroll=True):
            value += scratch[warp * WARP + thread]
    return value


@jit.rawkernel()
def _add_slices(parts: DeviceArray, total: DeviceArray) -> None:
    scratch = jit.shared_memory(cp.float64, THREADS)
    at = cp.int64(jit.blockIdx.x) * WARP + lane_index()
    value = cp.float64(0)
    if at < total.size:
        for part in range(thread_index() >> 5, cp.int32(parts.shape[0]), WARPS):
            value += parts[part, at]
    value = sum_over_warps(value, scratch)
    if thread_index() < WARP and at < total.size:
        total[at] = value
