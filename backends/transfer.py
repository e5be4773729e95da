"""Copying a large array to the GPU.

The GPU reads only pinned host memory. `cupy.asarray` pins a buffer as large as the array and fills
it on one thread, which is several times slower than the bus. Here each of a few threads refills a
small pinned buffer, so that one's chunk crosses the bus while the others copy theirs.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import local
from typing import Any

import cupy as cp
import joblib
import numpy as np
from numpy.typing import NDArray

CHUNK_BYTES = 4 << 20
FEWEST_CHUNKS = 2  # of an array that gains from threads
MOST_THREADS = 8

_thread = local()


def upload(array: Any) -> Any:
    """As `cupy.asarray`."""
    if not _is_large(array):
        return cp.asarray(array)
    if not array.flags.c_contiguous:
        return upload(array.T).T
    on_device = cp.empty(array.shape, array.dtype)
    source, target = array.reshape(-1), on_device.reshape(-1)
    step, device = CHUNK_BYTES // array.itemsize, cp.cuda.runtime.getDevice()

    def send(start: int) -> None:
        cp.cuda.runtime.setDevice(device)  # each thread has its own current device
        chunk = source[start : start + step]
        staged = _pinned_buffer()[: chunk.nbytes].view(chunk.dtype)
        np.copyto(staged, chunk)
        target[start : start + step].set(staged)
        sent = cp.cuda.Event(disable_timing=True)
        sent.record()
        sent.synchronize()  # a copy from pinned memory does not wait, and the buffer is reused

    list(_threads().map(send, range(0, array.size, step)))
    return on_device


def _is_large(array: Any) -> bool:
    """Whether it is one block of plain numbers, of enough chunks."""
    return (
        isinstance(array, np.ndarray)
        and array.nbytes >= FEWEST_CHUNKS * CHUNK_BYTES
        and array.flags.forc
        and array.dtype.kind in "biuf"
        and array.dtype.isnative
    )


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(MOST_THREADS, joblib.cpu_count()), "upload")


def _pinned_buffer() -> NDArray[np.uint8]:
    """This thread's own, kept because pinning is slow."""
    if not hasattr(_thread, "buffer"):
        memory = cp.cuda.alloc_pinned_memory(CHUNK_BYTES)
        _thread.buffer = np.frombuffer(memory, np.uint8, CHUNK_BYTES)
    return _thread.buffer
