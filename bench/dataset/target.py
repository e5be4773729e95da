"""The target: its task, its classes and its missing values."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backends.interface import Task
from bench.dataset.features import reading_of
from bench.dataset.roles import Roles
from bench.dataset.selection import typed_column
from bench.dataset.sentinels import MIN_LONE_CODE
from bench.errors import InputError, unknown
from bench.read.cells import (
    INFERRED,
    MISSING_MARKS,
    MISSING_WORDS,
    Cells,
    Reading,
    Strings,
    as_strings,
    is_in,
    sorted_distinct,
)
from bench.read.codes import NONE_WORDS
from bench.read.columns import (
    FALSE_WORDS,
    MISSING_BOOLEANS,
    TRUE_WORDS,
    Column,
    infer_column,
    read_as,
    read_numbers,
)
from bench.read.levels import Levels, group_levels, plain_label, text_levels
from bench.read.names import normalize
from bench.read.numbers import finite, parse_numbers
from bench.read.phrases import joined, listed
from bench.read.source import Source
from bench.records.schema import DatasetInfo

# Whole numbers are classes up to this many values, if each is seen a few times on average.
MAX_INFERRED_CLASSES = 20
MIN_ROWS_PER_VALUE = 3
MAX_CLASSES = 1000
_BLANK = frozenset({""})


@dataclass(frozen=True, eq=False)
class Target:
    task: Task
    reason: str
    values: np.ndarray  # codes into labels, or numbers
    missing: NDArray[np.bool_]
    labels: tuple[str, ...] = ()
    note: str = ""
    reading: Reading = INFERRED
    is_sentinel: NDArray[np.bool_] | None = None

    def is_sorted_by_class(self) -> bool:
        changes = np.count_nonzero(np.diff(self.values[~self.missing]))
        return bool(changes < len(self.labels))


def read_target(source: Source, roles: Roles, task: Task | None) -> Target:
    """The target for `task`, or for the task that its type or its cells suggest."""
    name, declared = roles.target, roles.types.get(roles.target)
    column = typed_column(source, roles, name)
    if task:
        reason = "it was asked for"
    elif declared == "number":
        task, reason = "regression", "the target was declared a number"
    else:
        task, reason = _infer_task(name, column.unambiguous(name))
    if task == "classification":
        return _class_target(source, name, column.unambiguous(name), reason, declared)
    if column.kind not in ("number", "boolean"):
        if declared:
            raise InputError(f"regression needs numbers, but --types makes {name!r} a {declared}")
        column = read_numbers(source.columns[name], source.decimal_mark)
        if column.is_mostly_unparsed:
            raise InputError(f"regression needs numbers, but the target {name!r} holds words")
    return _number_target(column.unambiguous(name), reason)


def recorded_target(source: Source, name: str, like: DatasetInfo) -> Target:
    """The target with a stored run's task and classes. Any other label has the code -1."""
    reading = reading_of(like.target_use)
    if like.task == "regression":
        column = infer_column(source.columns[name], source.decimal_mark)
        if column.kind != "boolean":
            column = read_as("number", source.columns[name], reading, source.decimal_mark)
        return _number_target(column, like.task_reason)
    strings = as_strings(source.columns[name])
    spellings = strings.spellings.to_pylist()
    parsed = parse_numbers(strings.spellings, source.decimal_mark, reading)
    numbers = dict(zip(spellings, parsed.values.tolist(), strict=True))
    codes = [-1] * len(spellings)
    # From the loosest match of a spelling with a class to the exact one, which goes last to win.
    for key in (_meaning, numbers.get, plain_label, str):
        code_of = {key(label): code for code, label in enumerate(like.classes)}
        codes = [code_of.get(key(cell), code) for cell, code in zip(spellings, codes, strict=True)]
    y = np.array(codes, np.int32)[strings.codes]
    # The rest are classes that cleaning removed, and which counted in its means until then.
    missing = (y < 0) & is_in(strings.spellings, MISSING_WORDS)[strings.codes]
    coded = np.isin(parsed.values, reading.sentinels)[strings.codes] if reading.sentinels else None
    return Target(like.task, like.task_reason, y, missing, like.classes, "", reading, coded)


def _number_target(column: Column, reason: str) -> Target:
    values, reading = column.measured, column.reading
    coded = np.isin(column.values, reading.sentinels) if reading.sentinels else None
    return Target("regression", reason, values, column.missing, (), column.note, reading, coded)


