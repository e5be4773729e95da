"""Metrics of predicted classes."""

from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np

from bench.metrics.metric import Array, Baseline, Metric, Outcome

Rate: TypeAlias = Literal["precision", "recall", "f1"]
# Over the classes in either array, those in the truth, or the positive one alone.
Average: TypeAlias = Literal["macro", "balanced", "positive"]

# A count below this is rounding error.
NO_ROWS = 1e-9

# Guessing with shares q gives a class of share p a precision of p and a recall of q. So macro
# precision and recall are 1/k for any q, and macro F1 is greatest, also 1/k, where q is p.
_GUESSING = Baseline("guessing each class in proportion")
_COMMONEST = Baseline("always predicting the commonest class", lambda o: int(o.counts[1].argmax()))
_POSITIVE = Baseline("always predicting the positive class", lambda o: o.positive or 0)


def _ratio(above: Any, below: Any) -> Array:
    """0/0 counts as 0."""
    return above / np.where(below > NO_ROWS, below, np.inf)


def _step(outcome: Outcome) -> float:
    """What the jackknife takes away: a whole row or, since weights may be small, a sliver."""
    return 1 if outcome.weights is None else 1e-5


def _accuracy(outcome: Outcome) -> float:
    hits, actual, _ = outcome.counts
    return hits.sum() / actual.sum()


def _accuracy_influence(outcome: Outcome) -> Array:
    return (outcome.truth == outcome.predicted) / outcome.rows


def _class_rates(rate: Rate, hits: Array, actual: Array, predicted: Array) -> Array:
    if rate == "f1":
        return _ratio(2 * hits, actual + predicted)
    return _ratio(hits, actual if rate == "recall" else predicted)


def _averaged(rate: Rate, average: Average, outcome: Outcome) -> float:
    _, actual, predicted = outcome.counts
    rates = _class_rates(rate, *outcome.counts)
    if average == "positive":
        return float(rates[outcome.positive])
    return rates.sum() / np.count_nonzero(actual if average == "balanced" else actual + predicted)


def _averaged_influence(rate: Rate, average: Average, outcome: Outcome) -> Array:
    """The jackknife: what the score loses without the row. A row touches at most two classes."""
    # Four versions of the counts: whole, and less a true positive, a false negative or a false
    # positive.
    removed = np.array([[0, 1, 0, 0], [0, 1, 1, 0], [0, 1, 0, 1]]) * _step(outcome)
    hits, actual, predicted = np.array(outcome.counts)[:, None] - removed[:, :, None]
    terms = _class_rates(rate, hits, actual, predicted)
    if average == "positive":
        terms = terms * (np.arange(outcome.classes) == outcome.positive)
    else:
        # A class leaves the average with its last row.
        counted = (actual if average == "balanced" else actual + predicted) > NO_ROWS
        terms = (terms - terms[0, counted[0]].mean()) * counted / counted[0].sum()
    hit, miss, false_alarm = (terms[0] - terms[1:]) / _step(outcome)
    truth, guess = outcome.truth, outcome.predicted
    return np.where(truth == guess, hit[truth], miss[truth] + false_alarm[guess])


def _averaged_rows(rate: Rate, average: Average, outcome: Outcome) -> float:
    counts = outcome.counts[2 if rate == "precision" else 1]
    if average == "positive":
        return float(counts[outcome.positive])
    return np.count_nonzero(counts) ** 2 / (1 / counts[counts > 0]).sum()


balanced_rows = partial(_averaged_rows, "recall", "balanced")


def _mcc_without(outcome: Outcome, step: float, truth: Any, guess: Any) -> Array:
    """Matthews's correlation, once `step` is taken from the confusion matrix at each such cell."""
    hits, actual, predicted = (counts.astype(np.float64) for counts in outcome.counts)
    rows = actual.sum() - step

    def dot(first: Array, at_first: Any, second: Array, at_second: Any) -> Array:
        lost = step * (first[at_second] + second[at_first]) - step**2 * (at_first == at_second)
        return first @ second - lost

    correct = hits.sum() - step * (truth == guess)
    covariance = correct * rows - dot(actual, truth, predicted, guess)
    spreads = (rows**2 - dot(c, at, c, at) for c, at in ((actual, truth), (predicted, guess)))
    first, second = (np.where(spread > 1e-12 * rows**2, spread, 0) for spread in spreads)
    return _ratio(covariance, np.sqrt(first * second))


def _mcc(outcome: Outcome) -> float:
    return float(_mcc_without(outcome, 0, 0, 0))


def _mcc_influence(outcome: Outcome) -> Array:
    step = _step(outcome)
    return (_mcc(outcome) - _mcc_without(outcome, step, outcome.truth, outcome.predicted)) / step


def _class_metric(name: str, label: str, rate: Rate, average: Average) -> Metric:
    return Metric(
        name,
        label,
        "classification",
        partial(_averaged, rate, average),
        partial(_averaged_influence, rate, average),
        _POSITIVE if average == "positive" else _GUESSING,
        needs_positive=average == "positive",
        is_one_sided=rate == "precision" or (rate, average) == ("recall", "positive"),
        always_shown=average == "macro",
        headline=(rate, average) == ("f1", "macro"),
        effective_rows=partial(_averaged_rows, rate, average),
    )


LABEL_METRICS = (
    Metric(
        "accuracy",
        "accuracy",
        "classification",
        _accuracy,
        _accuracy_influence,
        _COMMONEST,
        always_shown=True,
        headline=True,
        effective_rows=lambda outcome: outcome.rows,
    ),
    _class_metric("balanced_accuracy", "balanced accuracy", "recall", "balanced"),
    _class_metric("precision", "macro precision", "precision", "macro"),
    _class_metric("recall", "macro recall", "recall", "macro"),
    _class_metric("f1", "macro F1", "f1", "macro"),
    _class_metric("positive_precision", "positive precision", "precision", "positive"),
    _class_metric("positive_recall", "positive recall", "recall", "positive"),
    _class_metric("positive_f1", "positive F1", "f1", "positive"),
    Metric(
        "mcc",
        "MCC",
        "classification",
        _mcc,
        _mcc_influence,
        _COMMONEST,
        lowest=-1,
        effective_rows=balanced_rows,
    ),
)
