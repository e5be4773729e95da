"""Building the table of one target from a source and an experiment."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bench.dataset.cleaning import select_rows
from bench.dataset.features import describe, feature_frame, with_reading
from bench.dataset.leakage import leakage_warnings
from bench.dataset.profile import profile
from bench.dataset.roles import assign_roles
from bench.dataset.selection import infer_features, recorded_features, unusable_reason
from bench.dataset.table import Table, recount, require_variety, sample
from bench.dataset.target import (
    Target,
    class_warnings,
    positive_code,
    read_target,
    recorded_target,
    require_classes,
)
from bench.errors import InputError
from bench.metrics import Array
from bench.read.cells import as_strings, take_strings
from bench.read.columns import Column
from bench.read.phrases import joined
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo, DatasetKey
from bench.suite.schema import Experiment


def build_table(
    source: Source,
    experiment: Experiment,
    target: str,
    rows: int | None = None,
    *,
    like: DatasetInfo | None = None,
) -> Table:
    """The typed and cleaned table of one target, sampled to at most `rows` rows.

    Types are inferred on the whole file, so a sample has the same features as the full table.
    With `like`, a stored run's record, the features, task and classes are the recorded ones.
    """
    builder = _Builder(source, experiment, target)
    if like:
        return sample(builder.recorded(like), rows)
    table = builder.inferred()
    leakage = leakage_warnings(table, source.curated)
    table = sample(table, rows)
    min_rows = experiment.splitter().min_class_rows + (1 if experiment.select.holdout else 0)
    warnings, notes = class_warnings(table.info, min_rows)
    return table.with_info(
        warnings=(*leakage, *warnings),
        notes=(*source.notes, *notes),
        profile=profile(table) if "profile" in experiment.plots else None,
    )


def shared_numbers(
    source: Source, experiment: Experiment, *, like: Sequence[DatasetInfo] = ()
) -> pd.DataFrame:
    """The numeric features that all targets share, indexed by position in the source.

    The rows are those that the filters and `z_score` leave, whether or not a target is missing.
    `like` is a stored run's record of each target: one may have used a column that another did not.
    """
    general = replace(experiment, clean=replace(experiment.clean, drop_for={}))
    targets = [source.resolve(target, "target") for target in experiment.targets]
    roles = assign_roles(source, general, targets[0])
    if like:
        columns = recorded_features(source, roles, like, any_target=True)
    else:
        columns, _ = infer_features(source, roles, roles.candidates)
    columns = {name: column for name, column in columns.items() if name not in targets}
    numbers = {name: each.measured for name, each in columns.items() if each.kind == "number"}
    kept = select_rows(source, experiment, roles, columns).kept
    return pd.DataFrame(numbers, index=range(source.rows))[kept]


class _Builder:
    """Makes one target's table: by inference, or as a stored run recorded it."""

    def __init__(self, source: Source, experiment: Experiment, target: str) -> None:
        self.source, self.experiment = source, experiment
        self.roles = assign_roles(source, experiment, target)

    def inferred(self) -> Table:
        source, experiment, roles = self.source, self.experiment, self.roles
        target = read_target(source, roles, experiment.task)
        by_class = target.is_sorted_by_class()
        columns, unused = infer_features(source, roles, roles.candidates, by_class)
        selection = select_rows(source, experiment, roles, columns, target)
        y, classes = selection.take(target.values), target.labels
        if target.task == "classification":
            if experiment.clean.multiply_target is not None:
                raise InputError('multiply_target needs a regression; add task = "regression"')
            present = np.bincount(y, minlength=len(classes)) > 0
            classes = tuple(compress(classes, present))
            y = (np.cumsum(present, dtype=np.int32) - 1)[y]
        info = DatasetInfo(
            dataset=DatasetKey(experiment=experiment.name, target=roles.target),
            source=source.name,
            digest="",
            task=target.task,
            task_reason=target.reason,
            rows_read=source.rows,
            rows=len(y),
            columns=(),
            dropped=tuple(selection.dropped),
            classes=classes,
            credit=source.credit,
        )
        require_variety(y, info)
        require_classes(roles.target, len(classes), len(y), asked=experiment.task is not None)

        columns = selection.take_columns(columns)
        if selection.dropped:
            optional = (name for name in columns if name not in roles.forced)
            unused |= {name: why for name in optional if (why := unusable_reason(columns[name]))}
        uses = self._column_uses(target, columns, unused)
        info = replace(info, columns=uses, positive=positive_code(classes, y, experiment.positive))
        return self._table(info, columns, y, selection.kept)

    def recorded(self, like: DatasetInfo) -> Table:
        source = self.source
        target = recorded_target(source, self.roles.target, like)
        columns = recorded_features(source, self.roles, [like])
        selection = select_rows(source, self.experiment, self.roles, columns, target)
        info = replace(like, source=source.name, rows_read=source.rows, sampled_from=None)
        # Format 1 did not record units, which new rows are checked against.
        units = {name: column.reading.units for name, column in columns.items()}
        uses = (
            replace(use, units=units[use.name]) if use.use == "number" else use
            for use in like.columns
        )
        info = replace(info, columns=tuple(uses), dropped=tuple(selection.dropped))
        y = selection.take(target.values)
        if like.classes and (y < 0).any():
            name = self.roles.target
            raise InputError(f"the target {name!r} has a class that the run did not have")
        return self._table(info, selection.take_columns(columns), y, selection.kept)

    def _table(self, info: DatasetInfo, columns: dict[str, Column], y: Array, kept: Array) -> Table:
        """The table of `columns` and `y`, which hold the source's `kept` rows."""
        if factor := self.experiment.clean.multiply_target:
            y = y * factor
        keys = None
        if self.roles.split:
            cells = take_strings(as_strings(self.source.columns[self.roles.split]), kept)
            keys = self.experiment.splitter().column_keys(cells.spellings.to_pylist())[cells.codes]
        features = feature_frame(info.columns, columns)
        info = replace(info, file_hash=self.source.file_hash)
        return recount(Table(features, y, keys, info, np.flatnonzero(kept)))

    def _column_uses(
        self, read: Target, columns: dict[str, Column], unused: dict[str, str]
    ) -> tuple[ColumnUse, ...]:
        """What became of each column, in file order."""
        source, target, split = self.source, self.roles.target, self.roles.split
        uses = {name: describe(name, columns[name]) for name in columns if name not in unused}
        if not uses:
            reasons = "; ".join(f"{name!r} is {why}" for name, why in list(unused.items())[:5])
            advice = f" ({reasons}); --keep uses a column anyway" if reasons else ""
            raise InputError(f"{source.name} has no column to predict {target!r} from{advice}")
        uses |= {name: ColumnUse(name=name, use="unused", note=why) for name, why in unused.items()}
        if split:
            uses[split] = ColumnUse(name=split, use="split")
        factor = self.experiment.clean.multiply_target
        note = joined(read.note, f"multiplied by {factor:,g}" if factor else "")
        uses[target] = with_reading(ColumnUse(name=target, use="target", note=note), read.reading)
        return tuple(uses[name] for name in source.columns)
