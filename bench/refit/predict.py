"""Refitting a run's recommended model and applying it to new rows."""

import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from backends.engines import is_pinned
from backends.models import MODELS
from backends.user_code import UserModelError, version_of
from backends.user_models import import_estimator
from bench.dataset.new_rows import features_for
from bench.errors import InputError, describe, unknown
from bench.measure.trial import ModelSetup
from bench.options import Options
from bench.read.names import loosen
from bench.read.paths import real_path
from bench.read.sources import BUILT_IN, read_source
from bench.records.identity import check_rebuilt
from bench.records.machine import usable_cores
from bench.records.run import Run
from bench.records.schema import Config, DatasetInfo, DatasetKey
from bench.refit.pipeline import refit
from bench.runner.datasets import Dataset, make_datasets
from bench.runner.parity import cleaning_checks, sweep_checks, verified
from bench.runner.platform import Platform, find_platform
from bench.runner.pool import worker_pool
from bench.runner.progress import Progress
from bench.runner.resolve import ResolvedSuite, as_input_error
from bench.stats import summary
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.summary import Result
from bench.suite.overrides import FRAME
from bench.workers.inline import InlineExecutor


@dataclass(frozen=True)
class PredictOptions:
    """Which model of a run to refit, and on what."""

    experiment: str | None = None
    target: str | None = None
    row: int | None = None  # of results.csv, from 1
    best: bool = False  # even if another is recommended
    spread: bool = False  # also refit for every other hold-out
    data: Any = None  # the training data, if it has moved
    backend: str | None = None  # otherwise the run's


def predict(run: Run, rows: Any, options: PredictOptions, progress: Progress) -> pd.DataFrame:
    """A prediction for each of `rows`, in their order, in a column named after the target."""
    key, chosen = _chosen(run, options)
    holdouts, info = run.experiment(key).holdout_seeds, run.datasets[key]
    if options.spread and len(holdouts) < 2:
        raise InputError("--spread needs a suite with several seeds in [select.holdout]")
    source = read_source(rows)
    role = f"row {options.row}"
    if not chosen:
        chosen, role = _advised(run, key, best=options.best or options.spread)
    results = {holdouts[0]: chosen}
    if options.spread:
        results |= {h: chosen if options.row else _winner(run, key, h) for h in holdouts[1:]}
    backend = run.start.requested_backend
    backend = backend if run.start.backend == "gpu" or is_pinned(backend) else "cpu"
    backend, models = options.backend or backend, {r.config.model for r in results.values()}
    with worker_pool(Options(backend=[backend]), lazy=True) as workers:
        platform = find_platform(
            backend, InlineExecutor(usable_cores()), map(run.model_name, models)
        )
        platform = verified(platform, cleaning_checks([run.experiment(key)]), workers, progress)
        dataset = _rebuilt(run, key, options.data, platform)
        features, notes = features_for(source, dataset.table)
        for note in (*source.notes, *notes):  # such as skipped empty rows, which get no prediction
            print(f"{source.name}: {note}", file=sys.stderr)
        platform = verified(platform, sweep_checks([dataset], models), workers, progress)

    progress.refitting(chosen, role)
    each = []
    for holdout, result in results.items():
        config = result.config
        setup = _model_setup(run, dataset, config, platform)
        try:
            with warnings.catch_warnings(action="ignore"):
                pipeline = refit(dataset, config, setup, holdout, platform, result.threshold)
                each.append(pipeline.predict(features))
        except Exception as error:  # a user's model may raise anything
            reason = f"{config.model} cannot predict these rows: {describe(error)}"
            raise InputError(reason) from error
    if not info.classes and (offset := info.target_use.offset):
        shift = offset * float(dataset.experiment.clean.multiply_target or 1)
        each = [values.astype(np.float64) + shift for values in each]
    return _as_frame(np.array(each), info, options.spread)


def _as_frame(each: NDArray[Any], info: DatasetInfo, spread: bool) -> pd.DataFrame:
    """The first hold-out's predictions and, with `spread`, how far the others differ."""
    name = info.dataset.target
    columns = {name: np.array(info.classes, object)[each[0]] if info.classes else each[0]}
    if spread and info.classes:
        columns[f"{name}_agreement"] = (each == each[0]).mean(0)
    elif spread:
        moves = {"lowest": each.min(0), "highest": each.max(0), "range": np.ptp(each, 0)}
        columns |= {f"{name}_{suffix}": values for suffix, values in moves.items()}
    return pd.DataFrame(columns)


