"""Which columns are features, and of what type: inferred, or as a stored run recorded."""

from collections.abc import Iterable, Sequence

import numpy as np

from bench.dataset.features import reading_of
from bench.dataset.identifiers import IN_ROW_ORDER, identifier_reason, is_postcode
from bench.dataset.roles import DROPPED_FOR_TARGET, Roles
from bench.dataset.sentinels import find_sentinels
from bench.dataset.table import FEATURE_USES
from bench.errors import InputError
from bench.read.columns import (
    Column,
    as_codes,
    declared_column,
    infer_column,
    read_as,
    read_category,
)
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo

EMPTY, CONSTANT = "empty", "constant"


def typed_column(source: Source, roles: Roles, name: str) -> Column:
    """A column as the user declared it, or else as its cells and its name suggest."""
    cells = source.columns[name]
    if kind := roles.types.get(name):
        column = declared_column(kind, cells, source.decimal_mark)
        if column.unparsed and unusable_reason(column):
            raise InputError(f"--types makes {name!r} a {kind}, but its cells are {column.note}")
        return column
    column = infer_column(cells, source.decimal_mark)
    if source.curated:
        return column
    if is_postcode(name, column):
        return as_codes(cells, "by its name")
    return column.with_sentinels(find_sentinels(column))


def infer_features(
    source: Source, roles: Roles, names: Iterable[str], sorted_by_class: bool = False
) -> tuple[dict[str, Column], dict[str, str]]:
    """The typed features among `names`, and why each other column is unused."""
    columns, unused = {}, dict(roles.left_out)
    first = next(iter(source.columns))
    for name in names:
        column = typed_column(source, roles, name)
        why = unusable_reason(column)
        if (
            why == CONSTANT and column.missing.any() and name not in roles.types
        ):  # a tick or a blank
            column, why = read_category(source.columns[name]), ""
        elif name in roles.forced:
            why = why if why == EMPTY else ""
        elif not why and not source.curated:
            why = identifier_reason(name, column, sorted_by_class and name == first)
        if why:
            unused[name] = why
        else:
            columns[name] = column.unambiguous(name)
    return columns, unused


def recorded_features(
    source: Source, roles: Roles, like: Sequence[DatasetInfo], any_target: bool = False
) -> dict[str, Column]:
    """The columns that a stored run cleaned its rows by, typed as it recorded.

    A column that was left out only after cleaning, or for one target, has no recorded type. It is
    inferred, as it may have decided which rows stayed. Its stored note is how we know it.
    """
    uses = [use for info in like for use in info.columns]
    notes = {EMPTY, CONSTANT, DROPPED_FOR_TARGET, IN_ROW_ORDER} if any_target else {EMPTY, CONSTANT}
    typed = {use.name: use for use in uses if use.use in FEATURE_USES}
    untyped = {use.name for use in uses if use.note in notes} - typed.keys()
    columns, _ = infer_features(source, roles, (n for n in roles.candidates if n in untyped))

    def read(use: ColumnUse) -> Column:
        cells = source.columns[source.resolve(use.name)]
        return read_as(use.use, cells, reading_of(use), source.decimal_mark)

    columns |= {name: read(use) for name, use in typed.items()}
    return {use.name: columns[use.name] for use in uses if use.name in columns}


def unusable_reason(column: Column) -> str:
    """Why a model can learn nothing from the column, or ""."""
    if column.missing.all():
        return EMPTY
    # A category's missing value is a level; a number's is filled with the mean.
    if column.kind in ("category", "text"):
        varies = column.missing.any() or (column.values != column.values[0]).any()
    else:
        varies = np.nanmin(column.values) < np.nanmax(column.values)
    return "" if varies else CONSTANT
