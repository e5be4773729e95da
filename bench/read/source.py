"""Named columns of cells, read once and used for any number of targets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bench.errors import InputError, unknown
from bench.read.cells import Cells, Strings, from_typed
from bench.read.limits import MAX_ROW_BYTES, too_long
from bench.read.names import loosen, normalize, unique_names
from bench.read.numbers import usual_decimal_mark


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # a built-in name or a file's name, with no folder
    columns: Mapping[str, Cells]
    rows: int
    has_header: bool = True
    delimiter: str = ""
    notes: tuple[str, ...] = ()  # what the reader skipped or assumed
    credit: str = ""
    file_hash: str = ""  # SHA-256 of the file's own bytes, or of a folder's parts
    curated: bool = False  # built in, so known to hold no identifiers
    types: Mapping[str, pa.DataType] = field(default_factory=dict)  # where the source has them
    # The function of pandas that reads the same table, if any, and its arguments after the path.
    pandas_call: tuple[str, Mapping[str, Any]] | None = None

    def __post_init__(self) -> None:
        if not self.rows:
            raise InputError(f"{self.name} has no rows")
        for column, cells in self.columns.items():
            if isinstance(cells, Strings) and _has_long_cell(cells.spellings):
                raise too_long(f"a cell in the column {column!r} of {self.name}")

    def matches(self, name: str) -> list[str]:
        """The columns that `name` may mean: by its spelling, else as a number counted from 1."""
        if name in self.columns:
            return [name]
        near = self._by_loose_name.get(loosen(name), [])
        if near:
            return [column for column in near if normalize(column) == normalize(name)] or near
        if not self.has_header and name.strip().isdecimal():
            return self._by_loose_name.get(f"column {int(name)}", [])
        return []

    def resolve(self, name: str, role: str = "column") -> str:
        """The real name of the one column that `name` means."""
        found = self.matches(name)
        if len(found) > 1:
            choices = " or ".join(map(repr, found))
            raise InputError(f"the {role} {name!r} could be {choices}; spell it exactly")
        if found:
            return found[0]
        if not self.has_header:
            raise InputError(
                f"unknown {role} {name!r}: {self.name} has no header row, "
                f"so give a column's number, from 1 to {len(self.columns)}"
            )
        raise unknown(role, name, self.columns, f"in {self.name}")

    def decimal_mark(self) -> str:
        """The mark to assume where a column does not show its own; "" if nothing tells."""
        return self._decimal_mark

    @cached_property
    def _decimal_mark(self) -> str:
        text = [cells.spellings for cells in self.columns.values() if isinstance(cells, Strings)]
        return usual_decimal_mark(text, self.delimiter)

    @cached_property
    def _by_loose_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for column in self.columns:
            index.setdefault(loosen(column), []).append(column)
        return index


def _has_long_cell(text: pa.Array) -> bool:
    return text.nbytes > MAX_ROW_BYTES and pc.max(pc.binary_length(text)).as_py() > MAX_ROW_BYTES


def damaged(name: str, error: Exception) -> InputError:
    cause = str(error).partition("\n")[0]
    return InputError(f"{name} is damaged, or not what its name says: {cause}")


def from_arrow(table: pa.Table, name: str) -> Source:
    return _from_arrays(name, table.column_names, table.columns, len(table))


def _from_arrays(name: str, names: Iterable[str], arrays: Iterable[Any], rows: int) -> Source:
    columns, types = {}, {}
    for column, array in zip(unique_names(names), arrays, strict=True):
        columns[column], types[column] = from_typed(array), array.type
    return Source(name, columns, rows, types=types)


def from_frame(frame: Any, name: str) -> Source:
    """A pandas or cuDF frame. Its index counts as columns where it has names."""
    if hasattr(frame, "to_pandas"):
        frame = frame.to_pandas()
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"data must be a built-in name, a path or a DataFrame, not {type(frame).__name__}"
        )
    named = [level for level in frame.index.names if level is not None and level not in frame]
    if named:
        frame = frame.reset_index(named)
    labels = [label if isinstance(label, tuple) else (label,) for label in frame.columns]
    names = (" ".join(map(str, parts)) for parts in labels)
    return _from_arrays(name, names, (_to_arrow(each) for _, each in frame.items()), len(frame))


def _to_arrow(column: pd.Series) -> pa.Array | pa.ChunkedArray:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        array = pa.array(column, from_pandas=True)
        values = getattr(array.type, "value_type", array.type)
        if not isinstance(values, pa.BaseExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    # Mixed cells, periods and intervals.
    return pa.array([str(cell) for cell in column], pa.string(), mask=column.isna().to_numpy())
