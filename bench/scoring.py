"""Scores of predictions, equal to scikit-learn's. Class labels are codes from 0."""

from math import isfinite, sqrt
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.interface import Task

Array: TypeAlias = NDArray[Any]

MAX_CONFUSION_CLASSES = 50
RATES = ("precision", "recall", "f1")
CLASS_METRICS = ("accuracy", "balanced_accuracy", *RATES)
POSITIVE_METRICS = tuple(f"positive_{rate}" for rate in RATES)
REGRESSION_METRICS = ("r2", "rmse", "mae")


def metrics_for(task: Task, classes: int) -> tuple[str, ...]:
    if task == "regression":
        return REGRESSION_METRICS
    return CLASS_METRICS + POSITIVE_METRICS if classes == 2 else CLASS_METRICS


def score(
    truth: Array, predicted: Array, classes: int, positive: int | None
) -> tuple[dict[str, float], Array | None]:
    """Every metric that is defined, and the confusion matrix (true class by predicted).

    `classes` is 0 for regression. The matrix is None then, and past MAX_CONFUSION_CLASSES.
    Macro averages run over the labels in either array, and 0/0 counts as 0.
    Raises ValueError unless there is one prediction for each row, and each class is a known code.
    """
    truth, predicted = np.ravel(truth), np.ravel(predicted)
    if len(truth) != len(predicted):
        raise ValueError(f"got {len(predicted)} predictions for {len(truth)} rows")
    if not len(truth):
        return {}, None
    if not classes:
        return _regression_scores(truth, predicted), None
    truth, predicted = _codes(truth, classes), _codes(predicted, classes)
    if classes > MAX_CONFUSION_CLASSES:
        return _class_scores(*class_counts(truth, predicted, classes), positive), None
    cells = np.bincount(truth * classes + predicted, minlength=classes * classes)
    confusion = cells.reshape(classes, classes)
    counts = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    return _class_scores(*counts, positive), confusion


def class_counts(
    truth: Array, predicted: Array, classes: int, repeats: Array | None = None
) -> tuple[Array, Array, Array]:
    """For each class: the rows rightly given it, those that have it, and those given it."""
    right = truth == predicted
    return (
        np.bincount(truth, right if repeats is None else right * repeats, classes),
        np.bincount(truth, repeats, classes),
        np.bincount(predicted, repeats, classes),
    )


def class_rate(rate: str, hits: Array, actual: Array, called: Array) -> Array:
    """One of RATES for each class, from its counts."""
    if rate == "f1":
        return 2 * hits / np.maximum(actual + called, 1)
    return hits / np.maximum(actual if rate == "recall" else called, 1)


def roc_auc(truth: Array, scores: Array, positive: int | None = None) -> float | None:
    """The area under the ROC curve, or None where it is undefined.

    `scores` has a column for each class code, and the result is the one-vs-rest mean over the
    classes in `truth`; or it is one score a row, higher for class `positive` (1 by default).
    """
    truth, scores = np.ravel(truth), np.asarray(scores)
    present = np.unique(truth)
    if len(present) < 2 or np.isnan(scores).any():
        return None
    if scores.ndim == 1:
        code = 1 if positive is None else positive
        return _area(truth == code, scores) if len(present) == 2 and code in present else None
    return sum(_area(truth == code, scores[:, int(code)]) for code in present) / len(present)


def _area(members: Array, scores: Array) -> float:
    """The chance that a member outscores a non-member; a draw counts half."""
    inside, outside = np.sort(scores[members]), np.sort(scores[~members])
    below = outside.searchsorted(inside, "left").sum()
    not_above = outside.searchsorted(inside, "right").sum()
    return int(below + not_above) / (2 * len(inside) * len(outside))


def _codes(labels: Array, classes: int) -> Array:
    if labels.dtype.kind in "biuf" and labels.min() >= 0 and labels.max() < classes:
        codes = labels.astype(np.intp, copy=False)
        if labels.dtype.kind != "f" or (codes == labels).all():
            return codes
    raise ValueError(f"class labels must be whole numbers from 0 to {classes - 1}")


def _class_scores(
    hits: Array, actual: Array, called: Array, positive: int | None
) -> dict[str, float]:
    rates = {rate: class_rate(rate, hits, actual, called) for rate in RATES}
    labels = np.count_nonzero(actual + called)
    scores = {
        "accuracy": float(hits.sum() / actual.sum()),
        "balanced_accuracy": float(rates["recall"].sum() / np.count_nonzero(actual)),
    }
    scores |= {rate: float(values.sum() / labels) for rate, values in rates.items()}
    if positive is not None:
        scores |= {f"positive_{rate}": float(values[positive]) for rate, values in rates.items()}
    return scores


def _regression_scores(truth: Array, predicted: Array) -> dict[str, float]:
    truth = truth.astype(np.float64, copy=False)
    with np.errstate(over="ignore", invalid="ignore"):
        errors = truth - predicted
        squared, spread = float(np.square(errors).mean()), float(truth.var())
        scores = {"rmse": sqrt(squared), "mae": float(np.abs(errors).mean())}
    if len(truth) > 1 and isfinite(squared):
        # scikit-learn's convention for a constant target.
        scores = {"r2": 1 - squared / spread if spread else float(not squared), **scores}
    return {name: value for name, value in scores.items() if isfinite(value)}
