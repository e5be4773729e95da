import math
from dataclasses import replace

import cuml
import numpy as np
import pytest
from cuml.ensemble import randomforest_common

from backends.models import MODELS, STEPS, catalogue_entry
from backends.rapids import adapters, recipes, settings
from backends.user_models import user_model
from tests.rapids.requests import differences_from_converter, has_penalty, request

TASKS = ("classification", "regression")
ENTRIES = [
    (name, task)
    for name in recipes.RECIPES
    for task in TASKS
    if catalogue_entry(name).class_path(task)
]


def built(name, **params):
    return recipes.cuml_model(request(name, **params))


@pytest.mark.parametrize(("name", "task"), ENTRIES)
def test_defaults_build_and_agree_with_cumls_converter(name, task):
    asked = request(name, task)
    assert recipes.unsupported_reason(asked) is None
    assert differences_from_converter(asked) == {}
    assert callable(recipes.estimator(asked).fit)
    assert recipes.cuml_model(asked).output_type is None


@pytest.mark.parametrize(
    "asked",
    [
        request("logistic", C=0.1, class_weight="balanced", fit_intercept=False, tol=1e-6),
        request("logistic", l1_ratio=0.3, solver="saga"),
        request("knn", n_neighbors=9, weights="distance", p=1, n_jobs=4),
        request("knn", "regression", metric="cosine"),
        request("svm", kernel="poly", degree=2, gamma=0.1, coef0=1, class_weight="balanced"),
        request("svm", "regression", epsilon=0.5, C=3, max_iter=50),
        request("random_forest", n_estimators=3, max_depth=4, max_samples=0.5, random_state=1),
        request("random_forest", criterion="log_loss", bootstrap=False, min_samples_leaf=0.01),
        request("random_forest", "regression", criterion="poisson", max_features=7),
        request("ridge", alpha=0.1, solver="svd"),
        request("lasso", alpha=0.1, max_iter=2000),
        request("pca", n_components=8),
        request("dbscan", eps=1.571, min_samples=20),
    ],
    ids=lambda asked: f"{asked.name}-{'-'.join(asked.params)}",
)
def test_changed_settings_agree_with_cumls_converter(asked):
    assert differences_from_converter(asked) == {}


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        *((request(name), name) for name in ("dummy", "tree", "gradient_boosting", "mlp")),
        (request("gaussian_mixture"), "gaussian_mixture"),
        (replace(request("knn"), model=user_model("my:Model", object, False)), "my:Model"),
        (request("logistic", "regression"), "regression"),
        (request("logistic", solver="liblinear"), "solver='liblinear'"),
        (request("logistic", l1_ratio=1, solver="lbfgs"), "solver='lbfgs'"),
        (request("logistic", class_weight={0: 2}), "class_weight"),
        (request("knn", algorithm="kd_tree"), "kd_tree"),
        (request("knn", metric="hamming"), "hamming"),
        (request("knn", p=0.5), "p below 1"),
        (request("multinomial_nb", force_alpha=False), "force_alpha"),
        (request("bernoulli_nb", alpha=(1, 2)), "alpha"),
        (request("svm", kernel="zzz"), "kernel='zzz'"),
        (request("svm", probability=True), "probabilities"),
        (request("svm", break_ties=True), "break_ties"),
        (request("random_forest", "regression", criterion="absolute_error"), "absolute_error"),
        (request("random_forest", min_samples_leaf=5), "drawn twice"),
        (request("random_forest", min_samples_leaf=1.0), "drawn twice"),
        (request("random_forest", min_samples_split=0.01), "drawn twice"),
        (request("random_forest", max_samples=100), "max_samples"),
        (request("random_forest", max_leaf_nodes=8), "max_leaf_nodes"),
        (request("random_forest", min_impurity_decrease=0.01), "min_impurity_decrease"),
        (request("random_forest", class_weight="balanced"), "class_weight"),
        (request("random_forest", ccp_alpha=0.1), "ccp_alpha"),
        (request("linear", positive=True), "positive"),
        (request("linear", sparse=True), "sparse"),
        (request("ridge", alpha=0), "alpha=0"),
        (request("ridge", solver="sag"), "sag"),
        (request("lasso", selection="random"), "selection"),
        (request("lasso", sparse=True), "sparse"),
        (request("pca", n_components=0.95), "whole number"),
        (request("pca", n_components=2, svd_solver="randomized"), "randomized"),
        (request("pca", n_components=1, columns=1), "columns"),
        (request("pca", n_components=2, columns=30_000, sparse=True), "columns"),
        (request("dbscan", metric="manhattan"), "manhattan"),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_what_cuml_would_do_otherwise_is_declined_with_the_cause(asked, cause):
    assert cause in recipes.unsupported_reason(asked)


