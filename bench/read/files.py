"""Data files: delimited text, ARFF, Parquet or a workbook, perhaps compressed."""

import bz2
import gzip
import hashlib
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineError

from bench.errors import InputError
from bench.read.limits import require_size
from bench.read.parquet import PARQUET, read_parquet, read_parts
from bench.read.paths import path_text
from bench.read.source import Source, damaged
from bench.read.sources import not_found
from bench.read.workbook import read_workbook

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".tab", ".psv", ".arff", *PARQUET, *_WORKBOOKS)
_USUAL_DELIMITERS = ",;\t|"
_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_DELIMITERS |= dict.fromkeys((".txt", ".dat", ".data"), _USUAL_DELIMITERS + " ")
_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".html", ".pkl", ".npy", ".npz", ".feather", ".tar")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)
_BLOCK_BYTES = 2**22
# A stream that unpacks to more is first measured, with nothing kept, and then unpacked again.
_UNMEASURED_BYTES = 2**27


def read_file(path: Path) -> Source:
    """The table in a file or a folder."""
    name = file_name(path)
    with reading(path):
        source = read_parts(path, name) if path.is_dir() else _read(path, name)
    pa.default_memory_pool().release_unused()  # NumPy, which comes next, cannot use it
    return source


def file_name(path: Path) -> str:
    return path_text(path.resolve().name if os.path.isdir(path) else path.name)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns what goes wrong in reading it into InputError."""
    try:
        yield
    except (*_DAMAGE, CalamineError) as error:
        raise damaged(file_name(path), error) from None
    except FileNotFoundError:
        raise InputError(path_text(str(not_found(path)))) from None
    except OSError as error:
        raise InputError(f"cannot read {path_text(path)}: {error.strerror or error}") from None


def _read(path: Path, name: str) -> Source:
    require_size(path.stat().st_size, name)
    with path.open("rb") as stream:  # once, as it may be a pipe
        file = _load(stream, name)
    file_hash = hashlib.sha256(file.getvalue()).hexdigest()
    file, suffix = _decompress(file, name)
    return replace(parse(file, suffix, name), file_hash=file_hash)


def parse(file: BytesIO, suffix: str, name: str) -> Source:
    # The imports below are slow, and only text needs them.
    if delimiters := delimiters_of(suffix):
        from bench.read.delimited import read_delimited

        return read_delimited(file, name, delimiters)
    if suffix in PARQUET:
        return read_parquet(file.getvalue(), name)
    if suffix in _WORKBOOKS:
        return read_workbook(file, name)
    if suffix == ".arff":
        from bench.read.arff import read_arff

        return read_arff(file, name)
    raise InputError(f"cannot read {suffix} files; save {name} as CSV, Parquet or xlsx")


def delimiters_of(suffix: str) -> str:
    """Those that such a file may have; none if it is not delimited text."""
    is_text = suffix not in (*PARQUET, *_WORKBOOKS, *_OTHER_FORMATS, ".arff")
    return _DELIMITERS.get(suffix, _USUAL_DELIMITERS) if is_text else ""


def _load(stream: IO[bytes], name: str) -> BytesIO:
    file = BytesIO()
    while block := stream.read(_BLOCK_BYTES):
        file.write(block)
        require_size(file.tell(), name)
    return file


@contextmanager
def unpacked(file: IO[bytes], name: str) -> Iterator[tuple[IO[bytes], str]]:
    """A stream of the table's bytes, and the suffix that tells their format."""
    path = PurePosixPath(name.lower())
    if opener := _OPENERS.get(path.suffix):
        with opener(file) as stream:
            yield stream, PurePosixPath(path.stem).suffix
    elif path.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            member = _only_table(archive, name)
            try:
                stream = archive.open(member)
            except RuntimeError as error:  # a password, or a rare compression method
                cause = "it needs a password" if "password" in str(error) else error
                raise InputError(f"cannot unpack {name}: {cause}") from None
            with stream:
                yield stream, PurePosixPath(member.filename).suffix.lower()
    else:
        yield file, path.suffix


def _decompress(file: BytesIO, name: str) -> tuple[BytesIO, str]:
    file.seek(0)
    with unpacked(file, name) as (stream, suffix):
        return file if stream is file else _unpack(stream, name), suffix


def _unpack(stream: IO[bytes], name: str) -> BytesIO:
    start = stream.read(_UNMEASURED_BYTES)
    require_size(size := len(start), name)
    if size < _UNMEASURED_BYTES:
        return BytesIO(start)
    del start
    while block := stream.read(_BLOCK_BYTES):
        require_size(size := size + len(block), name)
    stream.seek(0)
    return BytesIO(stream.read(size))


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    # macOS adds a hidden metadata file beside each file.
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [member for member in files if member.filename.lower().endswith(_TABLES)]
    if len(choices := tables or files) != 1:
        found = ", ".join(repr(member.filename) for member in choices[:5]) or "nothing"
        raise InputError(f"{name} must hold one table, but holds {found}; unpack the one you want")
    return choices[0]
