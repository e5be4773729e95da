"""From a source and an experiment to the table of one target."""

from dataclasses import replace as replace_field

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bench.dataset.cleaning import RowLedger, far_rows, filtered_rows, read_split_keys
from bench.dataset.features import (
    describe,
    feature_frame,
    features_for,
    require_clear,
    take,
    uselessness,
)
from bench.dataset.identifiers import identifier_reason
from bench.dataset.profile import profile
from bench.dataset.roles import Roles, assign_roles
from bench.dataset.table import Table, recount, require_variety, sample
from bench.dataset.target import Target, positive_code, read_target, require_classes
from bench.dataset.warnings import give_away_warnings, target_remarks
from bench.errors import InputError
from bench.read.columns import Column, infer_column, read_category
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo, DatasetKey
from bench.suite.schema import Experiment

__all__ = ["build_table", "features_for", "shared_numbers"]


def build_table(
    source: Source, experiment: Experiment, target: str, rows: int | None = None
) -> Table:
    """Types and cleans `source` for one target, then samples at most `rows` rows.

    Columns are judged on the whole file, so a sample has the same features as the full table.
    """
    if not source.rows:
        raise InputError(f"{source.name} has no rows")
    roles = assign_roles(source, experiment, target)
    answers = read_target(source, roles.target, _clear(source, roles.target), experiment.task)
    columns, unused = _choose_features(source, roles, answers.is_sorted_by_class())
    ledger = _clean_rows(source, experiment, answers, columns)
    y, classes = _final_target(answers, ledger, experiment.clean.multiply_target)
    info = DatasetInfo(
        dataset=DatasetKey(experiment=experiment.name, target=roles.target),
        source=source.name,
        digest="",
        task=answers.task,
        task_reason=answers.reason,
        rows_read=source.rows,
        rows=len(y),
        columns=(),
        dropped=tuple(ledger.dropped),
        classes=classes,
        credit=source.credit,
    )
    require_variety(y, info)
    require_classes(roles.target, len(classes), len(y), asked=experiment.task is not None)

    columns = {name: take(column, ledger.kept) for name, column in columns.items()}
    if ledger.dropped:
        optional = (name for name in columns if name not in roles.forced)
        unused |= {name: why for name in optional if (why := uselessness(columns[name]))}
    uses = _account(source, experiment, roles, answers.note, columns, unused)
    positive = positive_code(classes, np.bincount(y) if classes else y, experiment.positive)
    split_keys = None
    if roles.split:
        split_keys = read_split_keys(
            experiment.splitter(), source.columns[roles.split], ledger.kept
        )
    features = feature_frame(uses, columns)
    warnings = give_away_warnings(features, y, uses, roles.target)
    info = replace(info, columns=uses, positive=positive)
    table = sample(
        recount(Table(features, y, split_keys, info, np.flatnonzero(ledger.kept))), rows or len(y)
    )

    fewest = experiment.splitter().min_class_rows + (experiment.select.holdout is not None)
    cautions, notes = target_remarks(table.info, fewest)
    info = replace(
        table.info,
        warnings=(*warnings, *cautions),
        notes=(*source.notes, *notes),
        profile=profile(table) if "profile" in experiment.plots else None,
    )
    return replace_field(table, info=info)


def shared_numbers(source: Source, experiment: Experiment) -> pd.DataFrame:
    """The numeric features that all targets share, indexed by position in the source.

    The rows are those that the filters and `z_score` leave, whatever gaps the targets have.
    """
    general = replace(experiment, clean=replace(experiment.clean, drop_for={}))
    targets = [source.resolve(target, "target") for target in experiment.targets]
    columns, _ = _choose_features(source, assign_roles(source, general, targets[0]))
    columns = {name: column for name, column in columns.items() if name not in targets}
    numbers = {name: column.values for name, column in columns.items() if column.kind == "number"}
    ledger = RowLedger(source.rows)
    _apply_filters(ledger, source, experiment, columns, [])
    return pd.DataFrame(numbers, index=range(source.rows))[ledger.kept]


