"""cuML's results against scikit-learn's, on real rows.

With no GPU they run on the stand-in, and so check only our adapters.
"""

from contextlib import closing

import cupy
import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, r2_score
from threadpoolctl import threadpool_limits

from backends.engines import ENGINES, load_engine
from backends.interface import Request, Shape
from backends.models import catalogue_entry
from backends.sklearn_engine import SklearnEngine
from bench.preprocess import encoding
from bench.suite.schema import Experiment
from tests.emulation.fake_cupy import Array
from tests.rapids.stand_in import StandInEngine
from tests.real_rows import adult, adult_frame

needs_gpu = pytest.mark.skipif(not cupy.cuda.is_available(), reason="cuML fits only on a GPU")

TASKS = {"income": "classification", "relationship": "classification", "age": "regression"}
EXACT = {
    "logistic": {"max_iter": 1000},
    "knn": {},
    "svm": {},
    "linear": {},
    "ridge": {},
    "lasso": {"alpha": 0.01},
    "gaussian_nb": {"var_smoothing": 1e-3},
    "multinomial_nb": {},
    "complement_nb": {},
    "bernoulli_nb": {"alpha": 1e-4},
}


@pytest.fixture
def engines():
    if cupy.cuda.is_available():
        yield load_engine(ENGINES["cuml"]), SklearnEngine()
    else:
        with closing(StandInEngine()) as stand_in, threadpool_limits(1):  # as cores may be busy
            yield stand_in, SklearnEngine()


def predictions(engine, name, params, target, form=np.asarray, rows=4000, seed=0):
    x, x_test, y, _ = adult(rows, target)
    # Not negative, for naive Bayes, and with a column of ones, which float32 counts get wrong.
    x, x_test = (form(np.c_[abs(part), np.ones_like(part[:, 0])]) for part in (x, x_test))
    if name == "linear" and engine.backend == "cpu":
        # In float32, scikit-learn fits a direction of one-hot data that is only rounding error.
        x, x_test = x.astype(np.float64), x_test.astype(np.float64)
    classes = 0 if target == "age" else int(y.max()) + 1
    shape = Shape(*x.shape, classes, sparse.issparse(x))
    model = engine.estimator(Request(catalogue_entry(name), TASKS[target], params, shape, seed))
    moved, labels = engine.to_device(x), engine.to_device(y)
    predicted = model.fit(moved, labels).predict(engine.to_device(x_test))
    assert isinstance(predicted, cupy.ndarray | Array) == (engine.backend == "gpu")
    np.testing.assert_array_equal(engine.to_host(labels), y)
    if not shape.sparse:
        np.testing.assert_array_equal(engine.to_host(moved), x)
    return engine.to_host(predicted)


@pytest.mark.parametrize("form", [np.ascontiguousarray, np.asfortranarray])
@pytest.mark.parametrize("target", ["income", "relationship"])
@pytest.mark.parametrize("name", EXACT)
def test_classes_agree(engines, name, target, form):
    ours, reference = (predictions(e, name, EXACT[name], target, form) for e in engines)
    assert accuracy_score(reference, ours) >= 0.99


@pytest.mark.parametrize("name", ["logistic", "knn", "svm", "ridge", "multinomial_nb"])
def test_classes_agree_on_sparse_rows(engines, name):
    ours, reference = (
        predictions(engine, name, EXACT[name], "relationship", sparse.csr_matrix)
        for engine in engines
    )
    assert accuracy_score(reference, ours) >= 0.99


@pytest.mark.parametrize("name", ["knn", "svm", "linear", "ridge", "lasso"])
def test_values_agree(engines, name):
    ours, reference = (predictions(e, name, EXACT[name], "age", np.asfortranarray) for e in engines)
    assert r2_score(reference, ours) >= 0.99


@needs_gpu
@pytest.mark.parametrize("target", TASKS)
def test_a_forest_scores_within_scikit_learns_spread(engines, target):
    score, truth = r2_score if target == "age" else accuracy_score, adult(10_000, target)[3]
    ours, reference = (
        [
            score(truth, predictions(engine, "random_forest", {}, target, rows=10_000, seed=seed))
            for seed in range(3)
        ]
        for engine in engines
    )
    assert np.mean(ours) >= np.mean(reference) - max(0.005, np.ptp(reference))


@pytest.mark.parametrize("name", ["logistic", "svm", "lasso"])
def test_reaching_max_iter_warns(engines, name):
    with pytest.warns(ConvergenceWarning):
        predictions(engines[0], name, EXACT[name] | {"max_iter": 2}, "income")


