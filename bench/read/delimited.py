"""CSV, TSV and other delimited text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from io import BytesIO
from typing import Any

import clevercsv
import pyarrow as pa
from pyarrow import csv as arrow_csv

from bench.errors import InputError
from bench.read.blocks import TextColumn, collect, finished, row_batches, transpose
from bench.read.body import table_sources
from bench.read.encoding import UTF8, encoding_notes, to_utf8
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
    with file:
        data, encoding = to_utf8(file.getvalue(), name)
    parser = DelimitedParser(data, name, delimiters, encoding)
    columns = parser.collect(data)
    del data
    (source,) = table_sources(name, parser.layout, [finished(columns)], parser.delimiter)
    return replace(source, pandas_call=("read_csv", parser.pandas_arguments))


class DelimitedParser:
    """Parses a file's text, whole or in pieces of whole rows. `start` shows the delimiter."""

    def __init__(self, start: bytes, name: str, delimiters: str, encoding: str) -> None:
        self.delimiter, self._name, self._encoding = _delimiter(start, delimiters), name, encoding
        self._layout: Layout | None = None
        self._width = self._short_rows = 0

    def collect(self, data: bytes) -> list[TextColumn]:
        """The columns of the next piece."""
        name, delimiter = self._name, self.delimiter
        _require_short_lines(data, name)
        data = settle_quotes(data, delimiter, name)
        start = 0 if self._layout else self._read_head(data)
        if (columns := _parse_regular(data, start, delimiter, self._width, name)) is None:
            columns, short = _parse_ragged(data, start, delimiter, self._width, name)
            self._short_rows += short
        return columns

    @property
    def layout(self) -> Layout:
        """With the notes on all that was parsed."""
        assert self._layout
        notes = (*encoding_notes(self._encoding), *self._layout.notes)
        if short := self._short_rows:
            how = "read as ending in blanks"
            notes += (f"Rows with fewer than {self._width} cells, {how}: {short:,}.",)
        return replace(self._layout, notes=notes)

    @property
    def pandas_arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {}
        if self.delimiter != ",":
            arguments["sep"] = r"\s+" if self.delimiter == " " else self.delimiter
        if self._encoding != UTF8:
            arguments["encoding"] = self._encoding
        return arguments | self.layout.pandas_arguments

    def _read_head(self, data: bytes) -> int:
        """Finds the layout, and gives where the rows begin."""
        head = read_head(data, self.delimiter)
        rows = [cells for cells, _ in head]
        require_cells(len(rows), max(map(len, rows), default=0), self._name)
        self._layout = layout = find_layout(rows, self._name)
        self._width = len(layout.names or max(rows[layout.first_row :], key=len))
        return head[layout.first_row - 1][1] if layout.first_row else 0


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
