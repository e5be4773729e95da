"""scikit-learn's settings as cuML's keywords.

Each function takes every setting of a model, defaults included, since cuML's own defaults differ.
cuML checks values only inside fit, and some never, so the values allowed are listed here.
"""

import math
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from scipy.special import bdtr

from backends.engines import UnsupportedError
from backends.interface import Shape
from backends.model_spec import Params

Keywords: TypeAlias = dict[str, Any]

METRICS = ("minkowski", "euclidean", "l2", "manhattan", "cityblock", "l1", "chebyshev", "cosine")
CRITERIA = {
    "gini": "gini",
    "entropy": "entropy",
    "log_loss": "entropy",
    "squared_error": "mse",
    "poisson": "poisson",
}
FOREST_BINS = 256  # as many as the CuPy engine has; the default is 128
# cuML draws this many rows for each bin, once for the whole forest. Python cannot change it.
SAMPLED_ROWS_PER_BIN = 4
MAX_LOST_COLUMN_CHANCE = 0.001
SCIPY_LBFGS_MEMORY = 10
SVM_CACHE_MIB = 1024.0
# The covariance matrix is then 512 MiB, and decomposing it takes time that grows as the cube.
PCA_COLUMNS = 8192


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise UnsupportedError(reason)


def _one_of(settings: Params, name: str, allowed: Collection[Any]) -> Any:
    value = settings.get(name)
    _require(value in tuple(allowed), f"cuML has no equal of {name}={value!r}")
    return value


def _number(settings: Params, name: str) -> Any:
    value = settings[name]
    _require(isinstance(value, int | float), f"cuML has no equal of {name}={value!r}")
    return value


def _class_weight(settings: Params) -> Any:
    return _one_of(settings, "class_weight", (None, "balanced"))


def logistic(settings: Params, _: Shape) -> Keywords:
    l1_ratio = settings["l1_ratio"] or 0.0
    penalty = settings.get("penalty", "deprecated")
    if penalty in ("l1", "l2"):
        l1_ratio = float(penalty == "l1")
    penalised = penalty is not None and math.isfinite(settings["C"])
    has_l1 = penalised and l1_ratio > 0
    # saga is how scikit-learn asks for an L1 term with a free intercept.
    _one_of(settings, "solver", ["auto", "saga" if has_l1 else "lbfgs"])
    return {
        "penalty": "elasticnet" if has_l1 else "l2" if penalised else None,
        "l1_ratio": l1_ratio if has_l1 else None,
        "class_weight": _class_weight(settings),
        "solver": "qn",
        "lbfgs_memory": SCIPY_LBFGS_MEMORY,
    }


def neighbours(settings: Params, _: Shape) -> Keywords:
    _require(_number(settings, "p") >= 1, "cuML has no Minkowski distance with p below 1")
    _one_of(settings, "algorithm", ("auto", "brute"))
    keywords = {"metric": _one_of(settings, "metric", METRICS), "algorithm": "brute"}
    if "weights" in settings:
        keywords["weights"] = _one_of(settings, "weights", ("uniform", "distance"))
    return keywords


def dbscan(settings: Params, _: Shape) -> Keywords:
    _one_of(settings, "algorithm", ("auto", "brute"))
    metric = _one_of(settings, "metric", ("euclidean", "l2", "cosine"))
    return {"metric": metric, "algorithm": "brute"}


def discrete_nb(settings: Params, _: Shape) -> Keywords:
    prior = settings["class_prior"]
    return {
        "alpha": _number(settings, "alpha"),
        "class_prior": None if prior is None else np.asarray(prior),  # cuML fails on a list
    }


def svm(settings: Params, _: Shape) -> Keywords:
    if isinstance(settings["gamma"], str):
        _one_of(settings, "gamma", ("scale", "auto"))
    _require(settings.get("probability") is not True, "cuML's SVM gives no probabilities")
    keywords = {
        "kernel": _one_of(settings, "kernel", ("linear", "poly", "rbf", "sigmoid")),
        "cache_size": max(settings["cache_size"], SVM_CACHE_MIB),
    }
    if "class_weight" in settings:
        # In cuML the shape also picks how to train, and scikit-learn always trains one-vs-one.
        keywords |= {"class_weight": _class_weight(settings), "decision_function_shape": "ovo"}
    return keywords


def _may_lose_a_column(shape: Shape) -> bool:
    """Whether a forest's thresholds may miss a column's rare values, which leaves it constant.

    The thresholds are the tops of equal bins of the sorted sample, so rare values at the low end
    must fill a bin to get one. A table no larger than the sample is used whole.
    """
    sampled = SAMPLED_ROWS_PER_BIN * FOREST_BINS
    if shape.rows <= sampled:
        return shape.rarest_share * FOREST_BINS < 1
    return bdtr(SAMPLED_ROWS_PER_BIN - 1, sampled, shape.rarest_share) > MAX_LOST_COLUMN_CHANCE


def forest(settings: Params, shape: Shape) -> Keywords:
    for name, usual in (("min_samples_split", 2), ("min_samples_leaf", 1)):
        _require(
            not settings["bootstrap"] or repr(settings[name]) == repr(usual),
            f"cuML counts a row drawn twice as two towards {name}, and scikit-learn as one",
        )
    _require(
        not _may_lose_a_column(shape),
        "cuML's forest takes its thresholds from a sample of rows, and could miss a column that "
        f"varies in only {shape.rarest_share * shape.rows:,.0f} of {shape.rows:,} training rows",
    )
    share = settings["max_samples"]
    _require(not isinstance(share, int), "cuML takes max_samples only as a fraction")
    if isinstance(settings["max_features"], str):
        _one_of(settings, "max_features", ("sqrt", "log2"))
    return {
        "split_criterion": CRITERIA[_one_of(settings, "criterion", CRITERIA)],
        "max_samples": share or 1.0,
    }


def linear(_: Params, shape: Shape) -> Keywords:
    _require(not shape.sparse, "on sparse data, cuML's least squares can stop early unannounced")
    return {"alpha": 0.0, "solver": "svd"}


def ridge(settings: Params, shape: Shape) -> Keywords:
    _require(_number(settings, "alpha") > 0, "with alpha=0, cuML's ridge fits rounding error")
    solver = _one_of(settings, "solver", ("auto",) if shape.sparse else ("auto", "svd"))
    # SciPy's limit, which is scikit-learn's on sparse data.
    steps = settings["max_iter"] or (10 * shape.columns if shape.sparse else None)
    return {"solver": solver, "max_iter": steps}


def lasso(_: Params, shape: Shape) -> Keywords:
    _require(not shape.sparse, "on sparse data, cuML's lasso has another solver and stopping rule")
    return {"solver": "cd"}


def pca(settings: Params, shape: Shape) -> Keywords:
    _require(
        not isinstance(settings["n_components"], float | str),
        "cuML takes n_components only as a whole number",
    )
    _require(
        2 <= shape.columns <= PCA_COLUMNS,
        f"cuML's PCA decomposes the covariance matrix, so is used on 2 to {PCA_COLUMNS:,} columns",
    )
    _one_of(settings, "svd_solver", ("auto", "full", "covariance_eigh"))
    return {"svd_solver": "auto"}
