import numpy as np
import pytest
from sklearn import decomposition

from backends.cupy_engine.pca import PCA
from backends.cupy_engine.products import spectrum
from tests.gpu.awkward_tables import CASES, cost
from tests.real_rows import adult


def check(device, x_train, x_test, count):
    ours = PCA(n_components=count).fit(device.put(x_train))
    theirs = decomposition.PCA(count, svd_solver="covariance_eigh").fit(x_train.astype(float))
    scores = ours.transform(device.put(x_test))
    assert scores.dtype == x_test.dtype and scores.flags.c_contiguous
    np.testing.assert_allclose(scores.get(), theirs.transform(x_test.astype(float)), atol=1e-5)
    np.testing.assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


@pytest.mark.parametrize("case", CASES)
def test_equals_scikit_learn(device, case):
    # Without sex's second column: its loadings mirror the first's, which ties the sign rule.
    x_train, x_test, *_ = CASES[case](900)
    mirrors = np.triu(np.abs(x_train[:, :, None] + x_train[:, None, :] - 1).max(axis=0) == 0)
    x_train, x_test = (x.compress(~mirrors.any(axis=0), axis=1) for x in (x_train, x_test))
    check(device, x_train, x_test, min(15, x_train.shape[1]))


def test_a_large_matrix_is_decomposed_on_the_device(device, monkeypatch):
    monkeypatch.setattr(spectrum, "HOST_SIZE", 0)
    check(device, *(x[:, :30].copy() for x in adult(900)[:2]), 10)


@pytest.mark.slow
def test_float64_stays_float64(device):
    check(device, *(x[:, :30].astype(float) for x in adult(900)[:2]), 10)


def test_a_larger_fit_begins_with_the_smaller(device):
    x = device.put(adult(900)[0])
    small, large = (PCA(n_components=k).fit(x).transform(x).get() for k in (3, 30))
    np.testing.assert_array_equal(small, large[:, :3])


def test_axes_without_variance_are_orthonormal(device):
    axes = PCA().fit(device.put(adult(900)[0][:20])).components_
    np.testing.assert_allclose(axes @ axes.T, np.eye(20), atol=1e-12)


def test_too_many_components_are_refused(device):
    with pytest.raises(ValueError, match="between 1 and 5"):
        PCA(n_components=6).fit(device.put(adult(900)[0][:5]))


def test_cost_and_memory_limit(emulator):
    x, model = emulator.put(adult(900)[0]), PCA(n_components=30)
    assert cost(emulator, model.fit, x) == (4, 4, 2)
    assert cost(emulator, model.transform, x) == (1, 0, 0)
    emulator.counters.free_bytes = 1 << 16
    with pytest.raises(MemoryError, match="PCA on 630 rows"):
        model.fit(x)
