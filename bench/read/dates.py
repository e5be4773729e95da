"""Dates and times of day, as numbers that a model can use."""

import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import INFERRED, Parsed, Reading, matching

DAY_FIRST, MONTH_FIRST = "day first", "month first"
DATE_PARTS = ("days", "month", "day", "weekday", "hour")
POSIX_LAST_YEAR = 2068
MAX_YEARS_AHEAD = 15  # a later two-digit year is taken to be in the past

_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d{4}[-/]\d\d|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d[-.]\d\d[-.]\d\d|\d\d?[- ][a-z]{3,9}[- ](?:\d{4}|\d\d)|[a-z]{3,9} \d\d?,? \d{4}"
)
# The zone is ignored: the hour on the local clock is the useful one.
_CLOCK = (
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)?"
)
_MOMENT = rf"(?i)^(?P<date>{_DATE})?(?:(?:^|t|,? +){_CLOCK})?$"
_CLEAR_FORMATS = ("%Y-%m-%d", "%Y-%m", "%d-%b-%Y", "%b-%d-%Y")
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
    dashed = pc.replace_substring_regex(dates, r"[/., ]+", "-")
    dashed = pc.replace_substring_regex(dashed, r"(?i)([a-z]{3})[a-z]+", r"\1").to_pandas()
    dashed, last_year, note = _with_centuries(dashed, reading.last_year)
    clear = _days(dashed, _CLEAR_FORMATS, np.full(len(dates), np.nan))
    readings = {order: _days(dashed, forms, clear) for order, forms in _ORDERED_FORMATS.items()}
    day_first, month_first = readings.values()
    margin = int(np.isnan(month_first).sum() - np.isnan(day_first).sum())
    order = ambiguity = ""
    if margin:
        order = DAY_FIRST if margin > 0 else MONTH_FIRST
    elif len(either_way := dates.filter(np.abs(day_first - month_first) > 0)):
        # Nobody puts the month first between dots.
        order = DAY_FIRST if "." in either_way[0].as_py() else reading.form
        if not order:
            ambiguity = (
                f"{either_way[0].as_py()!r} could have the day or the month first; save its dates "
                "as 2024-01-31, or give it another type with --types"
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


def _with_centuries(dashed: pd.Series, last_year: int) -> tuple[pd.Series, int, str]:
    """The dates with four-digit years, the last year that two digits can mean, and a note."""
    is_short = dashed.str.fullmatch(r"\d\d?-\w+-\d\d")
    short = dashed[is_short].str[-2:].astype(int)
    if not last_year:
        full = pc.extract_regex(pa.array(dashed), r"(?P<year>\d{4})").drop_null()
        full = pc.struct_field(full, "year").cast(pa.int64()).to_numpy()
        span = _shortest_span(short) if len(short) else full
        # Centred, so that new rows may be earlier or later.
        last_year = int(np.min(span) + np.max(span) + 1) // 2 + 49 if len(span) else POSIX_LAST_YEAR
    years = last_year - (last_year - short) % 100
    is_unusual = not years.between(POSIX_LAST_YEAR - 99, POSIX_LAST_YEAR).all()
    note = f"two-digit years read as {years.min()} to {years.max()}" if is_unusual else ""
    return dashed.mask(is_short, dashed[is_short].str[:-2] + years.astype(str)), last_year, note


def _shortest_span(short: pd.Series) -> tuple[int, int]:
    """The first and last of two-digit years: up to this year, unless they lie much closer so."""
    now = date.today().year
    years = np.unique(now - (now - short) % 100)
    gaps = np.diff(years, append=years[0] + 100)
    end = int(gaps.argmax()) if gaps.max() > gaps[-1] + 10 else -1
    last = now + MAX_YEARS_AHEAD - (now + MAX_YEARS_AHEAD - years[end]) % 100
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
