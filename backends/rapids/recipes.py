"""Which cuML estimator does each catalogue entry's work, and how it is built. Needs no GPU."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import cupy as cp
import numpy as np

from backends.engines import UnsupportedError
from backends.interface import Layout, Request, Shape
from backends.model_spec import Params
from backends.one_hot_targets import OneHotTargets
from backends.rapids import adapters, least_squares, naive_bayes, settings, svm
from backends.rapids.settings import Keywords

# These change no prediction of a fresh estimator, here or in scikit-learn.
IMMATERIAL = {
    *("n_jobs", "random_state", "warm_start", "copy", "copy_X"),
    *("leaf_size", "shrinking", "precompute", "decision_function_shape"),
}


@dataclass(frozen=True)
class Recipe:
    """A setting that is neither copied, translated nor immaterial is declined."""

    path: str  # "module:Class" within cuML
    copied: tuple[str, ...]  # settings that mean the same there
    translated: tuple[str, ...] = ()  # settings that `translate` reads
    translate: Callable[[Params, Shape], Keywords] = lambda *_: {}
    adapter: Callable[[Any], Any] = adapters.Adapter
    layout: Layout = "C"
    takes_sparse: bool = True
    seeded: bool = False


def _discrete_nb(kind: str, adapter: Callable[[Any], Any], *more: str) -> Recipe:
    copied, translated = ("fit_prior", *more), ("alpha", "class_prior")
    path = f"naive_bayes:{kind}NB"
    return Recipe(path, copied, translated, settings.discrete_nb, adapter)


def _neighbours(name: str) -> Recipe:
    copied, translated = ("n_neighbors", "p"), ("metric", "algorithm", "weights")
    return Recipe(f"neighbors:{name}", copied, translated, settings.neighbours, adapters.Neighbours)


def _svm(name: str, adapter: Callable[[Any], Any], *more: str) -> Recipe:
    copied = ("C", "degree", "gamma", "coef0", "tol", "max_iter", *more)
    translated = ("kernel", "cache_size", "class_weight", "probability")
    return Recipe(f"svm:{name}", copied, translated, settings.svm, adapter, "F")


_FOREST = Recipe(
    "ensemble:RandomForestClassifier",
    (
        *("n_estimators", "max_depth", "max_features", "bootstrap"),
        *("min_samples_split", "min_samples_leaf"),
    ),
    ("criterion", "max_samples"),
    settings.forest,
    adapters.Forest,
    takes_sparse=False,
    seeded=True,
)

RECIPES: Mapping[str, Recipe] = {
    "logistic": Recipe(
        "linear_model:LogisticRegression",
        ("C", "tol", "fit_intercept", "max_iter"),
        ("penalty", "l1_ratio", "solver", "class_weight"),
        settings.logistic,
    ),
    "knn": _neighbours("KNeighborsClassifier"),
    "gaussian_nb": Recipe(
        "naive_bayes:GaussianNB", ("priors", "var_smoothing"), takes_sparse=False
    ),
    "multinomial_nb": _discrete_nb("Multinomial", naive_bayes.CountingNBWithPrior),
    "complement_nb": _discrete_nb("Complement", naive_bayes.CountingNB, "norm"),
    "bernoulli_nb": _discrete_nb("Bernoulli", adapters.InDoubles, "binarize"),
    "svm": _svm("SVC", svm.OneVsOne),
    "random_forest": _FOREST,
    "linear": Recipe(
        "linear_model:Ridge",
        ("fit_intercept",),
        (),
        settings.linear,
        least_squares.MinimumNorm,
        "F",
    ),
    "ridge": Recipe(
        "linear_model:Ridge",
        ("alpha", "fit_intercept", "tol"),
        ("solver", "max_iter"),
        settings.ridge,
        adapters.InDoubles,
        "F",
    ),
    "lasso": Recipe(
        "linear_model:Lasso",
        ("alpha", "fit_intercept", "max_iter", "tol"),
        (),
        settings.lasso,
        least_squares.LassoByTarget,
        "F",
    ),
    "pca": Recipe(
        "decomposition:PCA",
        ("n_components", "whiten"),
        ("svd_solver",),
        settings.pca,
        adapters.OnACopy,
        "F",
    ),
    "dbscan": Recipe(
        "cluster:DBSCAN",
        ("eps", "min_samples"),
        ("metric", "algorithm"),
        settings.dbscan,
        adapters.Clusters,
        takes_sparse=False,
    ),
    "neighbours": _neighbours("NearestNeighbors"),
}

# Where regression takes another class.
REGRESSORS: Mapping[str, Recipe] = {
    "knn": _neighbours("KNeighborsRegressor"),
    "svm": _svm("SVR", svm.SupportVectorRegressor, "epsilon"),
    "random_forest": replace(_FOREST, path="ensemble:RandomForestRegressor"),
}


def _recipe(request: Request) -> Recipe:
    name = request.name
    if name not in RECIPES or not request.model.suits(request.task):
        raise UnsupportedError(f"cuML has no {name}" + f" for {request.task}" * (name in RECIPES))
    regresses = request.task == "regression" and name in REGRESSORS
    return REGRESSORS[name] if regresses else RECIPES[name]


def keywords(request: Request) -> Keywords:
    """The arguments of the cuML class. Raises DeclinedError."""
    recipe = _recipe(request)
    # cuML would read a NumPy integer as a fraction.
    params = {k: v.item() if isinstance(v, np.generic) else v for k, v in request.params.items()}
    for name, value in request.model.changed_settings(request.task, params).items():
        if name not in {*recipe.copied, *recipe.translated, *IMMATERIAL}:
            raise UnsupportedError(f"cuML has no equal of {name}={value!r}")
    given = {**request.model.defaults(request.task), **params}
    given |= request.model.canonical(given)
    seed = {"random_state": params.get("random_state", request.seed)} if recipe.seeded else {}
    copied = {name: given[name] for name in recipe.copied}
    return copied | seed | recipe.translate(given, request.shape)


def unsupported_reason(request: Request) -> str | None:
    try:
        keywords(request)
    except UnsupportedError as error:
        return str(error)
    return None


def layout(request: Request) -> Layout:
    recipe = _recipe(request)
    return "csr" if request.shape.sparse and recipe.takes_sparse else recipe.layout


def cuml_model(request: Request) -> Any:
    """The bare cuML estimator. With no output_type, it answers CuPy input with CuPy arrays."""
    return resolve_name(f"cuml.{_recipe(request).path}")(**keywords(request))


def estimator(request: Request) -> Any:
    model = cuml_model(request)
    adapted = _recipe(request).adapter(model)
    if request.task != "classification" or not request.model.one_hot_targets:
        return adapted
    if request.shape.classes == 2 and model.fit_intercept:
        return least_squares.TwoClassTarget(adapted)
    return OneHotTargets(adapted, request.shape.classes, cp.arange)
