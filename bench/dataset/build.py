"""Building the table of one target from a source and an experiment."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.dataset.cleaning import select_rows
from bench.dataset.features import describe, feature_frame, features_for
from bench.dataset.leakage import leakage_warnings
from bench.dataset.profile import profile
from bench.dataset.roles import Roles, assign_roles
from bench.dataset.selection import infer_features, recorded_features, unusable_reason
from bench.dataset.table import Table, recount, require_variety, sample
from bench.dataset.target import (
    class_warnings,
    positive_code,
    read_target,
    recorded_target,
    require_classes,
)
from bench.errors import InputError
from bench.read.cells import as_strings, take_strings
from bench.read.columns import Column
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo, DatasetKey
from bench.suite.schema import Experiment

__all__ = ["build_table", "features_for", "shared_numbers"]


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
    roles = assign_roles(source, experiment, target)
    if like:
        return sample(_recorded_table(source, experiment, roles, like), rows)
    table = _inferred_table(source, experiment, roles)
    leakage = leakage_warnings(table)
    table = sample(table, rows)
    min_rows = experiment.splitter().min_class_rows + (1 if experiment.select.holdout else 0)
    warnings, notes = class_warnings(table.info, min_rows)
    info = replace(
        table.info,
        warnings=(*leakage, *warnings),
        notes=(*source.notes, *notes),
        profile=profile(table) if "profile" in experiment.plots else None,
    )
    return dataclasses.replace(table, info=info)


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
    numbers = {name: column.values for name, column in columns.items() if column.kind == "number"}
    kept = select_rows(source, experiment, columns).kept
    return pd.DataFrame(numbers, index=range(source.rows))[kept]


def _inferred_table(source: Source, experiment: Experiment, roles: Roles) -> Table:
    target = read_target(source, roles.target, experiment.task)
    columns, unused = infer_features(source, roles, roles.candidates, target.is_sorted_by_class())
    selection = select_rows(source, experiment, columns, target)
    y, classes = selection.take(target.values), target.labels
    if target.task == "classification":
        if experiment.clean.multiply_target is not None:
            raise InputError('multiply_target needs a regression; add task = "regression"')
        present = np.bincount(y, minlength=len(classes)) > 0
        classes = tuple(label for label, found in zip(classes, present, strict=True) if found)
        y = (np.cumsum(present, dtype=np.int32) - 1)[y]
    info = DatasetInfo(
        dataset=DatasetKey(experiment=experiment.name, target=roles.target),
        source=source.name,
        digest="",
        file_hash=source.file_hash,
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
    info = replace(
        info,
        columns=_column_uses(source, experiment, roles, target.note, columns, unused),
        positive=positive_code(classes, y, experiment.positive),
    )
    return _table(source, experiment, info, columns, y, selection.kept)


def _recorded_table(
    source: Source, experiment: Experiment, roles: Roles, like: DatasetInfo
) -> Table:
    target = recorded_target(source, roles.target, like)
    columns = recorded_features(source, roles, [like])
    selection = select_rows(source, experiment, columns, target)
    info = replace(
        like,
        source=source.name,
        file_hash=source.file_hash,
        rows_read=source.rows,
        dropped=tuple(selection.dropped),
        sampled_from=None,
    )
    y = selection.take(target.values)
    if like.classes and (y < 0).any():
        raise InputError(f"the target {roles.target!r} has a class that the run did not have")
    return _table(source, experiment, info, selection.take_columns(columns), y, selection.kept)


def _table(
    source: Source,
    experiment: Experiment,
    info: DatasetInfo,
    columns: dict[str, Column],
    y: np.ndarray,
    kept: NDArray[np.bool_],
) -> Table:
    """The table of `columns` and `y`, which hold the source's `kept` rows."""
    if factor := experiment.clean.multiply_target:
        y = y * factor
    split_keys = None
    if column := experiment.splitter().column:
        cells = take_strings(as_strings(source.columns[source.resolve(column)]), kept)
        split_keys = experiment.splitter().column_keys(cells.spellings.to_pylist())[cells.codes]
    features = feature_frame(info.columns, columns)
    return recount(Table(features, y, split_keys, info, np.flatnonzero(kept)))


def _column_uses(
    source: Source,
    experiment: Experiment,
    roles: Roles,
    target_note: str,
    columns: dict[str, Column],
    unused: dict[str, str],
) -> tuple[ColumnUse, ...]:
    """What became of each column, in file order."""
    uses = {name: describe(name, column) for name, column in columns.items() if name not in unused}
    if not uses:
        reasons = "; ".join(f"{name!r} is {why}" for name, why in list(unused.items())[:5])
        advice = f" ({reasons}); --keep uses a column anyway" if reasons else ""
        raise InputError(f"{source.name} has no column to predict {roles.target!r} from{advice}")
    uses |= {name: ColumnUse(name=name, use="unused", note=why) for name, why in unused.items()}
    if roles.split:
        uses[roles.split] = ColumnUse(name=roles.split, use="split")
    factor = experiment.clean.multiply_target
    note = "; ".join(filter(None, [target_note, f"multiplied by {factor:,g}" if factor else ""]))
    uses[roles.target] = ColumnUse(name=roles.target, use="target", note=note)
    return tuple(uses[name] for name in source.columns)
