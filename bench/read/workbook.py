"""Spreadsheets, read as the text that they would export."""

import zipfile
from dataclasses import replace
from io import BytesIO
from itertools import chain, islice

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from bench.errors import InputError
from bench.read.blocks import collect, finished, row_batches, transpose
from bench.read.body import table_sources
from bench.read.header import HEAD_ROWS, find_layout
from bench.read.limits import (
    BYTES_PER_SHEET_CELL,
    BYTES_PER_WORKBOOK_BYTE,
    require_cells,
    require_size,
)
from bench.read.source import Source


def read_workbook(file: BytesIO, name: str) -> Source:
    """The visible sheet with the most rows; the first of them if several tie."""
    if zipfile.is_zipfile(file):
        _require_room(zipfile.ZipFile(file), name)
    file.seek(0)
    book = CalamineWorkbook.from_filelike(file)
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheet, filled = None, 0
    try:
        for title in visible:  # one at a time, as each is held as a full rectangle
            if (other := book.get_sheet_by_name(title, load_merged_cells=False)).height:
                require_cells(other.height, other.width, name, BYTES_PER_SHEET_CELL)
                sheet = sheet if sheet and sheet.height >= other.height else other
                filled += 1
    except CalamineError as error:
        if "limit" not in str(error):
            raise
        raise InputError(f"{name} has a cell far from the rest, or too many: {error}") from None
    if not sheet:
        raise InputError(f"{name} is empty")
    # The iterator starts at the sheet's first row, but at its first used column.
    used = islice(sheet.iter_rows(), sheet.start[0] if sheet.start else 0, None)
    rows = (list(map(_text, row)) for row in used)
    head = list(islice(rows, HEAD_ROWS))
    layout = find_layout(head, name)
    if filled > 1:
        note = f"Read the sheet {sheet.name!r}, the longest of {filled}."
        layout = replace(layout, notes=(note, *layout.notes))
    batches = row_batches(chain(head[layout.first_row :], rows), sheet.width)
    blocks = (transpose(batch, sheet.width) for batch in batches)
    (source,) = table_sources(name, layout, [finished(collect(blocks, sheet.width, name))], ",")
    arguments = {"sheet_name": sheet.name, **layout.pandas_arguments}
    return replace(source, pandas_call=("read_excel", arguments))


def _require_room(archive: zipfile.ZipFile, name: str) -> None:
    parts = [part for part in archive.infolist() if part.filename.endswith(".xml")]
    require_size(sum(part.file_size for part in parts), name, BYTES_PER_WORKBOOK_BYTE)


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
