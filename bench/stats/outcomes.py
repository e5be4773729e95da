"""A stored case's predictions and true values."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from bench.metrics import Outcome
from bench.records.run import Run
from bench.records.schema import Case
from bench.records.store import PREDICTIONS, Predictions


def predictions_of(run: Run) -> Predictions:
    """The run's predictions, indexed again only when their file has changed."""
    path = run.folder / PREDICTIONS
    stat = path.stat() if path.is_file() else None
    return _indexed(run.folder.absolute(), (stat.st_size, stat.st_mtime_ns) if stat else None)


@lru_cache(maxsize=8)
def _indexed(folder: Path, _version: object) -> Predictions:
    return Predictions(folder)


def outcome_of(run: Run, case: Case) -> Outcome | None:
    """The outcome from the case's confusion matrix or predictions; None without either."""
    info = run.datasets[case.dataset]
    if case.confusion:
        confusion = np.array(case.confusion)
        rows, columns = confusion.nonzero()
        repeats = confusion[rows, columns]
        return Outcome(rows, columns, len(info.classes), info.positive, repeats=repeats)
    stored = predictions_of(run)
    truth, predicted = stored.truth(case), stored.predicted(case)
    if truth is None or predicted is None:
        return None
    return Outcome(truth, predicted, len(info.classes), info.positive)
