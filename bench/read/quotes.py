"""Stray quotes in delimited text, which would join cells and swallow rows up to the next one."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import pyarrow.compute as pc

from bench.errors import InputError
from bench.read.encoding import as_one_cell
from bench.read.header import RowPattern
from bench.read.limits import MAX_ROW_BYTES, too_long
from bench.read.records import LINE, line_number, read_head, records

_WHOLLY_QUOTED = re.compile(r' *"(?:[^"]|"")*" *')
# Where no column tells a row from a line of prose, fewer lines than this may agree by chance.
_MIN_UNTYPED_LINES = 5
_JUDGED_LINES = 200


def settle_quotes(data: bytes, delimiter: str, name: str) -> bytes:
    """`data` with its stray quotes escaped if it is split at tabs, where they are ordinary.

    With any other delimiter a stray quote is a sign of damage, and raises InputError.
    """
    if not _has_doubtful_quote(data, delimiter):
        return data
    view, pieces, done = memoryview(data), list[bytes | memoryview](), 0
    for start, line in _stray_lines(data, delimiter, name):
        if delimiter != "\t":
            raise InputError(
                f"line {line_number(data, start):,} of {name} opens a quote that does not close "
                "in its own row; remove it, or double it and put quotes around the cell"
            )
        pieces += [view[done:start], _escaped(line.decode()).encode()]
        done = start + len(line)
    return b"".join([*pieces, view[done:]]) if pieces else data


def has_padded_quote(data: bytes, delimiter: str) -> bool:
    """Whether spaces stand before a quoted cell. The same text within a cell does not count."""
    ends = rf"{delimiter}\r\n"
    cell = f'("([^"]|"")*")?([^"{ends}][^{ends}]*)?'
    return _has(data, f'^({cell}[{ends}])* +"')


def _has_doubtful_quote(data: bytes, delimiter: str) -> bool:
    """A quick search that clears most files."""
    opened = rf'(^|[{delimiter}\r\n]) *"([^"\r\n]|"")*'
    doubts = r'[\r\n]|\t|" *[^" \t\r\n]' if delimiter == "\t" else r"[\r\n]"
    return _has(data, f"{opened}({doubts})")


def _has(data: bytes, pattern: str) -> bool:
    return b'"' in data and pc.match_substring_regex(as_one_cell(data), pattern)[0].as_py()


def _stray_lines(data: bytes, delimiter: str, name: str) -> Iterator[tuple[int, bytes]]:
    """The position and text of each line with a stray quote, which is taken to be a whole row."""
    pattern, start = RowPattern([cells for cells, _ in read_head(data, delimiter)]), 0
    while True:
        try:
            for cells, end in records(data, delimiter, start):
                record = data[start:end]
                if b'"' in record and _is_stray(_lines(record), cells, delimiter, pattern):
                    break
                start = end
            else:
                return
        except csv.Error:
            if not _are_rows(_lines(data[start : start + MAX_ROW_BYTES]), delimiter, pattern):
                raise too_long(f"the cell at line {line_number(data, start):,} of {name}") from None
        line = next(LINE.finditer(data, start))[0]
        yield start, line.rstrip(b"\r\n")
        start += len(line)


def _lines(text: bytes) -> list[str]:
    return [line.decode(errors="ignore") for line in text.splitlines(keepends=True)]


def _is_stray(lines: list[str], cells: list[str], delimiter: str, pattern: RowPattern) -> bool:
    """Whether the lines of a record, read as `cells`, are misquoted or are several rows."""
    if len(lines) > 1:
        return not _is_well_quoted(lines, delimiter) or _are_rows(lines, delimiter, pattern)
    is_tabbed_row = delimiter == "\t" and lines[0].count("\t") + 1 == pattern.width
    return is_tabbed_row and (len(cells) != pattern.width or not _is_well_quoted(lines, delimiter))


def _are_rows(lines: list[str], delimiter: str, pattern: RowPattern) -> bool:
    judged = islice(filter(str.strip, lines), _JUDGED_LINES)
    fits = [
        line.count(delimiter) + 1 >= pattern.width > 1 and pattern.fits(_split(line, delimiter))
        for line in judged
    ]
    if not pattern.is_typed:
        enough = 2 if delimiter == "\t" else _MIN_UNTYPED_LINES  # prose has few tabs
        return all(fits) and len(fits) >= enough
    # One end of a real cell may hold all the other cells of its row, and so pass for a row.
    inner = sum(fits[1:-1])
    return (len(fits) > 1 and all(fits)) or (inner >= 2 and inner * 2 > len(fits) - 2)


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    try:
        next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def _split(line: str, delimiter: str) -> list[str]:
    """The cells of one line, in which a quote with no partner is an ordinary character."""
    cell = rf'[{delimiter}] *(?:"((?:[^"]|"")*)"(?=[{delimiter}]|$)|([^{delimiter}]*))'
    found = re.findall(cell, delimiter + line.rstrip("\r\n"))
    return [(quoted or bare).strip() for quoted, bare in found]


def _escaped(line: str) -> str:
    return "\t".join(
        cell if _WHOLLY_QUOTED.fullmatch(cell) else '"' + cell.replace('"', '""') + '"'
        for cell in line.split("\t")
    )
