"""Times: reading them from one column or several, and finding the dates that a table has."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.dataset.identifiers import YEARS, name_words
from bench.errors import InputError
from bench.read.cells import Cells, Strings
from bench.read.columns import Column
from bench.read.dates import could_be_date
from bench.read.source import Source

Times: TypeAlias = NDArray[np.float64]  # only their order counts; NaN where missing
Typed: TypeAlias = Callable[[str], Column]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*"
# 2024 Q1, 2024-W05, 2024M03, 2024 Mar; Q1 2024, March 2024; Q1, March.
_PERIODS = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?P<year>\d{{4}})\W?(?:[qwmh](?P<part>\d\d?)|{_MONTH})",
        rf"(?:[qwmh](?P<part>\d\d?)|{_MONTH})\W{{0,2}}(?P<year>\d{{4}})",
        rf"(?:q(?P<part>[1-4])|{_MONTH})(?P<year>)",
    )
]
_YEAR_WORDS = frozenset({"year", "yr", "jahr", "annee", "ano", "anno"})
# What follows a year: the first of these that the table has, and a day after a month.
_YEAR_PARTS = ({"month", "mon", "mo", "mnth", "monat", "mois", "mes"}, {"week"}, {"quarter", "qtr"})
_DAY_WORDS = frozenset({"day", "dom", "tag", "jour", "dia"})
_DATE_WORDS = frozenset({"date", "datetime", "timestamp", "datum", "fecha"})
_CLOCK_WORDS = frozenset({"time", "ts", "period", "day", "week", "month", "quarter", "created"})
_BIRTH_WORDS = frozenset({"birth", "birthdate", "birthday", "dob", "born", "built"})
_TIME_WORDS = _YEAR_WORDS.union(_DAY_WORDS, _DATE_WORDS, _CLOCK_WORDS, *_YEAR_PARTS)
# Years, 202401, 20240131, and seconds or milliseconds since 1970.
_CALENDARS = (YEARS, (190001, 205012), (19000101, 20501231), (3e8, 3e9), (3e11, 3e12))

MIN_TIMES = 5
MIN_ORDERED_TIMES = 8  # with fewer, a date marks batches
MAX_MISSING = 0.2
MAX_ONE_TIME = 0.5  # of the rows
JUDGED_ROWS = 100
IN_ORDER = 0.9  # of the steps
MIN_CORRELATION = 0.995


@dataclass(frozen=True, eq=False)
class Date:
    """A time that a table may be split by."""

    name: str  # as `Split.time` takes it
    is_sure: bool  # a calendar date that the file is in order of


def time_columns(source: Source, name: str) -> list[str]:
    """The column that `name` means, or those that it lists: "year,month,day"."""
    names = [name] if source.matches(name) else name.split(",")
    return [source.resolve(each.strip() if names[1:] else each, "time column") for each in names]


def read_times(names: list[str], typed: Typed) -> Times:
    """Each row's time, ordered by the first column, then the next."""
    parts = []
    for name in names:
        if (values := _values(column := typed(name).unambiguous(name))) is None:
            example = str(np.asarray(column.values[~column.missing][:1]).tolist() or [""])[1:-1]
            example = "two values" if column.kind == "boolean" else example
            raise InputError(
                f"the time column {name!r} must hold dates or numbers, but has {example[:40]}"
            )
        parts.append(values)
    return _combined(parts)


def find_dates(
    source: Source, names: list[str], typed: Typed, kept: NDArray[np.bool_]
) -> list[Date]:
    """The times among the columns `names`, the likeliest first."""
    words = {name: set(name_words(name)) for name in names}
    likely = [
        name
        for name in names
        if not words[name] & _BIRTH_WORDS
        and (words[name] & _TIME_WORDS or _looks_like_dates(source.columns[name]))
    ]
    usable = {name: None if typed(name).ambiguity else _values(typed(name)) for name in likely}
    values = {name: each[kept] for name, each in usable.items() if each is not None}
    values = {name: each for name, each in values.items() if np.isnan(each).mean() <= MAX_MISSING}
    found = []
    for name, times, kind in _candidates(values, words, typed):
        known = times[~np.isnan(times)]
        counts = np.bincount(pd.factorize(known)[0])
        if len(counts) < MIN_TIMES or counts.max() > MAX_ONE_TIME * len(known):
            continue
        is_ordered = _is_in_order(known)
        # Years are dates in an annual series. In a survey or a catalogue they are a category.
        is_date = kind == "date" or (kind == "year" and 2 * len(counts) > len(known))
        if is_ordered or kind == "date" or words[name] <= _YEAR_WORDS:
            is_sure = is_date and is_ordered and len(counts) >= MIN_ORDERED_TIMES
            found.append(((not is_sure, not is_date, not is_ordered), Date(name, is_sure)))
    return [date for _, date in sorted(found, key=lambda pair: pair[0])]


