"""Type inference, and a reader for each type: number, boolean, date, category and text."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.errors import InputError
from bench.read.cells import (
    INFERRED,
    LONG_COLUMN,
    MISSING_MARKS,
    MISSING_WORDS,
    Cells,
    Parsed,
    Reading,
    Strings,
    as_strings,
    is_in,
)
from bench.read.codes import FEW_NUMBERS, code_evidence
from bench.read.dates import DATE_ORDERS, could_be_date, parse_dates
from bench.read.levels import MAX_LEVELS, text_levels
from bench.read.numbers import finite, needed_offset, parse_numbers
from bench.read.phrases import joined
from bench.read.text import SEGMENTED, count_words, needs_segmenting, segment
from bench.read.units import names_a_measure

Kind: TypeAlias = Literal["number", "boolean", "date", "category", "text"]

TRUE_WORDS = frozenset({"true", "yes", "t", "y", "1", "1.0"})
FALSE_WORDS = frozenset({"false", "no", "f", "n", "0", "0.0"})
# Beside yes and no, "none" and "unknown" are a third answer.
MISSING_BOOLEANS = MISSING_MARKS | {"na"}
MIN_TEXT_WORDS = 3  # in the average cell
MAX_UNITS = 4  # more words after numbers are names, as of streets
_MAX_BOOLEAN_SPELLINGS = 24
_PREVIEW = 200
_COULD_BE_NUMBER = re.compile(r"\W*([A-Z][A-Za-z]{0,2}\W+)?\d[\d\W]*([eE][-+]?\d+|\D{1,16}[23]?)?$")
_PLAIN_DECIMAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_PLAIN_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}|")


@dataclass(frozen=True, eq=False)
class Column:
    """A typed column. `values` is float64 (dates as days since 1970), a Categorical, or text."""

    kind: Kind
    values: NDArray[np.float64] | pd.Categorical
    missing: NDArray[np.bool_]
    reading: Reading = INFERRED
    note: str = ""
    ambiguity: str = ""  # why it cannot be used as it is written
    unparsed: int = 0  # cells that are neither of its kind nor a known spelling of a missing value
    unparsed_spellings: int = 0

    @property
    def measured(self) -> NDArray[np.float64] | pd.Categorical:
        """The values, with NaN for sentinels."""
        return (
            np.where(self.missing, np.nan, self.values) if self.reading.sentinels else self.values
        )

    @property
    def is_mostly_unparsed(self) -> bool:
        return bool(self.unparsed > (~self.missing).sum())

    def with_sentinels(self, sentinels: tuple[float, ...]) -> "Column":
        if not sentinels:
            return self
        missing = self.missing | np.isin(self.values, sentinels)
        return replace(self, missing=missing, reading=replace(self.reading, sentinels=sentinels))

    def unambiguous(self, name: str) -> "Column":
        """Itself, unless its cells have two readings."""
        if self.ambiguity:
            raise InputError(f"in the column {name!r}, {self.ambiguity}")
        return self


def infer_column(cells: Cells, usual_mark: Callable[[], str]) -> Column:
    """Types a column by its cells alone. `usual_mark` gives the file's decimal mark."""
    if not isinstance(cells, Strings):
        return read_numbers(cells, usual_mark)
    if cells.is_category:
        return read_category(cells)
    preview = cells.spellings[:_PREVIEW].to_pylist()
    # The columns of a very wide table are mostly counts, which need none of the searches below.
    if len(preview) < _PREVIEW and any(preview) and all(map(_PLAIN_WHOLE.fullmatch, preview)):
        values = np.array([float(cell or "nan") for cell in preview])[cells.codes]
        return Column("number", values, np.isnan(values), Reading(extended=_is_varied(cells)))
    if _is_boolean(cells.spellings):
        return read_as("boolean", cells)
    preview = [cell for cell in preview if cell.lower() not in MISSING_WORDS]
    # Compiling the full patterns for every column of a wide table would be slow.
    has_digits = any(_COULD_BE_NUMBER.match(cell) for cell in preview if len(cell) < 100)
    if has_digits and (column := _infer_numbers(cells, usual_mark)):
        return column
    if sum(map(could_be_date, preview)) * 2 > len(preview):
        dates = read_as("date", cells)
        if _mostly_parsed(dates):
            return dates
    return _read_text(cells) if _is_free_text(cells) else read_category(cells)


