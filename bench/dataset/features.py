"""Typed columns as a model's features, and the record of how each was read."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bench.dataset.table import feature_names, indicators
from bench.read.cells import INFERRED, LONG_COLUMN, Reading
from bench.read.columns import Column
from bench.read.dates import DATE_PARTS, POSIX_LAST_YEAR, date_part
from bench.read.levels import MAX_LEVELS
from bench.read.phrases import joined, listed, spelt
from bench.records.schema import ColumnUse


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
        notes += [column.reading.form, f"used as {', '.join(values)}"]
    elif column.reading.form == ",":
        notes.append("decimal comma")
    use = ColumnUse(name=name, use=column.kind, note=joined(*notes), values=values)
    return with_reading(use, column.reading) if column.kind != "category" else use


def with_reading(use: ColumnUse, reading: Reading) -> ColumnUse:
    """`use`, with the record of `reading` and a note of what it changed."""
    notes = [use.note]
    if reading.offset:
        notes.append(f"counted from {reading.offset}")
    if reading.sentinels:
        codes = listed(spelt(value, use.use) for value in reading.sentinels)
        codes = "a far value" if reading.offset else codes
        notes.append(f"{codes} read as missing, which --types can overrule")
    fields = vars(reading) | {"last_year": reading.last_year or POSIX_LAST_YEAR}
    return replace(use, note=joined(*notes), **fields)


def reading_of(use: ColumnUse) -> Reading:
    return Reading(**{name: getattr(use, name) for name in vars(INFERRED)})


def feature_frame(uses: Iterable[ColumnUse], columns: Mapping[str, Column]) -> pd.DataFrame:
    def feature(use: ColumnUse, part: str) -> object:
        column = columns[use.name]
        if part in DATE_PARTS:
            return date_part(column.measured, part)
        return (column.values == indicators(use)[part]) * 1.0 if part else column.measured

    features = {name: feature(*each) for name, each in feature_names(uses).items()}
    # The copy joins the columns into one block, which speeds up a wide table.
    is_long = any(len(column.missing) > LONG_COLUMN for column in columns.values())
    return pd.DataFrame(features, copy=not is_long)
