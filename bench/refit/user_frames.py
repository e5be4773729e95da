"""The frame or array that a user gives a model, as a source with the training columns' names."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bench.dataset.table import FEATURE_USES
from bench.errors import InputError
from bench.read.names import unique_names
from bench.read.source import Source, from_frame
from bench.records.schema import ColumnUse


def frame_source(
    rows: Any, uses: Sequence[ColumnUse], null_levels: Mapping[str, str] | None = None
) -> tuple[Source, dict[str, Any]]:
    """The source, and the frame's own label for each of its columns."""
    frame = _as_frame(rows)
    known, wanted = {u.name for u in uses}, {u.name for u in uses if u.use in FEATURE_USES}
    names = [_as_trained(label, known) for label in frame.columns]
    is_numbered = all(isinstance(label, int | np.integer) for label in frame.columns)
    has_header = not is_numbered or wanted <= set(map(str, names))
    labels, frame = frame.columns, frame.set_axis(names, axis=1)
    if null_levels:
        for place, name in enumerate(unique_names(map(str, names))):
            if name in null_levels and (column := frame.iloc[:, place]).hasnans:
                frame.isetitem(place, column.astype(object).fillna(null_levels[name]))
    source = replace(from_frame(frame, "the frame"), has_header=has_header)
    from_index = list(source.columns)[: len(source.columns) - len(labels)]
    return source, dict(zip(source.columns, [*from_index, *labels], strict=True))


def _as_frame(rows: Any) -> pd.DataFrame:
    rows = rows.to_pandas() if hasattr(rows, "to_pandas") else rows
    if isinstance(rows, pd.DataFrame):
        return rows
    is_records = isinstance(rows, list) and bool(rows) and isinstance(rows[0], Mapping)
    if not is_records and np.ndim(rows) != 2:
        raise InputError(
            f"the rows must be a table, such as a data frame, not a {type(rows).__name__}; "
            "for one row, give frame.iloc[[n]]"
        )
    return pd.DataFrame(rows.toarray() if hasattr(rows, "toarray") else rows)


def _as_trained(label: Any, known: set[str]) -> Any:
    """pandas has its own names for a column with none, and for a repeated one."""
    if not isinstance(label, str) or label in known:
        return label
    if found := re.fullmatch(r"Unnamed: (\d+)", label):
        name = f"column {int(found[1]) + 1}"
    elif found := re.fullmatch(r"(?s)(.+)\.(\d+)", label):
        name = f"{unique_names([found[1]])[0]} ({int(found[2]) + 1})"
    return name if found and name in known else label
