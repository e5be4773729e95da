"""Every metric, equal to scikit-learn's. A new one is an entry in METRICS.

A row's influence is how much it moves the score. The sum of the squared influences estimates the
score's variance over test sets; the same sum over the differences of two models' influences does so
for their paired difference.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import isfinite, sqrt
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.interface import Task

Array: TypeAlias = NDArray[Any]
Rate: TypeAlias = Literal["precision", "recall", "f1"]
# Over the classes in either array, those in the truth, or the positive one alone.
Average: TypeAlias = Literal["macro", "balanced", "positive"]

MAX_CONFUSION_CLASSES = 50
# A prediction this many times the largest true value has diverged: the truth is lost in rounding
# its error.
DIVERGED = 2.0**53


@dataclass(frozen=True)
class Outcome:
    """A model's answers for some test rows. Class labels are codes from 0."""

    truth: Array
    predicted: Array
    classes: int  # 0 for regression
    positive: int | None = None
    y_score: Array | None = None  # a column for each class, higher where it is likelier
    repeats: Array | None = None  # row i stands for this many equal rows

    @classmethod
    def of_counts(cls, confusion: Array, positive: int | None) -> "Outcome":
        """From a confusion matrix, with a row for each cell."""
        truth, predicted = confusion.nonzero()
        return cls(truth, predicted, len(confusion), positive, repeats=confusion[truth, predicted])

    @cached_property
    def confusion(self) -> Array | None:
        """True class by predicted; None for regression and past MAX_CONFUSION_CLASSES."""
        size = self.classes
        if not 0 < size <= MAX_CONFUSION_CLASSES:
            return None
        cells = self.truth.astype(np.intp) * size + self.predicted
        return np.bincount(cells, self.repeats, size * size).reshape(size, size)

    @cached_property
    def counts(self) -> tuple[Array, Array, Array]:
        """For each class: its true positives, its rows, and the rows predicted to be of it."""
        if self.confusion is not None:
            return self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        count = partial(np.bincount, minlength=self.classes)
        hits = (self.truth == self.predicted) * (1 if self.repeats is None else self.repeats)
        actual, predicted = count(self.truth, self.repeats), count(self.predicted, self.repeats)
        return count(self.truth, hits), actual, predicted

    @cached_property
    def errors(self) -> Array:
        return self.truth.astype(np.float64) - self.predicted

    @cached_property
    def mean_squared_error(self) -> float:
        return float(np.square(self.errors).mean())


@dataclass(frozen=True)
class Baseline:
    """The way to score best on a metric while ignoring the features."""

    description: str
    # Its prediction for every row. Without one it guesses, and scores 1 over the number of classes.
    constant: Callable[[Outcome], float] | None = None


# Guessing with shares q gives a class of share p a precision of p and a recall of q. So macro
# precision and recall are 1/k for any q, and macro F1 is greatest, also 1/k, where q is p.
_GUESSING = Baseline("guessing each class in proportion")
_COMMONEST = Baseline("always predicting the commonest class", lambda o: int(o.counts[1].argmax()))
_POSITIVE = Baseline("always predicting the positive class", lambda o: o.positive or 0)
_MEAN = Baseline("always predicting the mean", lambda o: o.truth.mean(dtype=np.float64))
_MEDIAN = Baseline("always predicting the median", lambda o: float(np.median(o.truth)))


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    task: Task
    value: Callable[[Outcome], float | None]  # None where it is undefined
    # Each row's, up to a constant. Without it there are no intervals or ties, so no ranking by it.
    influence: Callable[[Outcome], Array] | None
    baseline: Baseline | None = None  # each metric that can rank has one
    higher_is_better: bool = True  # a perfect score is then 1, and otherwise 0
    needs: Literal["predicted", "y_score"] = "predicted"
    needs_positive: bool = False  # it is for two classes only
    in_target_units: bool = False
    always_shown: bool = False  # beside the ranking metric, where there is room for several
    headline: bool = False  # the same, where there is room for only one or two
    # For a share of rows, from 0 to 1: how many rows a plain share as precise as it would have.
    effective_rows: Callable[[Outcome], float] | None = None

    @property
    def sign(self) -> int:
        """A score times this is higher where it is better."""
        return 1 if self.higher_is_better else -1

    def applies_to(self, task: Task, classes: int) -> bool:
        return self.task == task and (classes == 2 or not self.needs_positive)

    def influences(self, outcome: Outcome) -> Array:
        assert self.influence, f"{self.name} has no influence function"
        values = self.influence(outcome)
        return values - np.average(values, weights=outcome.repeats)


def _accuracy(outcome: Outcome) -> float:
    hits, actual, _ = outcome.counts
    return hits.sum() / actual.sum()


def _accuracy_influence(outcome: Outcome) -> Array:
    return (outcome.truth == outcome.predicted) / outcome.counts[1].sum()


def _class_rates(rate: Rate, hits: Array, actual: Array, predicted: Array) -> Array:
    """0/0 counts as 0."""
    if rate == "f1":
        return 2 * hits / np.maximum(actual + predicted, 1)
    return hits / np.maximum(actual if rate == "recall" else predicted, 1)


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
    removed = np.array([[0, 1, 0, 0], [0, 1, 1, 0], [0, 1, 0, 1]])
    hits, actual, predicted = np.array(outcome.counts)[:, None] - removed[:, :, None]
    terms = _class_rates(rate, hits, actual, predicted)
    if average == "positive":
        terms = terms * (np.arange(outcome.classes) == outcome.positive)
    else:
        # A class leaves the average with its last row.
        counted = (actual if average == "balanced" else actual + predicted) > 0
        terms = (terms - terms[0, counted[0]].mean()) * counted / counted[0].sum()
    hit, miss, false_alarm = terms[0] - terms[1:]
    truth, guess = outcome.truth, outcome.predicted
    return np.where(truth == guess, hit[truth], miss[truth] + false_alarm[guess])


