"""New rows as a run's features: read as its training rows were, and checked against them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.dataset.digests import Extremes, Sample, Sizes, Trained, summarise
from bench.dataset.features import feature_frame, reading_of
from bench.dataset.sentinels import MAX_AT_AN_END, is_usual_code, sentinels_among
from bench.dataset.table import FEATURE_USES, Table
from bench.errors import InputError
from bench.read.cells import NULL_LEVELS, Cells
from bench.read.columns import Column, read_as, read_category
from bench.read.phrases import counted, listed, spelt
from bench.read.source import Source
from bench.read.units import PERCENT, is_currency
from bench.records.schema import ColumnUse

# A column of blanks or new levels is refused in this many rows or more, if it is this unlikely.
MIN_JUDGED_ROWS = 5
MAX_CHANCE = 0.01
MAX_SIZE_RATIO = 2  # of the medians, for numbers that have lost their unit; a kilogram is 2.2 lb
MAX_BARE_SIZE_RATIO = 50  # for numbers that show no change of unit; a euro is 100 cents
MAX_TREND_RATIO = 10  # from the last training rows to the first new ones
MAX_NEW_SHARE = 0.9  # of the rows, with a level that training did not have
MAX_COUNTED_LEVELS = 10_000


class NewRows:
    """The pieces of one table. All are checked before any is given, so cuts change nothing."""

    def __init__(
        self, pieces: Sequence[Source], uses: Sequence[ColumnUse], trained: Mapping[str, Trained]
    ) -> None:
        self._pieces, self._uses, first = pieces, uses, pieces[0]
        found = locate(first, uses)
        self._columns = {
            use.name: (_NewLevels if use.use == "category" else _NewValues)(
                first, found[use.name], use, trained[use.name]
            )
            for use in uses
            if use.use in FEATURE_USES
        }
        unsettled = list(self._columns.values())
        while unsettled:
            for piece in pieces:
                for column in unsettled:
                    column.add(piece.columns[column.name])
            unsettled = [column for column in unsettled if column.starts_again()]
        self.notes = list[str]()  # for the user
        for column in self._columns.values():
            column.check()
            self.notes += (f"in the column {column.name!r}, {note}" for note in column.notes)

    def __iter__(self) -> Iterator[pd.DataFrame]:
        """The features of each piece."""
        for piece in self._pieces:
            read = {name: new.read(piece.columns[new.name]) for name, new in self._columns.items()}
            yield feature_frame(self._uses, read)


def features_for(source: Source, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Every row of `source`, in order, with the features of `table`; and notes for the user."""
    uses = table.info.columns
    rows = NewRows([source], uses, summarise(uses, table.features))
    return next(iter(rows)), rows.notes


def locate(source: Source, uses: Sequence[ColumnUse]) -> dict[str, str]:
    """The source's name for each column in use."""
    wanted = [use.name for use in uses if use.use in FEATURE_USES]
    if not source.has_header:
        every = [use.name for use in uses]
        unlabelled = [use.name for use in uses if use.use != "target"]
        # As X was, in a run on X and y: arrays of groups, weights or times come after y.
        before = every[: [use.use for use in uses].index("target")]
        for layout in (every, unlabelled, wanted, before):
            if len(layout) == len(source.columns) and {*wanted} <= {*layout}:
                return dict(zip(layout, source.columns, strict=True))
        raise InputError(
            f"{source.name} has no header row and {len(source.columns)} columns; it needs a header "
            f"or the {len(unlabelled)} columns of the training data other than the target, in order"
        )
    if absent := [repr(name) for name in wanted if not source.matches(name)]:
        noun = "columns" if len(absent) > 1 else "column"
        is_numbered = all(re.fullmatch(r"column \d+", name) for name in wanted)
        hint = ", which had no header row (header=None in pandas)" if is_numbered else ""
        raise InputError(
            f"{source.name} lacks the {noun} {listed(absent, 10)}, used in training{hint}"
        )
    return {name: source.resolve(name) for name in wanted}


