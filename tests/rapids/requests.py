"""Requests, and how their translation differs from that of cuML's own converter."""

from backends.interface import Request, Shape
from backends.models import MODELS, catalogue_entry
from backends.rapids import recipes

# Keywords that we set otherwise on purpose. docs/rapids.md gives the reasons.
DELIBERATE = {
    "svm": {"decision_function_shape", "random_state"},
    "knn": {"algorithm"},
    "neighbours": {"algorithm"},
    "lasso": {"tol"},
    "ridge": {"max_iter"},
}


def request(name, task="classification", sparse=False, columns=30, **params):
    shape = Shape(1000, columns, 3 if task == "classification" else 0, sparse)
    return Request(catalogue_entry(name), task, params, shape, seed=7)


def has_penalty():
    """scikit-learn 1.10 removed that parameter."""
    return "penalty" in MODELS["logistic"].defaults("classification")


def differences_from_converter(asked):
    """The keywords that `_params_from_cpu` would set otherwise, less the deliberate ones."""
    model = recipes.cuml_model(asked)
    # Naive Bayes has no converter, and least squares is not the class that it would choose.
    if asked.name.endswith("_nb") or asked.name == "linear":
        return {}
    if asked.name == "logistic" and not has_penalty():  # cuML 26.10's converter cannot read that
        return {}
    params = dict(asked.params)
    if "random_state" in asked.model.defaults(asked.task):
        params.setdefault("random_state", asked.seed)
    if params.get("criterion") == "log_loss":  # the converter does not know this name for entropy
        params["criterion"] = "entropy"
    reference = asked.model.template(asked.task)(**params)
    ours = model.get_params()
    return {
        key: (ours[key], value)
        for key, value in model._params_from_cpu(reference).items()
        if ours[key] != value and key not in DELIBERATE.get(asked.name, ())
    }
