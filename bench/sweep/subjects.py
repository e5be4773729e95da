"""Each problem of a suite with its table, checked and ready to be swept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from backends import catalogue
from backends.interface import Shape
from backends.registry import EngineSource
from bench.errors import InputError, unknown
from bench.execute.tasks import Ended, Executor, Task
from bench.prepare.encoding import kinds
from bench.prepare.outliers import OutlierJob, find_outliers
from bench.prepare.splits import search_folds, split_rows
from bench.runs.machine import usable_memory
from bench.runs.records import Config, Problem
from bench.runs.summary import BASELINE
from bench.scoring import metrics_for
from bench.suite.checks import check_grid
from bench.suite.grids import check_size, expand
from bench.suite.schema import Experiment, ModelGrid
from bench.sweep.fallback import after_failed_step
from bench.tables.build import build_table, shared_numbers
from bench.tables.source import Source
from bench.tables.table import MAX_LEVELS, Table, drop_rows, sample

MAX_DENSE_COLUMNS = 50_000
# The encoded matrix, its float64 copy for scaling or PCA, and a model's own copy.
BYTES_A_CELL = 16


@dataclass(frozen=True, eq=False)
class Subject:
    experiment: Experiment
    table: Table

    @property
    def problem(self) -> Problem:
        return self.table.info.problem

    @cached_property
    def sizes(self) -> list[int]:
        """The row counts to sweep, rising. The last is the whole table."""
        rows, most = self.experiment.rows, self.table.info.rows
        return sorted({min(size, most) for size in rows}) if isinstance(rows, tuple) else [most]

    @cached_property
    def has_text(self) -> bool:
        return bool(kinds(self.table.features)[2])

    @cached_property
    def dense_width(self) -> int:
        """The most columns that numbers and categories can be encoded into."""
        features = self.table.features
        numbers, categories, _ = kinds(features)
        if self.experiment.encoding == "ordinal":
            return len(numbers) + len(categories)
        gap_is_level = self.experiment.missing == "level"
        return len(numbers) + sum(
            min(features[name].nunique(), MAX_LEVELS + 1)
            + (gap_is_level and features[name].hasnans)
            for name in categories
        )

    def suits(self, model: str) -> bool:
        """False for a catalogue model that has no estimator for this task."""
        known = catalogue.MODELS.get(model)
        return known is None or known.class_path(self.table.info.task) is not None

    def shape(self, rows: int, pca: int | None = None) -> Shape:
        """Roughly, for ordering and placing jobs before their data are prepared."""
        width = pca or self.dense_width + 100 * self.has_text
        return Shape(rows, width, len(self.table.info.classes))

    def configs(self, rows: int, grids: Sequence[ModelGrid] | None = None) -> list[Config]:
        """Grids x PCA sizes. Unless grids are given, the experiment's, with the baseline."""
        experiment = self.experiment
        if grids is None:
            has_baseline = any(grid.name == BASELINE for grid in experiment.models)
            grids = [*experiment.models, *[ModelGrid(name=BASELINE)] * (not has_baseline)]
        configs = (
            Config(model=grid.name, params=params, pca=pca, scale=scale, rows=rows)
            for grid in grids
            for scale in [grid.scale or experiment.scale]
            for params in expand(grid.grid)
            for pca in self.pca_sizes(grid)
        )
        return list({config.key: config for config in configs}.values())

    def pca_sizes(self, grid: ModelGrid) -> list[int | None]:
        sizes = ("none",) if grid.name == BASELINE else grid.pca or self.experiment.pca
        return [size if isinstance(size, int) else None for size in sizes]


