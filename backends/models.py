"""Every model: its class, the input that it wants, and which of its settings are the same work.

A new model is an entry in MODELS. It then runs on scikit-learn, and on any engine that has a class
of the same name.
"""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias

from backends.installing import install_command
from backends.interface import Layout, Request, Shape, Task

Params: TypeAlias = Mapping[str, Any]

BASELINE = "dummy"
# Below this many cells a second BLAS thread gains less than a second case beside the first.
THREADED_CELLS = 20_000_000
# Below this many rows, handing trees or queries to threads costs more than it saves.
THREADED_ROWS = 2_000
# Boosting sorts only the non-zero cells of sparse input, which pays on one-hot tables.
SPARSE_BOOSTING_DENSITY = 0.2
# Past this many training rows, histogram boosting stops early unless it is told not to.
EARLY_STOPPING_ROWS = 10_000
# Histogram boosting takes no sparse input, and bins every column of words for every row.
MAX_DENSE_WORDS = 2_000
RARE_CLASS_SHARE = 0.005
# Below this many rounds, CatBoost takes cheaper defaults for other settings.
FEW_CATBOOST_ROUNDS = 200
# With any of these changed, growing a model in steps is not the same as one fit.
_PREVENT_WARM_START = {"n_iter_no_change", "oob_score", "class_weight", "warm_start"}


@dataclass(frozen=True, eq=False)
class Model:
    is_users: ClassVar[bool] = False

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
    # The preprocessing that it is best on, in place of the experiment's, where there is no PCA.
    own_input: Mapping[str, str] = field(default_factory=dict)
    takes_frames: bool = False  # with their categories
    takes_missing: bool = False  # numbers that are NaN
    # "module:function": given a frame and the training frame, the frame that the class is given.
    frame_adapter: str | None = None
    needs_non_negative: bool = False
    needs_float64: bool = False  # on a CPU, whose solvers work in the precision of their input
    splits_by_order: bool = False  # only the order of a column's values matters to it
    one_hot_targets: bool = False  # on classes, regress one-hot targets and take the arg-max
    # Why it cannot run on such data on any engine, or None.
    unsuited: Callable[[Params, Shape], str | None] = lambda *_: None
    # Settings that we choose for the class, unless the user gives them.
    chosen_settings: Callable[[Params, Shape], Params] = lambda *_: {}

    warm_start_parameter: str | None = None  # its smaller values are stages of its larger ones
    can_grow: Callable[[Params, Shape], bool] = lambda *_: True  # exactly, on such data
    # One fit gives each smaller size on its way, as `first_rounds`; otherwise it takes warm_start.
    keeps_stages: bool = False
    # Given all the settings, drops those that make no difference and spells the rest in one way.
    canonical: Callable[[Params], Params] = dict
    warm_up_settings: Params = field(default_factory=dict)  # they make a fit short
    kernel_settings: Sequence[str] = ()  # numbers whose value selects a GPU kernel
    has_tree: bool = False  # a fitted one has scikit-learn's tree_

    # Engines bin its columns or draw their own random numbers, so only its scores can match.
    randomised: bool = False
    # Quick, steady settings for its parity check. Several lie on one warm-start path.
    parity_settings: Sequence[Params] = ({},)

    library: str | None = None  # what its rows name as their engine, unless it is scikit-learn's
    extra: str | None = None  # that installs the library
    has_gpu_code: bool = False  # in its own library
    needs_gpu: bool = False  # a user's model that uses the GPU by itself

    def __reduce__(self) -> tuple[Any, ...]:
        return catalogue_entry, (self.name,)

    def class_path(self, task: Task) -> str | None:
        return self.classifier if task == "classification" else self.regressor

    def suits(self, task: Task) -> bool:
        return self.class_path(task) is not None

    def template(self, task: Task) -> Any:
        """The class or, for a user's model, perhaps an estimator object to copy."""
        return resolve_name(self.class_path(task) or "")

    def load_failure(self) -> str | None:
        """Why its library cannot be used here, with the remedy."""
        return None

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

    def path_settings(self, task: Task, params: Params) -> dict[str, Any]:
        """Equal for the configurations of one warm-start path."""
        settings = self.changed_settings(task, params)
        if self.warm_start_size(task, params):
            settings.pop(self.warm_start_parameter or "", None)
        return settings

    def layout(self, request: Request) -> Layout:
        if request.shape.frame:
            return "frame"
        if request.shape.sparse and self.sparse_layout:
            return self.sparse_layout
        return self.dense_layout(request.params, request.shape)

    def our_settings(self, request: Request) -> dict[str, Any]:
        """The chosen ones that the user has not given."""
        given = {*request.params, *self.changed_settings(request.task, request.params)}
        chosen = self.chosen_settings(request.params, request.shape)
        return {name: value for name, value in chosen.items() if name not in given}

    def build(self, request: Request, template: Any) -> Any:
        """A fresh estimator of a class with scikit-learn's interface."""
        chosen = dict(self.chosen_settings(request.params, request.shape))
        if "random_state" in _defaults(template):
            chosen["random_state"] = request.seed
        if self.threads_parameter:
            chosen[self.threads_parameter] = request.threads
        return template(**chosen | dict(request.params))


