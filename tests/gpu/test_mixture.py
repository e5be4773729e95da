import numpy as np
import pytest
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.mixture import GaussianMixture
from tests.gpu.awkward_tables import cost
from tests.real_rows import adult_frame


def numbers(rows, scaled=True):
    """Five columns, two of them mostly zero."""
    x = adult_frame()[:rows].select_dtypes("number").drop(columns="fnlwgt").to_numpy(float)
    return np.ascontiguousarray((x - x.mean(axis=0)) / x.std(axis=0) if scaled else x)


def check(device, x, **params):
    ours = GaussianMixture(random_state=1, **params).fit(device.put(x))
    theirs = mixture.GaussianMixture(random_state=1, **params).fit(x)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.bic(device.put(x)) == pytest.approx(theirs.bic(x), rel=1e-6)
    np.testing.assert_array_equal(ours.predict(device.put(x)).get(), theirs.predict(x))
    np.testing.assert_array_equal(ours.predict(device.put(x[:1])).get(), theirs.predict(x[:1]))


@pytest.mark.parametrize("count", [1, 2, 7, pytest.param(21, marks=pytest.mark.slow)])
def test_the_same_seed_gives_scikit_learns_mixture(device, count):
    check(device, numbers(700), n_components=count)


def test_point_masses_far_from_the_origin(device):
    check(device, numbers(500, scaled=False) + 1e5, n_components=4)


def test_one_column_and_other_settings(device):
    check(device, numbers(300)[:, :1].copy(), n_components=3, reg_covar=0.01, tol=1e-4)


def test_more_components_than_distinct_rows(device):
    x = device.put(np.repeat([[0.0, 1], [2, 1]], 10, axis=0))
    model = GaussianMixture(n_components=4, random_state=0).fit(x)
    labels = model.predict(x).get()
    assert len(set(labels[:10])) == len(set(labels[10:])) == 1 and labels[0] != labels[10]
    assert np.isfinite(model.bic(x))


def test_failures_name_their_cause(device):
    x = device.put(numbers(300))
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        GaussianMixture(n_components=3, max_iter=1).fit(x)
    with pytest.raises(ValueError, match="and the 300 rows"):
        GaussianMixture(n_components=301).fit(x)
    with pytest.raises(ValueError, match="NaN"):
        GaussianMixture().fit(device.put(np.array([[0.0], [np.nan]])))
    with pytest.raises(ValueError, match="reg_covar"):
        GaussianMixture(reg_covar=0).fit(device.put(np.zeros((9, 2))))


def test_cost_and_memory_limit(emulator):
    x, model = emulator.put(numbers(300)), GaussianMixture(n_components=3, random_state=0)
    assert cost(emulator, model.fit, x) == (72, 20, 48)
    assert cost(emulator, model.predict, x) == (2, 0, 0)
    emulator.counters.free_bytes = 1 << 12
    with pytest.raises(MemoryError, match="a mixture of 3"):
        model.fit(x)


@pytest.mark.slow
def test_in_every_thread_order(every_schedule):
    check(every_schedule, numbers(150), n_components=2)