def declared_column(kind: str, cells: Cells, usual_mark: Callable[[], str]) -> Column:
    """The column as the type that the user gave it."""
    if order := DATE_ORDERS.get(kind):
        column = read_as("date", cells, Reading(form=order))
        if column.reading.form in ("", order):
            return column
        return replace(column, ambiguity=f"the dates are written {column.reading.form}, not {kind}")
    if kind == "number":
        return replace(read_numbers(cells, lambda: usual_mark() or "."), ambiguity="")
    return _read_text(as_strings(cells)) if kind == "text" else read_as(kind, cells)


def read_as(
    kind: str, cells: Cells, reading: Reading = INFERRED, usual_mark: Callable[[], str] = str
) -> Column:
    """The column as `kind`, in the way of `reading`, whose form settles ambiguous cells."""
    match kind:
        case "number":
            column = read_numbers(cells, lambda: reading.form or usual_mark(), reading)
            return column.with_sentinels(reading.sentinels)
        case "date":
            column = _parse("date", as_strings(cells), lambda text: parse_dates(text, reading))
            return column.with_sentinels(reading.sentinels)
        case "boolean":
            return _parse("boolean", as_strings(cells), _parse_booleans)
        case "text":
            return _read_text(as_strings(cells), reading)
    return read_category(cells)


def read_numbers(
    cells: Cells, usual_mark: Callable[[], str], reading: Reading | None = None
) -> Column:
    if isinstance(cells, Strings):
        return _parse("number", cells, lambda text: _numbers(text, usual_mark, reading))
    values = finite(cells) - float(reading.offset) if reading and reading.offset else finite(cells)
    return Column("number", values, np.isnan(values))


def _numbers(
    spellings: pa.Array,
    usual_mark: Callable[[], str],
    reading: Reading | None,
    extended: bool = True,
) -> Parsed:
    parsed = parse_numbers(spellings, usual_mark, reading or Reading(extended=extended))
    if reading is None and (offset := needed_offset(spellings, parsed.values)):
        return parse_numbers(spellings, usual_mark, replace(parsed.reading, offset=offset))
    return parsed


def _infer_numbers(strings: Strings, usual_mark: Callable[[], str]) -> Column | None:
    """The column as numbers, or as codes that look like them; None if it is neither."""
    extended = _is_varied(strings)
    numbers = _parse("number", strings, lambda text: _numbers(text, usual_mark, None, extended))
    if not _mostly_parsed(numbers):
        return None
    values, units = np.full(len(strings.spellings), np.nan), numbers.reading.units
    values[strings.codes] = numbers.values
    if len(units) > 1 and numbers.ambiguity:
        is_measured = names_a_measure(units) or (values % 1 > 0).any()
        return numbers if is_measured and len(units) <= MAX_UNITS else None
    if not units and (example := code_evidence(strings, values)):
        return as_codes(strings, f"by {example!r}")
    return numbers


def _is_varied(strings: Strings) -> bool:
    """A few spellings such as "4K", "2-" or "1 week" are labels."""
    return len(strings.spellings) > FEW_NUMBERS


def as_codes(cells: Cells, evidence: str) -> Column:
    column = read_category(cells)
    return replace(column, note=joined(f"codes, not numbers, {evidence}", column.note))


def read_category(cells: Cells, known: tuple[str, ...] = ()) -> Column:
    strings = as_strings(cells)
    if known and not isinstance(cells, Strings):
        strings = replace(strings, spellings=_spelt_as(strings.spellings, known))
    levels = text_levels(strings, is_in(strings.spellings, MISSING_MARKS), known)
    values = pd.Categorical.from_codes(levels.codes, pd.Index(levels.labels, dtype=str))
    return Column("category", values, levels.codes < 0, note=levels.note)


