"""A Parquet file, or a folder of parts as Spark, Dask and Arrow write them."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from bench.errors import InputError
from bench.read.limits import BYTES_PER_TYPED_CELL, require_cells, require_size
from bench.read.paths import path_text
from bench.read.phrases import counted, listed
from bench.read.source import Source, damaged, from_arrow

PARQUET = (".parquet", ".pq", ".parq")
PIECE_CELLS = 2**19
_BUFFER_BYTES = 2**16
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_SAVED_INDEX = ("__index_level_", "__null_dask_index__")
# Delta Lake, Hudi and Iceberg keep deleted rows in their parts.
_TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def read_parquet(data: bytes, name: str) -> Source:
    return replace(_read({Path(): data}, name), pandas_call=("read_parquet", {}))


def read_parts(folder: Path, name: str) -> Source:
    """The parts' rows, in the order of their names. A folder named key=value adds a column."""
    paths = folder_parts(folder, name)
    require_size(sum((folder / path).stat().st_size for path in paths), name)
    parts = {path: (folder / path).read_bytes() for path in paths}
    # Writers give the parts random names, so only the partitions count.
    digest = hashlib.sha256()
    for path, data in parts.items():
        digest.update(os.fsencode(path.parent.as_posix()) + hashlib.sha256(data).digest())
    notes = (f"Read {counted(len(parts), 'Parquet file')} as one table.",)
    return replace(_read(parts, name), file_hash=digest.hexdigest(), notes=notes)


def parquet_pieces(parts: Mapping[Path, Path | IO[bytes]], name: str) -> Iterator[Source]:
    """The parts' rows, a few at a time."""
    from pyarrow.parquet import ParquetFile

    first: dict[Path, pa.Table] = {}
    for path, part in parts.items():
        try:
            with part.open("rb") if isinstance(part, Path) else part as stream:
                file = ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
                rows = max(PIECE_CELLS // max(file.metadata.num_columns, 1), 1)
                for batch in file.iter_batches(rows, use_threads=False):
                    table = _with_partitions(pa.table(batch), path)
                    first = first or {path: table[:1]}
                    _joined(first | {path: table[:1]}, name)  # refuses another table
                    yield from_arrow(table, name)
        except (pa.ArrowException, OSError) as error:
            raise damaged(path_text(name / path), error) from None
    if not first:
        raise InputError(f"{name} has no rows")


def folder_parts(folder: Path, name: str) -> list[Path]:
    """Paths from `folder`, with part.2 before part.10."""
    if any(any(folder.glob(log)) for log in _TABLE_LOGS):
        raise InputError(f"{name} keeps old versions of its rows; export it as plain Parquet")

    def is_part(path: Path) -> bool:
        if any(step[0] in "._" and "=" not in step for step in path.parts):  # such as _SUCCESS
            return False
        if not (folder / path).is_file():
            return False
        with (folder / path).open("rb") as file:  # Hive's parts have no suffix
            return path.suffix.lower() in PARQUET or file.read(4) == b"PAR1"

    found = (path.relative_to(folder) for path in folder.rglob("*"))
    if not (paths := list(filter(is_part, found))):
        raise InputError(f"cannot read {name}: it is a folder with no Parquet files; name a file")
    return sorted(
        paths,
        key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()), path),
    )


def _read(parts: Mapping[Path, bytes], name: str) -> Source:
    from pyarrow.parquet import ParquetFile

    files = {}
    for path, data in parts.items():
        try:
            files[path] = ParquetFile(pa.py_buffer(data))
        except (pa.ArrowException, OSError) as error:
            raise damaged(path_text(name / path), error) from None
    _require_room([file.metadata for file in files.values()], name)
    tables, text_bytes = {}, 0
    for path, file in files.items():
        # Repeated text is stored once, so its size shows only when it is read as a dictionary.
        text = [field.name for field in file.schema_arrow if _is_text(field.type)]
        table = ParquetFile(pa.py_buffer(parts[path]), read_dictionary=text).read()
        text_bytes += sum(_text_bytes(column) for column in table.columns)
        require_size(text_bytes, name)
        tables[path] = _with_partitions(table.cast(file.schema_arrow), path)
    return from_arrow(_joined(tables, name), name)


def _require_room(parts: list[pa.parquet.FileMetaData], name: str) -> None:
    rows, columns = sum(part.num_rows for part in parts), max(part.num_columns for part in parts)
    require_cells(rows, columns, name, BYTES_PER_TYPED_CELL)
    groups = (part.row_group(index) for part in parts for index in range(part.num_row_groups))
    require_size(sum(group.total_byte_size for group in groups), name, cost=4)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not (pa.types.is_dictionary(column.type) and _is_text(column.type.value_type)):
        return 0
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(each).as_py() or 0 for each in sizes)


def _with_partitions(table: pa.Table, path: Path) -> pa.Table:
    table = table.drop_columns([c for c in table.column_names if c.startswith(_SAVED_INDEX)])
    for step in path.parent.parts:
        key, is_partition, value = map(unquote, path_text(step).partition("="))
        if is_partition and key not in table.column_names:
            # As text, so that it is typed as the same cells in a CSV file would be.
            cell = "" if value == _NULL_PARTITION else value
            table = table.append_column(key, pa.repeat(cell, len(table)))
    return table


def _joined(tables: Mapping[Path, pa.Table], name: str) -> pa.Table:
    filled = {path: table for path, table in tables.items() if len(table)} or tables
    (first, reference), *others = filled.items()
    for path, table in others:
        if differing := sorted(set(table.column_names) ^ set(reference.column_names)):
            raise InputError(
                f"{name} holds different tables: only one of {path_text(first)} and "
                f"{path_text(path)} has {listed(list(map(repr, differing)))}; name one file"
            )
    try:
        return (
            pa.concat_tables(filled.values(), promote_options="permissive") if others else reference
        )
    except pa.ArrowException as error:
        raise InputError(f"the parts of {name} have different types: {error}") from None
