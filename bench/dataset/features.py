"""Typed columns as a model's features, in training and for prediction."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.dataset.table import FEATURE_USES, MAX_LEVELS, feature_names
from bench.errors import InputError
from bench.read import columns as read
from bench.read.cells import as_words
from bench.read.columns import Column
from bench.read.dates import DATE_PARTS, date_part
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo


def take(column: Column, rows: NDArray[np.bool_]) -> Column:
    """The chosen rows of a column, with only the levels that they have."""
    if rows.all():
        return column
    values = column.values[rows]
    if isinstance(values, pd.Categorical):
        values = values.remove_unused_categories()
    return Column(column.kind, values, column.gaps[rows], column.form, column.note, column.doubt)


def uselessness(column: Column) -> str:
    """Why the column can teach nothing, or ""."""
    if column.gaps.all():
        return "empty"
    # A category's gap is a level; a number's is filled with the mean.
    if column.kind in ("category", "text"):
        varies = column.gaps.any() or (column.values != column.values[0]).any()
    else:
        varies = np.nanmin(column.values) < np.nanmax(column.values)
    return "" if varies else "constant"


def describe(name: str, column: Column) -> ColumnUse:
    """How a feature column was read, with all that is needed to read it again."""
    notes = [column.note]
    values: tuple[str, ...] = ()
    if isinstance(column.values, pd.Categorical):
        labels, codes = column.values.categories, column.values.codes
        levels = len(labels)
        commonest = np.argsort(-np.bincount(codes[codes >= 0], minlength=levels), kind="stable")
        # Twice the cap, as the training rows may rank the levels differently.
        values = tuple(labels[np.sort(commonest[: 2 * MAX_LEVELS])].tolist())
        if levels > MAX_LEVELS:
            notes.append(f"one-hot is capped at {MAX_LEVELS} levels; the rest are pooled")
    elif column.kind == "date":
        days = pd.unique(column.values[~column.gaps])
        varied = tuple(part for part in DATE_PARTS if len(pd.unique(date_part(days, part))) > 1)
        values = varied or DATE_PARTS[:1]
        notes += [column.form, f"used as {', '.join(values)}"]
    elif column.form == ",":
        notes.append("decimal comma")
    return ColumnUse(
        name=name,
        use=column.kind,
        note="; ".join(filter(None, notes)),
        form=column.form,
        values=values,
    )


def feature_frame(uses: Iterable[ColumnUse], columns: Mapping[str, Column]) -> pd.DataFrame:
    features = {
        name: date_part(columns[use.name].values, part) if part else columns[use.name].values
        for name, (use, part) in feature_names(uses).items()
    }
    return pd.DataFrame(features)


def require_clear(name: str, column: Column) -> None:
    if column.doubt:
        raise InputError(f"in the column {name!r}, {column.doubt}")


def features_for(source: Source, info: DatasetInfo) -> pd.DataFrame:
    """Every row of `source`, in order, with the features of `info` typed as in training."""
    if not source.rows:
        raise InputError(f"{source.name} has no rows")
    uses = [use for use in info.columns if use.use in FEATURE_USES]
    found = _locate(source, info, [use.name for use in uses])
    return feature_frame(uses, {use.name: _read_as(source, found[use.name], use) for use in uses})


def _locate(source: Source, info: DatasetInfo, wanted: list[str]) -> dict[str, str]:
    """The source's name for each wanted column."""
    if not source.has_header:
        every = [use.name for use in info.columns]
        unlabelled = [use.name for use in info.columns if use.use != "target"]
        for layout in (every, unlabelled, wanted):
            if len(layout) == len(source.columns):
                return dict(zip(layout, source.columns, strict=True))
        raise InputError(
            f"{source.name} has no header row and {len(source.columns)} columns; it needs a header "
            f"or the {len(unlabelled)} columns of {info.source} other than the target, in order"
        )
    missing = [name for name in wanted if not source.matches(name)]
    if missing:
        shown = ", ".join(map(repr, missing[:10]))
        more = f" and {len(missing) - 10:,} more" if len(missing) > 10 else ""
        plural = "s" * (len(missing) > 1)
        raise InputError(f"{source.name} lacks the column{plural} {shown}{more}, used in training")
    return {name: source.resolve(name) for name in wanted}


def _read_as(source: Source, name: str, use: ColumnUse) -> Column:
    cells = source.columns[name]
    if use.use == "category":
        return read.read_category(cells, use.values)
    if use.use == "text":
        return read.read_text(cells)
    if use.use == "date":
        column = read.read_dates(as_words(cells), use.form)
    elif use.use == "boolean":
        column = read.read_booleans(cells)
    else:
        column = read.read_numbers(cells, lambda: source.decimal_mark() or use.form)
    require_clear(name, column)
    if column.strays > (~column.gaps).sum():
        raise InputError(
            f"the column {name!r} held {use.use}s in training, but not in {source.name} "
            f"({column.note})"
        )
    return column