def _clear(source: Source, name: str) -> Column:
    column = infer_column(source.columns[name], source.decimal_mark)
    require_clear(name, column)
    return column


def _choose_features(
    source: Source, roles: Roles, sorted_by_class: bool = False
) -> tuple[dict[str, Column], dict[str, str]]:
    """The typed features, and why each other column is unused."""
    columns, unused = {}, dict(roles.left_out)
    first = next(iter(source.columns))
    for name in roles.candidates:
        column = infer_column(source.columns[name], source.decimal_mark)
        why = uselessness(column)
        if why == "constant" and column.gaps.any():  # a tick or a blank
            column, why = read_category(source.columns[name]), ""
        elif name in roles.forced:
            why = why if why == "empty" else ""
        elif not why and not source.curated:
            why = identifier_reason(name, column, is_suspect=sorted_by_class and name == first)
        if why:
            unused[name] = why
        else:
            require_clear(name, column)
            columns[name] = column
    return columns, unused


def _clean_rows(
    source: Source, experiment: Experiment, answers: Target, columns: dict[str, Column]
) -> RowLedger:
    ledger = RowLedger(source.rows)
    numeric_target = [answers.values] if answers.task == "regression" else []
    ledger.drop(answers.gaps, "the target is blank" + " or not a number" * len(numeric_target))
    _apply_filters(ledger, source, experiment, columns, numeric_target)
    if experiment.missing == "drop" and columns:
        gaps = np.logical_or.reduce([column.gaps for column in columns.values()])
        ledger.drop(gaps, "a feature is missing")
    return ledger


def _apply_filters(
    ledger: RowLedger,
    source: Source,
    experiment: Experiment,
    columns: dict[str, Column],
    targets: list[np.ndarray],
) -> None:
    for rule in experiment.clean.filters:
        name = source.resolve(rule.column, "filter column")
        ledger.drop(*filtered_rows(rule, name, columns.get(name) or _clear(source, name)))
    if limit := experiment.clean.z_score:
        numbers = [column.values for column in columns.values() if column.kind == "number"]
        far = far_rows(numbers + targets, ledger.kept, limit)
        ledger.drop(far, f"a number is over {limit:g} standard deviations from its mean")


def _final_target(
    answers: Target, ledger: RowLedger, factor: float | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The target of the rows that stay, and the classes among them."""
    y = ledger.rest(answers.values)
    if answers.task == "regression":
        return y * (factor or 1), ()
    if factor is not None:
        raise InputError('multiply_target needs a regression; add task = "regression"')
    present = np.bincount(y, minlength=len(answers.labels)) > 0
    labels = tuple(label for label, found in zip(answers.labels, present, strict=True) if found)
    return (np.cumsum(present, dtype=np.int32) - 1)[y], labels


def _account(
    source: Source,
    experiment: Experiment,
    roles: Roles,
    target_note: str,
    columns: dict[str, Column],
    unused: dict[str, str],
) -> tuple[ColumnUse, ...]:
    """What became of each column, in file order."""
    uses = {name: ColumnUse(name=name, use="unused", note=why) for name, why in unused.items()}
    features = [describe(name, column) for name, column in columns.items() if name not in unused]
    if not features:
        reasons = "; ".join(f"{name!r} is {why}" for name, why in list(unused.items())[:5])
        advice = f" ({reasons}); --keep uses a column anyway" if reasons else ""
        raise InputError(f"{source.name} has no column to predict {roles.target!r} from{advice}")
    if roles.split:
        uses[roles.split] = ColumnUse(name=roles.split, use="split")
    factor = experiment.clean.multiply_target
    uses[roles.target] = ColumnUse(
        name=roles.target,
        use="target",
        note="; ".join(filter(None, [target_note, f"multiplied by {factor:,g}" if factor else ""])),
    )
    uses |= {use.name: use for use in features}
    return tuple(uses[name] for name in source.columns)
