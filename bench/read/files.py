"""Data files: delimited text, perhaps compressed, Parquet or a workbook."""

import bz2
import gzip
import hashlib
import io
import lzma
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError

from bench.errors import InputError
from bench.read.limits import require_cells, require_file_size
from bench.read.source import Source, from_arrow
from bench.read.workbook import read_workbook

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_TEXT = (".csv", ".tsv", ".tab", ".psv")
_USUAL_DELIMITERS = ",;\t|"
_DELIMITERS = {".tsv": "\t", ".tab": "\t", ".psv": "|"}
_DELIMITERS |= dict.fromkeys((".txt", ".dat", ".data"), _USUAL_DELIMITERS + " ")
_OTHER_FORMATS = (".json", ".jsonl", ".xml", ".html", ".arff", ".pkl", ".npy", ".npz", ".feather")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


def read_file(path: Path) -> Source:
    """The file's table. Raises InputError for what it holds, and OSError if it cannot be opened."""
    require_file_size(path.stat().st_size, path.name)
    data = path.read_bytes()  # once, as it may be a pipe
    try:
        source = _parse(*_decompress(data, path), path.name)
    except (*_DAMAGE, CalamineError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path.name} is damaged, or not what its name says: {cause}") from None
    return replace(source, file_hash=hashlib.sha256(data).hexdigest())


def _parse(data: bytes, suffix: str, name: str) -> Source:
    if suffix in _PARQUET:
        return _read_parquet(data, name)
    if suffix in _WORKBOOKS:
        return read_workbook(data, name)
    if suffix in (*_OTHER_FORMATS, ".tar"):
        raise InputError(f"cannot read {suffix} files; save {name} as CSV, Parquet or xlsx")
    from bench.read.delimited import read_delimited  # slow, and only text needs it

    return read_delimited(data, name, _DELIMITERS.get(suffix, _USUAL_DELIMITERS))


def _decompress(data: bytes, path: Path) -> tuple[bytes, str]:
    """The table's bytes, and the suffix that tells their format."""
    suffix = path.suffix.lower()
    if suffix in _OPENERS:
        unpacked = io.BytesIO()
        with _OPENERS[suffix](io.BytesIO(data)) as stream:
            while block := stream.read(2**24):
                unpacked.write(block)
                require_file_size(unpacked.tell(), path.name)
        return unpacked.getvalue(), Path(path.stem).suffix.lower()
    if suffix == ".zip":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            member = _only_table(archive, path.name)
            require_file_size(member.file_size, path.name)
            try:
                return archive.read(member), PurePosixPath(member.filename).suffix.lower()
            except RuntimeError as error:  # a password, or a rare compression method
                cause = "it needs a password" if "password" in str(error) else error
                raise InputError(f"cannot unpack {path.name}: {cause}") from None
    return data, suffix


def _only_table(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    # macOS adds a hidden metadata file beside each file.
    files = [
        member
        for member in archive.infolist()
        if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
    ]
    tables = [m for m in files if m.filename.lower().endswith(_TEXT + _PARQUET + _WORKBOOKS)]
    if len(choices := tables or files) != 1:
        found = ", ".join(repr(member.filename) for member in choices[:5]) or "nothing"
        raise InputError(f"{name} must hold one table, but holds {found}; unpack the one you want")
    return choices[0]


def _read_parquet(data: bytes, name: str) -> Source:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(pa.py_buffer(data))
    require_cells(file.metadata.num_rows * file.metadata.num_columns, name)
    table = file.read()
    saved_index = [column for column in table.column_names if column.startswith("__index_level_")]
    return from_arrow(table.drop_columns(saved_index), name)
