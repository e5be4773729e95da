import numpy as np
import pytest
from sklearn import neural_network
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.mlp import MLPClassifier, MLPRegressor, training
from tests.gpu.awkward_tables import CASES, assert_same_classifier, cost
from tests.real_rows import adult

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SHORT = {"hidden_layer_sizes": (9,), "max_iter": 2, "batch_size": 32, "random_state": 3}
SHORT |= {"learning_rate_init": 0.01}


def check(device, model, x_train, x_test, y_train, **params):
    """The same seed gives scikit-learn's start and batches, so the whole descent must agree."""
    ours = model(**SHORT | params).fit(*device.put(x_train, y_train))
    theirs = getattr(neural_network, model.__name__)(**SHORT | params).fit(x_train, y_train)
    np.testing.assert_allclose(ours.loss_curve_, theirs.loss_curve_, rtol=1e-4)
    if model is MLPClassifier:
        assert_same_classifier(ours, theirs, device, x_test, atol=1e-4)
    else:
        found = ours.predict(device.put(x_test)).get()
        np.testing.assert_allclose(found, theirs.predict(x_test), rtol=1e-4, atol=1e-4)
    return ours


@pytest.mark.parametrize("case", CASES)
def test_classifier_follows_scikit_learn(device, case):
    x_train, x_test, y_train, _ = CASES[case](200)
    check(device, MLPClassifier, x_train[:110], x_test, y_train[:110])


@pytest.mark.parametrize(
    "params",
    [
        {"hidden_layer_sizes": (70, 5), "activation": "tanh", "alpha": 0.5},
        {"hidden_layer_sizes": (3, 66, 4), "activation": "logistic", "batch_size": "auto"},
        {"hidden_layer_sizes": 6, "activation": "identity", "shuffle": False},
        {"hidden_layer_sizes": (), "beta_1": 0.5, "beta_2": 0.9, "epsilon": 0.01},
    ],
)
def test_regressor_follows_scikit_learn(device, params):
    check(device, MLPRegressor, *adult(100, "age")[:3], **params)


def test_an_epoch_may_replay_the_graph_past_its_end(device, monkeypatch):
    monkeypatch.setattr(training, "MOST_GRAPH_STEPS", 2)
    check(device, MLPClassifier, *adult(100)[:3])


def test_stops_when_scikit_learn_does(device):
    model = check(device, MLPClassifier, *adult(60)[:3], max_iter=30, tol=0.05, n_iter_no_change=2)
    assert 3 < model.n_iter_ < 30


def test_the_same_seed_repeats_and_too_few_epochs_warn(device):
    x, y = device.put(*adult(60)[::2])
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        first, second = (MLPClassifier(**SHORT).fit(x, y).predict_proba(x).get() for _ in "12")
    np.testing.assert_array_equal(first, second)


def test_one_class_is_always_predicted(device):
    x, _, y, _ = adult(30)
    model = MLPClassifier(**SHORT).fit(*device.put(x, np.full_like(y, 2)))
    assert (model.predict(device.put(x)).get() == 2).all()


def test_bad_sizes_and_overflow_are_errors(device):
    x, _, y, _ = adult(30, "age")
    with pytest.raises(ValueError, match="above 0"):
        MLPRegressor(hidden_layer_sizes=(4, 0)).fit(*device.put(x, y))
    with pytest.raises(ValueError, match="overflowed"):
        MLPRegressor(**SHORT).fit(*device.put(x * 1e30, y))


def test_cost_and_memory_limit(emulator):
    x, y = emulator.put(*adult(100)[::2])
    model = MLPClassifier(**SHORT)
    assert cost(emulator, model.fit, x, y) == (3, 15, 5)  # one launch and one sync an epoch
    assert cost(emulator, model.predict, x) == (4, 1, 0)
    whole = model.predict_proba(x).get()
    emulator.counters.free_bytes = 1 << 13
    np.testing.assert_array_equal(model.predict_proba(x).get(), whole)
    with pytest.raises(MemoryError, match="an MLP of"):
        model.fit(x, y)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["income", "relationship"])
def test_in_every_thread_order(every_schedule, target):
    check(every_schedule, MLPClassifier, *adult(60, target)[:3], hidden_layer_sizes=(9, 4))


@pytest.mark.slow
def test_default_settings_follow_scikit_learn(device):
    settings = {"hidden_layer_sizes": (100,), "batch_size": "auto", "learning_rate_init": 1e-3}
    check(device, MLPClassifier, *adult(1500)[:3], **settings)
