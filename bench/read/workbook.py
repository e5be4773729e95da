"""Spreadsheets, read as the text that they would export."""

import io
from dataclasses import replace

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from bench.errors import InputError
from bench.read.body import table_source, transpose
from bench.read.header import HEAD_ROWS, find_layout
from bench.read.source import Source


def read_workbook(data: bytes, name: str) -> Source:
    """The visible sheet with the most rows; the first of them if several tie."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    every = (book.get_sheet_by_name(title, load_merged_cells=False) for title in visible)
    if not (sheets := [sheet for sheet in every if sheet.height]):
        raise InputError(f"{name} is empty")
    sheet = max(sheets, key=lambda sheet: sheet.height)
    rows = [list(map(_text, row)) for row in sheet.to_python()]
    layout = find_layout(rows[:HEAD_ROWS], name)
    if len(sheets) > 1:
        note = f"Read the sheet {sheet.name!r}, the longest of {len(sheets)}."
        layout = replace(layout, notes=(note, *layout.notes))
    return table_source(name, layout, transpose(rows[layout.first_row :], len(rows[0])), ",")


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
