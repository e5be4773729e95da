"""Data files: delimited text, ARFF, Parquet or a workbook, perhaps compressed."""

import bz2
import gzip
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Callable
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
from bench.read.workbook import read_workbook

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".tab", ".psv", ".arff", *PARQUET, *_WORKBOOKS)
_USUAL_DELIMITERS = ",;\t|"
_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_DELIMITERS |= dict.fromkeys((".txt", ".dat", ".data"), _USUAL_DELIMITERS + " ")
_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".html", ".pkl", ".npy", ".npz", ".feather", ".tar")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)
_BLOCK_BYTES = 2**22
# A stream that unpacks to more is first measured, with nothing kept, and then unpacked again.
_UNMEASURED_BYTES = 2**27


def read_file(path: Path) -> Source:
    """The table in a file or a folder. Raises InputError for what it holds, else OSError."""
    name = path_text(path.resolve().name if path.is_dir() else path.name)
    try:
        source = read_parts(path, name) if path.is_dir() else _read(path, name)
    except (*_DAMAGE, CalamineError) as error:
        raise damaged(name, error) from None
    pa.default_memory_pool().release_unused()  # NumPy, which comes next, cannot use it
    return source


def _read(path: Path, name: str) -> Source:
    require_size(path.stat().st_size, name)
    with path.open("rb") as stream:  # once, as it may be a pipe
        file = _load(stream, name)
    file_hash = hashlib.sha256(file.getvalue()).hexdigest()
    file, suffix = _decompress(file, name)
    return replace(_parse(file, suffix, name), file_hash=file_hash)


def _parse(file: BytesIO, suffix: str, name: str) -> Source:
    if suffix in PARQUET:
        return read_parquet(file.getvalue(), name)
    if suffix in _WORKBOOKS:
        return read_workbook(file, name)
    if suffix in _OTHER_FORMATS:
        raise InputError(f"cannot read {suffix} files; save {name} as CSV, Parquet or xlsx")
    # These imports are slow, and only text needs them.
    if suffix == ".arff":
        from bench.read.arff import read_arff

        return read_arff(file, name)
    from bench.read.delimited import read_delimited

    return read_delimited(file, name, _DELIMITERS.get(suffix, _USUAL_DELIMITERS))


def _load(stream: IO[bytes], name: str) -> BytesIO:
    file = BytesIO()
    while block := stream.read(_BLOCK_BYTES):
        file.write(block)
        require_size(file.tell(), name)
    return file


def _decompress(file: BytesIO, name: str) -> tuple[BytesIO, str]:
    """The table's bytes, and the suffix that tells their format."""
    path = PurePosixPath(name.lower())
    if opener := OPENERS.get(path.suffix):
        unpacked = _unpack(lambda: opener(BytesIO(file.getvalue())), name)
        return unpacked, PurePosixPath(path.stem).suffix
    if path.suffix == ".zip":
        with zipfile.ZipFile(file) as archive:
            member = _only_table(archive, name)
            require_size(member.file_size, name)
            try:
                with archive.open(member) as stream:
                    return _load(stream, name), PurePosixPath(member.filename).suffix.lower()
            except RuntimeError as error:  # a password, or a rare compression method
                cause = "it needs a password" if "password" in str(error) else error
                raise InputError(f"cannot unpack {name}: {cause}") from None
    return file, path.suffix


def _unpack(opened: Callable[[], IO[bytes]], name: str) -> BytesIO:
    with opened() as stream:
        start = stream.read(_UNMEASURED_BYTES)
        require_size(size := len(start), name)
        if size < _UNMEASURED_BYTES:
            return BytesIO(start)
        del start
        while block := stream.read(_BLOCK_BYTES):
            require_size(size := size + len(block), name)
    with opened() as stream:
        return BytesIO(stream.read(size))


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    # macOS adds a hidden metadata file beside each file.
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [member for member in files if member.filename.lower().endswith(TABLES)]
    if len(choices := tables or files) != 1:
        found = ", ".join(repr(member.filename) for member in choices[:5]) or "nothing"
        raise InputError(f"{name} must hold one table, but holds {found}; unpack the one you want")
    return choices[0]
