"""Many tables: an experiment that lists them, or is given them, becomes one for each."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from bench.errors import InputError, unknown
from bench.options import Options, as_list
from bench.read.folders import table_name, tables_in
from bench.read.paths import path_text
from bench.read.sources import BUILT_IN
from bench.suite.load import convert
from bench.suite.overrides import FRAME, data_name, default_target, for_other_data
from bench.suite.schema import Experiment, Suite, TableEntry

# These keys of a table add to the experiment's, or belong to one of its sections.
_MERGED = ("name", "drop", "keep", "types", "group", "time", "metric")


def with_tables(suite: Suite, options: Options) -> Suite:
    """The suite with an experiment for each table. Their targets are final."""
    experiments: list[Experiment] = []
    finder, in_study = _Finder(options.out), len(suite.experiments) > 1
    given = finder.given(options.data)
    for experiment in suite.experiments:
        tables = given if options.data is not None else finder.listed(experiment)
        base = replace(experiment, tables=())
        if not tables:
            if experiment.tables and not base.targets[0] and options.target is None:
                raise InputError("--target must name the column of --data to predict")
            experiments.append(base)
            continue
        if given:
            base = _for_given(base, len(given))
        for table in _with_targets(_named(tables), base, options.target):
            name = f"{base.name}/{table.name}" if in_study else table.name
            experiments.append(_experiment(base, table, name))
    title = suite.title
    if given:
        where = data_name(options.data)
        where = "many tables" if where == FRAME else path_text(Path(where).absolute().name)
        title = f"The {suite.name} suite on {where}"
    return replace(
        suite, title=title, experiments=tuple(experiments), passed_over=tuple(finder.passed_over)
    )


def named_data(data: Any) -> dict[str, Any]:
    """A list or dict of frames and paths, by name or by number. Empty for any other data."""
    if isinstance(data, Mapping):
        named = {str(name): each for name, each in data.items()}
    elif isinstance(data, list | tuple):
        named = {f"table {number}": each for number, each in enumerate(data, 1)}
    else:
        return {}
    are_tables = (data_name(each) != FRAME or hasattr(each, "columns") for each in named.values())
    return named if all(are_tables) else {}


class _Finder:
    """Lists tables, with each file of a folder or pattern. An empty list means just one table."""

    def __init__(self, out: str | Path | None) -> None:
        self._out = Path(out).resolve() if out else None
        self.passed_over: dict[str, None] = {}

    def given(self, data: Any) -> list[TableEntry]:
        tables = []
        for name, each in named_data(data).items():
            has_name = isinstance(data, Mapping) or data_name(each) == FRAME
            tables.append(TableEntry(data=data_name(each), name=name if has_name else ""))
        return self._each(tables) or self._files(TableEntry(data=data_name(data)))

    def listed(self, experiment: Experiment) -> list[TableEntry]:
        return self._each(experiment.entries) or self._files(TableEntry(data=experiment.data))

    def _each(self, tables: Sequence[TableEntry]) -> list[TableEntry]:
        return [file for table in tables for file in self._files(table) or [table]]

    def _files(self, table: TableEntry) -> list[TableEntry]:
        if table.data in (*BUILT_IN, FRAME) or not (found := tables_in(table.data)):
            return []
        paths, others = found
        if paths[0].parent.resolve() == self._out:  # its results.csv would become a table
            raise InputError(f"--out is the folder of the tables; try {paths[0].with_name('run')}")
        self.passed_over |= dict.fromkeys(others)
        prefix = table.name and f"{table.name}/"
        return [
            replace(table, data=path_text(path), name=prefix and prefix + table_name(path))
            for path in paths
        ]


def _for_given(experiment: Experiment, count: int) -> Experiment:
    """The suite's budget and its built-in target were chosen for one table, and another."""
    changes = for_other_data(experiment, "") | {"description": ""}
    if experiment.targets == default_target(experiment.data):
        changes["target"] = ""
    if not isinstance(experiment.budget, str) and experiment.data:
        changes["budget"] = experiment.budget * count
    return replace(experiment, **changes)


def _named(tables: Sequence[TableEntry]) -> Iterator[TableEntry]:
    """Each by the first of its names that no other shares."""

    def names(table: TableEntry) -> list[str]:
        path = Path(table.data)
        stem = table_name(path)
        own = [stem, path.name, f"{path.parent.name}/{stem}", f"{stem}-{table.target}"]
        return [table.name or name for name in own]

    every = list(map(names, tables))
    kinds = list(zip(*every, strict=True))
    for table, own in zip(tables, every, strict=True):
        free = [name for name, kind in zip(own, kinds, strict=True) if kind.count(name) == 1]
        if not free:
            raise InputError(f"two tables are called {own[0]!r}; give each its own name")
        yield replace(table, name=free[0])


def _with_targets(
    tables: Iterator[TableEntry], experiment: Experiment, option: Any
) -> Iterator[TableEntry]:
    """The option's, else the table's own, the experiment's or a built-in set's. Never a guess."""
    named = {table.name: table for table in tables}
    given = _given_targets(option, named)
    if len(experiment.targets) > 1 and "" not in given:
        raise InputError(
            f"{experiment.name} has several targets, and each of many tables takes one; list a "
            "table again for another"
        )
    for name, table in named.items():
        usual = (*experiment.targets, *default_target(table.data))
        targets = given.get(name), given.get(""), table.target, *usual
        if not (target := next(filter(None, targets), None)):
            raise InputError(
                f"the table {name!r} has no target; give one for all with --target COLUMN, each "
                f"its own with --target {name}=COLUMN,..., or list them in a suite's `tables`"
            )
        yield replace(table, target=target)


def _given_targets(option: Any, tables: Mapping[str, TableEntry]) -> dict[str, str]:
    """By table, and under "" for the rest."""
    if isinstance(option, Mapping):
        pairs = [(str(name), str(target)) for name, target in option.items()]
    elif isinstance(option, str) and "=" in option:
        pairs = [(n.strip(), t.strip()) for n, _, t in (p.rpartition("=") for p in as_list(option))]
    else:  # a comma may be part of one name
        pairs = [
            ("", str(each)) for each in ([option] if isinstance(option, str) else as_list(option))
        ]
    for name, _ in pairs:
        if name and name not in tables:
            raise unknown("table", name, tables, "in --target")
    if len(dict(pairs)) < len(pairs):
        raise InputError("each of many tables takes one target; give them as TABLE=COLUMN")
    return dict(pairs)


def _experiment(base: Experiment, table: TableEntry, name: str) -> Experiment:
    own = {k: v for k, v in msgspec.to_builtins(table).items() if k not in _MERGED and v}
    written = msgspec.to_builtins(base) | own | {"name": name, "table_of": base.name, "title": ""}
    written["drop"] = [*(column for column in base.drop if column not in table.keep), *table.drop]
    written["keep"] = [*(column for column in base.keep if column not in table.drop), *table.keep]
    written["types"] = base.types | table.types
    written["select"]["metric"] = table.metric or base.select.metric
    split = base.split.with_options(group=table.group, time=table.time)
    return convert(written | {"split": msgspec.to_builtins(split)}, f"the table {table.name}")
