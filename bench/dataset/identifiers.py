"""Identifier detection. An identifier names a row, and in a sorted file it leaks the target."""

import re
import unicodedata

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.read.cells import LONG_COLUMN, sorted_distinct
from bench.read.columns import Column
from bench.read.levels import MAX_LEVELS

_ID_WORDS = frozenset({"id", "uuid", "guid", "rowid", "rownames", "rownumber", "rownum"})
_ID_NAME = re.compile(
    r"(row|index|idx|key|serial|#|no\.?|nr\.?|unnamed: \d+)"
    r"|(row|line|serial|record|case|sample|account|customer|order|invoice|ticket|patient|s|sl|sr)"
    r"[ _.-]*(#|no\.?|nr\.?|num|number|code)"
    r"|(user|customer|client|patient|passenger|order|employee|member|record|account|session)id"
)
_POSTCODE_NAME = re.compile(r"(.* )?(zip|zip ?code|post(al)? ?code|plz|fips)")
# Quantities that a table may have one row for each step of.
AXIS_WORDS = frozenset(
    {"year", "yr", "jahr", "annee", "ano", "anno", "season", "quarter", "month", "week", "day"}
    | {"hour", "minute", "date", "time", "timestamp", "period", "age", "epoch", "step", "cycle"}
    | {"temp", "temperature", "dose", "depth", "distance", "height", "speed", "size", "wavelength"}
)
YEARS = 1700, 2050
MIN_ROWS = 5  # fewer show no pattern
NEARLY_ALL = 0.95
# Measurements that should have repeated this often by chance, and did not, are identifiers.
MIN_EXPECTED_REPEATS = 12
MIN_SERIAL_ROWS = 20
IN_ROW_ORDER = "an identifier: whole numbers in the order of the rows"


def has_id_name(name: str) -> bool:
    """Whether `name` is like id, customer_id, PassengerId or "Row No."; not paid, or humid."""
    words = name_words(name)
    return bool({words[0], words[-1]} & _ID_WORDS or _ID_NAME.fullmatch(name.lower()))


def is_postcode(name: str, column: Column) -> bool:
    """Whether these are postal codes, which have no leading zero to show it in most places."""
    if column.kind != "number" or not _POSTCODE_NAME.fullmatch(" ".join(name_words(name))):
        return False
    values = column.values[~column.missing]
    # "Income by zip" is no code.
    return not {"by", "per", "in", "of"} & {*name_words(name)} and is_whole(values)


def name_words(name: str) -> list[str]:
    name = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", name))  # accents
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)] or [""]


def identifier_reason(name: str, column: Column, orders_classes: bool) -> str:
    """Why the column is an identifier, or "". If it `orders_classes`, ascending is enough."""
    if column.kind not in ("number", "category"):
        return ""
    values = column.values[~column.missing] if column.missing.any() else column.values
    rows = len(values)
    if rows < MIN_ROWS:
        return ""
    if column.kind == "number" and not (is_whole(values[:100]) and is_whole(values)):
        return ""
    distinct = len(sorted_distinct(values) if column.kind == "number" else pd.unique(values))
    if has_id_name(name) and distinct > min(MAX_LEVELS, max(rows / 5, 10)):
        return "an identifier, by its name"
    if distinct < NEARLY_ALL * rows:
        return ""
    if column.kind == "category" or has_id_name(name):
        return "an identifier: nearly every row has its own value"
    if AXIS_WORDS & {word.removesuffix("s") for word in name_words(name)}:
        return ""
    if YEARS[0] <= values.min() and values.max() <= YEARS[1] and not orders_classes:
        return ""
    return _numbering(values, distinct, orders_classes or bool(column.reading.offset))


def _numbering(values: NDArray[np.float64], distinct: int, orders_classes: bool) -> str:
    rows, span = len(values), values.max() - values.min() + 1
    steps = np.diff(values)
    if (steps == 1).all() or (rows >= MIN_SERIAL_ROWS and (steps == steps[0]).all()):
        return "a row number"
    expected_repeats = rows + span * np.expm1(-rows / span)
    if expected_repeats >= MIN_EXPECTED_REPEATS and rows - distinct <= expected_repeats / 10:
        return "an identifier: whole numbers that do not repeat"
    if span == distinct >= MIN_SERIAL_ROWS:
        return "a row number"
    # A file may also be sorted by a measurement, but that would spread widely or repeat.
    is_serial = orders_classes or expected_repeats >= 3 or span < values.min() / 10
    if is_serial and rows >= MIN_SERIAL_ROWS and ((steps > 0).all() or (steps < 0).all()):
        return IN_ROW_ORDER
    return ""


def is_whole(values: NDArray[np.float64]) -> bool:
    parts = np.array_split(values, len(values) // LONG_COLUMN + 1)
    return all((part == np.floor(part)).all() for part in parts)
