"""What a reader of the scores must know about the data."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from bench.dataset.leakage import give_aways
from bench.dataset.table import feature_names
from bench.read.cells import GAP_WORDS
from bench.records.schema import ColumnUse, DatasetInfo

_SHOWN = 5


def give_away_warnings(
    features: pd.DataFrame, y: np.ndarray, uses: Sequence[ColumnUse], target: str
) -> list[str]:
    origin = feature_names(uses)
    columns = list(dict.fromkeys(origin[name][0].name for name in give_aways(features, y)))
    if not columns:
        return []
    names = _listed(map(repr, columns))
    subject = f"Each of the columns {names}" if len(columns) > 1 else f"The column {names}"
    return [
        f"{subject} alone gives the target {target!r} away. If it is not known at the time of "
        "prediction, the scores are too good: leave it out with --drop."
    ]


def target_remarks(info: DatasetInfo, fewest: int) -> tuple[list[str], list[str]]:
    """Warnings and notes about the classes. One with under `fewest` rows is never tested."""
    counts = dict(zip(info.classes, info.class_counts, strict=True))
    warnings = [
        f"The label {label!r} ({count:,} rows) counts as a class. If it means that the label is "
        "missing, blank those cells."
        for label, count in counts.items()
        if label.lower() in GAP_WORDS - {"none", "unknown", "-", "nil"}
    ]
    notes = []
    if rare := [f"{label!r} ({n})" for label, n in counts.items() if 0 < n < fewest]:
        notes.append(f"Classes with too few rows to test, kept in training: {_listed(rare)}.")
    if absent := [repr(label) for label, count in counts.items() if not count]:
        notes.append(f"Classes with no row in the sample: {_listed(absent)}.")
    return warnings, notes


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    more = f" and {len(every) - _SHOWN:,} more" if len(every) > _SHOWN else ""
    return ", ".join(every[:_SHOWN]) + more
