"""Delimited text in UTF-8, a record at a time. A record is one row, on one line or several."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bench.read.header import HEAD_ROWS
from bench.read.limits import MAX_ROW_BYTES

LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# The head of a very wide table is cut short, as each cell is a Python object.
_HEAD_CELLS = 2**19
_MIN_HEAD_ROWS = 10


def records(data: bytes, delimiter: str, start: int = 0) -> Iterator[tuple[list[str], int]]:
    """Each record from `start` on, with where it ends. Raises csv.Error for too long a cell."""
    end = start

    def lines() -> Iterator[str]:
        nonlocal end
        for line in LINE.finditer(data, start):
            end = line.end()
            yield line[0].decode()

    csv.field_size_limit(MAX_ROW_BYTES)
    for cells in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        yield cells, end


def read_head(data: bytes, delimiter: str) -> list[tuple[list[str], int]]:
    head, cells = [], 0
    with suppress(csv.Error):  # the check of quotes explains it
        for record in islice(records(data, delimiter), HEAD_ROWS):
            head.append(record)
            cells += len(record[0])
            if cells > _HEAD_CELLS and len(head) >= _MIN_HEAD_ROWS:
                break
    return head


def line_number(data: bytes, position: int) -> int:
    """Of the line that holds `position`, counted from 1."""
    feeds, returns, both = (data.count(end, 0, position) for end in (b"\n", b"\r", b"\r\n"))
    return feeds + returns - both + 1
