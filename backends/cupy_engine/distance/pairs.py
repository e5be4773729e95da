"""Distances and dot products between rows, for use inside kernels: a pair or a tile at a time.

Distances are summed from differences, never from norms, so equal rows are exactly 0 apart and
unscaled columns lose nothing. Columns are added in order, so a pair has the same value in any
tile and either way round.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import Scalar, Shared, thread_index

SQUARED, ABSOLUTE, PRODUCT = range(3)  # what each column adds to a pair's sum

TILE = 64
TILE_THREADS = 256  # each sums 4 x 4 pairs in registers
PARTS = TILE_THREADS // TILE  # threads that share a tile column when reading it
PITCH = TILE + 4  # spreads a column over the memory banks and keeps 16-byte alignment
TILE_CELLS = TILE * PITCH
STAGED = TILE // 2  # columns of the data that each side holds in shared memory at once
RIGHT = STAGED * PITCH  # where the right side's start


@jit.rawkernel(device=True)
def add_term(total: Scalar, a: Scalar, b: Scalar, term: Scalar) -> Scalar:
    if term == PRODUCT:
        return total + a * b
    difference = a - b
    if term == ABSOLUTE:
        return total + cp.absolute(difference)
    return total + difference * difference


@jit.rawkernel(device=True)
def pair_sum(left: DeviceArray, a: Scalar, right: DeviceArray, b: Scalar, term: Scalar) -> Scalar:
    """The float64 sum for row `a` of `left` and row `b` of `right`, by one thread."""
    total = cp.float64(0)
    for column in range(cp.int32(left.shape[1])):
        total = add_term(total, cp.float64(left[a, column]), cp.float64(right[b, column]), term)
    return total


@jit.rawkernel(device=True)
def add_four(
    s0: Scalar, s1: Scalar, s2: Scalar, s3: Scalar, a: Scalar, b: Shared, term: Scalar
) -> tuple[Scalar, Scalar, Scalar, Scalar]:
    return (
        add_term(s0, a, b[0], term),
        add_term(s1, a, b[1], term),
        add_term(s2, a, b[2], term),
        add_term(s3, a, b[3], term),
    )


@jit.rawkernel(device=True)
def store_four(cells: Shared, s0: Scalar, s1: Scalar, s2: Scalar, s3: Scalar) -> None:
    cells[0], cells[1], cells[2], cells[3] = s0, s1, s2, s3


@jit.rawkernel(device=True)
def staged_range(start: Scalar, stop: Scalar) -> tuple[Scalar, Scalar]:
    """The two of rows `start` to `stop` that this thread loads; the last one pads the tile."""
    place = start + (thread_index() >> 3)
    return min(place, stop - 1), min(place + TILE // 2, stop - 1)


@jit.rawkernel(device=True)
def staged_rows(ids: DeviceArray, start: Scalar, stop: Scalar) -> tuple[Scalar, Scalar]:
    """As `staged_range`, for the rows `ids[start:stop]`."""
    low, high = staged_range(start, stop)
    return ids[low], ids[high]


@jit.rawkernel(device=True)
def fill_tile(
    tile: Shared,
    left: DeviceArray,
    left_low: Scalar,
    left_high: Scalar,
    right: DeviceArray,
    right_low: Scalar,
    right_high: Scalar,
    term: Scalar,
) -> None:
    """Set `tile[i * PITCH + j]` to the sum for the i-th left and the j-th right row.

    A block of TILE_THREADS calls it together, with rows from `staged_range` and a constant `term`.
    `tile` is TILE_CELLS of shared memory, aligned to 16 bytes, of the data's type.
    """
    thread, columns = thread_index(), cp.int32(left.shape[1])
    i, j = (thread >> 4) * 4, (thread & 15) * 4
    zero = left[0, 0]  # takes the type of the data
    zero = 0
    s, t = (zero, zero, zero, zero), (zero, zero, zero, zero)
    u, v = (zero, zero, zero, zero), (zero, zero, zero, zero)
    for first in range(0, columns, STAGED):
        width = min(STAGED, columns - first)
        jit.syncthreads()  # the tile's last readers are done
        for step in jit.range(STAGED // 8, unroll=True):
            column = step * 8 + (thread & 7)
            if column < width:
                cell = column * PITCH + (thread >> 3)
                tile[cell] = left[left_low, first + column]
                tile[cell + TILE // 2] = left[left_high, first + column]
                tile[RIGHT + cell] = right[right_low, first + column]
                tile[RIGHT + cell + TILE // 2] = right[right_high, first + column]
        jit.syncthreads()  # staged
        for column in range(width):
            a, b = tile + (column * PITCH + i), tile + (RIGHT + column * PITCH + j)
            s = add_four(s[0], s[1], s[2], s[3], a[0], b, term)
            t = add_four(t[0], t[1], t[2], t[3], a[1], b, term)
            u = add_four(u[0], u[1], u[2], u[3], a[2], b, term)
            v = add_four(v[0], v[1], v[2], v[3], a[3], b, term)
    jit.syncthreads()  # the sums replace the staged columns
    store_four(tile + (i * PITCH + j), s[0], s[1], s[2], s[3])
    store_four(tile + ((i + 1) * PITCH + j), t[0], t[1], t[2], t[3])
    store_four(tile + ((i + 2) * PITCH + j), u[0], u[1], u[2], u[3])
    store_four(tile + ((i + 3) * PITCH + j), v[0], v[1], v[2], v[3])
    jit.syncthreads()  # filled


@jit.rawkernel(device=True)
def sum_parts(value: Scalar, scratch: Shared) -> Scalar:
    """Add over the PARTS threads that share a tile column. `scratch` holds a value a thread."""
    thread = thread_index()
    scratch[thread] = value
    jit.syncthreads()
    column = thread & (TILE - 1)
    total = scratch[column]
    for part in range(1, PARTS):
        total += scratch[part * TILE + column]
    return total
