"""Every model: what it is in scikit-learn, what it needs, and which settings are the same work."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeAlias

from backends.interface import Shape, Task

Params: TypeAlias = Mapping[str, Any]

# Below this many cells a second BLAS thread gains less than a second case beside the first.
THREADED_CELLS = 20_000_000
# Below this many rows, handing trees or queries to threads costs more than it saves.
THREADED_ROWS = 2_000


@dataclass(frozen=True)
class Model:
    summary: str
    classifier: str | None  # "module:Class" within scikit-learn
    regressor: str | None
    # A guess at seconds on one core. It orders the jobs and is never shown.
    effort: Callable[[Params, Shape], float] = lambda _, shape: 2e-9 * _cells(shape)
    uses_threads: Callable[[Shape], bool] = lambda shape: _is_large(shape)
    threads_parameter: str | None = None  # besides the BLAS and OpenMP pools
    takes_sparse: bool = False
    needs_non_negative: bool = False
    one_hot_targets: bool = False  # on classes, regress one-hot targets and take the arg-max
    ladder: str | None = None  # a parameter whose smaller values are stages of its larger ones
    # Given all the settings, those that make no difference, and the one spelling of the rest.
    canonical: Callable[[Params], Params] = dict
    brief: Params = field(default_factory=dict)  # settings that make a warm-up short
    cpu_row_limit: int | None = None  # past this, a CPU fit takes hours

    def class_path(self, task: Task) -> str | None:
        return self.classifier if task == "classification" else self.regressor


def _cells(shape: Shape) -> float:
    return shape.rows * shape.columns * (shape.density if shape.sparse else 1)


def _is_large(shape: Shape) -> bool:
    return _cells(shape) >= THREADED_CELLS and not shape.sparse


def _has_many_rows(shape: Shape) -> bool:
    return shape.rows >= THREADED_ROWS


def _never(_: Shape) -> bool:
    return False


def _tree_effort(params: Params, shape: Shape) -> float:
    return 3e-9 * _cells(shape) * min(params.get("max_depth") or 20, 20)


def _forest_effort(params: Params, shape: Shape) -> float:
    return params.get("n_estimators", 100) * (1e-3 + _tree_effort(params, shape) / 5)


def _boosting_effort(params: Params, shape: Shape) -> float:
    trees = params.get("n_estimators", 100) * (shape.classes if shape.classes > 2 else 1)
    return trees * params.get("subsample", 1) * _tree_effort({"max_depth": 3, **params}, shape)


def _svm_effort(params: Params, shape: Shape) -> float:
    return 2e-10 * shape.rows**2 * (30 + shape.columns) * (1 + params.get("C", 1) ** 0.5 / 5)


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
    return Model(
        f"{kind} naive Bayes", f"naive_bayes:{kind}NB", None, uses_threads=_never, **traits
    )


def _least_squares(summary: str, name: str, **traits: Any) -> Model:
    path = f"linear_model:{name}"
    return Model(summary, path, path, one_hot_targets=True, takes_sparse=True, **traits)


MODELS: Mapping[str, Model] = {
    "dummy": Model(
        "the baseline: the commonest class, or the mean",
        "dummy:DummyClassifier",
        "dummy:DummyRegressor",
        effort=lambda *_: 0,
        uses_threads=_never,
        takes_sparse=True,
    ),
    "logistic": Model(
        "logistic regression",
        "linear_model:LogisticRegression",
        None,
        effort=lambda _, shape: 3e-8 * _cells(shape) * max(shape.classes - 1, 1),
        takes_sparse=True,
        canonical=_strength_as_c,
        brief={"max_iter": 2},
    ),
    "knn": Model(
        "k nearest neighbours",
        "neighbors:KNeighborsClassifier",
        "neighbors:KNeighborsRegressor",
        effort=lambda _, shape: 2e-11 * shape.rows * _cells(shape),
        uses_threads=_has_many_rows,
        threads_parameter="n_jobs",
        takes_sparse=True,
    ),
    "gaussian_nb": _naive_bayes("Gaussian"),
    "multinomial_nb": _naive_bayes("Multinomial", takes_sparse=True, needs_non_negative=True),
    "complement_nb": _naive_bayes("Complement", takes_sparse=True, needs_non_negative=True),
    "bernoulli_nb": _naive_bayes("Bernoulli", takes_sparse=True),
    "svm": Model(
        "kernel support vector machine",
        "svm:SVC",
        "svm:SVR",
        effort=_svm_effort,
        uses_threads=_never,
        takes_sparse=True,
        canonical=_used_by_kernel,
        brief={"max_iter": 50},
        cpu_row_limit=50_000,
    ),
    "tree": Model(
        "decision tree",
        "tree:DecisionTreeClassifier",
        "tree:DecisionTreeRegressor",
        effort=_tree_effort,
        uses_threads=_never,
        takes_sparse=True,
        canonical=_one_entropy,
    ),
    "random_forest": Model(
        "random forest",
        "ensemble:RandomForestClassifier",
        "ensemble:RandomForestRegressor",
        effort=_forest_effort,
        uses_threads=_has_many_rows,
        threads_parameter="n_jobs",
        takes_sparse=True,
        ladder="n_estimators",
        canonical=_one_entropy,
        brief={"n_estimators": 2},
    ),
    "gradient_boosting": Model(
        "gradient-boosted trees",
        "ensemble:GradientBoostingClassifier",
        "ensemble:GradientBoostingRegressor",
        effort=_boosting_effort,
        uses_threads=_never,
        takes_sparse=True,
        ladder="n_estimators",
        brief={"n_estimators": 2},
        cpu_row_limit=1_000_000,
    ),
    "mlp": Model(
        "multi-layer perceptron",
        "neural_network:MLPClassifier",
        "neural_network:MLPRegressor",
        effort=lambda params, shape: 1e-6 * shape.rows * params.get("max_iter", 200),
        uses_threads=_never,  # its batches are too small for BLAS threads
        takes_sparse=True,
        brief={"max_iter": 2},
    ),
    "linear": _least_squares("least squares", "LinearRegression"),
    "ridge": _least_squares("least squares with an L2 penalty", "Ridge"),
    "lasso": _least_squares("least squares with an L1 penalty", "Lasso", brief={"max_iter": 2}),
}


def _step(summary: str, path: str, **traits: Any) -> Model:
    return Model(summary, path, path, **traits)


# Estimators that prepare data. Engines make them as they make models; suites cannot sweep them.
STEPS: Mapping[str, Model] = {
    "pca": _step("principal components", "decomposition:PCA", takes_sparse=True),
    "dbscan": _step("density clusters", "cluster:DBSCAN", threads_parameter="n_jobs"),
    "neighbours": _step("neighbour distances", "neighbors:NearestNeighbors"),
    "gaussian_mixture": _step("Gaussian mixture", "mixture:GaussianMixture", brief={"max_iter": 2}),
}

# Nothing is known of a user's class, so it gets every core and shares no work.
PLUG_IN = Model("your own estimator", None, None, uses_threads=lambda _: True)


def entry(name: str) -> Model:
    return MODELS.get(name) or STEPS.get(name) or PLUG_IN


def sklearn_class(name: str, task: Task) -> Any:
    return resolve_name(f"sklearn.{entry(name).class_path(task)}")


@cache
def defaults(name: str, task: Task) -> Params:
    """Every valid parameter of a catalogue entry, with scikit-learn's default."""
    parameters = inspect.signature(sklearn_class(name, task)).parameters
    return {key: parameter.default for key, parameter in parameters.items()}


def changed_settings(name: str, task: Task, params: Params) -> dict[str, Any]:
    """The settings that bear on the result and differ from the defaults. Equal means equal work."""
    usual = defaults(name, task)
    given = entry(name).canonical({**usual, **params})
    usual = {**usual, **entry(name).canonical(usual)}
    return {
        key: value
        for key, value in given.items()
        # As text, since max_features=1 is not max_features=1.0.
        if repr(value) != repr(usual[key]) and key != "verbose"
    }
