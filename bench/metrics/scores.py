"""Metrics of a score for each class: of the order that it gives, or of it as a probability."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from bench.metrics.labels import balanced_rows
from bench.metrics.metric import Array, Baseline, Metric, Outcome

# Given the weight of the rows in a class and of the others, at each distinct score from the lowest:
# the metric, and the influence at each score of a row in the class and of another.
OfCurve: TypeAlias = Callable[[Array, Array], tuple[float, Array, Array]]

_SHARES = Baseline("giving every row the classes' shares", lambda o: o.counts[1] / o.rows)
_LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


def _roc_auc(inside: Array, outside: Array) -> tuple[float, Array, Array]:
    """Equal scores count half. The influences are DeLong's."""
    beats = (outside.cumsum() - outside / 2) / outside.sum()
    beaten = 1 - (inside.cumsum() - inside / 2) / inside.sum()
    area = float(beats @ inside / inside.sum())
    return area, (beats - area) / inside.sum(), (beaten - area) / outside.sum()


def _average_precision(inside: Array, outside: Array) -> tuple[float, Array, Array]:
    """A row counts in the precision at its own score and at each lower one."""
    found, flagged = (counts[::-1].cumsum()[::-1] for counts in (inside, inside + outside))
    precision, total = found / flagged, inside.sum()
    mean = float(precision @ inside / total)
    lowers = (inside * precision / flagged).cumsum()
    raises = (inside / flagged).cumsum() - lowers
    return mean, (precision - mean + raises) / total, -lowers / total


def _one_against_rest(of_curve: OfCurve, outcome: Outcome) -> tuple[float, Array] | None:
    """Of the positive class, or else the mean over the classes in the truth."""
    present, scores = np.flatnonzero(outcome.counts[1]), outcome.y_score
    if scores is None or len(present) < 2 or np.isnan(scores).any():
        return None
    codes = present if outcome.positive is None else np.array([outcome.positive])
    mass = 1.0 if outcome.mass is None else outcome.mass
    total, influences = 0.0, np.zeros(len(scores))
    for code in codes:
        places, members = np.unique(scores[:, code], return_inverse=True)[1], outcome.truth == code
        weights = (np.bincount(places, mass * side) for side in (members, ~members))
        value, of_member, of_other = of_curve(*weights)
        total += value
        influences += np.where(members, of_member[places], of_other[places])
    return total / len(codes), influences / len(codes)


def _order_metric(name: str, label: str, of_curve: OfCurve) -> Metric:
    found = partial(_one_against_rest, of_curve)
    return Metric(
        name,
        label,
        "classification",
        lambda outcome: both[0] if (both := found(outcome)) else None,
        lambda outcome: both[1] if (both := found(outcome)) else np.zeros(len(outcome.truth)),
        _SHARES,
        needs="y_score",
        effective_rows=balanced_rows,
    )


def _log_losses(probabilities: Array, of_truth: Array) -> Array:
    return -np.log(np.maximum(of_truth, _LEAST_PROBABILITY))


def _brier_losses(probabilities: Array, of_truth: Array) -> Array:
    """Summed over the classes; for two, halved, as is usual."""
    total = np.square(probabilities, dtype=np.float64).sum(axis=1) - 2 * of_truth + 1
    return total / 2 if probabilities.shape[1] == 2 else total


def _loss_metric(name: str, label: str, of_rows: Callable[[Array, Array], Array]) -> Metric:
    def losses(outcome: Outcome) -> Array:
        assert outcome.y_score is not None
        of_truth = outcome.y_score[np.arange(len(outcome.truth)), outcome.truth]
        return of_rows(outcome.y_score, of_truth.astype(np.float64))

    return Metric(
        name,
        label,
        "classification",
        lambda outcome: outcome.mean(losses(outcome)) if outcome.is_probability else None,
        lambda outcome: losses(outcome) / outcome.rows,
        _SHARES,
        higher_is_better=False,
        needs="y_score",
    )


SCORE_METRICS = (
    _order_metric("roc_auc", "ROC AUC", _roc_auc),
    _order_metric("average_precision", "average precision", _average_precision),
    _loss_metric("log_loss", "log loss", _log_losses),
    _loss_metric("brier", "Brier score", _brier_losses),
)
