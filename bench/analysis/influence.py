"""How much each test row moves a score.

The sum of the squared influences estimates the score's variance over test sets. The same sum over
the differences of two models' influences does so for their gap, which is what makes a test paired.
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

from bench.runs.files import PREDICTIONS, Predictions
from bench.runs.records import Case, TableInfo
from bench.runs.run import Run
from bench.scoring import REGRESSION_METRICS, Array, class_counts, class_rate


def predictions_of(run: Run) -> Predictions:
    """The run's predictions, indexed again only when their file has changed."""
    path = run.folder / PREDICTIONS
    stat = path.stat() if path.is_file() else None
    return _indexed(run.folder.absolute(), stat and (stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=8)
def _indexed(folder: Path, _version: object) -> Predictions:
    return Predictions(folder)


def influences(
    table: TableInfo, metric: str, truth: Array, predicted: Array, repeats: Array | None = None
) -> Array:
    """Each row's influence on the metric, centred. Row i stands for repeats[i] equal rows."""
    if metric in REGRESSION_METRICS:
        values = _on_errors(metric, truth.astype(np.float64), predicted)
    else:
        values = _on_classes(
            table, metric, truth.astype(np.intp), predicted.astype(np.intp), repeats
        )
    return values - np.average(values, weights=repeats)


def row_variance(run: Run, case: Case, metric: str) -> float | None:
    """The variance of a case's score over test sets, or None if too little was kept."""
    table = run.tables[case.problem]
    if case.confusion:
        confusion = np.array(case.confusion)
        true_class, called_class = confusion.nonzero()
        repeats = confusion[true_class, called_class]
        values = influences(table, metric, true_class, called_class, repeats)
        return float((repeats * values**2).sum())
    stored = predictions_of(run)
    truth, predicted = stored.truth(case), stored.predicted(case)
    if truth is None or predicted is None:
        return None
    return float(np.square(influences(table, metric, truth, predicted)).sum())


def _on_errors(metric: str, truth: Array, predicted: Array) -> Array:
    """The delta method."""
    errors, rows = truth - predicted, len(truth)
    if metric == "mae":
        return np.abs(errors) / rows
    squared = errors**2
    if metric == "rmse":
        return squared / (2 * rows * np.sqrt(squared.mean()) or 1)
    spread = (truth - truth.mean()) ** 2
    total = spread.sum() or np.inf
    return (squared.sum() / total * spread - squared) / total


def _on_classes(
    table: TableInfo, metric: str, truth: Array, predicted: Array, repeats: Array | None
) -> Array:
    """The jackknife: what the score loses without the row. A row touches at most two classes."""
    right = truth == predicted
    if metric == "accuracy":
        return right / (len(truth) if repeats is None else repeats.sum())
    classes = len(table.classes)
    # Four versions of the counts: whole, less a hit, less a miss, less a false call.
    hits, actual, called = class_counts(truth, predicted, classes, repeats)
    hits = hits - np.array([[0], [1], [0], [0]])
    actual = actual - np.array([[0], [1], [1], [0]])
    called = called - np.array([[0], [1], [0], [1]])
    balanced = metric == "balanced_accuracy"
    rate = "recall" if balanced else metric.removeprefix("positive_")
    terms = class_rate(rate, hits, actual, called)
    if metric.startswith("positive_"):
        terms = terms * (np.arange(classes) == table.positive)
    else:
        # A class leaves the average with its last row.
        counted = (actual if balanced else actual + called) > 0
        terms = (terms - terms[0, counted[0]].mean()) * counted / counted[0].sum()
    hit, miss, false_call = terms[0] - terms[1:]
    return miss[truth] + false_call[predicted] + right * (hit - miss - false_call)[truth]
