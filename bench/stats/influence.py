"""A stored case's test rows, and how much they move its score."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from bench.metrics import METRICS, Array, Outcome
from bench.records.run import Run
from bench.records.schema import Case, DatasetInfo
from bench.records.store import PREDICTIONS, Predictions


def predictions_of(run: Run) -> Predictions:
    """The run's predictions, indexed again only when their file has changed."""
    path = run.folder / PREDICTIONS
    stat = path.stat() if path.is_file() else None
    return _indexed(run.folder.absolute(), stat and (stat.st_size, stat.st_mtime_ns))


@lru_cache(maxsize=8)
def _indexed(folder: Path, _version: object) -> Predictions:
    return Predictions(folder)


def influences(info: DatasetInfo, metric: str, truth: Array, predicted: Array) -> Array:
    return METRICS[metric].influences(Outcome(truth, predicted, len(info.classes), info.positive))


def outcome_of(run: Run, case: Case) -> Outcome | None:
    """From the case's confusion matrix, or else its predictions; None if neither was kept."""
    info = run.datasets[case.dataset]
    if case.confusion:
        confusion = np.array(case.confusion)
        cells = confusion.nonzero()
        return Outcome(
            cells[0], cells[1], len(info.classes), info.positive, repeats=confusion[cells]
        )
    stored = predictions_of(run)
    truth, predicted = stored.truth(case), stored.predicted(case)
    if truth is None or predicted is None:
        return None
    return Outcome(truth, predicted, len(info.classes), info.positive)


def row_variance(outcome: Outcome, metric: str) -> float:
    """The variance of a score over test sets."""
    squares = METRICS[metric].influences(outcome) ** 2
    return float((squares if outcome.repeats is None else squares * outcome.repeats).sum())
