"""Bins, and the integer keys that stand for floats."""

import numpy as np
import pytest
from cupyx import jit

from backends.cupy_engine.trees.binning import bin_columns
from backends.cupy_engine.trees.edges import SAMPLE
from backends.cupy_engine.trees.float_keys import key_of, value_of
from backends.cupy_engine.warp import grid_index


@jit.rawkernel()
def there_and_back(values, keys, again):
    i = grid_index()
    keys[i] = key_of(values[i])
    again[i] = value_of(keys[i])


def test_keys_are_the_signed_bits_of_floats(device):
    powers = np.arange(1, 255, dtype=np.int32) << 23
    drawn = np.random.default_rng(0).integers(1 << 23, 0x7F800000, 1024 - 3 * 254, dtype=np.int32)
    bits = np.concatenate([powers, powers + 1, powers + (1 << 23) - 1, drawn])
    values = np.concatenate([bits.view(np.float32), -bits.view(np.float32)])
    keys, again = device.cp.empty(2048, np.int32), device.cp.empty(2048, np.float32)
    there_and_back((16,), (128,), (device.put(values), keys, again))
    np.testing.assert_array_equal(keys.get(), np.concatenate([bits, -bits]))
    np.testing.assert_array_equal(again.get(), values)


@pytest.mark.parametrize("rows", [3001, SAMPLE + 999])
def test_bins_follow_the_values(device, rows):
    random = np.random.default_rng(0)
    rare = np.zeros(rows)
    rare[[5, 6, -1]] = -0.0, -3, 8
    mostly_zero = np.where(random.uniform(size=rows) < 0.85, 0, random.lognormal(0, 2, rows))
    columns = [rare, np.arange(rows) % 256, random.normal(size=rows), mostly_zero]
    x = np.column_stack(columns).astype(np.float32)
    binned = bin_columns(device.put(x), 256)
    bins, widths = binned.bins.get().T, binned.widths.get()
    edges = [row[: width + 1] for row, width in zip(binned.edges.get(), widths, strict=True)]
    for column, its_edges, its_bins in zip(x.T, edges, bins, strict=True):
        np.testing.assert_array_equal(its_bins, np.searchsorted(its_edges, column))
    assert binned.coarse.get().tolist() == [False, False, True, True]
    assert edges[0].tolist() == [-3, 0, 8]
    assert edges[1].tolist() == list(range(256))
    assert np.bincount(bins[2]).max() < rows / 100
    assert edges[3][0] == 0
    assert widths[3] > 80


@pytest.mark.parametrize("rows", [700, 60_000])
@pytest.mark.parametrize("ordered", [False, True])
def test_the_extremes_of_a_column_get_a_bin_each(device, rows, ordered):
    column = np.random.default_rng(1).standard_t(2, rows).astype(np.float32)
    x = np.sort(column) if ordered else column
    bins = np.sort(bin_columns(device.put(x[:, None]), 256).bins.get()[:, 0].astype(int))
    assert np.diff(bins[:20]).all()
    assert np.diff(bins[-20:]).all()
    assert np.bincount(bins).max() < rows / 50
