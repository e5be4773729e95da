"""Every model: its class, the input that it wants, and which of its settings are the same work.

A new model is an entry in MODELS. It then runs on scikit-learn, and on any engine that has a class
of the same name.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any, TypeAlias

from backends.interface import Layout, Request, Shape, Task

Params: TypeAlias = Mapping[str, Any]

BASELINE = "dummy"
# Below this many cells a second BLAS thread gains less than a second case beside the first.
THREADED_CELLS = 20_000_000
# Below this many rows, handing trees or queries to threads costs more than it saves.
THREADED_ROWS = 2_000
# Boosting sorts only the non-zero cells of sparse input, which pays on one-hot tables.
SPARSE_BOOSTING_DENSITY = 0.2
# With any of these changed, growing a model in steps is not the same as one fit.
_PREVENT_WARM_START = {"n_iter_no_change", "oob_score", "class_weight", "warm_start"}


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    summary: str
    classifier: str | None = None  # "module:Class"
    regressor: str | None = None
    # Seconds on one core. It orders the jobs and is never shown.
    estimated_cost: Callable[[Params, Shape], float] = lambda _, shape: 2e-9 * _cells(shape)
    uses_threads: Callable[[Shape], bool] = lambda shape: _is_large(shape)
    threads_parameter: str | None = None  # besides the BLAS and OpenMP pools
    cpu_row_limit: int | None = None  # past this, a CPU fit takes hours

    # The input on which the class is fastest. None: it takes no sparse input.
    sparse_layout: Layout | None = None
    dense_layout: Callable[[Params, Shape], Layout] = lambda *_: "C"
    needs_non_negative: bool = False
    needs_float64: bool = False  # on a CPU, whose solvers work in the precision of their input
    splits_by_order: bool = False  # only the order of a column's values matters to it
    one_hot_targets: bool = False  # on classes, regress one-hot targets and take the arg-max
    # Why it cannot run on such data on any engine, or None.
    unsuited: Callable[[Params, Shape], str | None] = lambda *_: None
    # Settings that we choose for the class, unless the user gives them.
    chosen_settings: Callable[[Params, Shape], Params] = lambda *_: {}

    warm_start_parameter: str | None = None  # its smaller values are stages of its larger ones
    # Given all the settings, drops those that make no difference and spells the rest in one way.
    canonical: Callable[[Params], Params] = dict
    warm_up_settings: Params = field(default_factory=dict)  # they make a fit short
    kernel_settings: Sequence[str] = ()  # numbers whose value selects a GPU kernel
    has_tree: bool = False  # a fitted one has scikit-learn's tree_

    # Engines bin its columns or draw their own random numbers, so only its scores can match.
    randomised: bool = False
    # Quick, steady settings for its parity check. Several lie on one warm-start path.
    parity_settings: Sequence[Params] = ({},)

    # These are for a user's own model, which no engine provides.
    library: str | None = None  # what its rows name as their engine
    needs_gpu: bool = False

    def __reduce__(self) -> tuple[Any, ...]:
        return catalogue_entry, (self.name,)

    def class_path(self, task: Task) -> str | None:
        return self.classifier if task == "classification" else self.regressor

    def suits(self, task: Task) -> bool:
        return self.class_path(task) is not None

    def template(self, task: Task) -> Any:
        """The class or, for a user's model, perhaps an estimator object to copy."""
        return resolve_name(self.class_path(task) or "")

    def defaults(self, task: Task) -> Params:
        return _defaults(self.template(task))

    def changed_settings(self, task: Task, params: Params) -> dict[str, Any]:
        """Those that bear on the result and differ from the defaults. Equal means equal work."""
        usual = self.defaults(task)
        given = self.canonical({**usual, **params})
        usual = {**usual, **self.canonical(usual)}
        return {
            key: value
            for key, value in given.items()
            # As text, since max_features=1 is not max_features=1.0.
            if repr(value) != repr(usual[key]) and key != "verbose"
        }

    def warm_start_size(self, task: Task, params: Params) -> int | None:
        """Its place on a warm-start path, such as its number of trees; None if it is on none."""
        parameter = self.warm_start_parameter
        if not parameter or _PREVENT_WARM_START & self.changed_settings(task, params).keys():
            return None
        return params.get(parameter, self.defaults(task)[parameter])

    def layout(self, request: Request) -> Layout:
        if request.shape.sparse and self.sparse_layout:
            return self.sparse_layout
        return self.dense_layout(request.params, request.shape)

    def build(self, request: Request, template: Any) -> Any:
        """A fresh estimator of a class with scikit-learn's interface."""
        chosen = dict(self.chosen_settings(request.params, request.shape))
        if "random_state" in _defaults(template):
            chosen["random_state"] = request.seed
        if self.threads_parameter:
            chosen[self.threads_parameter] = request.threads
        return template(**chosen | dict(request.params))


@cache
def _defaults(kind: type) -> Params:
    return {key: each.default for key, each in inspect.signature(kind).parameters.items()}


def _cells(shape: Shape) -> float:
    return shape.rows * shape.columns * (shape.density if shape.sparse else 1)


def _is_large(shape: Shape) -> bool:
    return _cells(shape) >= THREADED_CELLS and not shape.sparse


def _has_many_rows(shape: Shape) -> bool:
    return shape.rows >= THREADED_ROWS


def _never(_: Shape) -> bool:
    return False


def _tree_cost(params: Params, shape: Shape) -> float:
    return 3e-9 * _cells(shape) * min(params.get("max_depth") or 20, 20)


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


def _exact_pca_solver(params: Params, shape: Shape) -> Params:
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
    ),
    Model(
        "logistic",
        "logistic regression",
        "sklearn.linear_model:LogisticRegression",
        estimated_cost=lambda _, shape: 3e-8 * _cells(shape) * max(shape.classes - 1, 1),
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
        estimated_cost=lambda _, shape: 2e-11 * shape.rows * _cells(shape),
        uses_threads=_has_many_rows,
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
    Model(
        "random_forest",
        "random forest",
        "sklearn.ensemble:RandomForestClassifier",
        "sklearn.ensemble:RandomForestRegressor",
        estimated_cost=_forest_cost,
        uses_threads=_has_many_rows,
        threads_parameter="n_jobs",
        sparse_layout="csc",
        splits_by_order=True,
        warm_start_parameter="n_estimators",
        canonical=_one_entropy,
        warm_up_settings={"n_estimators": 2},
        randomised=True,
        parity_settings=[{"n_estimators": n, "max_depth": 6} for n in (10, 20)],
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
        chosen_settings=_exact_pca_solver,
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
