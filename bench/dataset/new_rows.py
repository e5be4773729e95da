"""New rows as a run's features: read as its training rows were, and checked against them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bench.dataset.features import feature_frame, reading_of
from bench.dataset.sentinels import MAX_AT_AN_END, is_usual_code, sentinels_among
from bench.dataset.table import FEATURE_USES, Table, first_features
from bench.errors import InputError
from bench.read.columns import Column, read_as, read_category
from bench.read.phrases import counted, listed, spelt
from bench.read.source import Source
from bench.read.units import PERCENT, is_currency
from bench.records.schema import ColumnUse, DatasetInfo

# A column of blanks or new levels is refused in this many rows or more, if it is this unlikely.
MIN_JUDGED_ROWS = 5
MAX_CHANCE = 0.01
MAX_SIZE_RATIO = 2  # of the medians, for numbers that have lost their unit; a kilogram is 2.2 lb
MAX_BARE_SIZE_RATIO = 50  # for numbers that show no change of unit; a euro is 100 cents
MAX_TREND_RATIO = 10  # from the last training rows to the first new ones
MAX_NEW_SHARE = 0.9  # of the rows, with a level that training did not have


def features_for(source: Source, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Every row of `source`, in order, with the features of `table`; and notes for the user."""
    uses = [use for use in table.info.columns if use.use in FEATURE_USES]
    found = _locate(source, table.info, [use.name for use in uses])
    trained = first_features(table.info.columns)
    columns, notes = {}, list[str]()
    for use in uses:
        new = _NewColumn(source, found[use.name], use, table.features[trained[use.name]])
        columns[use.name] = new.read()
        notes += (f"in the column {new.name!r}, {note}" for note in new.notes)
    return feature_frame(uses, columns), notes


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


