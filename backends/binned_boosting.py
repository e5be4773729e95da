"""The catalogue's entries for histogram boosting, XGBoost, LightGBM and CatBoost."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Any

from backends.installing import install_command
from backends.interface import Request, Shape, Task
from backends.model_spec import Model, Params, cells, has_many_rows

# Past this many training rows, histogram boosting stops early unless it is told not to.
EARLY_STOPPING_ROWS = 10_000
# Histogram boosting takes no sparse input, and bins every column of words for every row.
MAX_DENSE_WORDS = 2_000
RARE_CLASS_SHARE = 0.005
# Below this many rounds, CatBoost takes cheaper defaults for other settings.
FEW_CATBOOST_ROUNDS = 200


@dataclass(frozen=True, eq=False)
class BoosterModel(Model):
    """A class of backends.boosters. Its work is planned without importing its library."""

    default_rounds: int = 100
    # The library's other names for the parameters that we set or read.
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Settings that refer to the real columns or classes, so that made-up rows cannot check them.
    data_settings: Collection[str] = ()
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


def _binned_boosting_cost(rounds: int, params: Params, shape: Shape) -> float:
    rounds = params.get("n_estimators") or params.get("max_iter") or rounds
    return rounds * (shape.classes if shape.classes > 2 else 1) * (1e-3 + 1e-8 * cells(shape))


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


_BINNED_BOOSTING: Params = {
    "uses_threads": has_many_rows,
    "own_input": {"encoding": "native", "missing": "keep", "scale": "none"},
    "takes_frames": True,
    "takes_missing": True,
    "splits_by_order": True,
    "randomised": True,
}

BINNED_BOOSTING_MODELS = (
    Model(
        "hist_gradient_boosting",
        "gradient-boosted trees on binned columns",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        "sklearn.ensemble:HistGradientBoostingRegressor",
        estimated_cost=partial(_binned_boosting_cost, 100),
        frame_adapter="backends.categories:for_histogram_boosting",
        adapter_parameters=("max_bins",),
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
        data_settings={
            *("monotone_constraints", "interaction_constraints"),
            *("feature_types", "feature_weights"),
        },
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
            "monotone_constraints": ["monotone_constraint", "monotonic_cst", "mc"],
            "feature_contri": ["feature_contrib", "feature_penalty", "fc", "fp"],
        },
        data_settings={
            *("monotone_constraints", "interaction_constraints", "feature_contri", "class_weight"),
            *("max_bin_by_feature", "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"),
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
        data_settings={
            *("monotone_constraints", "feature_weights", "ignored_features", "cat_features"),
            *("first_feature_use_penalties", "per_object_feature_penalties", "per_feature_ctr"),
            "per_float_feature_quantization",
        },
        stage_key=_catboost_stage_key,
        has_gpu_code=True,
    ),
)
