"""What a metric is, and the outcome that it scores.

A row's influence is how much it moves the score. The sum of the squared influences estimates the
score's variance over test sets; the same sum over the differences of two models' influences does so
for their paired difference.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.interface import Task

Array: TypeAlias = NDArray[Any]

MAX_CONFUSION_CLASSES = 50


@dataclass(frozen=True)
class Outcome:
    """A model's answers for some test rows. Class labels are codes from 0."""

    truth: Array
    predicted: Array
    classes: int  # 0 for regression
    positive: int | None = None
    y_score: Array | None = None  # a column for each class, higher where it is likelier
    is_probability: bool = False  # of y_score
    weights: Array | None = None  # with a mean of 1
    clusters: Array | None = None  # rows with the same number are not independent
    repeats: Array | None = None  # row i stands for this many equal rows

    @classmethod
    def of_counts(cls, confusion: Array, positive: int | None) -> "Outcome":
        """From a confusion matrix, with a row for each cell."""
        truth, predicted = confusion.nonzero()
        return cls(truth, predicted, len(confusion), positive, repeats=confusion[truth, predicted])

    @property
    def mass(self) -> Array | None:
        """How much each row counts; None if each counts once."""
        return self.weights if self.repeats is None else self.repeats

    @property
    def rows(self) -> float:
        return len(self.truth) if self.repeats is None else float(self.repeats.sum())

    def mean(self, values: Array) -> float:
        return float(np.average(values, weights=self.mass))

    @cached_property
    def confusion(self) -> Array | None:
        """True class by predicted; None for regression and past MAX_CONFUSION_CLASSES."""
        size = self.classes
        if not 0 < size <= MAX_CONFUSION_CLASSES:
            return None
        cells = self.truth.astype(np.intp) * size + self.predicted
        return np.bincount(cells, self.mass, size * size).reshape(size, size)

    @cached_property
    def counts(self) -> tuple[Array, Array, Array]:
        """For each class: its true positives, its rows, and the rows predicted to be of it."""
        if self.confusion is not None:
            return self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0)
        count = partial(np.bincount, minlength=self.classes)
        hits = (self.truth == self.predicted) * (1 if self.mass is None else self.mass)
        actual, predicted = count(self.truth, self.mass), count(self.predicted, self.mass)
        return count(self.truth, hits), actual, predicted

    @cached_property
    def errors(self) -> Array:
        return self.truth.astype(np.float64) - self.predicted

    @cached_property
    def mean_squared_error(self) -> float:
        return self.mean(np.square(self.errors))


@dataclass(frozen=True)
class Baseline:
    """The way to score best on a metric while ignoring the features."""

    description: str
    # Its prediction, or y_score, for every row. Without one it guesses, and scores 1 over the
    # number of classes.
    constant: Callable[[Outcome], Any] | None = None


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    task: Task
    value: Callable[[Outcome], float | None]  # None where it is undefined
    influence: Callable[[Outcome], Array]  # of a row of weight 1, up to a constant
    baseline: Baseline
    higher_is_better: bool = True  # a perfect score is then 1, and otherwise 0
    lowest: float = 0  # of a metric with `effective_rows`
    needs: Literal["predicted", "y_score"] = "predicted"
    needs_positive: bool = False  # it is for two classes only
    # A threshold that hardly ever, or always, predicts one class would be best by it.
    is_one_sided: bool = False
    in_target_units: bool = False
    always_shown: bool = False  # beside the ranking metric, where there is room for several
    headline: bool = False  # the same, where there is room for only one or two
    # For a bounded score: how many rows a plain share as precise as it would have.
    effective_rows: Callable[[Outcome], float] | None = None

    # For a test of no difference between two models, where that is not the same as `influence`.
    paired_influence: Callable[[Outcome], Array] | None = None

    @property
    def sign(self) -> int:
        """A score times this is higher where it is better."""
        return 1 if self.higher_is_better else -1

    def applies_to(self, task: Task, classes: int) -> bool:
        return self.task == task and (classes == 2 or not self.needs_positive)

    def influences(self, outcome: Outcome, *, paired: bool = False) -> Array:
        values = ((paired and self.paired_influence) or self.influence)(outcome)
        values = values - outcome.mean(values)
        return values if outcome.weights is None else values * outcome.weights
