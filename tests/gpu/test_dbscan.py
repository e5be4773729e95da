import numpy as np
import pytest
from sklearn import cluster
from sklearn.preprocessing import scale

from backends.cupy_engine.distance import DBSCAN, dbscan
from tests.real_rows import adult, adult_frame

NUMBERS = ["age", "education-num", "capital-gain", "capital-loss", "hours-per-week"]


def distinct_rows(rows):
    return np.unique(scale(adult_frame()[NUMBERS].iloc[:rows]), axis=0, return_counts=True)


def assert_same_labels(device, x, weights=None, **params):
    on_device = None if weights is None else device.put(weights)
    labels = DBSCAN(**params).fit_predict(device.put(x), sample_weight=on_device).get()
    assert labels.dtype == np.int32
    np.testing.assert_array_equal(
        labels, cluster.DBSCAN(**params).fit_predict(x, sample_weight=weights)
    )
    return labels


def test_weighted_adult_rows(device):
    labels = assert_same_labels(device, *distinct_rows(1500), eps=0.4, min_samples=6)
    assert labels.max() > 3
    assert labels.min() == -1


def test_one_hot_float32_rows(device):
    assert assert_same_labels(device, adult(500)[0], eps=1.8, min_samples=3).max() > 0


@pytest.mark.parametrize("seed", range(12))
def test_shared_borders_and_distances_of_exactly_eps(device, seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 24, (random.integers(100, 500), 2)).astype(float)
    assert_same_labels(device, x, eps=1 + seed % 2, min_samples=1 + seed // 2)


@pytest.mark.parametrize(("rows", "min_samples"), [(1, 1), (1, 2), (70, 71), (70, 70)])
def test_all_noise_or_one_cluster(device, rows, min_samples):
    assert_same_labels(device, np.ones((rows, 1)), min_samples=min_samples)


def test_a_long_chain_takes_few_passes(emulator):
    x = np.random.default_rng(0).permutation(600).astype(float)[:, None]
    assert not assert_same_labels(emulator, x, eps=1, min_samples=3).any()
    assert emulator.counters.launches <= 1 + 10


def test_a_long_pass_is_launched_in_slices(emulator, monkeypatch):
    x, weights = distinct_rows(400)
    assert_same_labels(emulator, x, weights, eps=0.7, min_samples=6)
    passes, emulator.counters.launches = emulator.counters.launches, 0
    monkeypatch.setattr(dbscan, "MOST_TERMS", 1)
    assert_same_labels(emulator, x, weights, eps=0.7, min_samples=6)
    assert emulator.counters.launches == passes * -(-len(x) // 64)


def test_launches_and_syncs(emulator):
    x = emulator.put(np.arange(200.0)[:, None])
    emulator.counters.array_calls = 0
    DBSCAN(eps=1, min_samples=2).fit_predict(x)
    counters = emulator.counters
    assert (counters.launches, counters.array_calls, counters.syncs) == (3, 11, 5)


def test_bad_input_names_its_cause(emulator):
    with pytest.raises(ValueError, match="NaN"):
        DBSCAN().fit_predict(emulator.put(np.array([[0.0], [np.nan]])))
    emulator.counters.free_bytes = 1000
    with pytest.raises(MemoryError, match="DBSCAN"):
        DBSCAN().fit_predict(emulator.put(np.zeros((100, 2))))


@pytest.mark.slow
def test_the_census_outliers(device):
    x, counts = distinct_rows(32_561)
    model = DBSCAN(eps=1.571, min_samples=20)
    labels = model.fit_predict(*device.put(x, counts)).get()
    assert (counts[labels == -1].sum(), labels.max() + 1) == (44, 2)


@pytest.mark.slow
def test_every_schedule(every_schedule):
    assert_same_labels(every_schedule, *distinct_rows(200), eps=0.7, min_samples=4)