def fitted(engine, name, x, y, **params):
    shape = Shape(*x.shape, int(y.max()) + 1, sparse.issparse(x))
    model = engine.estimator(Request(catalogue_entry(name), "classification", params, shape))
    return model.fit(engine.to_device(x), engine.to_device(y))


def answers(engine, model, x, *methods):
    return [engine.to_host(getattr(model, method)(engine.to_device(x))) for method in methods]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize("name", ["multinomial_nb", "complement_nb"])
def test_counting_naive_bayes_predicts_for_negative_values(engines, name, form):
    x, x_test, y, _ = adult(1000, "relationship")
    x, x_test = (form(part.astype(np.float64)) for part in (abs(x), x_test))
    assert x_test.min() < 0
    ours, reference = (
        answers(e, fitted(e, name, x, 2 * y), x_test, "predict", "predict_proba") for e in engines
    )
    np.testing.assert_array_equal(ours[0], reference[0])
    np.testing.assert_allclose(ours[1], reference[1], atol=1e-9)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("name", ["linear", "ridge", "lasso"])
def test_two_classes_score_as_two_one_hot_targets_do(engines, name, fit_intercept):
    x, x_test, y, _ = adult(1000)
    x, x_test = (part[:, :6].astype(np.float64) for part in (x, x_test))
    params = {"fit_intercept": fit_intercept, **EXACT[name]}
    ours, reference = (
        answers(e, fitted(e, name, x, y, **params), x_test, "predict", "decision_function")
        for e in engines
    )
    np.testing.assert_array_equal(ours[0], reference[0])
    np.testing.assert_allclose(ours[1], reference[1], atol=1e-4)


def test_two_class_ridge_fits_one_target(engines):
    x, _, y, _ = adult(300)
    assert fitted(engines[0], "ridge", x, y).regressor.coef_.ndim == 1


def step(engine, name, x, **params):
    return engine.estimator(
        Request(catalogue_entry(name), "classification", params, Shape(*x.shape))
    )


def test_pca_agrees_signs_included(engines):
    x = np.asfortranarray(adult(4000)[0], np.float64)
    results = []
    for engine in engines:
        moved = engine.to_device(x)
        pca = step(engine, "pca", x, n_components=8).fit(moved)
        results.append(
            [*map(engine.to_host, (pca.transform(moved), pca.explained_variance_ratio_))]
        )
        np.testing.assert_array_equal(engine.to_host(moved), x)
    for ours, reference in zip(*results, strict=True):
        np.testing.assert_allclose(ours, reference, atol=1e-6)


def test_outliers_and_neighbour_distances_agree(engines):
    x, weights = np.unique(adult(4000)[0][:, [0, 2, 3, 4, 5]], axis=0, return_counts=True)
    noise, distances = [], []
    for engine in engines:
        moved, counts = engine.to_device(x), engine.to_device(weights.astype(np.float32))
        dbscan = step(engine, "dbscan", x, eps=1.0, min_samples=20)
        noise.append(engine.to_host(dbscan.fit_predict(moved, sample_weight=counts)) < 0)
        search = step(engine, "neighbours", x, n_neighbors=20).fit(moved)
        distances.append(engine.to_host(search.kneighbors(moved)[0])[:, -1])
    np.testing.assert_array_equal(*noise)
    np.testing.assert_allclose(*distances, atol=1e-3)
    assert distances[0].dtype == np.float64


@needs_gpu
def test_peak_memory_counts_what_cuml_allocates(engines):
    engine = engines[0]
    engine.reset_peak_memory()
    before = engine.peak_memory()
    predictions(engine, "svm", {}, "income")
    assert engine.peak_memory() - before > 2 * adult(4000)[0].nbytes


def test_cudf_encodes_a_table_as_pandas_does(engines, monkeypatch):
    frame = adult_frame().iloc[:3000].drop(columns="income")
    numeric = frame.select_dtypes("number").columns
    frame = frame.astype({name: "float64" if name in numeric else "category" for name in frame})
    experiment = Experiment(data="adult", target="income", models=(), scale_dummies=True)
    monkeypatch.setattr(encoding, "load_engine", lambda engine: engine)
    encoders = (encoding.Encoder(experiment.preprocessing(), engine) for engine in engines)
    # The later rows have unseen levels.
    matrices = (encoder.fit(frame.iloc[:500]).transform(frame) for encoder in encoders)
    np.testing.assert_allclose(*matrices, atol=1e-6)
