"""The catalogue of models.

A new model is an entry in MODELS. It then runs on scikit-learn, and on any engine that has a class
of the same name.
"""

import math
from collections.abc import Mapping
from typing import Any

from backends.binned_boosting import BINNED_BOOSTING_MODELS
from backends.interface import Layout, Shape
from backends.model_spec import Model, Params, cells, has_many_rows

BASELINE = "dummy"
# Boosting sorts only the non-zero cells of sparse input, which pays on one-hot tables.
SPARSE_BOOSTING_DENSITY = 0.2


def _never(_: Shape) -> bool:
    return False


def _tree_cost(params: Params, shape: Shape) -> float:
    return 3e-9 * cells(shape) * min(params.get("max_depth") or 20, 20)


def _forest_cost(params: Params, shape: Shape) -> float:
    return params.get("n_estimators", 100) * (1e-3 + _tree_cost(params, shape) / 5)


def _boosting_cost(params: Params, shape: Shape) -> float:
    trees = params.get("n_estimators", 100) * (shape.classes if shape.classes > 2 else 1)
    return trees * params.get("subsample", 1) * _tree_cost({"max_depth": 3, **params}, shape)


def _svm_cost(params: Params, shape: Shape) -> float:
    return 2e-10 * shape.rows**2 * (30 + shape.columns) * (1 + params.get("C", 1) ** 0.5 / 5)


def _boosting_layout(params: Params, shape: Shape) -> Layout:
    """With subsample, sparse input gains nothing and grows other trees."""
    gains = shape.density < SPARSE_BOOSTING_DENSITY and params.get("subsample", 1) == 1
    return "csc" if gains else "C"


def _too_many_neighbours(params: Params, shape: Shape) -> str | None:
    count = params.get("n_neighbors", 5)
    if count > shape.rows:
        return f"{count} neighbours are more than the {shape.rows} training rows"
    return None


def exact_pca_solver(params: Params, shape: Shape) -> Params:
    """Never "randomized": its first components change with how many are asked for."""
    if shape.sparse and params["n_components"] < min(shape.rows, shape.columns):
        return {"svd_solver": "arpack"}
    is_tall = shape.sparse or shape.columns <= shape.rows
    return {"svd_solver": "covariance_eigh" if is_tall else "full"}


def _one_entropy(params: Params) -> Params:
    return {**params, "criterion": "entropy"} if params.get("criterion") == "log_loss" else params


def _strength_as_c(params: Params) -> Params:
    """From scikit-learn 1.10 the penalty may be given as alpha, which is 1 / C."""
    if params["C"] != "deprecated":
        return params
    return {**params, "C": 1 / params["alpha"] if params["alpha"] else math.inf, "alpha": 1.0}


_IGNORED_BY_KERNEL = {
    "linear": {"gamma", "degree", "coef0"},
    "rbf": {"degree", "coef0"},
    "sigmoid": {"degree"},
}


def _used_by_kernel(params: Params) -> Params:
    ignored = _IGNORED_BY_KERNEL.get(params["kernel"], set())
    return {name: value for name, value in params.items() if name not in ignored}


def _naive_bayes(kind: str, **traits: Any) -> Model:
    name, path = f"{kind.lower()}_nb", f"sklearn.naive_bayes:{kind}NB"
    return Model(name, f"{kind} naive Bayes", path, uses_threads=_never, **traits)


def _forest(name: str, summary: str, kind: str, **traits: Any) -> Model:
    return Model(
        name,
        summary,
        f"sklearn.ensemble:{kind}Classifier",
        f"sklearn.ensemble:{kind}Regressor",
        estimated_cost=_forest_cost,
        uses_threads=has_many_rows,
        threads_parameter="n_jobs",
        sparse_layout="csc",
        splits_by_order=True,
        warm_start_parameter="n_estimators",
        canonical=_one_entropy,
        warm_up_settings={"n_estimators": 2},
        randomised=True,
        **traits,
    )


def _one_class(name: str, summary: str, path: str, **traits: Any) -> Model:
    return Model(name, summary, path, path, **traits)


def _by_name(*models: Model) -> Mapping[str, Model]:
    return {model.name: model for model in models}


_LEAST_SQUARES: Params = {"one_hot_targets": True, "sparse_layout": "csr", "needs_float64": True}
_NEIGHBOUR_KERNELS = ("n_neighbors", "p")

