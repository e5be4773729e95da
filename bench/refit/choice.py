"""Which model of a stored run to refit."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bench.errors import InputError, unknown
from bench.read.names import loosen
from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.stats import summary
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.summary import Result

MAX_LISTED = 10


@dataclass(frozen=True)
class Choice:
    """Which model of a run to refit, and what the run does not store."""

    experiment: str | None = None
    target: str | None = None
    row: int | None = None  # of results.csv, from 1
    best: bool = False  # even if another is recommended
    data: Any = None  # the training data, if it has moved or was a frame
    estimator: Any = None  # the chosen model's object, if it came from Python
    estimators: Mapping[str, Any] = field(default_factory=dict)  # or all of the run's, by name


def chosen(run: Run, choice: Choice, *, best: bool = False) -> tuple[DatasetKey, Result, str]:
    """The data set, the model, and what that is, such as "the best model"."""
    if choice.best and choice.row is not None:
        raise InputError("give only one of --best and --row")
    if choice.row is not None:
        listed = listed_results(run)
        if not 1 <= choice.row <= len(listed):
            raise InputError(f"--row takes a row of results.csv, from 1 to {len(listed)}")
        result = listed[choice.row - 1]
        if result.status != "ok":
            raise InputError(f"row {choice.row} has the status {result.status}; choose an ok one")
        key = result.key[0]
        if key not in _named(run, choice):
            raise InputError(
                f"row {choice.row} is of {_options(key)}; --row counts all of results.csv"
            )
        return key, result, f"row {choice.row}"
    key, role = _dataset(run, choice), "the best model"
    if not (best or choice.best):
        if recommended := Analysis(run, key, Question()).recommended:
            return key, recommended, "the recommended model"
        role += ", though none is recommended"
    return key, winner(run, key, run.experiment(key).holdout_seeds[0]), role


def listed_results(run: Run) -> list[Result]:
    """In the order of results.csv."""
    return [result for key in run.datasets for result in summary.results(run, key)]


def winner(run: Run, dataset: DatasetKey, holdout: int | None) -> Result:
    if (found := summary.winner(run, dataset, holdout)) is None:
        raise InputError(f"{run.folder} has no finished model for {dataset.target!r}")
    return found


def _dataset(run: Run, choice: Choice) -> DatasetKey:
    if not run.finished:
        raise InputError(
            f"{run.folder} was cut short, so it has no winner; resume it, or use --row"
        )
    if len(datasets := _named(run, choice)) != 1:
        ways = "; ".join(map(_options, datasets[:MAX_LISTED]))
        more = "; ..." if datasets[MAX_LISTED:] else ""
        raise InputError(f"this run has {len(datasets)} winners, so choose one: {ways}{more}")
    return datasets[0]


def _named(run: Run, choice: Choice) -> list[DatasetKey]:
    """The data sets that the choice's experiment and target leave."""
    datasets = list(run.datasets)
    for kind, wanted in (("experiment", choice.experiment), ("target", choice.target)):
        names = list(dict.fromkeys(getattr(dataset, kind) for dataset in datasets))
        if wanted is not None:
            datasets = [p for p in datasets if loosen(getattr(p, kind)) == loosen(wanted)]
            if not datasets:
                raise unknown(kind, wanted, names)
    return datasets


def _options(key: DatasetKey) -> str:
    return shlex.join(["--experiment", key.experiment, "--target", key.target])
