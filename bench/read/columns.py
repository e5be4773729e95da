"""What a column holds: numbers, booleans, dates, a category or free text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.dataset.table import MAX_LEVELS
from bench.read.cells import GAP_MARKS, GAP_WORDS, Cells, Words, among, as_words
from bench.read.dates import could_be_date, parse_dates
from bench.read.levels import text_levels
from bench.read.numbers import finite, parse_numbers

Kind: TypeAlias = Literal["number", "boolean", "date", "category", "text"]

TRUE_WORDS = frozenset({"true", "yes", "t", "y", "1", "1.0"})
FALSE_WORDS = frozenset({"false", "no", "f", "n", "0", "0.0"})
# Beside yes and no, "none" and "unknown" are a third answer.
BOOLEAN_GAPS = GAP_MARKS | {"na"}
# A column with no more distinct numbers than this, and some words, may be a category: 1, 2, "3+".
FEW_NUMBERS = 10
MIN_TEXT_WORDS = 3  # in the average cell
_MAX_BOOLEAN_SPELLINGS = 24
_GLANCE = 200
_COULD_BE_NUMBER = re.compile(r"\W*([A-Z]{1,3}\W+)?\d[\d\W]*([eE][-+]?\d+|\s\S+)?$")


@dataclass(frozen=True, eq=False)
class Column:
    """`values`: float64 with NaN gaps (dates as days since 1970), a Categorical, or text."""

    kind: Kind
    values: NDArray[np.float64] | pd.Categorical
    gaps: NDArray[np.bool_]
    form: str = ""  # the decimal mark, or the order of day and month
    note: str = ""
    doubt: str = ""  # why it cannot be used as it is written
    strays: int = 0  # cells that are neither of its kind nor a known spelling of a gap
    stray_spellings: int = 0


def infer_column(cells: Cells, usual_mark: Callable[[], str]) -> Column:
    """Types a column by its cells alone. `usual_mark` gives the file's decimal mark."""
    if not isinstance(cells, Words):
        return read_numbers(cells, usual_mark)
    if cells.is_category:
        return read_category(cells)
    if _is_boolean(cells.spellings):
        return read_booleans(cells)
    glance = [
        cell for cell in cells.spellings[:_GLANCE].to_pylist() if cell.lower() not in GAP_WORDS
    ]
    # Compiling the full patterns for every column of a wide table would be slow.
    if any(_COULD_BE_NUMBER.match(cell) for cell in glance if len(cell) < 100):
        numbers = read_numbers(cells, usual_mark)
        if _holds_mostly(numbers):
            return numbers
    if sum(map(could_be_date, glance)) * 2 > len(glance):
        dates = read_dates(cells)
        if _holds_mostly(dates):
            return dates
    return read_text(cells) if _is_free_text(cells) else read_category(cells)


def read_numbers(cells: Cells, usual_mark: Callable[[], str]) -> Column:
    if not isinstance(cells, Words):
        values = finite(cells)
        return Column("number", values, np.isnan(values))
    filled = ~among(cells.spellings, GAP_WORDS)
    numbers = parse_numbers(cells.spellings.filter(filled), usual_mark)
    doubt = numbers.undecided and (
        f"{numbers.undecided!r} could have a decimal mark or a thousands mark; "
        "save the file with commas between cells, or its numbers without thousands marks"
    )
    return _spread("number", cells, filled, numbers.values, numbers.mark, doubt)


def read_dates(cells: Words, usual_order: str = "") -> Column:
    filled = ~among(cells.spellings, GAP_WORDS)
    dates = parse_dates(cells.spellings.filter(filled), usual_order)
    doubt = dates.undecided and (
        f"{dates.undecided!r} could have the day or the month first; save its dates as 2024-01-31"
    )
    return _spread("date", cells, filled, dates.days, dates.order, doubt)


def read_booleans(cells: Cells) -> Column:
    words = as_words(cells)
    filled = ~among(words.spellings, GAP_WORDS)
    spellings = words.spellings.filter(filled)
    true = among(spellings, TRUE_WORDS)
    false = among(spellings, FALSE_WORDS)
    return _spread("boolean", words, filled, np.where(true | false, true, np.nan))


def read_category(cells: Cells, known: tuple[str, ...] = ()) -> Column:
    words = as_words(cells)
    levels = text_levels(words, among(words.spellings, GAP_MARKS), known)
    return Column("category", levels.categorical(), levels.codes < 0, note=levels.note())


def read_text(cells: Cells) -> Column:
    words = as_words(cells)
    is_gap = among(words.spellings, GAP_MARKS)
    text = pc.if_else(is_gap, "", words.spellings).take(words.codes)
    return Column("text", text.to_pandas().array, is_gap[words.codes])


def _spread(
    kind: Kind,
    words: Words,
    filled: NDArray[np.bool_],
    parsed: NDArray[np.float64],
    form: str = "",
    doubt: str = "",
) -> Column:
    """The column whose `filled` spellings have the values `parsed`."""
    by_spelling = np.full(len(filled), np.nan)
    by_spelling[filled] = parsed
    values = by_spelling[words.codes]
    is_stray = filled & np.isnan(by_spelling)
    strays, note = 0, ""
    if is_stray.any():
        strays = int(words.counts()[is_stray].sum())
        example = words.spellings[int(is_stray.argmax())].as_py()[:40]
        note = f"not a {kind}, so missing: {example!r}"
        note += f" and {strays - 1:,} more" if strays > 1 else ""
    return Column(kind, values, np.isnan(values), form, note, doubt, strays, int(is_stray.sum()))


def _holds_mostly(column: Column) -> bool:
    """Whether the cells that did not parse are slips, not the levels of a category."""
    parsed = int((~column.gaps).sum())
    if not column.strays:
        return parsed > 0
    distinct = len(pd.unique(column.values[~column.gaps]))
    if distinct > FEW_NUMBERS:
        return column.strays * 4 <= parsed or column.stray_spellings * 4 <= distinct
    return column.strays <= max(parsed / 100, parsed >= 5)


def _is_boolean(spellings: pa.Array) -> bool:
    if len(spellings) > _MAX_BOOLEAN_SPELLINGS:
        return False
    words = {spelling.lower() for spelling in spellings.to_pylist()} - BOOLEAN_GAPS
    if not (words & TRUE_WORDS and words & FALSE_WORDS and words <= TRUE_WORDS | FALSE_WORDS):
        return False
    # Digits alone are numbers, and "t", "n" and "y" together are the initials of something else.
    return any(map(str.isalpha, words)) and not (words & {"t", "f"} and words & {"y", "n"})


def _is_free_text(words: Words) -> bool:
    """Several words a cell, and too many different cells for a category."""
    distinct = len(words.spellings)
    filled = int(words.counts()[~among(words.spellings, GAP_MARKS)].sum())
    if distinct <= MAX_LEVELS and (distinct <= FEW_NUMBERS or distinct * 2 <= filled):
        return False
    glance = words.spellings[:_GLANCE].to_pylist()
    length = sum(len(spelling.split()) for spelling in glance) / len(glance)
    # Names of places and products are a few words long, but repeat.
    return length >= MIN_TEXT_WORDS * (1 if distinct * 2 > filled else 2)
