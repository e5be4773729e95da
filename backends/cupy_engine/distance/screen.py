"""Rough squared distances from one half-precision matrix product, and how far off they can be.

Rows are centred, scaled and rounded to float16, with their squared norms as extra columns, so the
tensor cores give squared distances at once. These only rule rows out: `nearest` measures the rest.
"""

import math
from dataclasses import dataclass

import cupy as cp
from cupyx import jit

from backends.cupy_engine.distance.checks import require_finite
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import Scalar, blocks_for

SECTOR = 16  # rough distances in 32 bytes, the least that a GPU reads
RADIUS = 64  # of the scaled training rows
FARTHEST = 150**2  # a query's squared norm up to which its distances fit float16
PADDING = 60_000  # the squared norm of rows that fill the last sector: beyond any real distance
HALF = 2**-11  # the relative error of rounding to float16
TINY = 2**-24  # the smallest float16


@dataclass(frozen=True)
class Screen:
    centre: DeviceArray
    scale: float
    packed: DeviceArray  # a training row t is (-2t, 1, 1, |t|² in two halves)

    @classmethod
    def of(cls, x: DeviceArray) -> "Screen":
        count, columns = x.shape
        centre = x.mean(axis=0)
        centred = x - centre
        radius = math.sqrt(float(cp.square(centred, dtype=cp.float64).sum(axis=1).max()))
        require_finite(radius)
        scale = RADIUS / max(radius, 1e-30)
        packed, _ = pack(centred, scale, blocks_for(count, SECTOR) * SECTOR, ones=0, norm=2)
        packed[:, :columns] *= -2
        packed[:, columns + 2] += (cp.arange(len(packed)) >= count) * float(PADDING)
        return cls(centre, scale, packed)

    def pack_queries(self, x: DeviceArray) -> tuple[DeviceArray, DeviceArray]:
        """A query q as (q, |q|² in two halves, 1, 1), and |q|²."""
        return pack(x - self.centre, self.scale, len(x), ones=2, norm=0)

    @property
    def product_error(self) -> float:
        """Of the matrix product, as a share of (|q| + |t|)²."""
        width = self.packed.shape[1]
        # cuBLAS may split a long sum and hold the parts in float16.
        return (width + 16) * 2**-23 + (2 * HALF if width > 256 else 0)


def pack(
    centred: DeviceArray, scale: float, rows: int, ones: int, norm: int
) -> tuple[DeviceArray, DeviceArray]:
    """`ones` and `norm` say where after the data's columns those pairs of columns go."""
    count, columns = centred.shape
    packed = cp.zeros((rows, blocks_for(columns + 4, 8) * 8), cp.float16)
    packed[:count, :columns] = centred * scale
    norms = cp.square(packed, dtype=cp.float32).sum(axis=1)
    packed[:, columns + ones : columns + ones + 2] = 1
    packed[:, columns + norm] = norms
    packed[:, columns + norm + 1] = norms - packed[:, columns + norm]
    return packed, norms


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
