"""The rows that a suite's cleaning steps drop."""

import operator
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from bench.errors import InputError, unknown
from bench.read.cells import GAP_MARKS, GAP_WORDS, Cells, as_words, to_words
from bench.read.columns import Column, read_booleans, read_dates, read_numbers
from bench.read.names import fold
from bench.records.schema import RowsDropped
from bench.splits import Splitter
from bench.suite.schema import Filter

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class RowLedger:
    """Which rows are still in, and why each of the others left."""

    def __init__(self, rows: int) -> None:
        self.kept = np.ones(rows, bool)
        self.dropped: list[RowsDropped] = []

    def drop(self, mask: NDArray[np.bool_], reason: str) -> None:
        if count := int((mask & self.kept).sum()):
            self.kept &= ~mask
            self.dropped.append(RowsDropped(reason=reason, count=count))

    def rest(self, values: np.ndarray) -> np.ndarray:
        return values[self.kept] if self.dropped else values


def filtered_rows(rule: Filter, name: str, column: Column) -> tuple[NDArray[np.bool_], str]:
    """The rows that `rule` drops, and the reason to show. A value such as "?" means a gap."""
    spelling = rule.value if isinstance(rule.value, str) else f"{rule.value:.15g}"
    reason = f"{name} {rule.drop} {spelling or 'blank'}"
    compare = _COMPARISONS[rule.drop]
    has_words = column.kind in ("category", "text")
    is_gap = fold(spelling) in (GAP_MARKS if has_words else GAP_WORDS)
    if (is_gap or has_words) and rule.drop not in ("==", "!="):
        raise InputError(f"the filter {reason!r} needs numbers or dates; words take == or !=")
    if is_gap:
        return compare(column.gaps, True), reason
    if has_words:
        codes, levels = pd.factorize(column.values)
        equal = [level == spelling for level in levels]
        if not any(equal):
            equal = [fold(level) == fold(spelling) for level in levels]
        if not any(equal):
            raise unknown("filter value", spelling, levels[:1000], f"for {name!r}")
        return compare(np.array([*equal, False])[codes], True), reason
    cell = to_words(pa.array([spelling]))
    if column.kind == "date":
        value = read_dates(cell, column.form)
    else:
        value = read_booleans(cell) if column.kind == "boolean" else read_numbers(cell, lambda: ".")
    if value.gaps[0] or value.doubt:
        raise InputError(f"the filter {reason!r} needs a {column.kind} to compare with")
    return compare(column.values, value.values[0]), reason


def far_rows(
    numbers: Iterable[NDArray[np.float64]], kept: NDArray[np.bool_], limit: float
) -> NDArray[np.bool_]:
    """Rows with a number over `limit` standard deviations from the mean of the kept rows."""
    far = np.zeros(len(kept), bool)
    for values in numbers:
        known = values[kept & ~np.isnan(values)]
        # The rarer value of a flag is no outlier.
        if len(pd.unique(known)) > 2:
            far |= np.abs(values - known.mean()) > limit * known.std()
    return far


def read_split_keys(splitter: Splitter, cells: Cells, kept: NDArray[np.bool_]) -> np.ndarray:
    """What the splitter makes of its column, for each kept row."""
    words = as_words(cells)
    used, codes = np.unique(words.codes[kept], return_inverse=True)
    return splitter.column_keys(words.spellings.take(used).to_pylist())[codes]