def test_a_model_is_declined_as_absent_only_if_cuml_lacks_its_class():
    for name, model in {**MODELS, **STEPS}.items():
        kind = (model.classifier or ":none").partition(":")[2]
        homes = (cuml, cuml.naive_bayes, cuml.ensemble)
        assert any(hasattr(home, kind) for home in homes) == (name in recipes.RECIPES), name


def test_scikit_learns_defaults_replace_cumls():
    assert (built("logistic").max_iter, cuml.LogisticRegression().max_iter) == (100, 1000)
    assert (built("lasso").tol, cuml.Lasso().tol) == (1e-4, 1e-3)
    assert built("random_forest").max_depth is None


@pytest.mark.parametrize("shape", ["ovr", "ovo"])
def test_an_svm_trains_one_vs_one_whatever_the_shape(shape):
    assert built("svm", decision_function_shape=shape).decision_function_shape == "ovo"


@pytest.mark.parametrize(
    ("params", "strengths"),
    [
        ({"C": 4}, (0, 0.25)),
        ({"C": math.inf}, (0, 0)),
        ({"penalty": None}, (0, 0)),
        ({"C": 4, "penalty": "l1", "solver": "saga"}, (0.25, 0)),
        ({"C": 4, "l1_ratio": 0.5, "solver": "saga"}, (0.125, 0.125)),
    ],
)
def test_cuml_reads_the_logistic_penalty_that_was_meant(params, strengths):
    if "penalty" in params and not has_penalty():
        pytest.skip("this scikit-learn has no such parameter")
    assert built("logistic", **params)._get_l1_l2_strength() == strengths


def test_the_values_allowed_are_ones_that_cuml_knows():
    assert set(settings.METRICS) <= cuml.neighbors.VALID_METRICS["brute"]
    assert set(settings.METRICS) <= cuml.neighbors.VALID_METRICS_SPARSE["brute"]
    assert set(settings.CRITERIA.values()) <= set(randomforest_common._split_criterion_lookup)


def test_a_forest_takes_the_seed_unless_it_has_its_own():
    assert built("random_forest").random_state == 7
    assert built("random_forest", random_state=1337).random_state == 1337


def test_numpy_integers_become_python_integers():
    model = built("random_forest", max_depth=np.int64(4), min_samples_split=np.int64(2))
    assert type(model.max_depth) is type(model.min_samples_split) is int


def test_a_class_prior_becomes_an_array():
    assert built("complement_nb", class_prior=(0.2, 0.3, 0.5)).class_prior.shape == (3,)


def test_cuml_gets_scikit_learns_number_of_features():
    def drawn(max_features, columns):
        share = adapters.feature_share(max_features, columns)
        fraction = np.float32(randomforest_common.compute_max_features(share, columns))
        return int(fraction * np.float32(columns))

    for columns in range(1, 300):
        assert [drawn(count, columns) for count in range(1, columns + 1)] == [
            *range(1, columns + 1)
        ]
        assert drawn("sqrt", columns) == math.isqrt(columns)
        assert drawn("log2", columns) == max(columns.bit_length() - 1, 1)
        assert drawn(0.3, columns) == max(int(0.3 * columns), 1)
        assert drawn(None, columns) == drawn(1.0, columns) == columns


def test_a_forest_sets_its_bins_and_features_from_each_fits_rows():
    forest = recipes.estimator(request("random_forest", max_features=7))
    for rows, bins in ((40, 40), (5000, 256)):
        forest._study(np.zeros((rows, 23)))
        assert (forest.n_bins, int(forest.max_features * 23)) == (bins, 7)


def test_an_adapter_offers_only_the_scores_that_cuml_has():
    forest, logistic = (recipes.estimator(request(name)) for name in ("random_forest", "logistic"))
    assert hasattr(forest, "predict_proba")
    assert not hasattr(forest, "decision_function")
    assert hasattr(logistic, "decision_function")
    assert not hasattr(recipes.estimator(request("svm")), "predict_proba")


@pytest.mark.parametrize(
    ("name", "layout"),
    [("multinomial_nb", "csr"), ("svm", "csr"), ("gaussian_nb", "C"), ("random_forest", "C")],
)
def test_sparse_rows_stay_sparse_where_cuml_takes_them(name, layout):
    assert recipes.layout(request(name, sparse=True)) == layout
