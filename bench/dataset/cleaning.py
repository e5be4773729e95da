"""The rows that a suite's cleaning steps drop."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from bench.dataset.roles import Roles
from bench.dataset.selection import typed_column
from bench.dataset.target import Target
from bench.errors import InputError, unknown
from bench.read.cells import MISSING_MARKS, MISSING_WORDS, to_strings
from bench.read.columns import Column, read_as, read_numbers
from bench.read.names import normalize
from bench.read.phrases import spelt
from bench.read.source import Source
from bench.records.schema import RowsDropped
from bench.suite.schema import Experiment, Filter

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class RowSelection:
    """The rows that are kept, and a count of the others by reason."""

    def __init__(self, rows: int) -> None:
        self.kept = np.ones(rows, bool)
        self.dropped: list[RowsDropped] = []

    def drop(self, mask: NDArray[np.bool_], reason: str) -> None:
        if count := int((mask & self.kept).sum()):
            self.kept &= ~mask
            self.dropped.append(RowsDropped(reason=reason, count=count))

    def take(self, values: np.ndarray) -> np.ndarray:
        kept = values[self.kept] if self.dropped else values
        return kept.remove_unused_categories() if isinstance(kept, pd.Categorical) else kept

    def take_columns(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        return {
            name: replace(each, values=self.take(each.values), missing=self.take(each.missing))
            for name, each in columns.items()
        }


def select_rows(
    source: Source,
    experiment: Experiment,
    roles: Roles,
    columns: Mapping[str, Column],
    target: Target | None = None,
) -> RowSelection:
    """The rows that pass cleaning; with no `target`, only the filters and `z_score`."""
    selection = RowSelection(source.rows)
    numbers = [column.measured for column in columns.values() if column.kind == "number"]
    if target and target.is_sentinel is not None:
        codes = " or ".join(map(spelt, target.reading.sentinels))
        selection.drop(target.is_sentinel, f"the target is {codes}, which stands for missing")
    if target and target.task == "regression":
        selection.drop(target.missing, "the target is blank or not a number")
        numbers.append(target.values)
    elif target:
        selection.drop(target.missing, "the target is blank")
    for rule in experiment.clean.filters:
        name = source.resolve(rule.column, "filter column")
        column = columns.get(name) or typed_column(source, roles, name)
        if column.kind == "category" and _compares_numbers(rule):
            codes_as_numbers = read_numbers(source.columns[name], source.decimal_mark)
            if not (codes_as_numbers.is_mostly_unparsed or codes_as_numbers.ambiguity):
                column = codes_as_numbers
        selection.drop(*_filtered_rows(rule, name, column.unambiguous(name)))
    if limit := experiment.clean.z_score:
        outliers = _z_score_outliers(numbers, selection.kept, limit)
        selection.drop(outliers, f"a number is over {limit:g} standard deviations from its mean")
    if target and columns and experiment.missing == "drop":
        missing = np.logical_or.reduce([column.missing for column in columns.values()])
        selection.drop(missing, "a feature is missing")
    return selection


def _compares_numbers(rule: Filter) -> bool:
    return rule.drop not in ("==", "!=") or not isinstance(rule.value, str)


def _filtered_rows(rule: Filter, name: str, column: Column) -> tuple[NDArray[np.bool_], str]:
    """The rows that `rule` drops, and the reason to show. A value such as "?" means missing."""
    spelling = rule.value if isinstance(rule.value, str) else spelt(rule.value)
    reason = f"{name} {rule.drop} {spelling or 'blank'}"
    compare = _COMPARISONS[rule.drop]
    has_words = column.kind in ("category", "text")
    is_missing = normalize(spelling) in (MISSING_MARKS if has_words else MISSING_WORDS)
    if (is_missing or has_words) and rule.drop not in ("==", "!="):
        raise InputError(f"the filter {reason!r} needs numbers or dates; words take == or !=")
    if is_missing:
        return compare(column.missing, True), reason
    if has_words:
        codes, levels = pd.factorize(column.values)
        equal = [level == spelling for level in levels]
        if not any(equal):
            equal = [normalize(level) == normalize(spelling) for level in levels]
        if not any(equal):
            raise unknown("filter value", spelling, levels[:1000], f"for {name!r}")
        return compare(np.array([*equal, False])[codes], True), reason
    reading = replace(column.reading, sentinels=())
    if column.kind == "number":
        reading = replace(reading, form=".")  # a suite's numbers have a point
    value = read_as(column.kind, to_strings(pa.array([spelling])), reading)
    if value.missing[0] or value.ambiguity:
        raise InputError(f"the filter {reason!r} needs a {column.kind} to compare with")
    return compare(column.values, value.values[0]), reason


def _z_score_outliers(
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