MODELS = _by_name(
    Model(
        BASELINE,
        "the baseline: the commonest class, or the mean",
        "sklearn.dummy:DummyClassifier",
        "sklearn.dummy:DummyRegressor",
        estimated_cost=lambda *_: 0,
        uses_threads=_never,
        sparse_layout="csr",
        takes_frames=True,
        takes_missing=True,
    ),
    Model(
        "logistic",
        "logistic regression",
        "sklearn.linear_model:LogisticRegression",
        estimated_cost=lambda _, shape: 3e-8 * cells(shape) * max(shape.classes - 1, 1),
        sparse_layout="csr",
        canonical=_strength_as_c,
        warm_up_settings={"max_iter": 2},
        parity_settings=[{"max_iter": 1000}],
    ),
    Model(
        "knn",
        "k nearest neighbours",
        "sklearn.neighbors:KNeighborsClassifier",
        "sklearn.neighbors:KNeighborsRegressor",
        estimated_cost=lambda _, shape: 2e-11 * shape.rows * cells(shape),
        uses_threads=has_many_rows,
        threads_parameter="n_jobs",
        sparse_layout="csr",
        unsuited=_too_many_neighbours,
        kernel_settings=_NEIGHBOUR_KERNELS,
    ),
    _naive_bayes("Gaussian"),
    _naive_bayes("Multinomial", sparse_layout="csr", needs_non_negative=True),
    _naive_bayes("Complement", sparse_layout="csr", needs_non_negative=True),
    _naive_bayes("Bernoulli", sparse_layout="csr"),
    Model(
        "svm",
        "kernel support vector machine",
        "sklearn.svm:SVC",
        "sklearn.svm:SVR",
        estimated_cost=_svm_cost,
        uses_threads=_never,
        cpu_row_limit=50_000,
        sparse_layout="csr",
        canonical=_used_by_kernel,
        warm_up_settings={"max_iter": 50},
    ),
    Model(
        "tree",
        "decision tree",
        "sklearn.tree:DecisionTreeClassifier",
        "sklearn.tree:DecisionTreeRegressor",
        estimated_cost=_tree_cost,
        uses_threads=_never,
        sparse_layout="csc",
        canonical=_one_entropy,
        splits_by_order=True,
        has_tree=True,
        randomised=True,
        parity_settings=[{"min_samples_leaf": 50}],  # binning moves this one's score least
    ),
    _forest(
        "random_forest",
        "random forest",
        "RandomForest",
        parity_settings=[{"n_estimators": n, "max_depth": 6} for n in (10, 20)],
    ),
    _forest(
        "extra_trees",
        "extremely randomised trees",
        "ExtraTrees",
        own_input={"encoding": "ordinal", "missing": "keep", "scale": "none"},
        takes_missing=True,
        parity_settings=[{"n_estimators": n, "max_depth": 10} for n in (10, 30)],
    ),
    Model(
        "gradient_boosting",
        "gradient-boosted trees",
        "sklearn.ensemble:GradientBoostingClassifier",
        "sklearn.ensemble:GradientBoostingRegressor",
        estimated_cost=_boosting_cost,
        uses_threads=_never,
        cpu_row_limit=1_000_000,
        sparse_layout="csc",
        dense_layout=_boosting_layout,
        splits_by_order=True,
        warm_start_parameter="n_estimators",
        warm_up_settings={"n_estimators": 2},
        randomised=True,
        parity_settings=[{"n_estimators": n, "learning_rate": 0.3} for n in (5, 10)],
    ),
    *BINNED_BOOSTING_MODELS,
    Model(
        "mlp",
        "multi-layer perceptron",
        "sklearn.neural_network:MLPClassifier",
        "sklearn.neural_network:MLPRegressor",
        estimated_cost=lambda params, shape: 1e-6 * shape.rows * params.get("max_iter", 200),
        uses_threads=_never,  # its batches are too small for BLAS threads
        sparse_layout="csr",
        warm_up_settings={"max_iter": 2},
        randomised=True,
        parity_settings=[{"hidden_layer_sizes": [32], "learning_rate_init": 0.01, "max_iter": 30}],
    ),
    _one_class(
        "linear", "least squares", "backends.least_squares:LinearRegression", **_LEAST_SQUARES
    ),
    _one_class(
        "ridge", "least squares with an L2 penalty", "sklearn.linear_model:Ridge", **_LEAST_SQUARES
    ),
    _one_class(
        "lasso",
        "least squares with an L1 penalty",
        "sklearn.linear_model:Lasso",
        one_hot_targets=True,
        sparse_layout="csc",
        dense_layout=lambda *_: "F",
        warm_up_settings={"max_iter": 2},
        parity_settings=[{"alpha": 0.01}],  # the default leaves no coefficient to compare
    ),
)

# Preprocessing steps. Engines make them as they make models, but suites cannot sweep them.
STEPS = _by_name(
    _one_class(
        "pca",
        "principal components",
        "sklearn.decomposition:PCA",
        sparse_layout="csr",
        chosen_settings=exact_pca_solver,
    ),
    _one_class("dbscan", "density clusters", "sklearn.cluster:DBSCAN", threads_parameter="n_jobs"),
    _one_class(
        "neighbours",
        "neighbour distances",
        "sklearn.neighbors:NearestNeighbors",
        kernel_settings=_NEIGHBOUR_KERNELS,
    ),
    _one_class(
        "gaussian_mixture",
        "Gaussian mixture",
        "sklearn.mixture:GaussianMixture",
        dense_layout=lambda *_: "F",
        warm_up_settings={"max_iter": 2},
    ),
    Model("encoding", "one-hot encoding and scaling, by an engine's data frames"),
)


def catalogue_entry(name: str) -> Model:
    return MODELS.get(name) or STEPS[name]
