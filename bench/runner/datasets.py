"""The data sets of a suite, checked and ready to be swept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import product
from typing import Any

import numpy as np
from msgspec import structs

from backends.engines import EngineSpec
from backends.interface import Shape
from backends.model_spec import Model
from backends.models import BASELINE, MODELS
from backends.user_models import selected_columns
from bench.dataset.build import build_table, shared_numbers
from bench.dataset.folds import search_folds, split_rows
from bench.dataset.table import FEATURE_USES, Table, drop_rows, sample
from bench.errors import InputError, unknown
from bench.metrics import metrics_for
from bench.preprocess.columns import column_kinds
from bench.preprocess.outliers import OutlierJob, find_outliers
from bench.preprocess.precision import merges_values
from bench.read.levels import MAX_LEVELS
from bench.read.source import Source
from bench.records.schema import Config, DatasetInfo
from bench.resources import usable_memory
from bench.runner.conditions import applies
from bench.runner.fallback import after_failed_step
from bench.runner.inputs import check_input, model_input, pca_sizes
from bench.runner.resolve import ResolvedSuite
from bench.suite.checks import check_grid, check_threads_unset
from bench.suite.grids import check_size, settings_of
from bench.suite.schema import Experiment, ModelGrid, Preprocessing
from bench.workers.tasks import Ended, Executor, Task

MAX_DENSE_COLUMNS = 50_000
TYPICAL_WORDS_A_ROW = 100
# The encoded matrix, its float64 copy for scaling or PCA, and a model's own copy.
BYTES_A_CELL = 16
# The target, the row numbers of the splits, and the predictions.
BYTES_A_ROW = 100
# What each further configuration on one split adds to the peak of a run and its report.
BYTES_A_CASE = 8_000
MIN_SKEWNESS = 1.0  # of a target whose logarithm is worth trying


class Dataset:
    def __init__(self, experiment: Experiment, table: Table) -> None:
        self.table, self.key = table, table.info.dataset
        self.experiment = experiment.with_split(table.info.split)
        self.has_chosen_folds = experiment.split.auto and not experiment.split.folds
        total = table.info.rows
        asked = experiment.rows if isinstance(experiment.rows, tuple) else [total]
        # The row counts to sweep, rising. The last is the whole table.
        self.sizes = sorted({min(size, total) for size in asked})
        self.threads = 0  # of the search, once the machine is known
        self.has_text = bool(column_kinds(table.features)[2])
        self.preprocessing = cache(experiment.preprocessing)
        self._merges_values = cache(partial(merges_values, table.features))
        models = [grid for grid in experiment.models if applies(grid.when, self.shape(total))]
        self.experiment = structs.replace(self.experiment, models=tuple(models))
        self.has_left_out_models = len(models) < len(experiment.models)

    @cached_property
    def dense_width(self) -> int:
        """The most columns that numbers and categories can be encoded into."""
        features = self.table.features
        numbers, categories, _ = column_kinds(features)
        if self.experiment.encoding != "onehot":
            return len(numbers) + len(categories)
        missing_is_level = self.experiment.missing == "level"
        return len(numbers) + sum(
            min(features[name].nunique(), MAX_LEVELS + 1)
            + (missing_is_level and features[name].hasnans)
            for name in categories
        )

    def shape(self, rows: int, pca: int | None = None) -> Shape:
        """Roughly, for ordering and placing jobs before their data are prepared."""
        width = pca or self.dense_width + (TYPICAL_WORDS_A_ROW if self.has_text else 0)
        return Shape(rows, width, len(self.table.info.classes))

    @cached_property
    def grids(self) -> list[ModelGrid]:
        """The experiment's, with the baseline."""
        grids = list(self.experiment.models)
        has_baseline = any(grid.name == BASELINE for grid in grids)
        return grids if has_baseline else [*grids, ModelGrid(name=BASELINE)]

    @cached_property
    def config_count(self) -> int:
        """For one row count, with any repeats."""
        return sum(
            len(settings_of(grid)) * len(self.pca_sizes(grid)) * len(self._log_targets(grid))
            for grid in self.grids
        )

    @cached_property
    def _is_skewed(self) -> bool:
        y = self.table.y
        if self.table.info.classes or self.table.info.target_use.offset or y.min() <= 0:
            return False
        return bool(np.mean(((y - y.mean()) / y.std()) ** 3) > MIN_SKEWNESS)

    def _log_targets(self, grid: ModelGrid) -> list[bool]:
        is_tried = self.experiment.log_target and grid.name != BASELINE and self._is_skewed
        return [False, True] if is_tried else [False]

    def configs(self, rows: int, grids: Sequence[ModelGrid] | None = None) -> Iterator[Config]:
        """Grids x PCA sizes, each once."""
        seen = set()
        for grid in grids or self.grids:
            config = partial(Config, model=grid.title, engine="gpu" if grid.gpu else "", rows=rows)
            config = partial(config, threads=0 if grid.name == BASELINE else self.threads)
            inputs = [
                {"pca": pca, "scale": settings.scale, **self.experiment.overrides(settings)}
                for pca, settings in self.inputs(grid)
            ]
            for params, given, log in product(settings_of(grid), inputs, self._log_targets(grid)):
                if (made := config(params=params, log_target=log, **given)).key not in seen:
                    seen.add(made.key)
                    yield made

    def inputs(self, grid: ModelGrid) -> Iterator[tuple[int | None, Preprocessing]]:
        """Each PCA size, with the preprocessing before it."""
        model = MODELS.get(grid.name)
        for pca in self.pca_sizes(grid):
            chosen = model_input(self.experiment, grid, pca, self.has_text)
            # No scale may cost a tree its splits, and ranks keep them all.
            if model and model.splits_by_order and not pca and self._merges_values(chosen["scale"]):
                chosen["scale"] = "rank"
            yield pca, self.preprocessing(**chosen)

    def pca_sizes(self, grid: ModelGrid) -> list[int | None]:
        return pca_sizes(self.experiment, grid)