def make_subjects(
    experiment: Experiment, source: Source, executor: Executor, engines: Sequence[EngineSource]
) -> list[Subject]:
    limit = most_rows(experiment)
    if not experiment.clean.outliers:
        tables = [build_table(source, experiment, target, limit) for target in experiment.targets]
        return [Subject(experiment, table) for table in tables]
    tables = [build_table(source, experiment, target) for target in experiment.targets]
    numbers = shared_numbers(source, experiment)
    if numbers.empty:
        raise InputError(f"clean.outliers needs a numeric feature, and {source.name} has none")
    shared = executor.share(numbers.to_numpy())
    job = OutlierJob(experiment.clean.outliers, engines, experiment.timeout)
    noise, search = _find_outliers(shared, job, executor)
    executor.release(shared)
    subjects = []
    for table in tables:
        table = replace(table, info=structs.replace(table.info, outliers=search))
        table = drop_rows(table, np.isin(table.origin, numbers.index[noise]), "DBSCAN outliers")
        subjects.append(Subject(experiment, sample(table, limit) if limit else table))
    return subjects


def _find_outliers(numbers: object, job: OutlierJob, executor: Executor) -> Any:
    task = Task(find_outliers, numbers, job, threaded=True)
    *events, ended = (event for _, event in executor.run([task]))
    if not (isinstance(ended, Ended) and ended.failure):
        return events[-1]
    if not (engines := after_failed_step(job.engines, ended.failure)):
        raise InputError(f"clean.outliers failed: {ended.failure.reason}")
    return _find_outliers(numbers, replace(job, engines=engines), executor)


def most_rows(experiment: Experiment) -> int | None:
    rows = experiment.rows
    return None if rows == "all" else max(rows) if isinstance(rows, tuple) else rows


def check_subjects(subjects: Sequence[Subject], plug_ins: Mapping[str, Any], own_pca: bool) -> None:
    """`own_pca`: the PCA sizes were chosen for this data, so one that fits nothing is a mistake."""
    cases, fits = 0, dict[int, int]()
    for subject in subjects:
        experiment, info = subject.experiment, subject.table.info
        _check_size(subject)
        metrics = metrics_for(info.task, len(info.classes))
        if experiment.select.metric and experiment.select.metric not in metrics:
            raise unknown("metric", experiment.select.metric, metrics, f"for {info.problem.target}")
        holdouts = experiment.holdout_seeds
        folds = experiment.fold_count(0) * len(holdouts)
        for grid in experiment.models:
            sizes = subject.pca_sizes(grid)
            cases += len(expand(grid.grid)) * len(sizes) * folds * len(subject.sizes)
            check_size(cases, "cases")
            check_grid(grid, info.task, plug_ins.get(grid.name), info.classes)
            room = info.rows if subject.has_text else min(subject.dense_width, info.rows)
            fits |= {size: max(fits.get(size, 0), room) for size in sizes if size}
        if not any(subject.suits(grid.name) for grid in experiment.models):
            raise InputError(
                f"{info.problem.target!r} is a {info.task} target ({info.task_reason}), and "
                f"{experiment.models[0].name} only classifies; try ridge, or --task classification"
            )
        first = search_folds(experiment, holdouts[0], 0)[0]
        split_rows(sample(subject.table, subject.sizes[0]), experiment, first)
    for size, room in fits.items():
        if own_pca and size > room:
            raise InputError(f"PCA of {size} is wider than the data; the most it allows is {room}")


def _check_size(subject: Subject) -> None:
    info, width = subject.table.info, subject.dense_width
    if width > MAX_DENSE_COLUMNS:
        raise InputError(
            f"{info.source} would encode into {width:,} columns, over the limit of "
            f'{MAX_DENSE_COLUMNS:,}; use --drop, or encoding = "ordinal" in a suite'
        )
    needed, memory = info.rows * width * BYTES_A_CELL, usable_memory()
    if needed > memory:
        raise InputError(
            f"{info.rows:,} rows of {width:,} encoded columns need about {needed / 1e9:,.0f} GB "
            f"and this machine has {memory / 1e9:,.0f} GB; use --drop, or at most "
            f"--rows {memory // (width * BYTES_A_CELL)}"
        )
