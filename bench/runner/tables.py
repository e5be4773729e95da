"""Reading many tables: one at a time, and so that a bad one stops no other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from backends.engines import EngineSpec
from bench.errors import InputError
from bench.metrics import METRICS
from bench.read.source import Source
from bench.read.sources import read_source
from bench.resources import usable_memory
from bench.runner.datasets import BYTES_A_ROW, Dataset, check_dataset, make_datasets
from bench.runner.resolve import ResolvedSuite, frame_of, given_data, with_frames
from bench.suite.overrides import FRAME
from bench.suite.schema import Experiment
from bench.workers.tasks import Executor

# Of the machine's memory, for the typed rows of all the tables. The rest is for the models.
HELD_SHARE = 0.5


def read_tables(
    resolved: ResolvedSuite, executor: Executor, engines: Sequence[EngineSpec]
) -> tuple[ResolvedSuite, list[Dataset]]:
    """The suite as it will run, with the reason for each table that will not, and the others.

    A file's cells are let go once its rows are typed and sampled.
    """
    experiments = {experiment.name: experiment for experiment in resolved.suite.experiments}
    tables = [experiment for experiment in experiments.values() if experiment.table_of]
    datasets, unread, shared = [], {}, _SharedColumns(tables)
    room = HELD_SHARE * usable_memory() / len(resolved.options.backends)
    for table in tables:
        try:
            fitted, dataset = _read(table, shared, resolved, executor, engines)
            room -= _held_bytes(dataset, room)
        except InputError as error:
            unread[table.name] = str(error)
        else:
            experiments[table.name] = fitted
            datasets.append(dataset)
    if tables and not datasets:
        name, reason = next(iter(unread.items()))
        raise InputError(f"no table can be used; {name}: {reason}")
    _check_metric_used(tables, datasets, unread)
    shared.check_found()
    suite = structs.replace(resolved.suite, experiments=tuple(experiments.values()))
    return replace(resolved, suite=suite, unavailable=resolved.unavailable | unread), datasets


class _SharedColumns:
    """Those that several tables drop, keep or give a type. It is enough that one has each."""

    def __init__(self, tables: Sequence[Experiment]) -> None:
        named = Counter(name for e in tables for name in {*e.drop, *e.keep, *e.types})
        self._names = {name for name, count in named.items() if count > 1}
        self._unfound = set(self._names)

    def held(self, table: Experiment, source: Source) -> Experiment:
        """The table without those that its source lacks."""
        lacked = {name for name in self._names if not source.matches(name)}
        self._unfound &= lacked
        return structs.replace(
            table,
            drop=tuple(name for name in table.drop if name not in lacked),
            keep=tuple(name for name in table.keep if name not in lacked),
            types={name: kind for name, kind in table.types.items() if name not in lacked},
        )

    def check_found(self) -> None:
        for name in sorted(self._unfound):
            raise InputError(f"no table has a column {name!r} to drop, keep or give a type")


def _read(
    experiment: Experiment,
    shared: _SharedColumns,
    resolved: ResolvedSuite,
    executor: Executor,
    engines: Sequence[EngineSpec],
) -> tuple[Experiment, Dataset]:
    if experiment.data == FRAME:
        source = read_source(frame_of(given_data(resolved.options), experiment))
    else:
        source = read_source(experiment.data, experiment.max_rows)
    experiment = with_frames(shared.held(experiment, source), resolved.user_estimators, source)
    [dataset] = make_datasets(experiment, source, executor, engines)
    metric = experiment.select.metric
    if metric and METRICS[metric].task != dataset.table.info.task:  # it was meant for the others
        select = structs.replace(experiment.select, metric=None)
        experiment = structs.replace(experiment, select=select)
        dataset = Dataset(experiment, dataset.table)
    check_dataset(dataset, resolved)
    return experiment, dataset


def _held_bytes(dataset: Dataset, room: float) -> int:
    table = dataset.table
    held = int(table.features.memory_usage(deep=True).sum()) + BYTES_A_ROW * table.info.rows
    if held > room:
        raise InputError(
            f"its rows take {held / 1e9:.2g} GB, more than the tables before it have left of this "
            "machine's memory; use --rows"
        )
    return held


def _check_metric_used(
    tables: Sequence[Experiment], datasets: Sequence[Dataset], unread: dict[str, str]
) -> None:
    asked = {table.select.metric for table in tables if table.name not in unread}
    used = {dataset.experiment.select.metric for dataset in datasets}
    for metric in filter(None, asked - used):
        raise InputError(f"{metric} is a metric for {METRICS[metric].task}, and no table's task is")