@dataclass(frozen=True, eq=False)
class BoosterModel(Model):
    """A class of backends.boosters. Its work is planned without importing its library."""

    default_rounds: int = 100
    # The library's other names for the parameters that we set or read.
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # What else must be equal for a shorter fit to be the start of a longer one; None if none is.
    stage_key: Callable[[Params, int], object] = lambda *_: ""

    def load_failure(self) -> str | None:
        install = install_command(self.extra or "")
        if not find_spec(self.name):
            return f"{self.name} is not installed ({install} adds it)"
        try:
            self.template("regression")
        except Exception as error:  # a missing system library raises the library's own kind
            cause = " ".join(str(error).split())[:200]
            remedy = "it needs OpenMP: `brew install libomp`, or `apt install libgomp1`"
            remedy = remedy if "omp" in str(error).lower() else f"to install it again: {install}"
            return f"{self.name} does not load ({cause}); {remedy}"
        return None

    def changed_settings(self, task: Task, params: Params) -> dict[str, Any]:
        usual = {alias: name for name, aliases in self.aliases.items() for alias in aliases}
        return {usual.get(name, name): value for name, value in params.items()}

    def warm_start_size(self, task: Task, params: Params) -> int | None:
        settings = self.changed_settings(task, params)
        rounds = settings.get("n_estimators") or self.default_rounds
        stops = any(name.startswith(("early_stop", "od_", "use_best")) for name in settings)
        return None if stops or self.stage_key(settings, rounds) is None else rounds

    def path_settings(self, task: Task, params: Params) -> dict[str, Any]:
        settings, size = super().path_settings(task, params), self.warm_start_size(task, params)
        return settings | {"": size and self.stage_key(settings, size)}

    def build(self, request: Request, template: Any) -> Any:
        return template(request)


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


def _binned_boosting_cost(rounds: int, params: Params, shape: Shape) -> float:
    rounds = params.get("n_estimators") or params.get("max_iter") or rounds
    return rounds * (shape.classes if shape.classes > 2 else 1) * (1e-3 + 1e-8 * _cells(shape))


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


def _too_many_words(_: Params, shape: Shape) -> str | None:
    if shape.sparse and shape.columns > MAX_DENSE_WORDS:
        return (
            f"it takes no sparse input, and text gives {shape.columns:,} columns (over "
            f"{MAX_DENSE_WORDS:,}); use it with PCA"
        )
    return None


def _penalty_for_rare_classes(name: str, _: Params, shape: Shape) -> Params:
    """With no penalty, a rare class's leaves can grow without bound and spoil every prediction."""
    return {name: 1.0} if 0 < shape.smallest_class < RARE_CLASS_SHARE * shape.rows else {}


def _for_histogram_boosting(params: Params, shape: Shape) -> Params:
    """Its validation rows are stratified, which a class of one row makes an error."""
    cannot_stop = shape.smallest_class == 1 and shape.rows > EARLY_STOPPING_ROWS
    penalty = _penalty_for_rare_classes("l2_regularization", params, shape)
    return {**penalty, "early_stopping": False} if cannot_stop else penalty


def _never_stops_early(params: Params, shape: Shape) -> bool:
    stops = {**_for_histogram_boosting(params, shape), **params}.get("early_stopping", "auto")
    return shape.rows <= EARLY_STOPPING_ROWS if stops == "auto" else not stops


def _unless_rounds_change_earlier_ones(settings: Params, rounds: int) -> object:
    kind = settings.get("booster") or settings.get("boosting_type")
    drops = any(name.endswith("_drop") for name in settings)
    return "" if kind in (None, "gbtree", "gbdt", "goss") and not drops else None


