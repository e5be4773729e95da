"""The target: its task, its classes and its gaps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backends.interface import Task
from bench.errors import InputError, unknown
from bench.read.cells import GAP_MARKS, GAP_WORDS, Words, among, as_words
from bench.read.columns import BOOLEAN_GAPS, FALSE_WORDS, TRUE_WORDS, Column, read_numbers
from bench.read.levels import Levels, group_levels, plain_label, text_levels
from bench.read.names import fold
from bench.read.source import Source

# Whole numbers are classes up to this many values, if each is seen a few times on average.
MAX_INFERRED_CLASSES = 20
MIN_ROWS_PER_VALUE = 3
MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Target:
    task: Task
    reason: str
    values: np.ndarray  # codes into labels, or numbers
    gaps: NDArray[np.bool_]
    labels: tuple[str, ...] = ()
    note: str = ""

    def is_sorted_by_class(self) -> bool:
        changes = np.count_nonzero(np.diff(self.values[~self.gaps]))
        return bool(changes < len(self.labels))


def read_target(source: Source, name: str, column: Column, task: Task | None) -> Target:
    """Reads `column`, which is `source`'s column `name`, for `task` or for the task it suggests."""
    if task is None:
        task, reason = _infer_task(name, column)
    else:
        reason = "it was asked for"
    if task == "classification":
        levels = _classes(source, name, column)
        labels = tuple(levels.labels)
        return Target(task, reason, levels.codes, levels.codes < 0, labels, levels.note())
    if column.kind not in ("number", "boolean"):
        column = read_numbers(source.columns[name], source.decimal_mark)
        if column.strays > (~column.gaps).sum():
            raise InputError(f"regression needs numbers, but the target {name!r} holds words")
    return Target(task, reason, column.values, column.gaps, note=column.note)


def require_classes(name: str, classes: int, rows: int, asked: bool) -> None:
    """Refuses more classes than the limit, or a class for nearly every row."""
    remedy = "use --task regression or another target" if asked else "choose another target"
    if classes > MAX_CLASSES:
        raise InputError(
            f"the target {name!r} has {classes:,} classes, and the limit is {MAX_CLASSES:,}; "
            + remedy
        )
    if classes > max(MAX_INFERRED_CLASSES, 0.9 * rows):
        raise InputError(
            f"the target {name!r} has {classes:,} classes in {rows:,} rows, "
            f"too few of each to learn from; {remedy}"
        )


def positive_code(labels: tuple[str, ...], counts: np.ndarray, wanted: str | None) -> int | None:
    """The class that was named; else the yes or the larger number; else the rarer of two."""
    if wanted is not None:
        if len(labels) != 2:
            found = f"has {len(labels)}" if labels else "is a number to predict"
            raise InputError(f"a positive class needs two classes, but the target {found}")
        for key in (str, fold, _meaning):
            if key(wanted) in (keys := [key(label) for label in labels]):
                return keys.index(key(wanted))
        raise unknown("positive class", wanted, labels)
    if len(labels) != 2:
        return None
    first, second = map(_meaning, labels)
    if isinstance(first, float) and isinstance(second, float):
        return int(second > first)
    return int(counts[1] <= counts[0])


def _meaning(label: str) -> float | str:
    word = fold(label)
    if word in TRUE_WORDS | FALSE_WORDS | {"positive", "negative"}:
        return float(word in TRUE_WORDS or word == "positive")
    try:
        return float(word.replace(",", "."))
    except ValueError:
        return word


def _infer_task(name: str, column: Column) -> tuple[Task, str]:
    if column.kind == "date":
        raise InputError(
            f"the target {name!r} holds dates; predict a number of days instead, "
            "or use --task classification"
        )
    if column.kind != "number":
        return "classification", "the target holds labels"
    values = column.values[~column.gaps]
    distinct = pd.unique(values)
    if len(distinct) <= 2:
        return "classification", "the target has two values"
    if (distinct != np.floor(distinct)).any():
        return "regression", "the target holds numbers with fractions"
    if len(distinct) <= min(MAX_INFERRED_CLASSES, len(values) / MIN_ROWS_PER_VALUE):
        return "classification", f"the target has only {len(distinct)} different whole numbers"
    return "regression", f"the target has {len(distinct):,} different numbers"


def _classes(source: Source, name: str, column: Column) -> Levels:
    cells = source.columns[name]
    if not isinstance(cells, Words):
        codes, distinct = pd.factorize(column.values, sort=True)
        spelt = as_words(distinct)
        return Levels(spelt.spellings.take(spelt.codes).to_pylist(), codes.astype(np.int32))
    each_once = Words(cells.spellings, np.arange(len(cells.spellings), dtype=np.int32))
    if column.kind == "boolean":
        keys = among(cells.spellings, TRUE_WORDS).tolist()
        return group_levels(cells, among(cells.spellings, BOOLEAN_GAPS), keys)
    numbers = read_numbers(each_once, source.decimal_mark)
    if numbers.gaps.all():
        return text_levels(cells, among(cells.spellings, GAP_MARKS))
    # A word among numbered classes is a class too, after the numbers.
    mixed = [
        (1, plain_label(spelling)) if np.isnan(number) else (0, number)
        for spelling, number in zip(cells.spellings.to_pylist(), numbers.values, strict=True)
    ]
    gaps = GAP_WORDS if column.kind == "number" or not numbers.strays else GAP_MARKS
    return group_levels(cells, among(cells.spellings, gaps), mixed, by_key=True)
