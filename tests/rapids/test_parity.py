"""cuML's results against scikit-learn's, on real rows. These need a GPU."""

import cupy
import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, r2_score

from backends import registry
from backends.interface import Request, Shape
from backends.sklearn_engine import SklearnEngine
from bench.prepare import encoding
from bench.suite.schema import Experiment
from tests.real_rows import adult, adult_frame

pytestmark = pytest.mark.skipif(not cupy.cuda.is_available(), reason="cuML fits only on a GPU")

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
    return registry.load(registry.SOURCES["cuml"]), SklearnEngine()


def predictions(engine, name, params, target, form=np.asarray, rows=4000, seed=0):
    x, x_test, y, _ = adult(rows, target)
    # Not negative, for naive Bayes, and with a column of ones, which float32 counts get wrong.
    x, x_test = (form(np.c_[abs(part), np.ones_like(part[:, 0])]) for part in (x, x_test))
    classes = 0 if target == "age" else int(y.max()) + 1
    shape = Shape(*x.shape, classes, sparse.issparse(x))
    model = engine.estimator(Request(name, TASKS[target], params, shape, seed))
    moved, labels = engine.to_device(x), engine.to_device(y)
    predicted = model.fit(moved, labels).predict(engine.to_device(x_test))
    assert isinstance(predicted, cupy.ndarray) == (engine.backend == "gpu")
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


def step(engine, name, x, **params):
    return engine.estimator(Request(name, "classification", params, Shape(*x.shape)))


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


def test_peak_memory_counts_what_cuml_allocates(engines):
    engine = engines[0]
    engine.reset_peak_memory()
    before = engine.peak_memory()
    predictions(engine, "svm", {}, "income")
    assert engine.peak_memory() - before > 2 * adult(4000)[0].nbytes


def test_cudf_encodes_a_table_as_pandas_does(engines):
    frame = adult_frame().iloc[:3000].drop(columns="income")
    numeric = frame.select_dtypes("number").columns
    frame = frame.astype({name: "float64" if name in numeric else "category" for name in frame})
    experiment = Experiment(data="adult", target="income", models=(), scale_dummies=True)
    learnt = encoding.learn(frame.iloc[:500], experiment, "standard")  # the rest has unseen levels
    np.testing.assert_allclose(*(encoding.apply(learnt, frame, e) for e in engines), atol=1e-6)
