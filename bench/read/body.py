"""The rows below the header, without those that hold no data."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.read.blocks import TextColumn
from bench.read.cells import Strings, take_strings
from bench.read.columns import read_numbers
from bench.read.header import Layout
from bench.read.names import unique_names
from bench.read.phrases import counted
from bench.read.source import Source

_TOTAL = re.compile(r"(?i)(grand )?(totals?|totale?s?|sum|summe|gesamt|som|suma):?")
_MAX_FOOTER_ROWS = 10


def table_source(
    name: str, layout: Layout, text: Sequence[TextColumn], delimiter: str = ""
) -> Source:
    """A source from the columns of text that start at `layout.first_row`."""
    columns = [column.finish() for column in text]
    names = layout.names or [""] * len(columns)
    filled = np.zeros(len(columns[0].codes), np.min_scalar_type(len(columns)))
    for column in columns:
        filled += column.codes != _code(column, "")
    skipped = {"empty": filled == 0}
    if len(columns) == 1:  # a blank line is then a missing value, unless it ends the file
        skipped["empty"] = ~np.logical_or.accumulate(filled[::-1] > 0)[::-1]
    if layout.names:
        skipped["repeating the header"] = _rows_equal_to(columns, names)
    # A margin or a trailing delimiter makes a column with neither name nor cells.
    real = [
        bool(name) or any(column.spellings[:2].to_pylist())
        for name, column in zip(names, columns, strict=True)
    ]
    skipped["notes or totals below the table"] = _footer(columns, filled, sum(real))
    unwanted = np.logical_or.reduce(list(skipped.values()))
    notes = [
        f"Skipped {counted(count, 'row')}: {what}."
        for what, mask in skipped.items()
        if (count := int(mask.sum()))
    ]
    # Without a header, numbers must not shift, so only the right margin goes.
    last = max((index for index, wanted in enumerate(real) if wanted), default=0)
    kept = {
        name: take_strings(column, ~unwanted) if notes else column
        for index, (name, column) in enumerate(zip(unique_names(names), columns, strict=True))
        if real[index] or (layout.names is None and index < last)
    }
    rows = int((~unwanted).sum())
    return Source(name, kept, rows, layout.names is not None, delimiter, (*layout.notes, *notes))


def _code(column: Strings, spelling: str) -> int:
    return column.spellings.index(spelling).as_py()


def _rows_equal_to(columns: list[Strings], cells: list[str]) -> NDArray[np.bool_]:
    equal = np.ones(len(columns[0].codes), bool)
    for column, cell in zip(columns, cells, strict=True):
        equal &= column.codes == _code(column, cell)
        if not equal.any():
            break
    return equal


def _footer(columns: list[Strings], filled: NDArray[Any], width: int) -> NDArray[np.bool_]:
    """The last rows, while they are lone notes or the totals of the rows above."""
    footer = np.zeros(len(filled), bool)
    # Past the blank rows at the end, a footer is near.
    end = len(filled) - int(np.argmax(filled[::-1] > 0)) if len(filled) else 0
    start = max(end - 1000, 0)
    for row in start + np.flatnonzero(filled[start:end])[:1:-1][:_MAX_FOOTER_ROWS]:
        cells = [column.spellings[column.codes[row]].as_py() for column in columns]
        first = next(index for index, cell in enumerate(cells) if cell)
        is_new = (columns[first].codes == columns[first].codes[row]).sum() == 1
        is_note = is_new and filled[row] == 1 and width > 2 and _is_prose(cells[first])
        if any(map(_TOTAL.fullmatch, cells)):
            is_total = _adds_up(columns, row, needed=1)
        else:
            is_total = filled[row] < width and row >= 10 and _adds_up(columns, row, needed=2)
        if not (is_note or is_total):
            break
        footer[row] = True
    return footer


def _is_prose(cell: str) -> bool:
    return " " in cell or not any(map(str.isalnum, cell))


def _adds_up(columns: list[Strings], row: int, needed: int) -> bool:
    """Whether at least `needed` of the cells in `row` are the sum of several numbers above."""
    sums = 0
    for column in columns[:50]:
        if any(map(str.isdigit, column.spellings[column.codes[row]].as_py())):
            values = read_numbers(column, lambda: "").values
            above = values[:row][~np.isnan(values[:row])]
            if np.count_nonzero(above) > 1 and values[row]:
                sums += bool(np.isclose(above.sum(), values[row], rtol=1e-3))
        if sums >= needed:
            return True
    return False
