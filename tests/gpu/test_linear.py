import numpy as np
import pytest
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.linear import Lasso, LinearRegression, Ridge
from backends.cupy_engine.products import spectrum
from tests.gpu.awkward_tables import CASES, cost
from tests.real_rows import adult

MODELS = [(LinearRegression, {}), (Ridge, {"alpha": 3.0}), (Lasso, {"alpha": 0.003})]


def check(device, model, params, x_train, x_test, y_train, atol=1e-4):
    ours = model(**params).fit(*device.put(x_train, y_train))
    theirs = getattr(linear_model, model.__name__)(**params)
    expected = theirs.fit(x_train.astype(float), y_train.astype(float)).predict(x_test)
    np.testing.assert_allclose(ours.predict(device.put(x_test)).get(), expected, atol=atol)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(("model", "params"), MODELS)
def test_one_hot_targets_equal_scikit_learn(device, model, params, case):
    x_train, x_test, y_train, _ = CASES[case](700)
    targets = np.eye(y_train.max() + 1, dtype=np.float32)[y_train]
    # Both lassos stop within tol of the optimum, but not at the same point.
    check(device, model, params, x_train, x_test, targets, 2e-3 if model is Lasso else 1e-5)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("model", [LinearRegression, Ridge, Lasso])
def test_one_target_equals_scikit_learn(device, model, fit_intercept):
    check(device, model, {"fit_intercept": fit_intercept}, *adult(700, "age")[:3], atol=2e-3)


@pytest.mark.parametrize("rows", [40, 490])
@pytest.mark.parametrize("model", [LinearRegression, Ridge])
def test_large_systems_are_solved_on_the_device(device, monkeypatch, model, rows):
    monkeypatch.setattr(spectrum, "HOST_SIZE", 0)
    x_train, x_test, y_train, _ = adult(700, "age")
    check(device, model, {}, x_train[:rows], x_test, y_train[:rows])


def test_ridge_keeps_small_columns_beside_huge_ones(device):
    x_train, x_test, y_train, _ = adult(700, "age")
    scale = np.where(np.arange(x_train.shape[1]) == 0, 1e7, 1).astype(np.float32)
    with pytest.warns(match="ill-conditioned|Ill-conditioned"):  # scikit-learn's
        check(device, Ridge, {}, x_train * scale + scale, x_test * scale + scale, y_train)


@pytest.mark.parametrize("alpha", [0, 1e-30])
def test_ridge_without_a_penalty_splits_equal_columns(device, alpha):
    x = np.repeat(np.arange(8, dtype=np.float32)[:, None], 2, axis=1)
    model = Ridge(alpha=alpha).fit(*device.put(x, 4 * x[:, 0]))
    np.testing.assert_allclose(model.coef_, [[2, 2]])


def test_lasso_warns_and_stops_where_scikit_learn_does(device):
    x_train, _, y_train, _ = adult(700, "age")
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        ours = Lasso(alpha=0.01, max_iter=2).fit(*device.put(x_train, y_train))
    with pytest.warns(ConvergenceWarning):
        theirs = linear_model.Lasso(0.01, max_iter=2).fit(x_train.astype(float), y_train)
    np.testing.assert_allclose(ours.coef_[0], theirs.coef_, atol=1e-8)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("spoiled", [0, 1])
def test_lasso_refuses_values_that_are_not_finite(device, spoiled, bad):
    x, _, y, _ = adult(100, "age")
    arrays = [x[:, :5].copy(), y.copy()]
    arrays[spoiled][3] = bad
    with pytest.raises(ValueError, match="NaN"):
        Lasso(alpha=0.01).fit(*device.put(*arrays))


@pytest.mark.parametrize("max_iter", [2**31 - 1, 2**63 - 1])
def test_lasso_takes_any_large_max_iter(device, max_iter):
    x, y = device.put(*adult(100, "age")[::2])
    expected = Lasso(alpha=0.3).fit(x, y).coef_
    np.testing.assert_array_equal(Lasso(alpha=0.3, max_iter=max_iter).fit(x, y).coef_, expected)


@pytest.mark.parametrize(
    ("model", "fit"), [(LinearRegression, (8, 8, 4)), (Ridge, (8, 8, 4)), (Lasso, (11, 10, 3))]
)
def test_cost_and_memory_limit(emulator, model, fit):
    x, y = emulator.put(*adult(700, "age")[::2])
    estimator = model()
    assert cost(emulator, estimator.fit, x, y) == fit
    assert cost(emulator, estimator.predict, x) == (1, 0, 0)
    emulator.counters.free_bytes = 1 << 16
    with pytest.raises(MemoryError, match="columns needs"):
        estimator.fit(x, y)


@pytest.mark.slow
def test_lasso_in_every_thread_order(every_schedule):
    check(every_schedule, Lasso, {"alpha": 0.3}, *adult(300, "age")[:3], atol=2e-3)
