"""Building the table of one target from a source and an experiment."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bench.dataset.auto_split import SplitChooser
from bench.dataset.cleaning import RowSelection, select_rows
from bench.dataset.features import describe, feature_frame, with_reading
from bench.dataset.hashing import row_hashes
from bench.dataset.leakage import leakage_warnings
from bench.dataset.profile import profile
from bench.dataset.roles import assign_roles
from bench.dataset.selection import infer_features, recorded_features, typed_column, unusable_reason
from bench.dataset.split_keys import key_notes, split_keys
from bench.dataset.table import (
    FEATURE_USES,
    Table,
    in_content_order,
    recount,
    require_variety,
    sample,
    sample_positions,
)
from bench.dataset.target import (
    Target,
    class_warnings,
    positive_code,
    read_target,
    recorded_target,
    require_classes,
)
from bench.dataset.times import time_columns
from bench.dataset.weights import read_weights
from bench.errors import InputError
from bench.metrics import Array
from bench.read.cells import count_codes
from bench.read.columns import Column
from bench.read.phrases import joined
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo, DatasetKey
from bench.suite.schema import Experiment

# Choosing a split and sorting take about 60 bytes a row, too much to spend on rows that a sample
# will leave out.
MAX_EXAMINED_ROWS = 1_000_000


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
    With `like`, a stored run's record, the features, task, classes and split are the recorded ones.
    """
    if like:
        builder = _Builder(
            source, experiment.with_split(like.split), target, rows if like.split else None
        )
        return sample(builder.recorded(like), rows)
    table = _Builder(source, experiment, target, rows if experiment.split.auto else None).inferred(
        rows
    )
    experiment = experiment.with_split(table.info.split)
    time = experiment.split.time_column
    leakage = leakage_warnings(table, source.curated, time_columns(source, time) if time else ())
    table = sample(table, rows)
    min_rows = experiment.splitter().min_class_rows + (1 if experiment.select.holdout else 0)
    warnings, notes = class_warnings(table.info, min_rows)
    return table.with_info(
        warnings=(*leakage, *warnings),
        notes=(*source.notes, *notes, *key_notes(experiment.split, table.split_keys)),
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


@dataclass(frozen=True, eq=False)
class _Cleaned:
    """The features and target of the source's `kept` rows."""

    info: DatasetInfo
    features: dict[str, Column]  # in file order
    y: Array
    kept: Array

    @classmethod
    def of(cls, info: DatasetInfo, columns: dict[str, Column], y: Array, kept: Array) -> "_Cleaned":
        used = {use.name: columns[use.name] for use in info.columns if use.use in FEATURE_USES}
        return cls(info, used, y, kept)


class _Builder:
    """Makes one target's table: by inference, or as a stored run recorded it.

    `auto_rows` is the size of the sample that is wanted, if its split is chosen automatically.
    """

    def __init__(
        self, source: Source, experiment: Experiment, target: str, auto_rows: int | None
    ) -> None:
        self.source, self.experiment = source, experiment
        self._max_rows = max(auto_rows, MAX_EXAMINED_ROWS) if auto_rows else source.rows
        self._sampled_from: int | None = None
        self.roles = roles = assign_roles(source, experiment, target)
        self.weights = read_weights(source, roles.weight) if roles.weight else None
        self._typed: dict[str, Column] = {}

    def inferred(self, rows: int | None) -> Table:
        """`rows` is the size of the sample that will be split."""
        source, experiment, roles = self.source, self.experiment, self.roles
        target = read_target(source, roles, experiment.task)
        by_class = target.is_sorted_by_class()
        columns, unused = infer_features(source, roles, roles.candidates, by_class)
        self._typed |= columns
        cleaned = self._cleaned(target, columns, unused)
        if not experiment.split.auto:
            return self._table(cleaned)
        features, y, kept = cleaned.features, cleaned.y, cleaned.kept
        chooser = SplitChooser(source, experiment, roles, self.typed, features, y, kept, rows)
        split, reason = chooser.choose()
        self.experiment = experiment.with_split(split)
        self.roles = assign_roles(source, self.experiment, roles.target)
        if self.roles != roles:  # the subject column is no feature, and so cleans no rows
            candidates = set(self.roles.candidates)
            columns = {name: column for name, column in columns.items() if name in candidates}
            cleaned = self._cleaned(target, columns, unused)
        return self._table(cleaned).with_info(split=split, split_reason=reason)

    def typed(self, name: str) -> Column:
        """Any column, with all of the source's rows."""
        if name not in self._typed:
            self._typed[name] = typed_column(self.source, self.roles, name)
        return self._typed[name]

    def _selection(self, columns: dict[str, Column], target: Target) -> RowSelection:
        selection = select_rows(self.source, self.experiment, self.roles, columns, target)
        if self.weights is not None:
            selection.drop(np.isnan(self.weights), "the weight is blank")
            selection.drop(self.weights == 0, "the weight is 0")
        if (total := int(np.count_nonzero(selection.kept))) > self._max_rows:
            left_out = np.ones(total, bool)
            left_out[sample_positions(total, self._max_rows)] = False
            dropping = np.zeros(len(selection.kept), bool)
            dropping[selection.kept], self._sampled_from = left_out, total
            selection.drop(dropping, f"not in the random sample of {self._max_rows:,}")
        return selection

    def _cleaned(
        self, target: Target, columns: dict[str, Column], unused: dict[str, str]
    ) -> _Cleaned:
        source, experiment, roles = self.source, self.experiment, self.roles
        selection = self._selection(columns, target)
        y, classes = selection.take(target.values), target.labels
        if target.task == "classification":
            if experiment.clean.multiply_target is not None:
                raise InputError('multiply_target needs a regression; add task = "regression"')
            present = count_codes(y, len(classes)) > 0
            classes = tuple(compress(classes, present))
            y = y if present.all() else (np.cumsum(present, dtype=np.int32) - 1)[y]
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
            reasons = {name: why for name in optional if (why := unusable_reason(columns[name]))}
            unused = unused | reasons
        uses = self._column_uses(target, columns, unused)
        info = replace(info, columns=uses, positive=positive_code(classes, y, experiment.positive))
        return _Cleaned.of(info, columns, y, selection.kept)

    def recorded(self, like: DatasetInfo) -> Table:
        source = self.source
        target = recorded_target(source, self.roles.target, like)
        columns = recorded_features(source, self.roles, [like])
        self._typed |= columns
        selection = self._selection(columns, target)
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
        return self._table(_Cleaned.of(info, selection.take_columns(columns), y, selection.kept))

    def _table(self, cleaned: _Cleaned) -> Table:
        y, kept, split = cleaned.y, cleaned.kept, self.experiment.split
        if factor := self.experiment.clean.multiply_target:
            y = y * factor
        values = [column.values for column in cleaned.features.values()]
        keys = split_keys(split, self.source, self.typed, values, kept)
        info = replace(
            cleaned.info, file_hash=self.source.file_hash, sampled_from=self._sampled_from
        )
        features = feature_frame(info.columns, cleaned.features)
        origin = np.arange(len(kept), dtype=np.uint32)
        weights = None if self.weights is None else self.weights[kept]
        table = Table(features, y, keys, info, origin if kept.all() else origin[kept], weights)
        if split.sort_rows:
            fields = split.group_key, split.time_key, split.for_phase("by_group").group_key
            table = in_content_order(table, row_hashes(values, len(y)), fields)
        return recount(table)

    def _column_uses(
        self, read: Target, columns: dict[str, Column], unused: dict[str, str]
    ) -> tuple[ColumnUse, ...]:
        """What became of each column, in file order."""
        source, roles, target = self.source, self.roles, self.roles.target
        uses = {name: describe(name, columns[name]) for name in columns if name not in unused}
        if not uses:
            reasons = "; ".join(f"{name!r} is {why}" for name, why in list(unused.items())[:5])
            advice = f" ({reasons}); --keep uses a column anyway" if reasons else ""
            raise InputError(f"{source.name} has no column to predict {target!r} from{advice}")
        uses |= {name: ColumnUse(name=name, use="unused", note=why) for name, why in unused.items()}
        if roles.split:
            uses[roles.split] = ColumnUse(name=roles.split, use="split")
        if roles.group and roles.group not in roles.candidates:
            uses[roles.group] = ColumnUse(name=roles.group, use="split", note="groups the rows")
        if roles.weight:
            uses[roles.weight] = ColumnUse(name=roles.weight, use="weight")
        factor = self.experiment.clean.multiply_target
        note = joined(read.note, f"multiplied by {factor:,g}" if factor else "")
        uses[target] = with_reading(ColumnUse(name=target, use="target", note=note), read.reading)
        return tuple(uses[name] for name in source.columns)
