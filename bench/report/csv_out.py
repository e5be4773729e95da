"""The CSV renderer: a table's raw values, with users' text kept as text."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from bench.report.blocks import Cell, Table
from bench.report.values import Value

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
# A signed number, or signs with nothing to work on.
_INERT = re.compile(r"[+-][$€£]?[.,]?\d[\d.,]*([eE][+-]?\d+)?%?|[-+=@/ ]+", re.ASCII)


def write_csv(table: Table, stream: TextIO) -> None:
    write_rows((table.header, *table.rows), stream)


def write_rows(rows: Iterable[Iterable[Cell]], stream: TextIO) -> None:
    csv.writer(stream, lineterminator="\n").writerows(map(_raw, row) for row in rows)


def as_text_cell(value: str) -> str:
    """`value`, behind an apostrophe if a spreadsheet would run it as a formula.

    A formula that is already behind apostrophes gains one too, so that two values never merge.
    """
    bare = value.lstrip("'")
    return f"'{value}" if _FORMULA.match(bare) and not _INERT.fullmatch(bare) else value


def _raw(cell: Cell) -> object:
    if isinstance(cell, str):
        return as_text_cell(cell)
    return cell.raw if isinstance(cell, Value) else cell
