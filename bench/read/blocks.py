"""Columns of text built a block of rows at a time, so that only distinct spellings are held."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, islice, zip_longest
from typing import Any, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import Strings, tidy, to_strings
from bench.read.limits import require_cells

Block: TypeAlias = Sequence[pa.Array]  # some rows of each column, as plain or dictionary text
Row = TypeVar("Row")

_BLOCK_CELLS = 2**18
_MIN_BLOCK_ROWS = 100
# Arrow's hash table takes up to 160 bytes a spelling, so more than this many go in groups.
_GROUP_SPELLINGS = 2**20
_GROUPS = 16


def row_batches(rows: Iterable[Row], width: int) -> Iterator[list[Row]]:
    rows, size = iter(rows), max(_BLOCK_CELLS // width, _MIN_BLOCK_ROWS)
    while batch := list(islice(rows, size)):
        yield batch


def transpose(rows: Sequence[Sequence[str]], width: int) -> Block:
    """The first `width` columns of `rows`; short rows end in blanks."""
    columns = islice(zip_longest(*rows, fillvalue=""), width)
    filled = [pa.array(cells, pa.string()) for cells in columns]
    return filled + [pa.repeat("", len(rows))] * (width - len(filled))


class TextColumn:
    """Collects the blocks of one column."""

    def __init__(self) -> None:
        self._spellings: list[pa.Array] = []
        self._codes: list[NDArray[Any]] = []

    def add(self, text: pa.Array) -> None:
        encoded = pc.dictionary_encode(pc.fill_null(text, ""))
        self._spellings.append(tidy(encoded.dictionary))
        self._codes.append(encoded.indices.to_numpy().astype(_code_type(len(encoded.dictionary))))

    def finish(self) -> Strings:
        """The whole column. The blocks are given up."""
        text = pa.chunked_array(self._spellings, pa.string())
        merged = _merge(text) if len(text) > _GROUP_SPELLINGS else to_strings(text)
        recode = merged.codes.astype(_code_type(len(merged.spellings)), copy=False)
        starts = accumulate(map(len, self._spellings), initial=0)
        parts = [recode[start:][codes] for start, codes in zip(starts, self._codes, strict=False)]
        self._spellings, self._codes = [], []
        return replace(merged, codes=np.concatenate(parts) if parts else recode)


def collect(blocks: Iterable[Block], width: int, name: str) -> list[TextColumn]:
    """Refuses more cells than fit the memory, which blanks and short rows hide in a small file."""
    columns, rows = [TextColumn() for _ in range(width)], 0
    for block in blocks:
        rows += len(block[0])
        require_cells(rows, width, name)
        for column, text in zip(columns, block, strict=True):
            column.add(text)
    return columns


def finished(columns: Iterable[TextColumn]) -> list[Strings]:
    return [column.finish() for column in columns]


def _code_type(spellings: int) -> type[np.signedinteger[Any]]:
    return np.int8 if spellings < 2**7 else np.int16 if spellings < 2**15 else np.int32


def _merge(text: pa.ChunkedArray) -> Strings:
    """As `to_strings`, for tidy text, but with a small hash table for each group of spellings."""
    groups = np.concatenate([_byte_sums(chunk) % _GROUPS for chunk in text.chunks])
    first = np.empty(len(text), np.int32)  # where each spelling first occurs
    for group in range(_GROUPS):
        if len(positions := np.flatnonzero(chosen := groups == group)):
            codes = text.filter(chosen).combine_chunks().dictionary_encode().indices.to_numpy()
            # Codes count up in order of appearance.
            is_new = np.diff(np.maximum.accumulate(codes), prepend=-1) > 0
            first[positions] = positions[is_new][codes]
    is_first = first == np.arange(len(first), dtype=np.int32)
    spellings = text.filter(is_first).cast(pa.large_string()).combine_chunks()
    return Strings(spellings, (np.cumsum(is_first, dtype=np.int32) - 1)[first])


def _byte_sums(text: pa.Array) -> NDArray[np.uint8]:
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32)[text.offset : text.offset + len(text) + 1]
    padded = np.frombuffer(b"\0" + bytes(data or b""), np.uint8)
    return np.diff(padded.cumsum(dtype=np.uint8)[ends])
