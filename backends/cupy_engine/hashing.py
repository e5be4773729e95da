"""Random numbers inside kernels: a pure function of a key and a counter, so no thread keeps state.

Nest calls for more counters: `draw(draw(key, tree), row)`.
"""

import secrets

import cupy as cp
import numpy as np
from cupyx import jit

from backends.cupy_engine.warp import Scalar


def key_from(random_state: int | None) -> np.uint32:
    """The key to pass to a kernel; None gives a fresh one each time, as in scikit-learn."""
    return np.uint32(secrets.randbits(32) if random_state is None else random_state)


@jit.rawkernel(device=True)
def scramble(bits: Scalar) -> Scalar:
    """A one-to-one mix of a uint32, with the constants of MurmurHash3's finaliser."""
    bits = (bits ^ (bits >> cp.uint32(16))) * cp.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> cp.uint32(13))) * cp.uint32(0xC2B2AE35)
    return bits ^ (bits >> cp.uint32(16))


@jit.rawkernel(device=True)
def draw(key: Scalar, counter: Scalar) -> Scalar:
    """A random uint32. Under one key, no two 32-bit counters give the same."""
    return scramble(scramble(cp.uint32(key) + cp.uint32(0x9E3779B9)) ^ scramble(cp.uint32(counter)))


@jit.rawkernel(device=True)
def draw_below(key: Scalar, counter: Scalar, limit: Scalar) -> Scalar:
    """A random int32 from 0 to `limit` - 1."""
    return cp.int32((cp.uint64(draw(key, counter)) * cp.uint64(limit)) >> cp.uint64(32))


@jit.rawkernel(device=True)
def draw_uniform(key: Scalar, counter: Scalar) -> Scalar:
    """A random float32, at least 0 and below 1."""
    return cp.float32(draw(key, counter) >> cp.uint32(8)) * cp.float32(2.0**-24)


@jit.rawkernel(device=True)
def shuffled(key: Scalar, place: Scalar, count: Scalar) -> Scalar:
    """The int32 at `place` in a random order of 0 to `count` - 1; `place` is below `count`.

    A Feistel network permutes the next power of four; values past `count` go round again.
    """
    half = cp.uint32(2)
    while (cp.uint64(1) << cp.uint64(half + half)) < cp.uint64(count):
        half += cp.uint32(1)
    mask = (cp.uint32(1) << half) - cp.uint32(1)
    mixed_key = draw(key, 0)
    value = cp.uint32(place)
    while True:
        high, low = value >> half, value & mask
        for turn in jit.range(6, unroll=True):
            noise = scramble(mixed_key + cp.uint32(turn) * cp.uint32(0x9E3779B9) + low)
            high, low = low, (high + noise) & mask
        value = (high << half) | low
        if value < cp.uint32(count):
            break
    return cp.int32(value)
