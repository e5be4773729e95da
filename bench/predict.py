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
from bench.dataset.build import features_for
from bench.dataset.folds import split_rows
from bench.errors import InputError, unknown
from bench.measure.trial import Offer, PlugIn, Trial
from bench.parity.check import Check
from bench.preprocess.inputs import PrepareJob, prepare
from bench.read.names import loosen
from bench.read.sources import BUILT_IN, read_source
from bench.records.identity import check_rebuilt
from bench.records.run import Run
from bench.records.schema import Config, DatasetKey, Fold
from bench.runner import workplace
from bench.runner.parity import cleaning_checks, sweep_checks, verified
from bench.runner.platform import Platform, find_platform
from bench.runner.subjects import Subject, make_subjects, most_rows
from bench.stats import summary
from bench.suite.overrides import FRAME
from bench.suite.plug_ins import import_class, version_of
from bench.workers.inline import InlineExecutor
from bench.workers.tasks import describe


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
    dataset, config = _chosen(run, choice)
    holdouts, info = summary.holdout_seeds(run, dataset), run.datasets[dataset]
    if choice.spread and len(holdouts) < 2:
        raise InputError("--spread needs a suite with several seeds in [select.holdout]")
    source = read_source(rows)
    features = features_for(source, info)
    for note in source.notes:  # such as skipped empty rows, which get no prediction
        print(f"{source.name}: {note}", file=sys.stderr)
    asked = run.start.requested_backend if run.start.backend == "gpu" else "cpu"
    platform = find_platform(choice.backend or asked, InlineExecutor())
    platform = _verified(platform, cleaning_checks([run.experiment(dataset)]))
    subject = _subject(run, dataset, choice.data, platform)
    configs = {
        holdout: config or _winner(run, dataset, holdout)
        for holdout in (holdouts if choice.spread else holdouts[:1])
    }
    models = {config.model for config in configs.values()}
    platform = _verified(platform, sweep_checks([subject], models))
    each = np.array(
        [_refit(run, subject, c, holdout, features, platform) for holdout, c in configs.items()]
    )
    first = np.array(info.classes, object)[each[0]] if info.classes else each[0]
    predictions = pd.DataFrame({dataset.target: first})
    if choice.spread:
        moves = {"lowest": each.min(0), "highest": each.max(0), "range": np.ptp(each, 0)}
        if info.classes:
            moves = {"agreement": (each == each[0]).mean(0)}
        for name, values in moves.items():
            predictions[f"{dataset.target}_{name}"] = values
    return predictions


def _verified(platform: Platform, checks: Iterable[Check]) -> Platform:
    if platform.backend == "cpu":
        return platform
    with workplace.local_workers(platform.machine.cores, early=0) as executor:
        return verified(platform, checks, executor, Console(stderr=True, highlight=False))


def _chosen(run: Run, choice: Choice) -> tuple[DatasetKey, Config | None]:
    if choice.row is not None:
        listed = [(p, result) for p in run.datasets for result in summary.results(run, p)]
        if not 1 <= choice.row <= len(listed):
            raise InputError(f"--row takes a row of results.csv, from 1 to {len(listed)}")
        dataset, result = listed[choice.row - 1]
        if result.status != "ok":
            raise InputError(f"row {choice.row} has the status {result.status}; choose an ok one")
        return dataset, result.config
    if not run.finished:
        raise InputError(
            f"{run.folder} was cut short, so it has no winner; resume it, or use --row"
        )
    datasets = list(run.datasets)
    for kind, wanted in (("experiment", choice.experiment), ("target", choice.target)):
        names = list(dict.fromkeys(getattr(dataset, kind) for dataset in datasets))
        if wanted is not None:
            datasets = [p for p in datasets if loosen(getattr(p, kind)) == loosen(wanted)]
            if not datasets:
                raise unknown(kind, wanted, names)
    if len(datasets) != 1:
        ways = "; ".join(f"--experiment {p.experiment} --target {p.target}" for p in datasets)
        raise InputError(f"this run has {len(datasets)} winners, so choose one: {ways}")
    return datasets[0], None


def _winner(run: Run, dataset: DatasetKey, holdout: int | None) -> Config:
    if (winner := summary.winner(run, dataset, holdout)) is None:
        raise InputError(f"{run.folder} has no finished model for {dataset.target!r}")
    return winner.config


def _subject(run: Run, dataset: DatasetKey, data: Any, platform: Platform) -> Subject:
    experiment = run.experiment(dataset)
    if data is None:
        if experiment.data == FRAME:
            raise InputError("this run's data was a data frame; give it again with --data")
        data = experiment.data if experiment.data in BUILT_IN else Path(run.folder, experiment.data)
        if isinstance(data, Path) and not data.exists():
            raise InputError(f"the run's data is no longer at {data}; give its place with --data")
    source = read_source(data, most_rows(experiment))
    only = replace(experiment, target=tuple(dict.fromkeys([*experiment.targets, dataset.target])))
    like = [info for key, info in run.datasets.items() if key.experiment == dataset.experiment]
    try:
        subjects = make_subjects(only, source, InlineExecutor(), platform.engines, like)
    except InputError as error:
        raise InputError(f"{source.name} does not give the run's training rows: {error}") from None
    subject = next(subject for subject in subjects if subject.dataset == dataset)
    if warning := check_rebuilt(run.datasets[dataset], subject.table.info):
        print(warning, file=sys.stderr)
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
