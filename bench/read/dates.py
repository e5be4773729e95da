"""Dates and times of day, as numbers that a model can use."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import INFERRED, Parsed, Reading, matching

DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "day first", "month first", "year first"
DATE_ORDERS = {"dmy": DAY_FIRST, "mdy": MONTH_FIRST, "ymd": YEAR_FIRST}  # as --types names them
DATE_PARTS = ("days", "month", "day", "weekday", "hour")
POSIX_LAST_YEAR = 2068
# Not by the clock, so that a file reads the same in any year.
USUAL_LAST_YEAR = 2030  # of two-digit years that fill the century
MAX_LAST_YEAR = 2045

_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d[-.]\d\d[-.]\d\d|\d\d?[- ][a-z]{3,9}[- ](?:\d{4}|\d\d)"
    r"|[a-z]{3,9} \d\d?,? (?:\d{4}|\d\d)|\d\d?[a-z]{3}(?:\d{4}|\d\d)|\d{4}年\d\d?月\d\d?日"
    r"|[a-z]{3,9}[- ]\d{4}|\d\d/\d{4}"
)
# The zone is ignored: the hour on the local clock is the useful one.
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)?"
)
_MOMENT = rf"(?i)^(?P<date>{_DATE})?(?:(?:^|t|,? +){_CLOCK})?$"
_SHORT = r"^(?P<first>\d\d)-(?P<middle>\d\d?)-(?P<last>\d\d?)$"
_CLEAR_FORMATS = ("%Y-%m-%d", "%Y-%m", "%m-%Y", "%b-%Y", "%d-%b-%Y", "%b-%d-%Y")
_ORDERED_FORMATS = {DAY_FIRST: ("%d-%m-%Y",), MONTH_FIRST: ("%m-%d-%Y",)}


def could_be_date(spelling: str) -> bool:
    return re.match(_MOMENT, spelling, re.ASCII) is not None


def parse_dates(spellings: pa.Array, reading: Reading = INFERRED) -> Parsed:
    """Days since 1970, in one order of day and month: the reading's if either would do."""
    if reading.extended:
        spellings = pc.replace_substring_regex(spellings, r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3")
    pieces = pc.extract_regex(spellings, _MOMENT)
    written = pc.dictionary_encode(pc.fill_null(pc.struct_field(pieces, "date"), ""))
    dates, codes = written.dictionary, written.indices.to_numpy()
    hours = _hours(pieces)
    if dates.to_pylist() == [""]:
        return Parsed(hours / 24, replace(reading, form=""))
    dashed = pc.replace_substring_regex(dates, r"(?i)([a-z]{3})[a-z]*", r"-\1-")
    dashed = pc.utf8_trim(pc.replace_substring_regex(dashed, r"[-/., 年月日]+", "-"), "-")
    if is_year_first := reading.extended and _is_year_first(dashed, reading.form):
        dashed = pc.replace_substring_regex(dashed, _SHORT, r"\3-\2-\1")
    dashed, last_year, note = _with_centuries(dashed.to_pandas(), reading.last_year)
    clear = _days(dashed, _CLEAR_FORMATS, np.full(len(dates), np.nan))
    readings = {order: _days(dashed, forms, clear) for order, forms in _ORDERED_FORMATS.items()}
    day_first, month_first = readings.values()
    margin = int(np.isnan(month_first).sum() - np.isnan(day_first).sum())
    order = ambiguity = ""
    if is_year_first:
        order, readings[YEAR_FIRST] = YEAR_FIRST, day_first
    elif margin:
        order = DAY_FIRST if margin > 0 else MONTH_FIRST
    elif len(either_way := dates.filter(np.abs(day_first - month_first) > 0)):
        # Nobody puts the month first between dots.
        known = reading.form if reading.form in readings else ""
        order = DAY_FIRST if "." in either_way[0].as_py() else known
        if not order:
            ambiguity = (
                f"{either_way[0].as_py()!r} could have the day or the month first; save its dates "
                "as 2024-01-31, or give --types the type dmy or mdy"
            )
    days = readings[order or DAY_FIRST][codes] + np.nan_to_num(hours) / 24
    return Parsed(days, replace(reading, form=order, last_year=last_year), ambiguity, note)


def date_part(days: NDArray[np.float64], part: str) -> NDArray[np.float64]:
    """One of DATE_PARTS. Months and days count from 1, and weekdays from Monday as 0."""
    whole = np.floor(days)
    if part == "days":
        return whole
    if part == "hour":
        return ((days - whole) * 24).round(4)
    if part == "weekday":
        return (whole + 3) % 7
    dates = np.nan_to_num(whole).astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    count = months.astype(np.int64) % 12 if part == "month" else (dates - months).astype(np.int64)
    return np.where(np.isnan(days), np.nan, count + 1.0)


def _is_year_first(dashed: pa.Array, form: str) -> bool:
    """Whether dates such as 24-01-31 end in their day. If nothing shows it, they end in a year."""
    fields = pc.extract_regex(dashed, _SHORT).drop_null().flatten()
    first, month, last = (field.cast(pa.int64()).to_numpy() for field in fields)
    if not len(last) or np.mean((last < 1) | (last > 31) | (month > 12)) > 0.05:
        return False
    if form:
        return form == YEAR_FIRST
    if (is_series := _is_series(first, month, last)) != _is_series(last, month, first):
        return is_series
    first, last = np.unique(first), np.unique(last)
    # Days fill a month, and no more.
    return bool(np.mean((first < 1) | (first > 31)) > 0.5 or len(first) < 28 <= len(last))


def _is_series(year: NDArray[np.int64], month: NDArray[np.int64], day: NDArray[np.int64]) -> bool:
    """Whether there are ten dates or more, about evenly spaced."""
    steps = np.diff(np.unique((year * 12 + month) * 30.44 + day))
    return len(steps) >= 9 and bool(steps.max() < 1.5 * steps.min())


def _with_centuries(dashed: pd.Series, last_year: int) -> tuple[pd.Series, int, str]:
    """The dates with four-digit years, the last year that two digits can mean, and a note."""
    is_short = dashed.str.fullmatch(r"\w{1,3}-\w+-\d\d")
    short = dashed[is_short].str[-2:].astype(int)
    if not last_year:
        full = pc.extract_regex(pa.array(dashed), r"(?P<year>\d{4})").drop_null()
        full = pc.struct_field(full, "year").cast(pa.int64()).to_numpy()
        span = _shortest_span(short) if len(short) else np.sort(full)[len(full) // 2 :][:1]
        # Centred, so that new rows may be earlier or later.
        last_year = int(np.min(span) + np.max(span) + 1) // 2 + 49 if len(span) else POSIX_LAST_YEAR
    years = last_year - (last_year - short) % 100
    is_unusual = not years.between(POSIX_LAST_YEAR - 99, POSIX_LAST_YEAR).all()
    note = f"two-digit years read as {years.min()} to {years.max()}" if is_unusual else ""
    return dashed.mask(is_short, dashed[is_short].str[:-2] + years.astype(str)), last_year, note


def _shortest_span(short: pd.Series) -> tuple[int, int]:
    """The first and last of two-digit years: after a wide gap, or else up to the usual year."""
    years = np.unique(USUAL_LAST_YEAR - (USUAL_LAST_YEAR - short) % 100)
    gaps = np.diff(years, append=years[0] + 100)
    end = int(gaps.argmax()) if gaps.max() > gaps[-1] + 10 else -1
    last = MAX_LAST_YEAR - (MAX_LAST_YEAR - years[end]) % 100
    return last - 100 + gaps[end], last


def _days(
    dashed: pd.Series, formats: tuple[str, ...], known: NDArray[np.float64]
) -> NDArray[np.float64]:
    days = known.copy()
    for form in formats:
        left = np.isnan(days)
        if left.any():
            dates = pd.to_datetime(dashed[left], format=form, errors="coerce").to_numpy()
            since = dates.astype("datetime64[D]") - np.datetime64("1970-01-01")
            days[left] = since / np.timedelta64(1, "D")
    return days


def _hours(pieces: pa.StructArray) -> NDArray[np.float64]:
    def number(name: str) -> NDArray[np.float64]:
        digits = pc.struct_field(pieces, name)
        present = pc.if_else(pc.equal(digits, ""), None, digits)
        return present.cast(pa.float64()).to_numpy(zero_copy_only=False)

    half = pc.fill_null(pc.struct_field(pieces, "half"), "")
    hour = number("hour")
    hour = np.where(matching(half, "."), hour % 12 + 12 * matching(half, "[pP]"), hour)
    return hour + number("minute") / 60 + np.nan_to_num(number("second")) / 3600
