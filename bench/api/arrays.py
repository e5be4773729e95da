"""X, y and other arrays, joined into the one table that a run reads."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from bench.errors import InputError, describe
from bench.options import Options, as_list
from bench.read.names import unique_names
from bench.read.source import from_frame


def with_arrays(options: Options, x: Any, y: Any) -> Options:
    """The options with every array made a column of `data`: those of X, then y, then the rest."""
    given = {role: getattr(options, role) for role in ("group", "weight", "time")}
    arrays = {role: each for role, each in given.items() if _is_array(each)}
    if x is not None or y is not None:
        if x is None or y is None or options.data is not None or options.target is not None:
            raise InputError("give either X and y, or data and the name of its target")
        table, _ = _as_frame(x, "X")
        table = table.rename_axis([None] * table.index.nlevels)  # only columns are features
        arrays, whose = {"y": y} | arrays, "X"
    elif not arrays:
        return options
    elif not hasattr(options.data, "columns"):
        raise InputError(f"{next(iter(arrays))} takes a column's name, unless the data is a frame")
    else:
        table, whose = _on_host(options.data), "data"
    names = list(from_frame(table[:1], whose).columns)  # as the reader spells them
    _check_indexes({whose: options.data if x is None else x, **arrays}, len(table))
    joined, changes = table.copy(deep=False), dict[str, Any]()
    joined.columns = table.columns.to_flat_index()
    for role, values in arrays.items():
        column = _column(values, role, whose, len(table))
        name = _name(column, role, names, table)
        if name not in names:
            names.append(name)
            joined[name] = column.array
            if role == "time":  # a time column is otherwise a feature, which new rows would lack
                changes["drop"] = [*as_list(options.drop), name]
        changes["target" if role == "y" else role] = name
    return replace(options, data=joined, **changes)


def _as_frame(given: Any, what: str) -> tuple[pd.DataFrame, bool]:
    """A table of any kind as a pandas frame, and whether it named its columns; else x0, x1..."""
    given = _on_host(given)
    if isinstance(given, pd.DataFrame):
        return given, True
    if hasattr(given, "toarray"):
        raise InputError(
            f"{what} cannot be a sparse matrix; pass .toarray() if that fits in memory, or the "
            "columns of text or categories that it was made from"
        )
    if isinstance(given, list | tuple):
        rows = (row for row in given if not isinstance(row, Mapping))
        if len({len(row) if pd.api.types.is_list_like(row) else None for row in rows}) > 1:
            raise InputError(f"the rows of {what} differ in length")
        given = list(given)
    elif not _is_array(given):
        raise InputError(f"{what} must be a frame, an array or a list, not {type(given).__name__}")
    try:
        frame = pd.DataFrame(given).infer_objects()
    except (ValueError, TypeError) as error:
        raise InputError(f"{what} cannot be read as a table ({describe(error)})") from None
    is_named = getattr(given, "name", None) is not None
    has_names = is_named or list(frame.columns) != list(range(frame.shape[1]))
    return frame if has_names else frame.add_prefix("x"), has_names


def _is_array(given: Any) -> bool:
    is_ordered = pd.api.types.is_list_like(given, allow_sets=False) or hasattr(given, "shape")
    return is_ordered and not isinstance(given, Mapping)


def _on_host(given: Any) -> Any:
    if hasattr(given, "to_pandas"):  # cuDF, Polars or Arrow
        return given.to_pandas()
    if hasattr(given, "__cuda_array_interface__") and hasattr(given, "get"):  # CuPy
        return given.get()
    is_other_array = hasattr(given, "__array__") and not hasattr(given, "isna")
    return np.asanyarray(given) if is_other_array else given


def _check_indexes(given: Mapping[str, Any], rows: int) -> None:
    """Rows are paired by position, which is safe only where their labels agree."""
    labelled = {name: _on_host(each.index) for name, each in given.items() if hasattr(each, "iloc")}
    for (first, index), (second, other) in pairwise(labelled.items()):
        if len(index) == len(other) == rows and not index.equals(other):
            raise InputError(
                f"{first} and {second} have different indexes; pass {second}.loc[{first}.index] to "
                f"pair the rows by label, or {second}.to_numpy() to pair them by position"
            )


def _column(given: Any, role: str, whose: str, rows: int) -> pd.Series:
    frame, has_name = _as_frame(given, role)
    if len(frame) != rows:
        raise InputError(f"{whose} has {rows:,} rows, but {role} has {len(frame):,}")
    if frame.shape[1] != 1:
        raise InputError(f"{role} must be one column, not {frame.shape[1]:,}")
    return frame.iloc[:, 0] if has_name else frame.iloc[:, 0].rename(None)


def _name(column: pd.Series, role: str, names: list[str], table: pd.DataFrame) -> str:
    """One of `names` if the table has this very column; otherwise a new one."""
    if column.name is not None and role == "y":
        if (name := unique_names([str(column.name)])[0]) not in names:
            return name
        raise InputError(
            f"y is named {name!r}, and so is a column of X, which could give the answer away; "
            "drop it from X, or rename y if they are different things"
        )
    if column.name in names and column.set_axis(table.index).equals(table.get(column.name)):
        return str(column.name)
    return unique_names([*names, "target" if role == "y" else role])[-1]
