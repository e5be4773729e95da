"""A node's rows: its stretch of `entries`, and beside it the same stretch of `targets`."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.warp import Scalar

ROW_MASK = 0x7FFFFFFF  # an entry is its row's weight << 32 | the row's number


@jit.rawkernel(device=True)
def halves(pair: Scalar) -> tuple[Scalar, Scalar]:
    """The low and high words of an int64 that packs two numbers, such as an entry."""
    return cp.int32(pair & ROW_MASK), cp.int32(pair >> 32)


@jit.rawkernel(device=True)
def first_entry(entries: DeviceArray, records: DeviceArray, record: Scalar) -> Scalar:
    """Rows move between the two halves of `entries` at each level."""
    half = cp.int32(len(entries) >> 1)
    return records[record, at.START] + (records[record, at.DEPTH] & 1) * half
