"""A table as pieces of its rows, so that reading a long file takes no more memory than a short."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from bench.errors import InputError
from bench.read.blocks import finished
from bench.read.body import table_sources
from bench.read.cells import Strings
from bench.read.delimited import DelimitedParser
from bench.read.encoding import utf8_blocks
from bench.read.files import delimiters_of, file_name, parse, reading, unpacked
from bench.read.limits import MAX_ROW_BYTES
from bench.read.parquet import PARQUET, folder_parts, parquet_pieces
from bench.read.records import line_number
from bench.read.source import Source
from bench.read.sources import file_path, read_source
from bench.read.spool import Spool

PIECE_BYTES = 2**22


def read_pieces(data: Any) -> Sequence[Source]:
    """Together they are what `read_source` gives. A frame, a workbook or ARFF is one piece."""
    if (path := file_path(data)) is None:
        return [read_source(data)]
    name = file_name(path)
    with reading(path), ExitStack() as stack:
        if path.is_dir():
            return Spool(parquet_pieces({p: path / p for p in folder_parts(path, name)}, name))
        file: IO[bytes] = stack.enter_context(path.open("rb"))
        if not file.seekable():
            shutil.copyfileobj(file, file := stack.enter_context(TemporaryFile()))
            file.seek(0)
        stream, suffix = stack.enter_context(unpacked(file, name))
        if suffix in PARQUET:
            return Spool(parquet_pieces({Path(): stream}, name))
        if not (delimiters := delimiters_of(suffix)):
            return [parse(BytesIO(stream.read()), suffix, name)]
        if len(start := stream.read(PIECE_BYTES)) < PIECE_BYTES:
            return [parse(BytesIO(start), suffix, name)]
        return _text_pieces(stream, name, delimiters)


def _text_pieces(stream: IO[bytes], name: str, delimiters: str) -> Sequence[Source]:
    blocks, encoding = utf8_blocks(stream, name, PIECE_BYTES)
    first = next(blocks)
    parser = DelimitedParser(first, name, delimiters, encoding)

    def parsed() -> Iterator[list[Strings]]:
        lines = 0
        for piece in _whole_records(chain([first], blocks), parser.delimiter):
            try:
                yield finished(parser.collect(piece))
            except InputError as error:
                raise _counted_from(lines, error) from None
            lines += line_number(piece, len(piece)) - 1

    pieces = Spool(parsed())
    return Spool(table_sources(name, parser.layout, pieces, parser.delimiter))


def _whole_records(blocks: Iterator[bytes], delimiter: str) -> Iterator[bytes]:
    """The same text, cut at line ends that are outside quotes.

    The last piece is never short, so that it holds all of any footer.
    """
    mark = re.escape(delimiter).encode()
    cell = rb'(?: *+"(?:[^"]++|"")*+"|(?! *"))[^%b\r\n]*+' % mark
    records = re.compile(
        rb'(?:(?:[^"\r\n]*+|%b(?:%b%b)*+)(?:\r?\n|\r(?=[^\n])))*+' % (cell, mark, cell)
    )
    ready, rest = b"", b""
    for block in blocks:
        rest += block
        end = max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1
        if b'"' in rest and (found := records.match(rest)):
            # No row is this long: the quote is a stray one, which the parser deals with.
            end = found.end() if len(rest) - found.end() <= MAX_ROW_BYTES else end or len(rest)
        elif len(rest) - end > MAX_ROW_BYTES:
            end = len(rest)
        if end >= PIECE_BYTES / 2:
            if ready:
                yield ready
            ready, rest = rest[:end], rest[end:]
    yield ready + rest


def _counted_from(lines: int, error: InputError) -> InputError:
    """The error of a piece, with its line's number in the file."""

    def in_file(found: re.Match[str]) -> str:
        return f"{lines + int(found[0].replace(',', '')):,}"

    return InputError(re.sub(r"(?<=line )[\d,]+(?= of )", in_file, str(error), count=1))
