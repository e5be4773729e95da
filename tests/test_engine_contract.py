"""What the harness expects of every engine. With no GPU, stand-ins drive the same code."""

import pickle
from contextlib import closing
from importlib.util import find_spec
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, r2_score
from threadpoolctl import threadpool_limits

from backends.engines import ENGINES, REFERENCE, load_engine
from backends.interface import EngineUnavailableError, Request, SetupCounts, Shape
from backends.models import MODELS
from bench.measure.layout import arrange, for_predicting
from tests.conftest import missing_tool

STAND_INS = {
    "cupy": "tests.emulation.engine:EmulatedEngine",
    "cuml": "tests.rapids.stand_in:StandInEngine",
}
pytestmark = [
    pytest.mark.hardware,
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]


@pytest.fixture(params=ENGINES)
def engine(request):
    spec = ENGINES[request.param]
    if not find_spec(spec.package):
        pytest.skip(spec.not_installed())
    try:
        yield load_engine(spec)
    except EngineUnavailableError as reason:
        if spec.name not in STAND_INS or missing_tool():
            pytest.skip(str(reason))
        with closing(resolve_name(STAND_INS[spec.name])()) as stand_in, threadpool_limits(1):
            yield stand_in


def easy_rows(task):
    """Not negative, and learnt almost perfectly by every model."""
    random = np.random.default_rng(0)
    y = (np.arange(180) % 3).astype(np.int32)
    x = (np.eye(3)[y] * (4 + random.random((180, 1)))).astype(np.float32)
    return x, y if task == "classification" else (y - 1).astype(np.float32)


def fitted(engine, request, x, y):
    layout = engine.layout(request)
    rows = engine.to_device(arrange(x, layout))
    estimator = engine.estimator(request)
    estimator.fit(rows, engine.to_device(y))
    return estimator, rows, engine.to_device(arrange(x, for_predicting(layout)))


def test_it_is_what_its_entry_says(engine):
    assert engine.backend == ENGINES[engine.name].device
    assert engine.describe().name
    assert isinstance(engine.setup_counts(), SetupCounts)
    engine.reset_peak_memory()
    assert (engine.peak_memory() is None) == (engine.backend == "cpu")


@pytest.mark.parametrize("order", "CF")
def test_an_array_comes_back_as_it_went(engine, order):
    array = np.asarray(np.arange(12, dtype=np.float32).reshape(4, 3), order=order)
    back = engine.to_host(engine.to_device(array))
    assert type(back) is np.ndarray and back.dtype == array.dtype and (back == array).all()


@pytest.mark.parametrize(
    "task", ["classification", pytest.param("regression", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"dummy"}))
def test_it_learns_each_model_or_says_why_not(engine, name, task):
    model, (x, y) = MODELS[name], easy_rows(task)
    params = {
        k: tuple(v) if isinstance(v, list) else v for k, v in model.parity_settings[-1].items()
    }
    if (name, task) == ("mlp", "regression"):
        params["batch_size"] = 60  # in one batch, its first overshoot would pass for convergence
    request = Request(model, task, params, Shape(*x.shape, 3 if task == "classification" else 0))
    if reason := engine.unsupported_reason(request):
        assert name in reason
        assert engine.name != REFERENCE.name or not model.suits(task) or model.load_failure()
        return
    estimator, rows, queries = fitted(engine, request, x, y)
    predicted = engine.to_host(estimator.predict(queries)).ravel()
    assert (accuracy_score if task == "classification" else r2_score)(y, predicted) > 0.9
    assert (engine.to_host(rows) == x).all(), "the next sample is fitted on the same rows"
    again, _, queries = fitted(engine, request, x, y)
    assert again is not estimator
    assert (engine.to_host(again.predict(queries)).ravel() == predicted).all(), (
        "one seed, one result"
    )


def test_a_warm_start_gives_the_predictions_of_one_fit(engine):
    if not engine.warm_starts:
        pytest.skip("it has no warm start")
    x, y = easy_rows("regression")
    y = y + np.random.default_rng(1).random(len(y), np.float32)
    request = Request(MODELS["random_forest"], "regression", {"n_estimators": 5}, Shape(*x.shape))
    whole, rows, queries = fitted(engine, request, x, y)
    grown, targets = engine.estimator(request), engine.to_device(y)
    for size in (2, 5):
        grown.set_params(warm_start=True, n_estimators=size).fit(rows, targets)
    assert (engine.to_host(grown.predict(queries)) == engine.to_host(whole.predict(queries))).all()


def test_a_regressor_used_as_a_classifier_can_be_pickled():
    x, y = easy_rows("classification")
    request = Request(MODELS["ridge"], "classification", {}, Shape(*x.shape, 3))
    estimator, _, _ = fitted(load_engine(REFERENCE), request, x, y)
    assert (pickle.loads(pickle.dumps(estimator)).predict(x) == y).all()
