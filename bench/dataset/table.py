"""The typed rows of one data set."""

import dataclasses
import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.dataset.hashing import row_hashes
from bench.errors import InputError
from bench.read.cells import count_codes
from bench.read.names import unique_names
from bench.read.phrases import spelt
from bench.records.schema import ColumnUse, DatasetInfo, RowsDropped

SAMPLE_SEED = 0
FEATURE_USES = ("number", "boolean", "date", "category", "text")


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Features and target. Missing values are NaN in float64 and categoricals, and "" in text.

    `y` holds int32 codes into `info.classes`, or float64. `split_keys` is for the splitter.
    """

    features: pd.DataFrame
    y: np.ndarray
    split_keys: np.ndarray | None
    info: DatasetInfo
    origin: NDArray[np.uint32]  # each row's position in the source
    weights: NDArray[np.float64] | None = None  # all above 0

    def with_info(self, **changes: object) -> "Table":
        return dataclasses.replace(self, info=replace(self.info, **changes))


def sample(table: Table, rows: int | None) -> Table:
    """At most `rows` rows, drawn with a fixed seed and kept in their order."""
    total = len(table.y)
    if not rows or rows >= total:
        return table
    left_out = np.ones(total, bool)
    left_out[sample_positions(total, rows)] = False
    table = table.with_info(sampled_from=table.info.sampled_from or total)
    return drop_rows(table, left_out, f"not in the random sample of {rows:,}")


def sample_positions(total: int, rows: int) -> NDArray[np.int64]:
    """The ascending positions of a seeded sample of at most `rows` among `total`."""
    if rows >= total:
        return np.arange(total)
    return np.sort(np.random.default_rng(SAMPLE_SEED).choice(total, rows, replace=False))


def drop_rows(table: Table, mask: NDArray[np.bool_], reason: str) -> Table:
    """The table without the rows where `mask` is true. Class and category codes stay the same."""
    if not mask.any():
        return table
    dropped = (*table.info.dropped, RowsDropped(reason=reason, count=int(mask.sum())))
    return recount(_take(table, np.flatnonzero(~mask)).with_info(dropped=dropped))


def in_content_order(table: Table, hashes: NDArray[np.uint64], fields: Iterable[str]) -> Table:
    """The rows in an order that depends only on what they hold.

    That is the `hashes` of their features, their targets and weights, and these `fields` of their
    keys.
    """
    keys: Any = table.split_keys
    rest = [table.y, *(keys[field] for field in fields if field)]
    rest += [] if table.weights is None else [table.weights]
    return _take(table, np.argsort(row_hashes([hashes, *rest], len(hashes)), kind="stable"))


def _take(table: Table, rows: NDArray[np.intp]) -> Table:
    features = table.features.take(rows).reset_index(drop=True)
    keys, weights = (None if a is None else a[rows] for a in (table.split_keys, table.weights))
    return Table(features, table.y[rows], keys, table.info, table.origin[rows], weights)


def feature_names(uses: Iterable[ColumnUse]) -> dict[str, tuple[ColumnUse, str]]:
    """For each feature in order: its column, and which part of a date or which sentinel it is."""
    parts = [
        (use, part)
        for use in uses
        if use.use in FEATURE_USES
        for part in (*(use.values if use.use == "date" else [""]), *indicators(use))
    ]
    names = unique_names(f"{use.name} ({part})" if part else use.name for use, part in parts)
    return dict(zip(names, parts, strict=True))


def first_features(uses: Iterable[ColumnUse]) -> dict[str, str]:
    """For each column in use, the name of the first feature that it gives."""
    return {use.name: name for name, (use, _) in reversed(feature_names(uses).items())}


def indicators(use: ColumnUse) -> dict[str, float]:
    """A column's sentinels, by the part that each adds to the name of its own feature."""
    return {f"is {spelt(value, use.use)}": value for value in use.sentinels}


def recount(table: Table) -> Table:
    """The table with the counts and digest of its rows. Refuses a constant target."""
    y, info = table.y, table.info
    require_variety(y, info)
    counts = count_codes(y, len(info.classes)).tolist() if info.classes else []
    features = dict(table.features.items())
    feature_of = {column: features[name] for column, name in first_features(info.columns).items()}

    def counted(use: ColumnUse) -> ColumnUse:
        if use.use == "target":
            return replace(use, levels=int(np.count_nonzero(counts)) or None)
        if (feature := feature_of.get(use.name)) is None:
            return use
        missing = feature == "" if use.use == "text" else pd.isna(feature.array)
        levels = int(feature.nunique()) if use.use == "category" else None
        return replace(use, missing=int(missing.sum()), levels=levels)

    columns = tuple(map(counted, info.columns))
    digest = _digest(features, table)
    return table.with_info(rows=len(y), class_counts=tuple(counts), columns=columns, digest=digest)


def require_variety(y: np.ndarray, info: DatasetInfo) -> None:
    """Refuses a target with no rows or one value."""
    steps = "; ".join(f"{step.count:,}: {step.reason}" for step in info.dropped)
    after = f", after rows were dropped ({steps})" if steps else ""
    if not len(y):
        raise InputError(f"{info.source} has no rows{after}")
    if y.min() == y.max():
        only = f"class, {info.classes[y[0]]!r}" if info.classes else f"value, {y[0]:g}"
        raise InputError(
            f"the target {info.dataset.target!r} has only one {only}{after}: "
            "there is nothing to predict"
        )


def _digest(features: dict[str, pd.Series], table: Table) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(table.y).data)
    for extra in (table.split_keys, table.weights):
        if extra is not None:
            digest.update(extra.tobytes())
    for name, column in features.items():
        digest.update(f"\0{name}\0".encode())
        if isinstance(column.dtype, pd.CategoricalDtype):
            digest.update("\0".join(column.cat.categories.tolist()).encode())
            digest.update(column.array.codes.astype(np.int32).data)
        elif column.dtype == np.float64:
            digest.update(np.ascontiguousarray(column).data)
        else:
            digest.update("\0".join(column.tolist()).encode())
    return digest.hexdigest()[:16]