def _class_target(
    source: Source, name: str, column: Column, reason: str, declared: str | None
) -> Target:
    cells = source.columns[name]
    if declared in ("category", "text"):
        cells = as_strings(cells)
    levels = _classes(cells, source, column, keeps_words=declared in ("category", "text"))
    # A class such as -1 or 99 may well be an answer: "against", or "other".
    codes = column.reading.sentinels if column.kind == "number" else ()
    sentinels = tuple(v for v in codes if v <= -99 or v >= MIN_LONE_CODE)
    coded = np.isin(column.values, sentinels) if sentinels else None
    missing, note = levels.codes < 0, levels.note
    if isinstance(cells, Strings):
        lost = cells.spellings.take(pd.unique(cells.codes[missing]))
        usual = _BLANK if column.kind == "category" else MISSING_BOOLEANS
        if words := lost.filter(~is_in(lost, usual)).to_pylist():
            remedy = "the type category in --types makes it a class"
            note = joined(note, f"{listed(map(repr, words))} read as missing; {remedy}")
    reading, labels = replace(column.reading, sentinels=sentinels), tuple(levels.labels)
    return Target("classification", reason, levels.codes, missing, labels, note, reading, coded)


def class_warnings(info: DatasetInfo, min_rows: int) -> tuple[list[str], list[str]]:
    """Warnings and notes about the classes. One with under `min_rows` rows is never tested."""
    counts = dict(zip(info.classes, info.class_counts, strict=True))
    warnings = [
        f"The label {label!r} ({count:,} rows) counts as a class. If it means that the label is "
        "missing, blank those cells."
        for label, count in counts.items()
        if label.lower() in MISSING_WORDS - {"none", "unknown", "-", "nil"}
    ]
    notes = []
    if rare := [f"{label!r} ({n})" for label, n in counts.items() if 0 < n < min_rows]:
        notes.append(f"Classes with too few rows to test, kept in training: {listed(rare)}.")
    if absent := [repr(label) for label, count in counts.items() if not count]:
        notes.append(f"Classes with no row in the sample: {listed(absent)}.")
    return warnings, notes


def require_classes(name: str, classes: int, rows: int, asked: bool) -> None:
    """Refuses more classes than the limit, or a class for nearly every row."""
    remedy = "use --task regression or another target" if asked else "choose another target"
    found = f"the target {name!r} has {classes:,} classes"
    if classes > MAX_CLASSES:
        raise InputError(f"{found}, and the limit is {MAX_CLASSES:,}; {remedy}")
    if classes > max(MAX_INFERRED_CLASSES, 0.9 * rows):
        raise InputError(f"{found} in {rows:,} rows, too few of each to learn from; {remedy}")


def positive_code(labels: tuple[str, ...], y: np.ndarray, wanted: str | None) -> int | None:
    """The positive class: the one named; else the yes or the larger number; else the rarer."""
    if wanted is not None:
        if len(labels) != 2:
            found = f"has {len(labels)}" if labels else "is a number to predict"
            raise InputError(f"a positive class needs two classes, but the target {found}")
        for key in (str, normalize, _meaning):
            if key(wanted) in (keys := [key(label) for label in labels]):
                return keys.index(key(wanted))
        raise unknown("positive class", wanted, labels)
    if len(labels) != 2:
        return None
    first, second = map(_meaning, labels)
    if isinstance(first, float) and isinstance(second, float):
        return int(second > first)
    return int(2 * np.count_nonzero(y) <= len(y))


def _meaning(label: str) -> float | str:
    word = normalize(label)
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
    values = column.values[~column.missing] if column.missing.any() else column.values
    distinct = sorted_distinct(values)
    if len(distinct) <= 2:
        return "classification", "the target has two values"
    if (distinct != np.floor(distinct)).any():
        return "regression", "the target holds numbers with fractions"
    if len(distinct) <= min(MAX_INFERRED_CLASSES, len(values) / MIN_ROWS_PER_VALUE):
        return "classification", f"the target has only {len(distinct)} different whole numbers"
    return "regression", f"the target has {len(distinct):,} different numbers"


def _classes(cells: Cells, source: Source, column: Column, keeps_words: bool) -> Levels:
    if not isinstance(cells, Strings):
        codes, distinct = pd.factorize(finite(cells), sort=True)
        spelt = as_strings(distinct)
        return Levels(spelt.spellings.take(spelt.codes).to_pylist(), codes.astype(np.int32))
    if column.kind == "boolean":
        keys = is_in(cells.spellings, TRUE_WORDS).tolist()
        return group_levels(cells, is_in(cells.spellings, MISSING_BOOLEANS), keys)
    each_once = Strings(cells.spellings, np.arange(len(cells.spellings), dtype=np.int32))
    is_number = column.kind == "number"
    reading = column.reading if is_number else Reading(extended=False)
    numbers = read_numbers(each_once, source.decimal_mark, reading)
    marks = _BLANK if keeps_words else MISSING_MARKS
    if numbers.missing.all():
        return text_levels(cells, is_in(cells.spellings, marks))
    # A word among numbered classes is a class too, after the numbers. Codes differ by spelling.
    mixed = [
        (1, 0, plain_label(cell)) if np.isnan(n) else (0, n, "" if is_number else plain_label(cell))
        for cell, n in zip(cells.spellings.to_pylist(), numbers.values, strict=True)
    ]
    missing = MISSING_WORDS if is_number else MISSING_WORDS - NONE_WORDS
    if keeps_words or (numbers.unparsed and not is_number):
        missing = marks
    return group_levels(cells, is_in(cells.spellings, missing), mixed, by_key=True)