def _candidates(
    values: Mapping[str, Times], words: Mapping[str, set[str]], typed: Typed
) -> Iterator[tuple[str, Times, str]]:
    """Names and times, and whether each is a "date", a "year" or a "counter"."""
    years = []
    for name, times in values.items():
        low, high, column = np.nanmin(times), np.nanmax(times), typed(name)
        # Codes such as 0042 are judged as numbers are.
        labels = column.values
        is_period = isinstance(labels, pd.Categorical) and not labels.categories[0].isdecimal()
        if column.kind == "date" or is_period:
            if high > 100 or low < 0:  # not a time of day, or a month with no year
                yield name, times, "date"
        elif words[name] & _YEAR_WORDS and YEARS[0] <= low and high <= YEARS[1]:
            years.append(name)
        elif words[name] & (_DATE_WORDS | _CLOCK_WORDS):
            is_calendar = any(first <= low and high <= last for first, last in _CALENDARS)
            is_named = bool(words[name] & _DATE_WORDS) and _is_in_order(times[~np.isnan(times)])
            if is_calendar or is_named or words[name] <= _TIME_WORDS:
                yield name, times, "date" if is_calendar or is_named else "counter"
    for year in years:
        if parts := _parts_of(year, values, words):
            yield ",".join([year, *parts]), _combined([values[n] for n in (year, *parts)]), "date"
        else:
            yield year, values[year], "year"
    if not years and len(parts := _parts_of("", values, words)) == 2:  # a month and a day
        yield ",".join(parts), _combined([values[name] for name in parts]), "date"


def _parts_of(year: str, values: Mapping[str, Times], words: Mapping[str, set[str]]) -> list[str]:
    """The columns that go with a year: sale_month and sale_day with sale_year."""

    def named(kind: frozenset[str] | set[str], most: int) -> list[str]:
        prefix = words.get(year, set()) - _YEAR_WORDS
        alike = (n for n in values if words[n] & kind and words[n] - kind == prefix)
        return [n for n in alike if "," not in n + year and np.nanmax(values[n]) <= most][:1]

    month, week, quarter = map(named, _YEAR_PARTS, (12, 53, 4))
    return [*month, *named(_DAY_WORDS, 31)] if month else week or quarter


def _is_in_order(times: Times) -> bool:
    """Whether a file runs once through its times, either way; its pieces may be out of turn."""
    some = times[np.linspace(0, len(times) - 1, min(len(times), JUDGED_ROWS)).astype(np.intp)]
    steps = np.sign(np.diff(some))
    if not steps.any():
        return False
    if steps.sum() < 0:
        some, steps = some[::-1], -steps
    order = np.argsort(some, kind="stable")
    goes_on = (steps > 0).sum() >= IN_ORDER * np.count_nonzero(steps)
    if goes_on and (np.diff(order) == 1).mean() >= IN_ORDER:
        return True
    return bool(np.corrcoef(order, np.arange(len(order)))[0, 1] >= MIN_CORRELATION)


def _looks_like_dates(cells: Cells) -> bool:
    some = cells.spellings[:3].to_pylist() if isinstance(cells, Strings) else []
    return any(could_be_date(c) or any(f.fullmatch(c) for f in _PERIODS) for c in some if c)


def _values(column: Column) -> Times | None:
    """Numbers in the order of the times; None if the cells are no times."""
    if column.kind in ("number", "date"):
        return np.asarray(column.measured)
    if not isinstance(column.values, pd.Categorical):
        return None
    periods = []
    for label in column.values.categories:
        if (period := _period(label)) is None:
            return None
        periods.append(period)
    return np.array([*periods, np.nan])[column.values.codes]


def _period(label: str) -> float | None:
    """A label such as "2024 Q1" as 202401, and "March" as 3."""
    if label.isdecimal():
        return float(label)
    if match := next(filter(None, (form.fullmatch(label) for form in _PERIODS)), None):
        part = int(match["part"]) if match["part"] else _MONTHS.index(match["month"].lower()) + 1
        return 100 * int(match["year"] or 0) + part
    return None


def _combined(parts: list[Times]) -> Times:
    times = parts[0]
    for part in parts[1:]:
        (major, _), (minor, levels) = (pd.factorize(each, sort=True) for each in (times, part))
        times = np.where((major < 0) | (minor < 0), np.nan, major * float(len(levels)) + minor)
    return times
