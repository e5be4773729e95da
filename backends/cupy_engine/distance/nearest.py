"""The exact nearest rows: the screen rules most out, and the rest are measured in float64."""

from itertools import product

import cupy as cp
from cupyx import jit

from backends.cupy_engine.checks import require_finite
from backends.cupy_engine.distance.pairs import ABSOLUTE, SQUARED, pair_sum
from backends.cupy_engine.distance.screen import (
    SECTOR,
    Screen,
    half_value,
    rough_limit,
    true_limit,
)
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.warp import Scalar, Shared, blocks_for, thread_index

MOST_NEIGHBOURS = 512  # a thread for each
MOST_ROUGH_BYTES = 1 << 30  # more is no faster, and takes longer to allocate
# Rows searched at a time, so that a chunk of queries has enough blocks however long the table is.
MOST_ROWS = 1 << 18
LARGEST_BITS = 0x7FFF


@jit.rawkernel(device=True)
def sector_least(rough: DeviceArray, query: Scalar, sector: Scalar) -> Scalar:
    """The bits of the least rough distance in a sector, which is read as four int64."""
    least = LARGEST_BITS
    for word in jit.range(4, unroll=True):
        four = rough[query, sector * 4 + word]
        for shift in jit.range(0, 64, 16, unroll=True):
            least = min(least, cp.int32(cp.int16(four >> shift)))
    return least


@jit.rawkernel(device=True)
def rank_stripes(rough: DeviceArray, query: Scalar, least: Shared, ranked: Shared) -> None:
    """Thread t's stripe is sectors t, t + threads, ...: sort the stripes by their `least`."""
    thread, threads = thread_index(), cp.int32(jit.blockDim.x)
    bits = LARGEST_BITS
    for sector in range(thread, cp.int32(rough.shape[1]) >> 2, threads):
        bits = min(bits, sector_least(rough, query, sector))
    key = max(bits, 0) * MOST_NEIGHBOURS + thread
    least[thread] = key
    jit.syncthreads()
    rank = 0
    for other in range(0, threads, 4):
        for step in jit.range(4, unroll=True):
            rank += cp.int32(least[other + step] < key)
    ranked[rank] = key
    jit.syncthreads()


@jit.rawkernel(device=True)
def rank_among(sums: Shared, rows: Shared, count: Scalar, place: Scalar) -> Scalar:
    """How many of the first `count` are nearer than the one at `place`; ties go by row."""
    total, row, rank = sums[place], rows[place], 0
    for other in range(count):
        rank += cp.int32(sums[other] < total or (sums[other] == total and rows[other] < row))
    return rank


