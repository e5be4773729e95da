"""CSV, TSV and other delimited text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO

import clevercsv
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bench.errors import InputError
from bench.read.blocks import TextColumn, collect, row_batches, transpose
from bench.read.body import table_source
from bench.read.encoding import to_utf8
from bench.read.header import HEAD_ROWS, Layout, find_layout
from bench.read.limits import MAX_ROW_BYTES, require_cells, too_long
from bench.read.quotes import has_padded_quote, settle_quotes
from bench.read.records import LINE, line_number, read_head, records
from bench.read.source import Source

_SNIFFED_BYTES = 50_000
_QUOTED_CELL = re.compile(rb'(?<![^,;|\s])"(?:[^"]+|"")*+(?:"(?![^,;|\s])|\Z)')
_BLOCK_BYTES = 2**21
_BLOCK_BYTES_A_COLUMN = 2**13  # each block has a fixed cost in every column


def read_delimited(file: BytesIO, name: str, delimiters: str) -> Source:
    """Reads text whose cells are separated by one of `delimiters`. Closes `file` to free it."""
    layout, columns, delimiter = _parse(file, name, delimiters)
    return table_source(name, layout, columns, delimiter)


def _parse(file: BytesIO, name: str, delimiters: str) -> tuple[Layout, list[TextColumn], str]:
    with file:
        data, notes = to_utf8(file.getvalue(), name)
    _require_short_lines(data, name)
    delimiter = _delimiter(data, delimiters)
    data = settle_quotes(data, delimiter, name)
    head = read_head(data, delimiter)
    require_cells(len(head), max((len(cells) for cells, _ in head), default=0), name)
    layout = find_layout([cells for cells, _ in head], name)
    start = head[layout.first_row - 1][1] if layout.first_row else 0
    width = len(layout.names or max((cells for cells, _ in head[layout.first_row :]), key=len))
    notes += layout.notes
    if (columns := _parse_regular(data, start, delimiter, width, name)) is None:
        columns, short = _parse_ragged(data, start, delimiter, width, name)
        if short:
            notes += (f"Rows with fewer than {width} cells, read as ending in blanks: {short:,}.",)
    return replace(layout, notes=notes), columns, delimiter


def _require_short_lines(data: bytes, name: str) -> None:
    start = 0
    while (end := start + MAX_ROW_BYTES + 1) < len(data):
        last = max(data.rfind(b"\n", start, end), data.rfind(b"\r", start, end))
        if last < 0:
            raise too_long(f"line {line_number(data, start):,} of {name}")
        start = last + 1


def _delimiter(data: bytes, delimiters: str) -> str:
    # The punctuation and line breaks of quoted prose would pass for the table's own.
    lines = LINE.findall(_QUOTED_CELL.sub(b'"text"', data[:_SNIFFED_BYTES]))
    whole = lines[:-1] if len(data) > _SNIFFED_BYTES and len(lines) > 1 else lines
    sample = b"".join(whole[:HEAD_ROWS]).decode(errors="ignore").replace("\0", "")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(delimiters))
    return dialect.delimiter if dialect and dialect.delimiter else delimiters[0]


def _parse_regular(
    data: bytes, start: int, delimiter: str, width: int, name: str
) -> list[TextColumn] | None:
    """The fast path, for rows of equal length with no padding before a quote; else None."""
    if delimiter == " " or has_padded_quote(data, delimiter):
        return None
    names = list(map(str, range(width)))
    block_size = min(max(_BLOCK_BYTES, width * _BLOCK_BYTES_A_COLUMN), 2**25)
    with suppress(pa.ArrowInvalid):
        batches = arrow_csv.open_csv(
            pa.py_buffer(data)[start:],
            arrow_csv.ReadOptions(column_names=names, block_size=block_size),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        return collect((batch.columns for batch in batches), width, name)
    return None


def _parse_ragged(
    data: bytes, start: int, delimiter: str, width: int, name: str
) -> tuple[list[TextColumn], int]:
    """The columns, and how many rows were short. A row that is too long is an error."""
    short = 0

    def rows() -> Iterator[list[str]]:
        nonlocal short
        for cells, end in records(data, delimiter, start):
            if len(cells) > width and "".join(cells[width:]).strip():
                line = line_number(data, end) - (data[end - 1] in b"\r\n")
                raise InputError(
                    f"line {line:,} of {name} has {len(cells)} cells, "
                    f"but the table has {width} columns; put quotes around a cell that holds "
                    f"{delimiter!r}, or name every column"
                )
            short += 1 < len(cells) < width
            yield cells

    blocks = (transpose(batch, width) for batch in row_batches(rows(), width))
    return collect(blocks, width, name), short