class _NewColumn:
    """One column of the new rows, beside its feature in training."""

    def __init__(self, first: Source, name: str, use: ColumnUse, trained: Trained) -> None:
        self.source_name, self.name, self.use, self.trained = first.name, name, use, trained
        self.reading, self.notes = reading_of(use), list[str]()
        if use.use == "number":  # a file of new rows may be saved with another decimal mark
            marks = (first.decimal_mark(), use.form)
            form = next(filter(None, marks if first.delimiter else marks[::-1]), "")
            self.reading = replace(self.reading, form=form)
        self._clear()

    def add(self, cells: Cells) -> None:
        column = self._parsed(cells)
        self._last: tuple[Cells, Column] | None = cells, column
        self.rows += len(column.missing)
        self.filled += int(np.count_nonzero(~column.missing))
        self._note(column)

    def starts_again(self) -> bool:
        """Whether what the pieces showed changes how they are read."""
        return False

    def check(self) -> None:
        self._check()
        if not self.filled:
            chance = (self.trained.missing / self.trained.rows) ** self.rows
            if self.rows >= MIN_JUDGED_ROWS and chance < MAX_CHANCE:
                now = f"only blanks ({self.notes[-1]})" if self.notes else "only blanks"
                raise self._refusal(f"{self.use.use} values", now, "fill it, or train with --drop")
            self.notes.append("every cell is blank")

    def read(self, cells: Cells) -> Column:
        return self._last[1] if self._last and self._last[0] is cells else self._parsed(cells)

    def _clear(self) -> None:
        self.rows = self.filled = 0

    def _parsed(self, cells: Cells) -> Column:
        raise NotImplementedError

    def _note(self, column: Column) -> None:
        raise NotImplementedError

    def _check(self) -> None:
        raise NotImplementedError

    def _refusal(self, was: str, now: str, remedy: str) -> InputError:
        return InputError(
            f"the column {self.name!r} held {was} in training, but has {now} in "
            f"{self.source_name}; {remedy}"
        )


class _NewLevels(_NewColumn):
    def _clear(self) -> None:
        super()._clear()
        self.new_rows, self.new = 0, Counter[str]()

    def _parsed(self, cells: Cells) -> Column:
        """A new level such as NA is missing, as it is in the frame that pandas reads."""
        column, old = read_category(cells, tuple(self.trained.levels)), self.trained.levels
        values = pd.Categorical(column.values)
        if nulls := [word for word in NULL_LEVELS if word in values.categories and word not in old]:
            values = values.remove_categories(nulls)
            return replace(column, values=values, missing=values.codes < 0)
        return column

    def _note(self, column: Column) -> None:
        values = pd.Categorical(column.values)
        counts = np.bincount(values.codes[~column.missing], minlength=len(values.categories))
        for level, count in zip(values.categories.tolist(), counts.tolist(), strict=True):
            if not self.trained.levels.get(level):
                self.new_rows += count
                if level in self.new or len(self.new) < MAX_COUNTED_LEVELS:
                    self.new[level] += count

    def _check(self) -> None:
        if not (rows := self.new_rows):
            return
        levels, old = listed((repr(n) for n, _ in self.new.most_common()), 3), self.trained.levels
        # The share of training rows with a level of their own is the chance of a new level.
        chance = ([*old.values()].count(1) / self.trained.rows) ** len(self.new)
        if rows / self.filled > MAX_NEW_SHARE and rows >= MIN_JUDGED_ROWS and chance < MAX_CHANCE:
            now = f"{'' if rows == self.filled else 'almost '}only new levels, {levels},"
            remedy = "spell them as in training, or train with --drop"
            raise self._refusal(listed(map(repr, old), 3), now, remedy)
        more = "at least " if len(self.new) == MAX_COUNTED_LEVELS else ""
        self.notes.append(
            f"{more}{counted(len(self.new), 'level')} not seen in training, in "
            f"{counted(rows, 'row')}: {levels}"
        )


