"""Refitting a run's winner and applying it to new rows."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from backends import catalogue
from backends.registry import DeclinedError
from bench.errors import InputError, unknown
from bench.execute.inline import InlineExecutor
from bench.measure.trial import Offer, PlugIn, Trial
from bench.prepare.inputs import PrepareJob, prepare
from bench.prepare.splits import split_rows
from bench.runs import summary
from bench.runs.records import Config, Fold, Problem
from bench.runs.run import Run
from bench.suite.overrides import FRAME
from bench.suite.plug_ins import import_class
from bench.sweep.platform import Platform, find_platform
from bench.sweep.subjects import Subject, make_subjects, most_rows
from bench.tables.build import features_for
from bench.tables.sources import BUILT_IN, read_source


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Which model of a run to refit, and on what."""

    experiment: str | None = None
    target: str | None = None
    row: int | None = None  # of results.csv, from 1; otherwise the winner
    spread: bool = False  # also refit for every other hold-out
    data: Any = None  # the training data, if it has moved
    backend: str | None = None  # otherwise the run's


def predict(run: Run, rows: Any, choice: Choice) -> pd.DataFrame:
    """A prediction for each of `rows`, in their order, in a column named after the target."""
    problem, config = _chosen(run, choice)
    holdouts, info = summary.holdout_seeds(run, problem), run.tables[problem]
    if choice.spread and len(holdouts) < 2:
        raise InputError("--spread needs a suite with several seeds in [select.holdout]")
    features = features_for(read_source(rows), info)
    asked = run.start.requested_backend if run.start.backend == "gpu" else "cpu"
    platform = find_platform(choice.backend or asked, InlineExecutor())
    subject = _subject(run, problem, choice.data, platform)
    each = np.array(
        [
            _refit(subject, config or _winner(run, problem, holdout), holdout, features, platform)
            for holdout in (holdouts if choice.spread else holdouts[:1])
        ]
    )
    first = np.array(info.classes, object)[each[0]] if info.classes else each[0]
    predictions = pd.DataFrame({problem.target: first})
    if choice.spread:
        low, high = each.min(axis=0), each.max(axis=0)
        moves = {"lowest": low, "highest": high, "range": high - low}
        for name, values in (
            {"agreement": (each == each[0]).mean(0)} if info.classes else moves
        ).items():
            predictions[f"{problem.target}_{name}"] = values
    return predictions


def _chosen(run: Run, choice: Choice) -> tuple[Problem, Config | None]:
    if choice.row is not None:
        listed = [(p, result) for p in run.tables for result in summary.results(run, p)]
        if not 1 <= choice.row <= len(listed):
            raise InputError(f"--row takes a row of results.csv, from 1 to {len(listed)}")
        problem, result = listed[choice.row - 1]
        if result.status != "ok":
            raise InputError(f"row {choice.row} has the status {result.status}; choose an ok one")
        return problem, result.config
    problems = list(run.tables)
    for kind, wanted in (("experiment", choice.experiment), ("target", choice.target)):
        names = list(dict.fromkeys(getattr(problem, kind) for problem in problems))
        if wanted is not None and wanted not in names:
            raise unknown(kind, wanted, names)
        problems = [p for p in problems if wanted in (None, getattr(p, kind))]
    if len(problems) != 1:
        ways = "; ".join(f"--experiment {p.experiment} --target {p.target}" for p in problems)
        raise InputError(f"this run has {len(problems)} winners, so choose one: {ways}")
    return problems[0], None


def _winner(run: Run, problem: Problem, holdout: int | None) -> Config:
    if (winner := summary.winner(run, problem, holdout)) is None:
        raise InputError(f"{run.folder} has no finished model for {problem.target!r}")
    return winner.config


def _subject(run: Run, problem: Problem, data: Any, platform: Platform) -> Subject:
    experiment = run.experiment(problem)
    if data is None:
        if experiment.data == FRAME:
            raise InputError("this run's data was a data frame; give it again with --data")
        data = experiment.data if experiment.data in BUILT_IN else Path(run.folder, experiment.data)
        if isinstance(data, Path) and not data.exists():
            raise InputError(f"the run's data is no longer at {data}; give its place with --data")
    source = read_source(data, most_rows(experiment))
    only = replace(experiment, target=tuple(dict.fromkeys([*experiment.targets, problem.target])))
    subjects = make_subjects(only, source, InlineExecutor(), platform.engines)
    subject = next(subject for subject in subjects if subject.problem == problem)
    if subject.table.info.digest != run.tables[problem].digest:
        raise InputError(f"{source.name} is not the data that this run was made with")
    return subject


def _refit(
    subject: Subject, config: Config, holdout: int | None, new: pd.DataFrame, platform: Platform
) -> NDArray[Any]:
    experiment, table = subject.experiment, subject.table
    seed = experiment.split.seeds[0] if holdout is None else holdout
    fold = Fold(phase="final", holdout=holdout, seed=seed)
    train = np.arange(len(table.y)) if holdout is None else split_rows(table, experiment, fold)[0]
    job = PrepareJob(experiment, fold, config.scale, [config.pca or 0], platform.engines)
    unknown_y = np.zeros(len(new))
    inputs = prepare(table.info, table.features.take(train), new, table.y[train], unknown_y, job)
    plug_in = None
    if config.model not in catalogue.MODELS:
        on_gpu = any(grid.gpu for grid in experiment.models if grid.name == config.model)
        plug_in = PlugIn(import_class(config.model), on_gpu)
    try:
        trial = Trial(
            inputs, config, seed, Offer(platform.engines, False, plug_in), platform.machine.cores
        )
    except DeclinedError as reason:
        raise InputError(f"{config.model} cannot be refitted: {reason}") from None
    (x, y, x_new), _ = trial.move(trial.x_train, inputs.y_train, trial.x_test)
    with warnings.catch_warnings(action="ignore"):
        estimator = trial.estimator()
        estimator.fit(x, y)
        return trial.fetch(estimator.predict(x_new))[0]
