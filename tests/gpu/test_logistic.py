import numpy as np
import pytest
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.logistic import LogisticRegression, objective
from tests.gpu.awkward_tables import CASES, assert_same_classifier, cost
from tests.real_rows import adult, adult_frame

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def check(device, x_train, x_test, y_train, **params):
    """Both are run to the optimum, which is where they must agree."""
    ours = LogisticRegression(tol=1e-7, max_iter=300, **params).fit(*device.put(x_train, y_train))
    theirs = linear_model.LogisticRegression(solver="newton-cg", tol=1e-9, max_iter=300, **params)
    theirs.fit(x_train.astype(float), y_train)
    assert_same_classifier(ours, theirs, device, x_test, atol=2e-4)


@pytest.mark.parametrize("case", CASES)
def test_reaches_scikit_learns_optimum(device, case):
    check(device, *CASES[case](400)[:3])


@pytest.mark.parametrize("target", ["income", pytest.param("race", marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "params", [{"C": 0.01}, {"C": 10, "class_weight": "balanced"}, {"fit_intercept": False}]
)
def test_settings(device, target, params):
    check(device, *adult(300, target)[:3], **params)


@pytest.mark.parametrize("target", ["income", "race"])
def test_wide_tables_use_the_diagonal(device, monkeypatch, target):
    monkeypatch.setattr(objective, "FULL_CURVATURE_COLUMNS", 0)
    check(device, *adult(300, target)[:3])


@pytest.mark.slow
def test_fifty_classes(device):
    x_train, x_test, age, _ = adult(700, "age")
    check(device, x_train[:, :20].copy(), x_test[:, :20].copy(), age.astype(np.int32) % 50)


@pytest.mark.slow
def test_two_thousand_columns(device):
    x_train, x_test, y_train, _ = adult(300)
    mixing = np.random.default_rng(0).normal(size=(x_train.shape[1], 2100)).astype(np.float32) / 50
    check(device, x_train @ mixing, x_test @ mixing, y_train)


def test_default_settings_predict_as_scikit_learn(device):
    x_train, x_test, y_train, _ = adult(2000)
    ours = LogisticRegression().fit(*device.put(x_train, y_train)).predict(device.put(x_test))
    theirs = linear_model.LogisticRegression().fit(x_train, y_train).predict(x_test)
    assert (ours.get() == theirs).mean() >= 0.99


def test_unscaled_columns_converge(device):
    x = np.ascontiguousarray(adult_frame()[:900].select_dtypes("number"), np.float32)
    y = (adult_frame()["income"][:900] == ">50K").to_numpy(np.int32)
    ours = LogisticRegression().fit(*device.put(x, y))
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-8)
    assert_same_classifier(ours, theirs.fit(x.astype(float), y), device, x, atol=1e-4)


def test_no_penalty_on_dependent_columns(device):
    x, _, y, _ = CASES["constant columns"](400)
    model = LogisticRegression(C=np.inf).fit(*device.put(x, y))
    assert (model.predict(device.put(x)).get() == y).mean() > 0.9


def test_too_few_iterations_warn(device):
    with pytest.warns(ConvergenceWarning, match="in 2 iterations"):
        LogisticRegression(max_iter=2).fit(*device.put(*adult(300)[::2]))


def test_one_class_is_refused(device):
    x, _, y, _ = adult(300)
    with pytest.raises(ValueError, match="at least 2 classes"):
        LogisticRegression().fit(*device.put(x, np.ones_like(y)))


def test_other_objectives_are_declined():
    assert LogisticRegression.unsupported_reason({"C": 3, "class_weight": "balanced"}) is None
    for params in ({"l1_ratio": 1}, {"solver": "liblinear"}, {"class_weight": {0: 2}}):
        assert LogisticRegression.unsupported_reason(params)


def test_cost_and_memory_limit(emulator):
    x, y = emulator.put(*adult(700)[::2])
    model = LogisticRegression()
    assert cost(emulator, model.fit, x, y) == (17, 7, 14)
    assert cost(emulator, model.predict, x) == (2, 0, 0)
    emulator.counters.free_bytes = 1 << 12
    with pytest.raises(MemoryError, match="logistic regression on 490 rows"):
        model.fit(x, y)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["income", "race"])
def test_in_every_thread_order(every_schedule, target):
    x_train, x_test, y_train, _ = adult(200, target)
    check(every_schedule, x_train[:, :5].copy(), x_test[:, :5].copy(), y_train)
