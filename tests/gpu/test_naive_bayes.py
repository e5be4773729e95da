import numpy as np
import pytest
from scipy import sparse
from sklearn import naive_bayes

from backends.cupy_engine.estimator import Csr
from backends.cupy_engine.naive_bayes import BernoulliNB, ComplementNB, GaussianNB, MultinomialNB
from tests.gpu.awkward_tables import CASES, assert_same_classifier, cost
from tests.real_rows import adult

SETTINGS = [
    (GaussianNB, {"var_smoothing": 0.01}),
    (MultinomialNB, {"alpha": 0.065, "fit_prior": False}),
    (ComplementNB, {"alpha": 0.136, "norm": True}),
    (BernoulliNB, {"alpha": 0.002, "binarize": 0.5, "fit_prior": False}),
]


def put_sparse(device, x):
    rows = sparse.csr_array(x)
    return Csr(*device.put(rows.data, rows.indices, rows.indptr), x.shape)


def check(device, model, params, x_train, x_test, y_train):
    ours = model(**params).fit(*device.put(x_train, y_train))
    theirs = getattr(naive_bayes, model.__name__)(**params).fit(x_train.astype(float), y_train)
    assert_same_classifier(ours, theirs, device, x_test, atol=1e-6)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("model", [GaussianNB, MultinomialNB, ComplementNB, BernoulliNB])
def test_equals_scikit_learn(device, model, case):
    x_train, x_test, y_train, _ = CASES[case](700)
    if model in (MultinomialNB, ComplementNB):
        x_train, x_test = np.abs(x_train), np.abs(x_test)
    check(device, model, {}, x_train, x_test, y_train)


@pytest.mark.parametrize(("model", "params"), SETTINGS)
def test_settings_equal_scikit_learn(device, model, params):
    check(device, model, params, *map(np.abs, adult(700, "relationship")[:3]))


def test_bernoulli_takes_ready_made_bits(device):
    x_train, x_test, y_train, _ = adult(700)
    bits = [x[:, 6:].copy() for x in (x_train, x_test)]
    check(device, BernoulliNB, {"binarize": None}, *bits, y_train)


@pytest.mark.parametrize(
    "model", [MultinomialNB, ComplementNB, pytest.param(BernoulliNB, marks=pytest.mark.slow)]
)
def test_sparse_equals_dense(device, model):
    x_train, x_test, y_train, _ = map(np.abs, CASES["missing classes"](700))
    dense = model().fit(*device.put(x_train, y_train)).predict_proba(device.put(x_test))
    fitted = model().fit(put_sparse(device, x_train), device.put(y_train))
    np.testing.assert_allclose(fitted.predict_proba(put_sparse(device, x_test)).get(), dense.get())


@pytest.mark.parametrize("model", [MultinomialNB, ComplementNB])
def test_negative_values_are_refused(device, model):
    x, _, y, _ = adult(700)
    for table in (device.put(x), put_sparse(device, x)):
        with pytest.raises(ValueError, match="negative"):
            model().fit(table, device.put(y))


def test_a_negative_threshold_is_refused_for_sparse_input(device):
    x, _, y, _ = adult(700)
    with pytest.raises(ValueError, match="binarize"):
        BernoulliNB(binarize=-1).fit(put_sparse(device, x), device.put(y))


@pytest.mark.parametrize(
    ("model", "fit"),
    [(GaussianNB, (5, 3, 3)), (MultinomialNB, (3, 3, 3)), (BernoulliNB, (3, 3, 2))],
)
def test_cost_and_memory_limit(emulator, model, fit):
    x, y = emulator.put(*map(np.abs, adult(700, "occupation")[::2]))
    estimator = model()
    assert cost(emulator, estimator.fit, x, y) == fit
    assert cost(emulator, estimator.predict, x) == (2, 0, 0)
    emulator.counters.free_bytes = 1 << 16
    with pytest.raises(MemoryError, match="15 classes"):
        estimator.fit(x, y)