@jit.rawkernel()
def select_nearest(
    rough: DeviceArray,
    norms: DeviceArray,
    queries: DeviceArray,
    x: DeviceArray,
    first: Scalar,
    scale: Scalar,
    error: Scalar,
    term: Scalar,
    distances: DeviceArray,
    indices: DeviceArray,
) -> None:
    """A block for each query. Each stripe's least is another row, so the k-th of them bounds the
    k-th distance, and only stripes under that bound are read again for candidates.

    `rough` begins at row `first`. The outputs hold the nearest of the rows before that, with sums
    for distances until the last row has been searched.
    """
    least = jit.shared_memory(cp.int32, MOST_NEIGHBOURS, 16)
    ranked = jit.shared_memory(cp.int32, MOST_NEIGHBOURS)
    sums = jit.shared_memory(cp.float64, 2 * MOST_NEIGHBOURS)  # the best so far, then candidates
    rows = jit.shared_memory(cp.int32, 2 * MOST_NEIGHBOURS)
    found = jit.shared_memory(cp.int32, 1)
    query, thread, threads = cp.int32(jit.blockIdx.x), thread_index(), cp.int32(jit.blockDim.x)
    k, columns, norm = cp.int32(indices.shape[1]), cp.int32(x.shape[1]), norms[query]
    sectors = cp.int32(rough.shape[1]) >> 2
    stripe_length = (sectors + threads - 1) // threads
    if thread == 0:
        found[0] = 0
    rank_stripes(rough, query, least, ranked)
    reach = true_limit(half_value(ranked[k - 1] // MOST_NEIGHBOURS), norm, error, columns)
    if term == ABSOLUTE:  # Manhattan lies between Euclidean and this multiple of it
        reach *= cp.sqrt(cp.float32(columns))

    kept, turn, entry, more = k if first > 0 else 0, thread, 0, True
    while True:
        if thread < kept:
            sums[thread], rows[thread] = distances[query, thread], indices[query, thread]
        jit.syncthreads()  # kept
        if not more:
            break
        if kept == k:
            farthest = sums[k - 1] if term == ABSOLUTE else cp.sqrt(sums[k - 1])
            reach = min(reach, cp.float32(farthest * scale))
        limit = rough_limit(reach, norm, error, columns)
        full = False
        while turn < stripe_length * threads and not full:
            stripe = ranked[turn // stripe_length]
            if half_value(stripe // MOST_NEIGHBOURS) > limit:
                break
            sector = stripe % MOST_NEIGHBOURS + turn % stripe_length * threads
            if sector < sectors and half_value(sector_least(rough, query, sector)) <= limit:
                while entry < SECTOR and not full:
                    bits = cp.int16(rough[query, sector * 4 + (entry >> 2)] >> (entry & 3) * 16)
                    row = first + sector * SECTOR + entry
                    if half_value(bits) <= limit and row < len(x):
                        place = jit.atomic_add(found, 0, 1)
                        full = place >= threads
                        if not full:
                            rows[kept + place] = row
                    entry += cp.int32(not full)
            if not full:
                turn, entry = turn + threads, 0
        jit.syncthreads()  # gathered
        more, count = found[0] > threads, kept + min(found[0], threads)
        if kept + thread < count:
            if term == ABSOLUTE:
                sums[kept + thread] = pair_sum(queries, query, x, rows[kept + thread], ABSOLUTE)
            else:
                sums[kept + thread] = pair_sum(queries, query, x, rows[kept + thread], SQUARED)
        jit.syncthreads()  # measured
        for place in range(thread, count, threads):
            if kept < k or not sums[place] > sums[k - 1]:
                rank = rank_among(sums, rows, count, place)
                if rank < k:
                    distances[query, rank], indices[query, rank] = sums[place], rows[place]
        if thread == 0:
            found[0] = 0
        jit.syncthreads()  # ranked
        kept = min(count, k)
    if thread < k and term == SQUARED and first + sectors * SECTOR >= len(x):
        distances[query, thread] = cp.sqrt(sums[thread])


def nearest_rows(
    x: DeviceArray, screen: Screen, queries: DeviceArray, k: int, term: int
) -> tuple[DeviceArray, DeviceArray]:
    """The float64 distances and int32 indices of each query's `k` nearest rows of `x`, sorted."""
    count, padded = len(queries), len(screen.packed)
    require_finite(float(queries.sum()))
    packed, norms = screen.pack_queries(queries)
    distances, indices = cp.empty((count, k)), cp.empty((count, k), cp.int32)
    span = blocks_for(padded // SECTOR, blocks_for(padded, MOST_ROWS)) * SECTOR
    most = min(count, MOST_ROUGH_BYTES // (2 * span))
    chunk = chunk_size(most, 2 * span, "the distances from one row")
    buffer = cp.empty(chunk * span, cp.float16)
    threads = MOST_NEIGHBOURS if k > MOST_NEIGHBOURS // 4 else MOST_NEIGHBOURS // 2
    bounds = (screen.scale, screen.product_error, term)
    for start, first in product(range(0, count, chunk), range(0, padded, span)):
        part = slice(start, start + chunk)
        left, right = packed[part], screen.packed[first : first + span]
        rough = buffer[: len(left) * len(right)].reshape(len(left), len(right))
        left.dot(right.T, out=rough)
        inputs = (rough.view(cp.int64), norms[part], queries[part], x, first)
        outputs = (distances[part], indices[part])
        select_nearest((len(rough),), (threads,), (*inputs, *bounds, *outputs))
    return distances, indices
