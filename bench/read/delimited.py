"""CSV, TSV and other delimited text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import chardet
import clevercsv
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from bench.errors import InputError
from bench.read.body import table_source, transpose
from bench.read.header import HEAD_ROWS, find_layout
from bench.read.source import Source

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_SNIFFED_CHARACTERS = 50_000
_BLOCK_BYTES = 2**24  # no row may be longer
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(data: bytes, name: str, delimiters: str) -> Source:
    """Reads text whose cells are separated by one of `delimiters`."""
    text = _decode(data, name)
    delimiter = _delimiter(text, delimiters)
    csv.field_size_limit(2**31 - 1)
    head = list(islice(_records(text, delimiter), HEAD_ROWS))
    layout = find_layout([cells for cells, _ in head], name)
    start = head[layout.first_row - 1][1] if layout.first_row else 0
    width = len(layout.names or max((cells for cells, _ in head[layout.first_row :]), key=len))

    columns = _parse_regular(text[start:], delimiter, width)
    if '"' in text and (columns is None or any(map(_spans_lines, columns))):
        _require_closed_quotes(text, delimiter, name)
    if columns is None:
        columns, short = _parse_ragged(text, start, delimiter, width, name)
        if short:
            note = f"Rows with fewer than {width} cells, read as ending in blanks: {short:,}."
            layout = replace(layout, notes=(*layout.notes, note))
    return table_source(name, layout, columns, delimiter)


def _decode(data: bytes, name: str) -> str:
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_ENCODINGS)
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8"
        ) from None


def _delimiter(text: str, delimiters: str) -> str:
    lines = _LINE.findall(text, 0, _SNIFFED_CHARACTERS)
    whole = lines[:-1] if len(text) > _SNIFFED_CHARACTERS and len(lines) > 1 else lines
    sample = "".join(whole[:HEAD_ROWS]).replace("\0", "")
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(delimiters))
    return dialect.delimiter if dialect and dialect.delimiter else delimiters[0]


def _records(text: str, delimiter: str, start: int = 0) -> Iterator[tuple[list[str], int]]:
    """Each record from `start` on, with the position where it ends."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in _LINE.finditer(text, start):
            end = line.end()
            yield line[0]

    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        yield cells, end


def _parse_regular(text: str, delimiter: str, width: int) -> list[pa.ChunkedArray] | None:
    """The fast path, for rows of equal length with no padding before a quote; else None."""
    if delimiter == " " or ('"' in text and f'{delimiter} "' in text):
        return None
    names = list(map(str, range(width)))
    try:
        return arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns
    except pa.ArrowInvalid:
        return None


def _parse_ragged(
    text: str, start: int, delimiter: str, width: int, name: str
) -> tuple[list[pa.ChunkedArray], int]:
    """The columns, and how many rows were short. A row that is too long is an error."""
    records = _records(text, delimiter, start)
    blocks, short = [transpose([], width)], 0
    while block := list(islice(records, 1000)):
        for cells, end in block:
            if len(cells) > width and "".join(cells[width:]).strip():
                raise InputError(
                    f"line {len(_LINE.findall(text, 0, end)):,} of {name} has {len(cells)} cells, "
                    f"but the table has {width} columns; put quotes around a cell that holds "
                    f"{delimiter!r}, or name every column"
                )
            if 1 < len(cells) < width:
                short += 1
        blocks.append(transpose([cells for cells, _ in block], width))
    return [pa.chunked_array(parts) for parts in zip(*blocks, strict=True)], short


def _spans_lines(column: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(column, end)).as_py() for end in "\n\r")


def _require_closed_quotes(text: str, delimiter: str, name: str) -> None:
    """Refuses an unclosed quote, which would swallow the rows up to the next quote."""
    lines = (line[0] for line in _LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        first = reader.line_num + 1
        try:
            if next(reader, None) is None:
                return
        except csv.Error:
            if reader.line_num > first:
                raise InputError(
                    f"line {first:,} of {name} opens a quote that does not close at the end of a "
                    "cell; remove it, or double it and put quotes around the cell"
                ) from None