def make_datasets(
    experiment: Experiment,
    source: Source,
    executor: Executor,
    engines: Sequence[EngineSpec],
    like: Sequence[DatasetInfo] = (),
) -> list[Dataset]:
    """One for each target or, to rebuild a stored run's, for each record in `like`."""
    limit = experiment.max_rows
    rows = None if experiment.clean.outliers else limit
    recorded = {info.dataset.target: info for info in like}
    targets = recorded or experiment.targets
    tables = [build_table(source, experiment, t, rows, like=recorded.get(t)) for t in targets]
    if not experiment.clean.outliers:
        return [Dataset(experiment, table) for table in tables]
    numbers = shared_numbers(source, experiment.with_split(tables[0].info.split), like=like)
    if numbers.empty:
        raise InputError(f"clean.outliers needs a numeric feature, and {source.name} has none")
    shared = executor.share(numbers.to_numpy())
    job = OutlierJob(experiment.clean.outliers, engines, experiment.timeout)
    noise, search = _find_outliers(shared, job, executor)
    executor.release(shared)
    datasets = []
    for table in tables:
        table = table.with_info(outliers=search)
        table = drop_rows(table, np.isin(table.origin, numbers.index[noise]), "DBSCAN outliers")
        datasets.append(Dataset(experiment, sample(table, limit) if limit else table))
    return datasets


def _find_outliers(numbers: object, job: OutlierJob, executor: Executor) -> Any:
    task = Task(find_outliers, numbers, job, threaded=True)
    *events, ended = (event for _, event in executor.run([task]))
    if not (isinstance(ended, Ended) and ended.failure):
        return events[-1]
    if not (engines := after_failed_step(job.engines, ended.failure)):
        remedy = "; a larger --timeout gives it longer" if ended.failure.status == "timeout" else ""
        raise InputError(f"clean.outliers failed: {ended.failure.reason}{remedy}")
    return _find_outliers(numbers, replace(job, engines=engines), executor)