def _spelt_as(numbers: pa.Array, known: tuple[str, ...]) -> pa.Array:
    """A spreadsheet or pandas holds the code 038.90 as 38.9. The first that is equal is taken."""
    codes = {float(label): label for label in reversed(known) if _PLAIN_DECIMAL.fullmatch(label)}
    spelt = (cell and codes.get(float(cell), cell) for cell in numbers.to_pylist())
    return pa.array(spelt, numbers.type)


def _read_text(strings: Strings, reading: Reading | None = None) -> Column:
    is_missing = is_in(strings.spellings, MISSING_MARKS)
    text, note = pc.if_else(is_missing, "", strings.spellings), ""
    reading = reading or Reading(form=SEGMENTED if needs_segmenting(text) else "")
    if reading.form:
        text, note = segment(text), "divided into words by its script"
    values = text.take(strings.codes).to_pandas().array
    return Column("text", values, is_missing[strings.codes], reading, note)


def _parse_booleans(spellings: pa.Array) -> Parsed:
    true, false = is_in(spellings, TRUE_WORDS), is_in(spellings, FALSE_WORDS)
    return Parsed(np.where(true | false, true, np.nan))


def _parse(kind: Kind, strings: Strings, parser: Callable[[pa.Array], Parsed]) -> Column:
    """The column that `parser` makes of the spellings that are not missing values."""
    filled = ~is_in(strings.spellings, MISSING_WORDS)
    parsed = parser(strings.spellings.filter(filled))
    by_spelling = np.full(len(filled), np.nan)
    by_spelling[filled] = parsed.values
    if len(filled) > LONG_COLUMN:
        pa.default_memory_pool().release_unused()  # NumPy cannot use what the parser freed
    values = by_spelling[strings.codes]
    column = Column(kind, values, np.isnan(values), parsed.reading, parsed.note, parsed.ambiguity)
    if not (failed := filled & np.isnan(by_spelling)).any():
        return column
    unparsed = int(strings.counts()[failed].sum())
    example = strings.spellings[int(failed.argmax())].as_py()[:40]
    more = f" and {unparsed - 1:,} more" if unparsed > 1 else ""
    note = joined(parsed.note, f"not a {kind}, so missing: {example!r}{more}")
    return replace(column, note=note, unparsed=unparsed, unparsed_spellings=int(failed.sum()))


def _mostly_parsed(column: Column) -> bool:
    """Whether the cells that did not parse are typos, not the levels of a category."""
    parsed = int((~column.missing).sum())
    if not column.unparsed:
        return parsed > 0
    distinct = len(pd.unique(column.values[~column.missing]))
    if distinct > FEW_NUMBERS:
        return column.unparsed * 4 <= parsed or column.unparsed_spellings * 4 <= distinct
    return column.unparsed <= max(parsed / 100, 1 if parsed >= 5 else 0)


def _is_boolean(spellings: pa.Array) -> bool:
    if len(spellings) > _MAX_BOOLEAN_SPELLINGS:
        return False
    words = {spelling.lower() for spelling in spellings.to_pylist()} - MISSING_BOOLEANS
    if not (words & TRUE_WORDS and words & FALSE_WORDS and words <= TRUE_WORDS | FALSE_WORDS):
        return False
    # Digits alone are numbers, and "t", "n" and "y" together are the initials of something else.
    return any(map(str.isalpha, words)) and not (words & {"t", "f"} and words & {"y", "n"})


def _is_free_text(strings: Strings) -> bool:
    """Whether cells have several words, and there are too many different ones for a category."""
    distinct = len(strings.spellings)
    filled = int(strings.counts()[~is_in(strings.spellings, MISSING_MARKS)].sum())
    if distinct <= MAX_LEVELS and (distinct <= FEW_NUMBERS or distinct * 2 <= filled):
        return False
    preview = strings.spellings[:_PREVIEW].to_pylist()
    length = sum(map(count_words, preview)) / len(preview)
    # Names of places and products are a few words long, but repeat.
    return length >= MIN_TEXT_WORDS * (1 if distinct * 2 > filled else 2)
