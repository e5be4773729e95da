"""The rows below the header, without those that hold no data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.read.cells import Strings, take_strings
from bench.read.columns import read_numbers
from bench.read.header import Layout
from bench.read.names import unique_names
from bench.read.phrases import counted
from bench.read.source import Source

_TOTAL = re.compile(r"(?i)(grand )?(totals?|totale?s?|sum|summe|gesamt|som|suma):?")
_MAX_FOOTER_ROWS = 10


def table_sources(
    name: str, layout: Layout, pieces: Sequence[list[Strings]], delimiter: str = ""
) -> Iterator[Source]:
    """A source for each piece of the columns of text that start at `layout.first_row`."""
    names, counts, unwanted = layout.names or [""] * len(pieces[0]), Counter[str](), []
    # A margin or a trailing delimiter makes a column with neither name nor cells.
    real = list(map(bool, names))
    for place, columns in enumerate(pieces):
        real = [
            was or any(c.spellings[:2].to_pylist()) for was, c in zip(real, columns, strict=True)
        ]
        skipped = _skipped(columns, layout, pieces if place == len(pieces) - 1 else None, sum(real))
        counts.update({what: int(mask.sum()) for what, mask in skipped.items()})
        unwanted.append(np.flatnonzero(np.logical_or.reduce(list(skipped.values()))))
    notes = [f"Skipped {counted(count, 'row')}: {what}." for what, count in counts.items() if count]
    # Without a header, numbers must not shift, so only the right margin goes.
    last = max((index for index, wanted in enumerate(real) if wanted), default=0)
    for columns, rows in zip(pieces, unwanted, strict=True):
        wanted = np.ones(len(columns[0].codes), bool)
        wanted[rows] = False
        kept = {
            name: take_strings(column, wanted) if len(rows) else column
            for index, (name, column) in enumerate(zip(unique_names(names), columns, strict=True))
            if real[index] or (layout.names is None and index < last)
        }
        if (count := int(wanted.sum())) or len(pieces) == 1:
            has_header = layout.names is not None
            yield Source(name, kept, count, has_header, delimiter, (*layout.notes, *notes))


def _skipped(
    columns: list[Strings], layout: Layout, ending: Sequence[list[Strings]] | None, width: int
) -> dict[str, NDArray[np.bool_]]:
    """The rows that hold no data, by reason. With the last piece, `ending` has every piece."""
    filled = np.zeros(len(columns[0].codes), np.min_scalar_type(len(columns)))
    for column in columns:
        filled += column.codes != _code(column, "")
    skipped = {"empty": filled == 0}
    if len(columns) == 1:  # a blank line is then a missing value, unless it ends the file
        skipped["empty"] = ~np.logical_or.accumulate(filled[::-1] > 0)[::-1] & bool(ending)
    if layout.names:
        skipped["repeating the header"] = _rows_equal_to(columns, layout.names)
    if ending:
        skipped["notes or totals below the table"] = _footer(ending, filled, width)
    return skipped


def _code(column: Strings, spelling: str) -> int:
    return column.spellings.index(spelling).as_py()


def _count(column: Strings, spelling: str) -> int:
    return int(np.count_nonzero(column.codes == _code(column, spelling)))


def _rows_equal_to(columns: list[Strings], cells: list[str]) -> NDArray[np.bool_]:
    equal = np.ones(len(columns[0].codes), bool)
    for column, cell in zip(columns, cells, strict=True):
        equal &= column.codes == _code(column, cell)
        if not equal.any():
            break
    return equal


def _footer(pieces: Sequence[list[Strings]], filled: NDArray[Any], width: int) -> NDArray[np.bool_]:
    """The last rows, while they are lone notes or the totals of the rows above."""
    columns, footer = pieces[-1], np.zeros(len(filled), bool)
    # Past the blank rows at the end, a footer is near.
    end = len(filled) - int(np.argmax(filled[::-1] > 0)) if len(filled) else 0
    start = max(end - 1000, 0)
    for row in start + np.flatnonzero(filled[start:end])[:1:-1][:_MAX_FOOTER_ROWS]:
        cells = [column.spellings[column.codes[row]].as_py() for column in columns]
        first = next(index for index, cell in enumerate(cells) if cell)
        is_note = filled[row] == 1 and width > 2 and _is_prose(cells[first])
        is_note = is_note and sum(_count(each[first], cells[first]) for each in pieces) == 1
        if any(map(_TOTAL.fullmatch, cells)):
            is_total = _adds_up(pieces, row, needed=1)
        else:
            is_total = filled[row] < width and row >= 10 and _adds_up(pieces, row, needed=2)
        if not (is_note or is_total):
            break
        footer[row] = True
    return footer


def _is_prose(cell: str) -> bool:
    return " " in cell or not any(map(str.isalnum, cell))


def _adds_up(pieces: Sequence[list[Strings]], row: int, needed: int) -> bool:
    """Whether `needed` cells in the last piece's `row` are each the sum of several above."""
    sums = 0
    for index, column in enumerate(pieces[-1][:50]):
        if any(map(str.isdigit, column.spellings[column.codes[row]].as_py())):
            total, terms = 0.0, 0
            for place, piece in enumerate(pieces, 1):
                values = np.nan_to_num(read_numbers(piece[index], lambda: "").values)
                above = values[:row] if place == len(pieces) else values
                total, terms = total + above.sum(), terms + int(np.count_nonzero(above))
            if terms > 1 and values[row]:
                sums += bool(np.isclose(total, values[row], rtol=1e-3))
        if sums >= needed:
            return True
    return False
