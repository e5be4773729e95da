"""Every metric, equal to scikit-learn's. A new one is an entry in one of the three lists."""

from collections.abc import Mapping
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np

from backends.interface import Task
from bench.metrics.labels import LABEL_METRICS
from bench.metrics.metric import Array as Array
from bench.metrics.metric import Metric as Metric
from bench.metrics.metric import Outcome as Outcome
from bench.metrics.regression import REGRESSION_METRICS
from bench.metrics.scores import SCORE_METRICS

# A prediction this many times the largest true value has diverged: the truth is lost in rounding
# its error.
DIVERGED = 2.0**53

METRICS: Mapping[str, Metric] = {
    metric.name: metric for metric in (*LABEL_METRICS, *REGRESSION_METRICS, *SCORE_METRICS)
}
# Every case has these. The others cost a second prediction, which a suite may save.
PREDICTION_METRICS = tuple(name for name, metric in METRICS.items() if metric.needs == "predicted")
Y_SCORE_METRICS = tuple(name for name in METRICS if name not in PREDICTION_METRICS)
DEFAULT_METRIC: Mapping[Task, str] = {"classification": "f1", "regression": "r2"}


def metrics_for(task: Task, classes: int) -> tuple[str, ...]:
    """Those that such a target can be ranked by."""
    return tuple(name for name, metric in METRICS.items() if metric.applies_to(task, classes))


def score(
    truth: Array, predicted: Array, classes: int, positive: int | None, **rest: Any
) -> tuple[dict[str, float], Array | None]:
    """Every metric that is defined, and the confusion matrix in rows. `rest` is for `Outcome`.

    Raises ValueError unless there is one prediction for each row, each class is a known code, and
    no number has diverged.
    """
    truth, predicted = np.ravel(truth), np.ravel(predicted)
    if len(truth) != len(predicted):
        raise ValueError(f"got {len(predicted)} predictions for {len(truth)} rows")
    if not len(truth):
        return {}, None
    if classes:
        truth, predicted = _codes(truth, classes), _codes(predicted, classes)
    else:
        _check_not_diverged(truth, predicted)
    outcome = Outcome(truth, predicted, classes, positive, **rest)
    task = "classification" if classes else "regression"
    with np.errstate(over="ignore", invalid="ignore"):
        values = {
            name: metric.value(outcome)
            for name, metric in METRICS.items()
            if metric.task == task
            and (positive is not None or not metric.needs_positive)
            and getattr(outcome, metric.needs) is not None
        }
    defined = {name: float(v) for name, v in values.items() if v is not None and isfinite(v)}
    unweighted = outcome if outcome.weights is None else replace(outcome, weights=None)
    return defined, unweighted.confusion


def _check_not_diverged(truth: Array, predicted: Array) -> None:
    furthest = float(predicted[np.abs(predicted).argmax()])  # NaN, if there is one
    if not abs(furthest) <= DIVERGED * max(float(np.abs(truth).max()), 1):
        raise ValueError(
            f"it diverged: it predicted {furthest:.3g} for a target that runs from "
            f"{truth.min():.3g} to {truth.max():.3g}"
        )


def _codes(labels: Array, classes: int) -> Array:
    if labels.dtype.kind in "biuf" and labels.min() >= 0 and labels.max() < classes:
        codes = labels.astype(np.intp, copy=False)
        if labels.dtype.kind != "f" or (codes == labels).all():
            return codes
    raise ValueError(f"class labels must be whole numbers from 0 to {classes - 1}")
