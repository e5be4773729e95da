"""Metrics of predicted numbers. Their influences are by the delta method."""

from collections.abc import Callable
from dataclasses import replace
from math import isfinite, sqrt

import numpy as np

from bench.metrics.metric import Array, Baseline, Metric, Outcome


def _median(outcome: Outcome) -> float:
    if outcome.weights is None:
        return float(np.median(outcome.truth))
    order = outcome.truth.argsort()
    return float(
        outcome.truth[order[outcome.weights[order].cumsum().searchsorted(outcome.rows / 2)]]
    )


_MEAN = Baseline("always predicting the mean", lambda o: o.mean(o.truth.astype(np.float64)))
_MEDIAN = Baseline("always predicting the median", _median)


def _squared_deviations(outcome: Outcome) -> Array:
    truth = outcome.truth.astype(np.float64)
    truth -= truth[0]  # so that a constant has none, however its weighted mean rounds
    return (truth - outcome.mean(truth)) ** 2


def _r2(outcome: Outcome) -> float | None:
    error, variance = outcome.mean_squared_error, outcome.mean(_squared_deviations(outcome))
    if len(outcome.truth) < 2 or not isfinite(error):
        return None
    # For a constant target, scikit-learn's convention.
    return 1 - error / variance if variance else float(not error)


def _r2_influence(outcome: Outcome) -> Array:
    deviations = _squared_deviations(outcome)
    variance = outcome.mean(deviations) or np.inf
    unexplained = outcome.mean_squared_error / variance
    return (unexplained * deviations - outcome.errors**2) / (variance * outcome.rows)


def _paired_r2_influence(outcome: Outcome) -> Array:
    """With the variance held fixed. One huge value would otherwise cancel its own error out."""
    variance = outcome.mean(_squared_deviations(outcome)) or np.inf
    return -(outcome.errors**2) / (variance * outcome.rows)


def _error_metric(
    name: str,
    value: Callable[[Outcome], float],
    influence: Callable[[Outcome], Array],
    baseline: Baseline,
) -> Metric:
    shown = Metric(name, name.upper(), "regression", value, influence, baseline, always_shown=True)
    return replace(shown, higher_is_better=False, in_target_units=True, headline=True)


_R2 = Metric("r2", "R²", "regression", _r2, _r2_influence, _MEAN, always_shown=True, headline=True)

REGRESSION_METRICS = (
    replace(_R2, paired_influence=_paired_r2_influence),
    _error_metric(
        "rmse",
        lambda o: sqrt(o.mean_squared_error),
        lambda o: o.errors**2 / (2 * o.rows * sqrt(o.mean_squared_error) or 1),
        _MEAN,
    ),
    _error_metric(
        "mae", lambda o: o.mean(np.abs(o.errors)), lambda o: np.abs(o.errors) / o.rows, _MEDIAN
    ),
)
