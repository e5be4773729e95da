"""What a splitter needs to know of each row: its side, its group or its time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.dataset.hashing import row_hashes
from bench.dataset.times import Typed, read_times, time_columns
from bench.read.cells import MISSING_WORDS, Cells, Strings, as_strings, is_in, take_strings
from bench.read.source import Source
from bench.splits import Split


def split_keys(
    split: Split, source: Source, typed: Typed, features: Sequence[Any], kept: NDArray[np.bool_]
) -> NDArray[Any] | None:
    """For the source's `kept` rows, which `features` hold. Groups and times are named fields."""
    if split.column:
        cells = as_strings(source.columns[source.resolve(split.column, "split column")])
        cells = take_strings(cells, kept)
        return split.splitter.column_keys(cells.spellings.to_pylist())[cells.codes]
    fields: dict[str, NDArray[Any]] = {}
    for each in (split, *map(split.for_phase, split.checks)):
        if each.group_key and each.group_key not in fields:
            fields[each.group_key] = _groups(each, source, features, kept)
        if each.time_column and each.time_key not in fields:
            fields[each.time_key] = read_times(time_columns(source, each.time_column), typed)[kept]
    if not fields:
        return None
    keys = np.empty(int(kept.sum()), [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        keys[name] = values
    return keys


def key_notes(split: Split, keys: Any) -> list[str]:
    """What becomes of rows with no group or no time."""
    notes = []
    if split.group_key and (rows := int((keys[split.group_key] < 0).sum())):
        notes.append(f"Rows with no {split.group} ({rows:,}) each count as a group of their own.")
    if split.time_key and (rows := int(np.isnan(keys[split.time_key]).sum())):
        notes.append(f"Rows with no {split.time} ({rows:,}) are on neither side of a split.")
    return notes


def group_codes(cells: Cells) -> NDArray[np.int32]:
    """A code for each row, whatever the order of the rows or the letter case; -1 where missing."""
    if not isinstance(cells, Strings):
        return pd.factorize(cells, sort=True)[0].astype(np.int32)
    ranks = pc.rank(pc.utf8_lower(cells.spellings), tiebreaker="dense").to_numpy().astype(np.int32)
    return np.where(is_in(cells.spellings, MISSING_WORDS), np.int32(-1), ranks - 1)[cells.codes]


def _groups(
    split: Split, source: Source, features: Sequence[Any], kept: NDArray[np.bool_]
) -> NDArray[np.int32]:
    groups = np.full(int(kept.sum()), -1, np.int32)
    if split.group_column:
        groups = group_codes(source.columns[source.resolve(split.group_column, "group column")])[
            kept
        ]
    if not split.copies:
        return groups
    copies = np.unique(row_hashes(features, len(groups)), return_inverse=True)[1].astype(np.int32)
    return _joined(copies, groups) if split.group_column else copies


def _joined(copies: NDArray[np.int32], groups: NDArray[np.int32]) -> NDArray[np.int32]:
    """Groups that share a copy are one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    known, first = groups >= 0, int(copies.max()) + 1
    size = first + int(groups.max()) + 1
    links = coo_array((np.ones(known.sum()), (copies[known], first + groups[known])), (size, size))
    return connected_components(links, directed=False)[1][copies].astype(np.int32)