def check_dataset(dataset: Dataset, resolved: ResolvedSuite) -> None:
    """Refuses a data set that cannot be swept."""
    experiment, info = dataset.experiment, dataset.table.info
    _check_size(dataset)
    _check_any_applies(dataset)
    metrics = metrics_for(info.task, len(info.classes))
    if experiment.select.metric and experiment.select.metric not in metrics:
        raise unknown("metric", experiment.select.metric, metrics, f"for {info.dataset.target}")
    for grid in experiment.models:
        check_grid(grid, resolved.model(grid.name), info.task, info.classes)
        if len(set(experiment.threads)) > 1 and resolved.model(grid.name).suits(info.task):
            check_threads_unset(grid, resolved.model(grid.name), info.task)
        check_input(experiment, grid, resolved.model(grid.name))
        _check_selected_columns(grid, resolved.model(grid.name), info)
    if not any(resolved.model(grid.name).suits(info.task) for grid in experiment.models):
        raise InputError(
            f"{info.dataset.target!r} is a {info.task} target ({info.task_reason}), and "
            f"{experiment.models[0].name} only classifies; try ridge, or --task classification"
        )
    first = search_folds(experiment, experiment.holdout_seeds[0], 0)[0]
    split_rows(sample(dataset.table, dataset.sizes[0]), experiment, first)


def check_datasets(datasets: Sequence[Dataset], resolved: ResolvedSuite) -> None:
    """Refuses a sweep that cannot run, before any of it does."""
    cases, fits = 0, dict[int, int]()
    for dataset in datasets:
        experiment, info = dataset.experiment, dataset.table.info
        if not experiment.table_of:  # which was checked as it was read
            check_dataset(dataset, resolved)
        holdouts = experiment.holdout_seeds
        folds = (1 if experiment.select.race else experiment.fold_count(0)) * len(holdouts)
        cases += dataset.config_count * folds * len(dataset.sizes)
        _check_cases(cases)
        for grid in experiment.models:
            sizes = dataset.pca_sizes(grid)
            room = info.rows if dataset.has_text else min(dataset.dense_width, info.rows)
            fits |= {size: max(fits.get(size, 0), room) for size in sizes if size}
    # PCA sizes that were chosen for these data are a mistake if they fit none of them.
    own_pca = resolved.options.data is None or resolved.options.pca is not None
    for size, room in fits.items():
        if own_pca and size > room:
            raise InputError(f"PCA of {size} is wider than the data; the most it allows is {room}")


def _check_any_applies(dataset: Dataset) -> None:
    if dataset.has_left_out_models and all(grid.name == BASELINE for grid in dataset.grids):
        info = dataset.table.info
        raise InputError(
            f"no entry of [[models]] has a `when` that holds for {info.dataset.target!r}, a "
            f"{info.task} target with {info.rows:,} rows"
        )


def _check_selected_columns(grid: ModelGrid, model: Model, info: DatasetInfo) -> None:
    """Refuses a user's Pipeline that names a column which its frame will lack."""
    if not model.is_users or grid.encoding != "none":
        return
    named = selected_columns(model.template(info.task))
    for use in info.columns:
        if use.name in named and use.use not in FEATURE_USES:
            why = f"{use.note}; --keep uses it anyway" if use.use == "unused" else f"the {use.use}"
            raise InputError(f"{grid.title[:60]} selects the column {use.name!r}, which is {why}")


def _check_cases(cases: int) -> None:
    check_size(cases, "cases")
    if (needed := cases * BYTES_A_CASE) > (memory := usable_memory()):
        raise InputError(
            f"the records and report of {cases:,} cases need about {needed / 1e9:,.1f} GB and this "
            f"machine has {memory / 1e9:,.1f} GB; use coarser grids or fewer splits"
        )


def _check_size(dataset: Dataset) -> None:
    info, width = dataset.table.info, dataset.dense_width
    if width > MAX_DENSE_COLUMNS:
        raise InputError(
            f"{info.source} would encode into {width:,} columns, over the limit of "
            f'{MAX_DENSE_COLUMNS:,}; use --drop, or encoding = "ordinal" in a suite'
        )
    a_row = width * BYTES_A_CELL + BYTES_A_ROW
    needed, memory = info.rows * a_row, usable_memory()
    if needed > memory:
        raise InputError(
            f"{info.rows:,} rows of {width:,} encoded columns need about {needed / 1e9:,.0f} GB "
            f"and this machine has {memory / 1e9:,.0f} GB; use --drop, or at most "
            f"--rows {memory // a_row}"
        )
