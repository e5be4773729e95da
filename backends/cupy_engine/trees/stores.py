"""The histograms of nodes too large for one block, which are summed in `store` chunk by chunk.

A stored word has 64 bits, so the channel of high words is left empty. If every node tries every
feature, levels take turns at the two halves of `store`, and the larger of two siblings is not
counted: its histogram is its parent's less the other's.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.histograms import high_word, wide_value
from backends.cupy_engine.trees.loops import rolled
from backends.cupy_engine.warp import Scalar, Shared, grid_index, thread_index


@jit.rawkernel(device=True)
def in_channel(regression: Scalar, used: Scalar, word: Scalar, channel: Scalar) -> Scalar:
    return regression and word >= channel * used and word < (channel + 1) * used


@jit.rawkernel(device=True)
def to_store(words: Shared, regression: Scalar, used: Scalar, word: Scalar) -> Scalar:
    if in_channel(regression, used, word, at.LOW_WORD_CHANNEL):
        return cp.uint64(wide_value(words, used, word))
    return cp.uint64(0 if in_channel(regression, used, word, at.HIGH_WORD_CHANNEL) else words[word])


@jit.rawkernel(device=True)
def add_to_store(
    store: DeviceArray, rules: DeviceArray, own: Scalar, base: Scalar, used: Scalar, words: Shared
) -> None:
    regression, size = rules[at.CRITERION] >= at.SQUARED_ERROR, used * rules[at.CHANNELS]
    for word in rolled(thread_index(), size, cp.int32(jit.blockDim.x)):
        value = to_store(words, regression, used, word)
        if value != cp.uint64(0):
            jit.atomic_add(store, (own, base + word), value)


@jit.rawkernel(device=True)
def stored_word(
    store: DeviceArray,
    own: Scalar,
    parent: Scalar,
    base: Scalar,
    regression: Scalar,
    used: Scalar,
    word: Scalar,
) -> Scalar:
    """Without branches, so that several loads can be in flight."""
    high = in_channel(regression, used, word, at.HIGH_WORD_CHANNEL)
    place = base + word - (used if high else 0)
    whole = cp.int64(store[own if parent < 0 else parent, place])
    sibling = cp.int64(store[own + cp.int32(parent >= 0), place])
    value = whole if parent < 0 else whole - sibling
    return high_word(value) if high else cp.int32(value)


@jit.rawkernel(device=True)
def load_stored(
    store: DeviceArray,
    rules: DeviceArray,
    own: Scalar,
    parent: Scalar,
    base: Scalar,
    used: Scalar,
    words: Shared,
) -> None:
    """Fetch a node's histograms. Leave them for its children if they subtract; else leave zeros."""
    regression, size = rules[at.CRITERION] >= at.SQUARED_ERROR, used * rules[at.CHANNELS]
    threads, subtracts = cp.int32(jit.blockDim.x), rules[at.SUBTRACTS]
    for i in rolled(thread_index(), size, 4 * threads):
        a = stored_word(store, own, parent, base, regression, used, i)
        b = stored_word(store, own, parent, base, regression, used, min(i + threads, size - 1))
        c = stored_word(store, own, parent, base, regression, used, min(i + 2 * threads, size - 1))
        d = stored_word(store, own, parent, base, regression, used, min(i + 3 * threads, size - 1))
        for k in jit.range(4, unroll=True):
            if i + k * threads < size:
                words[i + k * threads] = a
            a, b = b, c
            c = d
    jit.syncthreads()
    if parent >= 0 or not subtracts:
        for i in rolled(thread_index(), size, threads):
            store[own, base + i] = to_store(words, regression, used, i) * cp.uint64(subtracts)
        jit.syncthreads()


@jit.rawkernel(device=True)
def next_half(counters: DeviceArray, size: Scalar) -> Scalar:
    """Where the next level's histograms start, if a half holds `size`."""
    return (counters[at.LEVELS] & 1) * cp.int32(size)


@jit.rawkernel(device=True)
def clear_stale(store: DeviceArray, counters: DeviceArray) -> None:
    """With the whole grid, zero the histograms of the level before the one just searched."""
    first, size = next_half(counters, len(store) >> 1), store.shape[1]
    for i in rolled(
        grid_index(), counters[at.STALE_STORES] * size, cp.int64(jit.gridDim.x * jit.blockDim.x)
    ):
        stale = cp.int64(cp.uint64(i) // cp.uint64(size))
        store[first + stale, i - stale * size] = cp.uint64(0)