def _chosen(run: Run, options: PredictOptions) -> tuple[DatasetKey, Result | None]:
    if options.best and options.row is not None:
        raise InputError("give only one of --best and --row")
    if options.row is not None:
        listed = [(p, result) for p in run.datasets for result in summary.results(run, p)]
        if not 1 <= options.row <= len(listed):
            raise InputError(f"--row takes a row of results.csv, from 1 to {len(listed)}")
        dataset, result = listed[options.row - 1]
        if result.status != "ok":
            raise InputError(f"row {options.row} has the status {result.status}; choose an ok one")
        return dataset, result
    if not run.finished:
        raise InputError(
            f"{run.folder} was cut short, so it has no winner; resume it, or use --row"
        )
    datasets = list(run.datasets)
    for kind, wanted in (("experiment", options.experiment), ("target", options.target)):
        names = list(dict.fromkeys(getattr(dataset, kind) for dataset in datasets))
        if wanted is not None:
            datasets = [p for p in datasets if loosen(getattr(p, kind)) == loosen(wanted)]
            if not datasets:
                raise unknown(kind, wanted, names)
    if len(datasets) != 1:
        ways = "; ".join(f"--experiment {p.experiment} --target {p.target}" for p in datasets)
        raise InputError(f"this run has {len(datasets)} winners, so choose one: {ways}")
    return datasets[0], None


def _advised(run: Run, dataset: DatasetKey, *, best: bool) -> tuple[Result, str]:
    """The model to use, and what it is."""
    if best:
        return _winner(run, dataset, run.experiment(dataset).holdout_seeds[0]), "the best model"
    if recommended := Analysis(run, dataset, Question()).recommended:
        return recommended, "the recommended model"
    return _advised(run, dataset, best=True)[0], "the best model, though none is recommended"


def _winner(run: Run, dataset: DatasetKey, holdout: int | None) -> Result:
    if (winner := summary.winner(run, dataset, holdout)) is None:
        raise InputError(f"{run.folder} has no finished model for {dataset.target!r}")
    return winner


def _rebuilt(run: Run, key: DatasetKey, data: Any, platform: Platform) -> Dataset:
    """The data set that the run trained on, typed as it recorded."""
    experiment = run.experiment(key)
    if data is None:
        if experiment.data == FRAME:
            raise InputError("this run's data was a data frame; give it again with --data")
        data = experiment.data if experiment.data in BUILT_IN else Path(run.folder, experiment.data)
        if isinstance(data, Path) and not real_path(data).exists():
            raise InputError(f"the run's data is no longer at {data}; give its place with --data")
    source, executor = read_source(data, experiment.max_rows), InlineExecutor(usable_cores())
    like = [info for info in run.datasets.values() if info.dataset.experiment == key.experiment]
    experiment = replace(experiment, target=tuple(dict.fromkeys([*experiment.targets, key.target])))
    try:
        datasets = make_datasets(experiment, source, executor, platform.engines, like)
    except InputError as error:
        raise InputError(f"{source.name} does not give the run's training rows: {error}") from None
    dataset = next(dataset for dataset in datasets if dataset.key == key)
    if warning := check_rebuilt(run.datasets[key], dataset.table.info):
        print(warning, file=sys.stderr)
    return dataset


def _model_setup(run: Run, dataset: Dataset, config: Config, platform: Platform) -> ModelSetup:
    name, estimators = run.model_name(config.model), {}
    if name not in MODELS:
        if "(" in name or name.startswith("__main__:"):
            raise InputError(f"{name} came from Python and is not stored in the run; try --row")
        try:
            estimators[name] = import_estimator(name)
        except UserModelError as error:
            raise as_input_error(error) from None
        if (now := version_of(estimators[name])) != (then := run.versions[name]):
            raise InputError(f"{name} has changed since the run (version {now}, not {then})")
    resolved = ResolvedSuite(run.suite, Options(), estimators, {})
    return resolved.setup(dataset.experiment, resolved.model(name, config.engine), platform)