def _catboost_stage_key(settings: Params, rounds: int) -> object:
    """Its default learning rate depends on the rounds, and shrinking changes earlier ones."""
    shrinks = ("model_shrink", "langevin", "posterior_sampling", "monotone")
    if "learning_rate" not in settings or any(name.startswith(shrinks) for name in settings):
        return None
    return rounds < FEW_CATBOOST_ROUNDS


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


def _forest(name: str, summary: str, kind: str, **traits: Any) -> Model:
    return Model(
        name,
        summary,
        f"sklearn.ensemble:{kind}Classifier",
        f"sklearn.ensemble:{kind}Regressor",
        estimated_cost=_forest_cost,
        uses_threads=_has_many_rows,
        threads_parameter="n_jobs",
        sparse_layout="csc",
        splits_by_order=True,
        warm_start_parameter="n_estimators",
        canonical=_one_entropy,
        warm_up_settings={"n_estimators": 2},
        randomised=True,
        **traits,
    )


def _booster(kind: str, default_rounds: int = 100, **traits: Any) -> Model:
    name = kind.lower()
    path = f"backends.boosters.{name}:{kind}"
    return BoosterModel(
        name,
        f"{kind}, with the boosters extra",
        path,
        path,
        estimated_cost=partial(_binned_boosting_cost, default_rounds),
        sparse_layout="csr",
        warm_start_parameter="n_estimators",
        keeps_stages=True,
        warm_up_settings={"n_estimators": 2},
        parity_settings=[{"n_estimators": n, "learning_rate": 0.2} for n in (15, 30)],
        library=name,
        extra="boosters",
        default_rounds=default_rounds,
        **_BINNED_BOOSTING,
        **traits,
    )


def _one_class(name: str, summary: str, path: str, **traits: Any) -> Model:
    return Model(name, summary, path, path, **traits)


def _by_name(*models: Model) -> Mapping[str, Model]:
    return {model.name: model for model in models}


_LEAST_SQUARES: Params = {"one_hot_targets": True, "sparse_layout": "csr", "needs_float64": True}
_BINNED_BOOSTING: Params = {
    "uses_threads": _has_many_rows,
    "own_input": {"encoding": "native", "missing": "keep", "scale": "none"},
    "takes_frames": True,
    "takes_missing": True,
    "splits_by_order": True,
    "randomised": True,
}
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
    Model(
        "hist_gradient_boosting",
        "gradient-boosted trees on binned columns",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "sklearn.ensemble:HistGradientBoostingRegressor",
        estimated_cost=partial(_binned_boosting_cost, 100),
        frame_adapter="backends.categories:for_histogram_boosting",
        unsuited=_too_many_words,
        chosen_settings=_for_histogram_boosting,
        warm_start_parameter="max_iter",
        can_grow=_never_stops_early,
        warm_up_settings={"max_iter": 2},
        **_BINNED_BOOSTING,
    ),
    _booster(
        "XGBoost",
        frame_adapter="backends.categories:for_xgboost",
        aliases={"random_state": ["seed"], "n_jobs": ["nthread"]},
        stage_key=_unless_rounds_change_earlier_ones,
        has_gpu_code=True,
    ),
    _booster(
        "LightGBM",
        chosen_settings=partial(_penalty_for_rare_classes, "reg_lambda"),
        aliases={
            "n_estimators": [
                *("num_iterations", "num_iteration", "num_trees", "num_tree", "num_rounds"),
                *("num_round", "nrounds", "num_boost_round", "n_iter", "max_iter"),
            ],
            "early_stopping_rounds": ["early_stopping_round", "early_stopping", "n_iter_no_change"],
            "boosting_type": ["boosting", "boost"],
            "n_jobs": ["num_threads", "num_thread", "nthreads", "nthread"],
            "random_state": ["seed", "random_seed"],
            "reg_lambda": ["lambda_l2", "lambda", "l2_regularization"],
            "verbosity": ["verbose"],
            "device": ["device_type"],
        },
        stage_key=_unless_rounds_change_earlier_ones,
    ),
    _booster(
        "CatBoost",
        1_000,
        frame_adapter="backends.categories:for_catboost",
        aliases={
            "n_estimators": ["iterations", "num_boost_round", "num_trees"],
            "learning_rate": ["eta"],
            "random_state": ["random_seed"],
            "thread_count": ["n_jobs"],
            "device": ["task_type"],
        },
        stage_key=_catboost_stage_key,
        has_gpu_code=True,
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
