"""The tables that a folder or a pattern such as data/*.csv stands for."""

from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from bench.errors import InputError
from bench.read.files import OPENERS, TABLES
from bench.read.parquet import PARQUET, SAVED_INDEX, TABLE_LOGS, find_parts
from bench.read.paths import path_text, real_path

# Not .txt, which is a README more often than a table.
_SUFFIXES = (*TABLES, ".dat", ".data", ".zip")
# Hidden files, markers such as _SUCCESS, and the locks of Excel and of editors.
_STRAY = (".", "_", "~", "#")


def tables_in(data: str) -> tuple[list[Path], list[str]] | None:
    """Each table, and the names of the files that were passed over. None if it is one table."""
    path = real_path(Path(data).expanduser())
    try:
        if "*" in path.name and not path.exists():
            tables = entries = _visible(path.parent, path.name)
        elif path.is_dir():
            entries = _visible(path, "*")
            tables = list(filter(_is_table, entries))
            if _holds_parts(path, tables):
                return None
        else:
            return None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot list {data}: {getattr(error, 'strerror', error)}") from None
    if not tables:
        raise InputError(f"found no table in {data}; name a file, or a pattern such as '*.txt'")
    return tables, [path_text(e.name) for e in entries if e not in tables and e.is_file()]


def table_name(path: Path) -> str:
    """`iris` for iris.csv.gz."""
    bare = _unpacked(path)
    return path_text(bare.stem if bare.suffix[1:].isalpha() else bare.name)


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (*OPENERS, ".zip") else path


def _visible(folder: Path, pattern: str) -> list[Path]:
    return sorted(entry for entry in folder.glob(pattern) if not entry.name.startswith(_STRAY))


def _is_table(path: Path) -> bool:
    if path.is_dir():
        return path.suffix.lower() in PARQUET
    return not {path.suffix.lower(), _unpacked(path).suffix.lower()}.isdisjoint(_SUFFIXES)


def _holds_parts(folder: Path, tables: list[Path]) -> bool:
    """Whether its Parquet files outnumber its other tables, and all have the same columns."""
    from pyarrow.parquet import read_schema

    parts = find_parts(folder)
    holders = {folder / part.parts[0] for part in parts}
    if len(holders) <= len(set(tables) - holders):
        return False
    if holders.isdisjoint(tables) or any(any(folder.glob(log)) for log in TABLE_LOGS):
        return True  # partitions, Hive's parts or a versioned table
    headers = set()
    for part in parts:
        with suppress(pa.ArrowException, OSError):  # the reader says which is damaged
            names = read_schema(folder / part).names
            headers.add(frozenset(name for name in names if not name.startswith(SAVED_INDEX)))
    return len(headers - {frozenset()}) <= 1