class _NewColumn:
    """One column of the new rows, beside its feature in training."""

    def __init__(self, source: Source, name: str, use: ColumnUse, trained: pd.Series) -> None:
        self.source, self.name, self.use, self.trained = source, name, use, trained
        self.notes: list[str] = []

    def read(self) -> Column:
        column = self._category() if self.use.use == "category" else self._parsed()
        rows = len(column.missing)
        if column.missing.all():
            chance = (self.use.missing / len(self.trained)) ** rows
            if rows >= MIN_JUDGED_ROWS and chance < MAX_CHANCE:
                now = f"only blanks ({self.notes[-1]})" if self.notes else "only blanks"
                raise self._refusal(f"{self.use.use} values", now, "fill it, or train with --drop")
            self.notes.append("every cell is blank")
        return column

    def _category(self) -> Column:
        counts = self.trained.value_counts()
        column = read_category(self.source.columns[self.name], tuple(counts.index))
        new = (
            pd.Series(column.values).value_counts().drop(counts.index[counts > 0], errors="ignore")
        )
        if rows := int(new.sum()):
            levels = listed(map(repr, new.index), 3)
            # The share of training rows with a level of their own is the chance of a new level.
            chance = ((counts == 1).sum() / len(self.trained)) ** len(new)
            share = rows / (~column.missing).sum()
            if share > MAX_NEW_SHARE and rows >= MIN_JUDGED_ROWS and chance < MAX_CHANCE:
                old = listed(map(repr, counts.index), 3)
                remedy = "spell them as in training, or train with --drop"
                nearly = "" if share == 1 else "almost "
                raise self._refusal(old, f"{nearly}only new levels, {levels},", remedy)
            self.notes.append(
                f"{counted(len(new), 'level')} not seen in training, in {counted(rows, 'row')}: "
                f"{levels}"
            )
        return column

    def _parsed(self) -> Column:
        use, reading = self.use, reading_of(self.use)
        if use.use == "number":  # new rows may be saved with another decimal mark
            reading = replace(reading, form=self.source.decimal_mark() or use.form)
        column = read_as(use.use, self.source.columns[self.name], reading)
        # Yes and no written as 1 and 2, or as "si" and "no", parse in part.
        is_recoded = use.use == "boolean" and column.unparsed >= max(
            MIN_JUDGED_ROWS, len(column.missing) / 20
        )
        if is_recoded or column.unparsed > (~pd.isna(column.values)).sum():
            raise InputError(
                f"the column {self.name!r} held {use.use}s{_in_units(use.units, '')} in training, "
                f"but not in {self.source.name} ({column.note})"
            )
        if column.unparsed:
            self.notes.append(column.note)
        if use.use in ("number", "date") and not column.missing.all():
            column = self._without_new_sentinels(column)
        if use.use == "number" and not column.missing.all():
            self._require_units(column)
            self._require_size(column)
        # Units that were taken as one in training are so again.
        if len(use.units) > 1 and len(column.reading.units) > 1:
            return column
        if column.ambiguity:  # its second remedy, --types, is for training
            raise InputError(
                f"in the column {self.name!r}, {column.ambiguity.partition(', or ')[0]}"
            )
        return column

    def _without_new_sentinels(self, column: Column) -> Column:
        """-9999 is missing though no training row had it."""
        old, new = self.trained.dropna().to_numpy(), np.asarray(column.values)[~column.missing]
        is_date = column.kind == "date"
        if not len(old) or (is_date and self.use.values[0] != "days"):
            return column
        if not len(outside := np.unique(new[(new < old.min()) | (new > old.max())]).tolist()):
            return column
        # A code counts as repeated, so that one row is read as it would be among many.
        again = [*filter(is_usual_code, {*outside[:MAX_AT_AN_END], *outside[-MAX_AT_AN_END:]})]
        found = sentinels_among(np.concatenate([old, new, again]), is_date)
        codes = [code for code in found if code in outside]
        self.notes += (f"{spelt(code, column.kind)} is read as missing" for code in codes)
        return column.with_sentinels((*column.reading.sentinels, *codes))

    def _require_units(self, column: Column) -> None:
        was, now = self.use.units, column.reading.units
        if {*now} <= {*was} and (now or not was):
            return
        # A spreadsheet or a frame holds $5 as 5 and 12% as 0.12, so a sign may come or go.
        if not (was and now) and len(units := was or now) == 1:
            if is_currency(units[0]):
                return
            if (was or units == (PERCENT,)) and self._has_usual_size(column, units == (PERCENT,)):
                self.notes.append(f"numbers{_in_units(now)} are taken for those{_in_units(was)}")
                return
        remedy = "write them as in training"
        raise self._refusal(f"numbers{_in_units(was)}", f"numbers{_in_units(now)}", remedy)

    def _require_size(self, column: Column) -> None:
        """Refuses another unit that the cells do not show: cents for euros, or 12 for 12K."""
        new, old = (_sizes(values) for values in (column.measured, self.trained))
        if self.use.offset or new.nunique() < MIN_JUDGED_ROWS or old.nunique() < MIN_JUDGED_ROWS:
            return
        is_outside = new.between(old.min(), old.max()).mean() < 0.5
        # A trend may go anywhere, but it starts where the training rows ended.
        jumps = _ratio(old.tail(MIN_JUDGED_ROWS), new.head(MIN_JUDGED_ROWS)) > MAX_TREND_RATIO
        if is_outside and jumps and _ratio(old, new) > MAX_BARE_SIZE_RATIO:
            was, now = (f"numbers of about {sizes.median():,.6g}" for sizes in (old, new))
            raise self._refusal(was, now, "write them in the unit of training")

    def _has_usual_size(self, column: Column, is_percent: bool) -> bool:
        """Whether the numbers are as large as in training. A few cannot tell 1% from 100%."""
        new, old = pd.Series(column.measured).dropna(), self.trained
        if len(new) < MIN_JUDGED_ROWS:
            return not is_percent and bool(new.between(old.min(), old.max()).all())
        return _ratio(_sizes(old), _sizes(new)) <= MAX_SIZE_RATIO

    def _refusal(self, was: str, now: str, remedy: str) -> InputError:
        return InputError(
            f"the column {self.name!r} held {was} in training, but has {now} in "
            f"{self.source.name}; {remedy}"
        )


def _sizes(values: ArrayLike) -> pd.Series:
    sizes = pd.Series(values).abs()
    return sizes[sizes > 0]


def _ratio(old: pd.Series, new: pd.Series) -> float:
    """The larger median over the smaller."""
    return float(max(old.median() / new.median(), new.median() / old.median()))


def _in_units(units: tuple[str, ...], none: str = " with no unit") -> str:
    named = " and ".join(repr(unit) if unit else "no unit" for unit in units)
    return f" in {named}" if units else none