class _NewValues(_NewColumn):
    """Numbers, dates, booleans or text."""

    is_settled = False  # its reading

    def read(self, cells: Cells) -> Column:
        return super().read(cells).with_sentinels((*self.use.sentinels, *self.sentinels))

    def starts_again(self) -> bool:
        """One piece may show a decimal mark or an order of dates that the others leave open."""
        if self.is_settled or self.pieces == 1 or not self.forms - {"", self.reading.form}:
            return False
        form = min(self.forms - {"", self.reading.form})
        self.reading, self.is_settled = replace(self.reading, form=form), True
        self._clear()
        return True

    def _clear(self) -> None:
        super()._clear()
        self.pieces = self.parsed = self.unparsed = 0
        self.forms, self.sentinels = set[str](), list[float]()
        self.failure = self.ambiguity = ""
        self.extremes, self.samples = Extremes(), dict[tuple[str, ...], Sample]()  # by units

    def _parsed(self, cells: Cells) -> Column:
        return read_as(self.use.use, cells, self.reading)

    def _note(self, column: Column) -> None:
        self.pieces += 1
        self.forms.add(column.reading.form)
        self.parsed += int(np.count_nonzero(~pd.isna(column.values)))
        self.unparsed += column.unparsed
        if column.unparsed and not self.failure:
            self.failure = re.sub(r" and [\d,]+ more$", "", column.note)
        # Units that were taken as one in training are so again.
        if len(self.use.units) <= 1 or len(column.reading.units) <= 1:
            self.ambiguity = self.ambiguity or column.ambiguity
        if column.kind in ("number", "date"):
            values = np.asarray(column.values)[~column.missing]
            self.extremes = self.extremes.joined(Extremes.of(values))
            self.samples.setdefault(column.reading.units, Sample()).add(values)

    def _check(self) -> None:
        use, unparsed = self.use, self.unparsed
        failure = self.failure + (f" and {unparsed - 1:,} more" if unparsed > 1 else "")
        # Yes and no written as 1 and 2, or as "si" and "no", parse in part.
        is_recoded = use.use == "boolean" and unparsed >= max(MIN_JUDGED_ROWS, self.rows / 20)
        if is_recoded or unparsed > self.parsed:
            raise InputError(
                f"the column {self.name!r} held {use.use}s{_in_units(use.units, '')} in training, "
                f"but not in {self.source_name} ({failure})"
            )
        if unparsed:
            self.notes.append(failure)
        self._find_sentinels()
        for units, sample in self.samples.items() if use.use == "number" else ():
            if len(values := sample.without(self.sentinels)):
                self._require_units(units, values)
                self._require_size(Sizes.of(values))
        if self.ambiguity:  # its second remedy, --types, is for training
            raise InputError(f"in the column {self.name!r}, {self.ambiguity.partition(', or ')[0]}")

    def _find_sentinels(self) -> None:
        """-9999 is missing though no training row had it."""
        old, new = self.trained.extremes, self.extremes
        if not len(old.values) or not len(outside := new.values[~old.spans(new.values)].tolist()):
            return
        # A code counts as repeated, so that one row is read as it would be among many.
        again = [*filter(is_usual_code, {*outside[:MAX_AT_AN_END], *outside[-MAX_AT_AN_END:]})]
        every = np.concatenate([old.joined(new).expanded(), again])
        found = sentinels_among(every, self.use.use == "date")
        self.sentinels = [code for code in found if code in outside]
        self.filled -= int(new.counts[np.isin(new.values, self.sentinels)].sum())
        self.notes += (f"{spelt(code, self.use.use)} is read as missing" for code in self.sentinels)

    def _require_units(self, now: tuple[str, ...], values: NDArray[np.float64]) -> None:
        was = self.use.units
        if {*now} <= {*was} and (now or not was):
            return
        # A spreadsheet or a frame holds $5 as 5 and 12% as 0.12, so a sign may come or go.
        if not (was and now) and len(units := was or now) == 1:
            if is_currency(units[0]):
                return
            if (was or units == (PERCENT,)) and self._has_usual_size(values, units == (PERCENT,)):
                self.notes.append(f"numbers{_in_units(now)} are taken for those{_in_units(was)}")
                return
        remedy = "write them as in training"
        raise self._refusal(f"numbers{_in_units(was)}", f"numbers{_in_units(now)}", remedy)

    def _require_size(self, new: Sizes) -> None:
        """Refuses another unit that the cells do not show: cents for euros, or 12 for 12K."""
        old = self.trained.sizes
        if self.use.offset or min(new.distinct, old.distinct) < MIN_JUDGED_ROWS:
            return
        # A trend may go anywhere, but it starts where the training rows ended.
        jumps = _ratio(old.end, new.start) > MAX_TREND_RATIO
        is_outside = not old.low <= new.median <= old.high
        if is_outside and jumps and _ratio(old.median, new.median) > MAX_BARE_SIZE_RATIO:
            was, now = (f"numbers of about {sizes.median:,.6g}" for sizes in (old, new))
            raise self._refusal(was, now, "write them in the unit of training")

    def _has_usual_size(self, values: NDArray[np.float64], is_percent: bool) -> bool:
        """Whether the numbers are as large as in training. A few cannot tell 1% from 100%."""
        if len(values) < MIN_JUDGED_ROWS:
            return not is_percent and bool(self.trained.extremes.spans(values).all())
        return _ratio(self.trained.sizes.median, Sizes.of(values).median) <= MAX_SIZE_RATIO


def _ratio(old: float, new: float) -> float:
    """The larger over the smaller."""
    return max(old / new, new / old)


def _in_units(units: tuple[str, ...], none: str = " with no unit") -> str:
    named = " and ".join(repr(unit) if unit else "no unit" for unit in units)
    return f" in {named}" if units else none
