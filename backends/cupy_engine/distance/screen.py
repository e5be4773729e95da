"""Rough squared distances from one half-precision matrix product, and how far off they can be.

Rows are centred, scaled and rounded to float16, with their squared norms as extra columns, so the
tensor cores give squared distances at once. These only rule rows out: `nearest` measures the rest.
"""

import math
from dataclasses import dataclass

import cupy as cp
import numpy as np
from cupyx import jit

from backends.cupy_engine.checks import require_finite
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.products.columns import column_means
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.terms import SQUARED_DEVIATION
from backends.cupy_engine.warp import WARP, Scalar, blocks_for, grid_index, lane_index, warp_sum

SECTOR = 16  # rough distances in 32 bytes, the least that a GPU reads
RADIUS = 64  # of the scaled training rows
FARTHEST = 150**2  # a query's squared norm up to which its distances fit float16
PADDING = 60_000  # the squared norm of rows that fill the last sector: beyond any real distance
HALF = 2**-11  # the relative error of rounding to float16
TINY = 2**-24  # the smallest float16
LARGEST = 65_504.0
THREADS = 256


@dataclass(frozen=True)
class Screen:
    centre: DeviceArray
    scale: float
    packed: DeviceArray  # a training row t is (-2t, 1, 1, |t|² in two halves)

    @classmethod
    def of(cls, x: DeviceArray) -> "Screen":
        centre = column_means(x)
        squares = RowSums.upload(np.ones((x.shape[1], 1)), 0, centre.get().T, SQUARED_DEVIATION)(x)
        radius = math.sqrt(float(squares.max()))
        require_finite(radius)
        scale = RADIUS / max(radius, 1e-30)
        return cls(centre, scale, pack(x, centre, scale, training=True)[0])

    def pack_queries(self, x: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
        """A query q as (q, |q|² in two halves, 1, 1), and |q|²."""
        return pack(x, self.centre, self.scale, training=False)

    @property
    def product_error(self) -> float:
        """Of the matrix product, as a share of (|q| + |t|)²."""
        width = self.packed.shape[1]
        # cuBLAS may split a long sum and hold the parts in float16.
        return (width + 16) * 2**-23 + (2 * HALF if width > 256 else 0)


def packed_bytes(rows: int, columns: int) -> int:
    """For a `Screen` while it is made."""
    return rows * (2 * _width(columns) + 12)


def _width(columns: int) -> int:
    return blocks_for(columns + 4, 8) * 8  # tensor cores want rows aligned to 16 bytes


def pack(
    x: DeviceArray, centre: DeviceArray, scale: float, training: bool
) -> tuple[DeviceArray, DeviceArray]:
    rows = blocks_for(len(x), SECTOR) * SECTOR if training else len(x)
    packed, norms = cp.empty((rows, _width(x.shape[1])), cp.float16), cp.empty(rows, cp.float32)
    arguments = (x, centre, np.float64(scale), training, packed.view(cp.int16), norms)
    pack_rows((blocks_for(rows * WARP, THREADS),), (THREADS,), arguments)
    return packed, norms


@jit.rawkernel()
def pack_rows(
    x: DeviceArray,
    centre: DeviceArray,
    scale: Scalar,
    training: Scalar,
    packed: DeviceArray,
    norms: DeviceArray,
) -> None:
    """A warp to a row. `packed` takes the bits of float16 values."""
    row, columns = grid_index() >> 5, cp.int32(x.shape[1])
    if row >= len(packed):
        return
    norm = 0.0
    for column in range(lane_index(), columns, WARP):
        value = cp.float32((x[row, column] - centre[0, column]) * scale) if row < len(x) else 0.0
        size = half_value(half_bits(cp.absolute(value)))
        norm += size * size
        packed[row, column] = half_bits(cp.copysign(size, value) * (-2.0 if training else 1.0))
    norm = warp_sum(norm) if row < len(x) else cp.float32(PADDING)
    high = half_value(half_bits(norm))
    for column in range(columns + lane_index(), cp.int32(packed.shape[1]), WARP):
        place = (column - columns) ^ (2 if training else 0)
        value = high if place == 0 else (norm - high if place == 1 else cp.float32(place < 4))
        packed[row, column] = half_bits(value)
    if lane_index() == 0:
        norms[row] = norm


@jit.rawkernel(device=True)
def half_bits(value: Scalar) -> Scalar:
    """The int16 bits of the finite float16 nearest to a float32."""
    size = cp.fmin(cp.absolute(value), LARGEST)
    # The margin covers the logarithm's error. What it lifts past a power of two rounds up to it.
    exponent = cp.int32(cp.floor(cp.log2(cp.fmax(size, 2.0**-14)) + 14.0001))
    bits = (exponent << 10) + cp.int32(cp.rint(cp.ldexp(size, 24 - exponent)))
    return cp.int16(bits - 0x8000 if value < 0 else bits)


@jit.rawkernel(device=True)
def half_value(bits: Scalar) -> Scalar:
    """The float16 with these int16 bits; 0 for a negative one. Such bits sort as their values."""
    bits = max(cp.int32(bits), 0)
    exponent = max(cp.int32(bits) >> 10, 1)
    mantissa = cp.int64(bits - ((exponent - 1) << 10))
    return cp.float32(mantissa << (exponent - 1)) * TINY


@jit.rawkernel(device=True)
def across_product(squared: Scalar, norm: Scalar, error: Scalar) -> Scalar:
    """Bounds a rough squared distance given that of the rounded rows, and the other way round."""
    return (squared + 8 * error * norm + 4 * TINY) * (1 + 2 * HALF + 4 * error)


@jit.rawkernel(device=True)
def across_rounding(distance: Scalar, norm: Scalar, columns: Scalar) -> Scalar:
    """Bounds the distance of two rounded rows given the true one, and the other way round.

    Rounding moves each by HALF of its length, and |t| is at most |q| plus the distance.
    """
    moved = 2.01 * HALF * cp.sqrt(norm) + TINY * cp.sqrt(cp.float32(columns))
    return (distance + moved) * (1 + 2 * HALF)


@jit.rawkernel(device=True)
def rough_limit(distance: Scalar, norm: Scalar, error: Scalar, columns: Scalar) -> Scalar:
    """No row within this scaled distance of the query has a larger rough squared distance."""
    rounded = across_rounding(distance, norm, columns)
    return across_product(rounded * rounded, norm, error) if norm <= FARTHEST else cp.inf


@jit.rawkernel(device=True)
def true_limit(rough: Scalar, norm: Scalar, error: Scalar, columns: Scalar) -> Scalar:
    """No row within this rough squared distance of the query is farther, in scaled distance."""
    return across_rounding(cp.sqrt(across_product(rough, norm, error)), norm, columns)
