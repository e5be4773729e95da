"""Refitting a run's winner and applying it to new rows."""

import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray
from rich.console import Console

from backends import catalogue
from bench.errors import InputError, unknown
from bench.execute.inline import InlineExecutor
from bench.execute.tasks import describe
from bench.measure.trial import Offer, PlugIn, Trial
from bench.parity.check import Check
from bench.prepare.inputs import PrepareJob, prepare
from bench.prepare.splits import split_rows
from bench.runs import summary
from bench.runs.records import Config, Fold, Problem
from bench.runs.run import Run
from bench.suite.overrides import FRAME
from bench.suite.plug_ins import import_class, version_of
from bench.sweep import workplace
from bench.sweep.parity import cleaning_checks, sweep_checks, verified
from bench.sweep.platform import Platform, find_platform
from bench.sweep.subjects import Subject, make_subjects, most_rows
from bench.tables.build import features_for
from bench.tables.names import loosen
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
    source = read_source(rows)
    features = features_for(source, info)
    for note in source.notes:  # such as skipped empty rows, which get no prediction
        print(f"{source.name}: {note}", file=sys.stderr)
    asked = run.start.requested_backend if run.start.backend == "gpu" else "cpu"
    platform = find_platform(choice.backend or asked, InlineExecutor())
    platform = _verified(platform, cleaning_checks([run.experiment(problem)]))
    subject = _subject(run, problem, choice.data, platform)
    configs = {
        holdout: config or _winner(run, problem, holdout)
        for holdout in (holdouts if choice.spread else holdouts[:1])
    }
    models = {config.model for config in configs.values()}
    platform = _verified(platform, sweep_checks([subject], models))
    each = np.array(
        [_refit(run, subject, c, holdout, features, platform) for holdout, c in configs.items()]
    )
    first = np.array(info.classes, object)[each[0]] if info.classes else each[0]
    predictions = pd.DataFrame({problem.target: first})
    if choice.spread:
        moves = {"lowest": each.min(0), "highest": each.max(0), "range": np.ptp(each, 0)}
        if info.classes:
            moves = {"agreement": (each == each[0]).mean(0)}
        for name, values in moves.items():
            predictions[f"{problem.target}_{name}"] = values
    return predictions


def _verified(platform: Platform, checks: Iterable[Check]) -> Platform:
    if platform.backend == "cpu":
        return platform
    with workplace.local_workers(platform.machine.cores, early=0) as executor:
        return verified(platform, checks, executor, Console(stderr=True, highlight=False))


def _chosen(run: Run, choice: Choice) -> tuple[Problem, Config | None]:
    if choice.row is not None:
        listed = [(p, result) for p in run.tables for result in summary.results(run, p)]
        if not 1 <= choice.row <= len(listed):
            raise InputError(f"--row takes a row of results.csv, from 1 to {len(listed)}")
        problem, result = listed[choice.row - 1]
        if result.status != "ok":
            raise InputError(f"row {choice.row} has the status {result.status}; choose an ok one")
        return problem, result.config
    if not run.finished:
        raise InputError(
            f"{run.folder} was cut short, so it has no winner; resume it, or use --row"
        )
    problems = list(run.tables)
    for kind, wanted in (("experiment", choice.experiment), ("target", choice.target)):
        names = list(dict.fromkeys(getattr(problem, kind) for problem in problems))
        if wanted is not None:
            problems = [p for p in problems if loosen(getattr(p, kind)) == loosen(wanted)]
            if not problems:
                raise unknown(kind, wanted, names)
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
    run: Run,
    subject: Subject,
    config: Config,
    holdout: int | None,
    new: pd.DataFrame,
    platform: Platform,
) -> NDArray[Any]:
    experiment, table = subject.experiment, subject.table
    seed = experiment.split.seeds[0] if holdout is None else holdout
    fold = Fold(phase="final", holdout=holdout, seed=seed)
    train = np.arange(len(table.y)) if holdout is None else split_rows(table, experiment, fold)[0]
    job = PrepareJob(experiment, fold, config.scale, [config.pca or 0], platform.engines)
    offer = Offer(
        platform.engines,
        plug_in=_plug_in(run, subject, config.model),
        standardise_target=config.model in experiment.standardise_target,
    )
    try:
        with warnings.catch_warnings(action="ignore"):
            known, unknown_y = table.features.take(train), np.zeros(len(new))
            inputs = prepare(table.info, known, new, table.y[train], unknown_y, job)
            trial = Trial(inputs, config, seed, offer, platform.machine.cores)
            (x, y, x_new), _ = trial.move(trial.x_train, trial.target.values, trial.x_test)
            estimator = trial.estimator()
            estimator.fit(x, y)
            return trial.fetch(estimator.predict(x_new))[0]
    except Exception as error:  # a user's model may raise anything
        raise InputError(f"{config.model} cannot predict these rows: {describe(error)}") from error


def _plug_in(run: Run, subject: Subject, model: str) -> PlugIn | None:
    if model in catalogue.MODELS:
        return None
    if "(" in model or model.startswith("__main__:"):
        raise InputError(f"{model} came from Python and is not stored in the run; try --row")
    template = import_class(model)
    if (now := version_of(template)) != (then := run.versions[model]):
        raise InputError(f"{model} has changed since the run (version {now}, not {then})")
    return PlugIn(template, any(g.gpu for g in subject.experiment.models if g.name == model))
