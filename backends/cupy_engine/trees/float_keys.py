"""Float32 values as int32 keys of the same order, since atomic minima and maxima take no floats.

The key of a positive float is its bit pattern. cupyx.jit cannot reinterpret bits, so both
directions are done in arithmetic.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.warp import Scalar

FRACTION_BITS = 23
LEAST_EXPONENT = -126
INFINITE_KEY = 0x7F800000
KEY_BIAS = 1 << 31  # makes any key positive, so that a maximum can start from zeroed memory


@jit.rawkernel(device=True)
def key_from_bits(bits: Scalar) -> Scalar:
    """The key of a float that was loaded through an int32 view."""
    return -(bits & 0x7FFFFFFF) if bits < 0 else bits


@jit.rawkernel(device=True)
def key_of(value: Scalar) -> Scalar:
    size = cp.absolute(cp.float32(value))
    if not size < cp.float32(cp.inf):
        return cp.int32(-INFINITE_KEY) if value < 0 else cp.int32(INFINITE_KEY)
    # A float32 logarithm may be off by one near a power of two, so start below and work up.
    exponent = cp.int32(cp.floor(cp.log2(max(size, cp.float32(2.0**LEAST_EXPONENT))))) - 1
    exponent = max(exponent, LEAST_EXPONENT)
    digits = cp.int32(cp.ldexp(size, FRACTION_BITS - exponent))
    excess = cp.int32(digits >= 2 << FRACTION_BITS) + cp.int32(digits >= 4 << FRACTION_BITS)
    exponent, digits = exponent + excess, digits >> excess
    key = ((exponent - LEAST_EXPONENT) << FRACTION_BITS) + digits
    return -key if value < 0 else key


@jit.rawkernel(device=True)
def value_of(key: Scalar) -> Scalar:
    size = cp.int32(-key if key < 0 else key)
    steps = max((size >> FRACTION_BITS) - 1, 0)
    digits = cp.float64(size - (steps << FRACTION_BITS))
    value = cp.float32(cp.ldexp(digits, steps + (LEAST_EXPONENT - FRACTION_BITS)))
    return -value if key < 0 else value
