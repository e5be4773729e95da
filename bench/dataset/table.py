"""The typed rows of one data set."""

import dataclasses
import hashlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
from msgspec.structs import replace
from numpy.typing import NDArray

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

    def with_info(self, **changes: object) -> "Table":
        return dataclasses.replace(self, info=replace(self.info, **changes))


def sample(table: Table, rows: int | None) -> Table:
    """At most `rows` rows, drawn with a fixed seed and kept in file order."""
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
    kept = ~mask
    dropped = (*table.info.dropped, RowsDropped(reason=reason, count=int(mask.sum())))
    features = table.features[kept].reset_index(drop=True)
    split_keys = None if table.split_keys is None else table.split_keys[kept]
    info = replace(table.info, dropped=dropped)
    return recount(Table(features, table.y[kept], split_keys, info, table.origin[kept]))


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
    y, split_keys, info = table.y, table.split_keys, table.info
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
    digest = _digest(features, y, split_keys)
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


def _digest(features: dict[str, pd.Series], y: np.ndarray, split_keys: np.ndarray | None) -> str:
    digest = hashlib.sha256(np.ascontiguousarray(y).data)
    if split_keys is not None:
        digest.update(split_keys.tobytes())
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
