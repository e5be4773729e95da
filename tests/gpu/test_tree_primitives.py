"""The reductions and random numbers that kernels share."""

import cupy as cp
import numpy as np
from cupyx import jit
from scipy.stats import chisquare

from backends.cupy_engine import hashing, warp


@jit.rawkernel()
def reduce_every_way(values, out):
    sums = jit.shared_memory(cp.float64, warp.WARP)
    places = jit.shared_memory(cp.int32, warp.WARP)
    i = warp.grid_index()
    out[0, i] = warp.warp_sum(values[i])
    out[1, i] = warp.warp_min(values[i])
    out[2, i] = warp.warp_max(values[i])
    out[3, i] = warp.warp_running_sum(values[i])
    out[4, i] = warp.block_sum(values[i], sums)
    out[5, i] = warp.block_argmax(values[i], warp.thread_index(), sums, places)[1]


@jit.rawkernel()
def draw_every_way(orders, below, uniform):
    key, place = jit.blockIdx.x, warp.thread_index()
    orders[key, place] = hashing.shuffled(key, place, orders.shape[1])
    below[key, place] = hashing.draw_below(key, place, 7)
    uniform[key, place] = hashing.draw_uniform(key, place)


def test_reductions_match_numpy(device):
    values = np.random.default_rng(0).integers(-9, 9, 96).astype(np.float64)
    out = device.cp.empty((6, 96))
    reduce_every_way((1,), (96,), (device.put(values), out))
    warps = values.reshape(3, 32)
    expected = [np.repeat(reduce(warps, axis=1), 32) for reduce in (np.sum, np.min, np.max)]
    expected += [warps.cumsum(1).ravel(), np.full(96, values.sum()), np.full(96, values.argmax())]
    np.testing.assert_array_equal(out.get(), expected)


def test_draws_are_even_and_orders_are_permutations(device):
    keys, count = 4000, 11
    outputs = [device.cp.empty((keys, count), kind) for kind in (np.int32, np.int32, np.float32)]
    draw_every_way((keys,), (count,), tuple(outputs))
    orders, below, uniform = (output.get() for output in outputs)
    assert (np.sort(orders) == np.arange(count)).all()
    first_pairs = np.unique(orders[:, :2], axis=0, return_counts=True)[1]
    assert len(first_pairs) == count * (count - 1)
    tenths = np.bincount((uniform * 10).astype(int).ravel())
    for counts in (first_pairs, np.bincount(below.ravel()), tenths):
        assert chisquare(counts).pvalue > 0.001
