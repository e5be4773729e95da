"""The queues of work for the next level, and the counters that go with them."""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.trees.stores import next_half
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    lane_index,
    warp_max,
    warp_running_sum,
)

FEW_PARTS = 16  # that a thread queues alone


@jit.rawkernel(device=True)
def open_level(counters: DeviceArray) -> None:
    """For one thread, while a level is searched: the searches read nothing that this writes."""
    counters[at.GROWING] = counters[at.PLANTED]
    counters[at.LEVEL_START] = counters[at.LEVEL_END]
    counters[at.LEVEL_END] = counters[at.OPENED]
    counters[at.LEVELS] += 1
    counters[at.STALE_STORES] = counters[at.LEVEL_STORES]
    counters[at.LEVEL_STORES] = counters[at.STORED_QUEUED]
    counters[at.PIECES_TO_MOVE] = counters[at.PIECES_QUEUED]
    counters[at.PIECES_QUEUED] = 0


@jit.rawkernel(device=True)
def parts_of(count: Scalar, size: Scalar) -> Scalar:
    return cp.int32(cp.uint32(count + size - 1) // cp.uint32(size))


@jit.rawkernel(device=True)
def write_parts(
    queue: DeviceArray, first: Scalar, parts: Scalar, record: Scalar, size: Scalar
) -> None:
    """Each lane lists its node's parts of `size` rows; the whole warp helps with a large node."""
    for part in rolled(min(parts, FEW_PARTS)):
        queue[first + part] = cp.int64(part * size) << 32 | record
    while True:
        lane = warp_max(lane_index() if parts > FEW_PARTS else -1)
        if lane < 0:
            break
        its_first = jit.shfl_sync(ALL_LANES, first, lane)
        its_record = jit.shfl_sync(ALL_LANES, record, lane)
        for part in rolled(FEW_PARTS + lane_index(), jit.shfl_sync(ALL_LANES, parts, lane), WARP):
            queue[its_first + part] = cp.int64(part * size) << 32 | its_record
        parts = 0 if lane == lane_index() else parts


@jit.rawkernel(device=True)
def reserve(counters: DeviceArray, counter: Scalar, places: Scalar) -> Scalar:
    """The first of this lane's places in a queue, for one atomic addition by the whole warp."""
    through, first = warp_running_sum(places), 0
    if lane_index() == WARP - 1 and through > 0:
        first = jit.atomic_add(counters, counter, through)
    return jit.shfl_sync(ALL_LANES, first, WARP - 1) + through - places


@jit.rawkernel(device=True)
def queue_node(
    records: DeviceArray,
    rules: DeviceArray,
    counters: DeviceArray,
    exact_queue: DeviceArray,
    binned_queue: DeviceArray,
    chunk_queue: DeviceArray,
    stored_queue: DeviceArray,
    piece_queue: DeviceArray,
    record: Scalar,
    count: Scalar,
    parent_store: Scalar,
) -> None:
    """For a whole warp, with siblings in neighbouring lanes. `count` is 0 where there is no node.

    `parent_store` is the parent's histogram if it is in the node's own units, or else -1.
    """
    chunk_rows, piece_rows = rules[at.CHUNK_ROWS], rules[at.PIECE_ROWS]
    exact = count > 0 and count <= rules[at.EXACT_ROWS]
    size = count if parent_store >= 0 and not exact else 0
    sibling_size = jit.shfl_xor_sync(ALL_LANES, size, 1)
    paired = min(size, sibling_size) > 0 and max(size, sibling_size) > chunk_rows
    subtracted = paired and size + (lane_index() & 1) > sibling_size
    stored = paired or (count > chunk_rows and not exact)
    binned = count > 0 and not exact and not stored
    pieces = parts_of(count, piece_rows)
    chunks = parts_of(count, chunk_rows) if stored and not subtracted else 0

    first_piece = reserve(counters, at.PIECES_QUEUED, pieces)
    write_parts(piece_queue, first_piece, pieces, record, piece_rows)
    if exact:
        exact_queue[jit.atomic_add(counters, at.EXACT_QUEUED, 1)] = record
    if binned:
        binned_queue[jit.atomic_add(counters, at.BINNED_QUEUED, 1)] = record
    own = -1
    if warp_max(cp.int32(stored)):
        first_chunk = reserve(counters, at.CHUNKS_QUEUED, chunks)
        place = reserve(counters, at.STORED_QUEUED, cp.int32(stored))
        write_parts(chunk_queue, first_chunk, chunks, record, chunk_rows)
        if paired:  # the one that is subtracted comes first
            place += cp.int32(not subtracted) - (lane_index() & 1)
        if stored:
            stored_queue[place] = record
            own = place + rules[at.SUBTRACTS] * next_half(counters, len(stored_queue))
    if count > 0:
        records[record, at.STORE] = own
        records[record, at.PARENT_STORE] = parent_store if subtracted else -1
