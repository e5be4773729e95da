"""Typed columns as a model's features, in training and for prediction."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from bench.dataset.table import FEATURE_USES, feature_names
from bench.errors import InputError
from bench.read.columns import Column, read_as, read_category
from bench.read.dates import DATE_PARTS, date_part
from bench.read.levels import MAX_LEVELS
from bench.read.phrases import listed
from bench.read.source import Source
from bench.records.schema import ColumnUse, DatasetInfo


def describe(name: str, column: Column) -> ColumnUse:
    """A feature's record, with all that is needed to read it again."""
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
        days = pd.unique(column.values[~column.missing])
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


def features_for(source: Source, info: DatasetInfo) -> pd.DataFrame:
    """Every row of `source`, in order, with the features of `info` typed as in training."""
    uses = [use for use in info.columns if use.use in FEATURE_USES]
    found = _locate(source, info, [use.name for use in uses])
    return feature_frame(uses, {use.name: _read_new(source, found[use.name], use) for use in uses})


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
    if absent := [repr(name) for name in wanted if not source.matches(name)]:
        noun = "columns" if len(absent) > 1 else "column"
        raise InputError(f"{source.name} lacks the {noun} {listed(absent, 10)}, used in training")
    return {name: source.resolve(name) for name in wanted}


def _read_new(source: Source, name: str, use: ColumnUse) -> Column:
    cells = source.columns[name]
    if use.use == "category":
        return read_category(cells, use.values)
    # New rows may be saved with another decimal mark than the training rows were.
    mark = source.decimal_mark() if use.use == "number" else ""
    column = read_as(use.use, cells, mark or use.form).unambiguous(name)
    if column.is_mostly_unparsed:
        raise InputError(
            f"the column {name!r} held {use.use}s in training, but not in {source.name} "
            f"({column.note})"
        )
    return column