def _averaged_rows(rate: Rate, average: Average, outcome: Outcome) -> float:
    counts = outcome.counts[2 if rate == "precision" else 1]
    if average == "positive":
        return float(counts[outcome.positive])
    return np.count_nonzero(counts) ** 2 / (1 / counts[counts > 0]).sum()


def _class_metric(name: str, label: str, rate: Rate, average: Average) -> Metric:
    return Metric(
        name,
        label,
        "classification",
        partial(_averaged, rate, average),
        partial(_averaged_influence, rate, average),
        _POSITIVE if average == "positive" else _GUESSING,
        needs_positive=average == "positive",
        always_shown=average == "macro",
        headline=(rate, average) == ("f1", "macro"),
        effective_rows=partial(_averaged_rows, rate, average),
    )


def _roc_auc(outcome: Outcome) -> float | None:
    """The one-vs-rest mean over the classes in the truth. Equal scores count half."""
    present, scores = np.unique(outcome.truth), outcome.y_score
    if scores is None or len(present) < 2 or np.isnan(scores).any():
        return None
    total = 0.0
    for code in present:
        members = outcome.truth == code
        inside, outside = np.sort(scores[members, code]), np.sort(scores[~members, code])
        pairs = outside.searchsorted(inside, "left") + outside.searchsorted(inside, "right")
        total += int(pairs.sum()) / (2 * len(inside) * len(outside))
    return total / len(present)


def _r2(outcome: Outcome) -> float | None:
    error, variance = outcome.mean_squared_error, outcome.truth.var(dtype=np.float64)
    if len(outcome.truth) < 2 or not isfinite(error):
        return None
    # For a constant target, scikit-learn's convention.
    return 1 - error / variance if variance else float(not error)


def _r2_influence(outcome: Outcome) -> Array:
    """By the delta method, as for the errors."""
    truth, squared = outcome.truth.astype(np.float64), outcome.errors**2
    deviations = (truth - truth.mean()) ** 2
    total = deviations.sum() or np.inf
    return (squared.sum() / total * deviations - squared) / total


def _error_metric(
    name: str,
    value: Callable[[Outcome], float],
    influence: Callable[[Outcome], Array],
    baseline: Baseline,
) -> Metric:
    shown = Metric(name, name.upper(), "regression", value, influence, baseline, always_shown=True)
    return replace(shown, higher_is_better=False, in_target_units=True, headline=True)


METRICS: Mapping[str, Metric] = {
    metric.name: metric
    for metric in (
        Metric(
            "accuracy",
            "accuracy",
            "classification",
            _accuracy,
            _accuracy_influence,
            _COMMONEST,
            always_shown=True,
            headline=True,
            effective_rows=lambda outcome: outcome.counts[1].sum(),
        ),
        _class_metric("balanced_accuracy", "balanced accuracy", "recall", "balanced"),
        _class_metric("precision", "macro precision", "precision", "macro"),
        _class_metric("recall", "macro recall", "recall", "macro"),
        _class_metric("f1", "macro F1", "f1", "macro"),
        _class_metric("positive_precision", "positive precision", "precision", "positive"),
        _class_metric("positive_recall", "positive recall", "recall", "positive"),
        _class_metric("positive_f1", "positive F1", "f1", "positive"),
        Metric(
            "r2", "R²", "regression", _r2, _r2_influence, _MEAN, always_shown=True, headline=True
        ),
        _error_metric(
            "rmse",
            lambda o: sqrt(o.mean_squared_error),
            lambda o: o.errors**2 / (2 * len(o.errors) * sqrt(o.mean_squared_error) or 1),
            _MEAN,
        ),
        _error_metric(
            "mae",
            lambda o: np.abs(o.errors).mean(),
            lambda o: np.abs(o.errors) / len(o.errors),
            _MEDIAN,
        ),
        Metric("roc_auc", "ROC AUC", "classification", _roc_auc, None, needs="y_score"),
    )
}
RANKING_METRICS = tuple(name for name, metric in METRICS.items() if metric.influence)
# Every case has these; only the diagnostics of the top models have the others.
SEARCH_METRICS = tuple(name for name, metric in METRICS.items() if metric.needs == "predicted")
DIAGNOSTIC_METRICS = tuple(name for name in METRICS if name not in SEARCH_METRICS)
DEFAULT_METRIC: Mapping[Task, str] = {"classification": "f1", "regression": "r2"}


def metrics_for(task: Task, classes: int) -> tuple[str, ...]:
    """Those that such a target can be ranked by."""
    return tuple(name for name in RANKING_METRICS if METRICS[name].applies_to(task, classes))


def score(
    truth: Array, predicted: Array, classes: int, positive: int | None, y_score: Array | None = None
) -> tuple[dict[str, float], Array | None]:
    """Every metric that is defined, and the confusion matrix as `Outcome` gives it.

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
    outcome = Outcome(truth, predicted, classes, positive, y_score)
    task = "classification" if classes else "regression"
    with np.errstate(over="ignore", invalid="ignore"):
        values = {
            name: metric.value(outcome)
            for name, metric in METRICS.items()
            if metric.task == task and (positive is not None or not metric.needs_positive)
        }
    defined = {name: float(v) for name, v in values.items() if v is not None and isfinite(v)}
    return defined, outcome.confusion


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
