"""Numbers as people write them: decimal commas, thousands marks, currencies and units."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import INFERRED, Parsed, Reading, is_exact, matching
from bench.read.units import CURRENCY, in_one_unit, split_suffixes

_SPACING = " '\u2019"
# Spellings looked at in each column when judging a whole file or trying a short cut.
_PREVIEW = 200
_LARGEST = 1e150  # a variance of larger numbers would overflow
_OTHER_MINUS = "^([^-+]*\\d ?%?) ?[-\u2212]$|^\u2013(.+)$"  # after the number, or an en dash
_BARE = r"^[+-]?\d[\d.,' ]*$"
_WHOLE, _EXACT = r"^[+-]?\d{1,36}$", pa.decimal128(37)


def _pattern(decimal: str, grouping: str) -> str:
    group = f"[{grouping}{_SPACING}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"^[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"


_GROUPING = {".": ",", ",": "."}
_PATTERNS = {mark: _pattern(mark, grouping) for mark, grouping in _GROUPING.items()}
# Also a whole number with a thousands point.
_TWO_WAYS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def parse_numbers(
    spellings: pa.Array, usual_mark: Callable[[], str], reading: Reading = INFERRED
) -> Parsed:
    """Reads "1.234" and "1,234" as the other spellings suggest, or else by `usual_mark`."""
    bare, units, agree = spellings, tuple[str, ...](), True
    if plain := _parse_plain(spellings, ".") or _parse_plain(spellings, ","):
        (values, mark), ambiguity = plain, ""
    elif matching(spellings, _BARE).all():  # the search for units is slow
        values, mark, ambiguity = _parse_marked(spellings, usual_mark)
    else:
        spellings = _signs_in_front(spellings) if reading.extended else spellings
        numbers, suffixes = split_suffixes(spellings, reading)
        bare = _strip_symbols(numbers)
        values, mark, ambiguity = _parse_marked(bare, usual_mark)
        units, agree = in_one_unit(values, spellings, suffixes, reading)
    note = f"{', '.join(units[1:4])} converted to {units[0]}" if units[1:] and agree else ""
    if not agree:
        every = [*dict.fromkeys((*reading.units[:1], *units))]
        first, second = (
            f"in {unit!r}" if unit else "with no unit" for unit in (every[0], every[-1])
        )
        note = f"numbers {first} and {second} taken as one unit"
        ambiguity = (
            f"some numbers are {first} and some {second}; write them in one unit, or give --types "
            "the type number to take them as one, or category"
        )
    values = _less_offset(finite(values), bare, reading.offset)
    return Parsed(values, replace(reading, form=mark, units=units), ambiguity, note)


def needed_offset(spellings: pa.Array, values: NDArray[np.float64]) -> int:
    """A middling value, if different whole numbers became the same float in `values`; else 0."""
    if is_exact(values):
        return 0
    is_whole = matching(spellings, _WHOLE)
    whole = values[is_whole]
    if len(np.unique(whole)) == len(pc.unique(spellings.filter(is_whole).cast(_EXACT))):
        return 0
    return int(np.sort(whole)[len(whole) // 2])


def _less_offset(
    values: NDArray[np.float64], spellings: pa.Array, offset: int
) -> NDArray[np.float64]:
    if not offset:
        return values
    is_whole, values = matching(spellings, _WHOLE), values - float(offset)
    exact = pc.subtract(spellings.filter(is_whole).cast(_EXACT), pa.scalar(offset, _EXACT))
    values[is_whole] = exact.cast(pa.float64()).to_numpy()
    return values


def _parse_marked(
    bare: pa.Array, usual_mark: Callable[[], str]
) -> tuple[NDArray[np.float64], str, str]:
    """The values, their decimal mark, and why it is in doubt."""
    fits = {mark: matching(bare, pattern) for mark, pattern in _PATTERNS.items()}
    margin = int(fits["."].sum() - fits[","].sum())
    mark = ambiguity = ""
    if margin:
        mark = "." if margin > 0 else ","
    if not mark and (either_way := matching(bare, _TWO_WAYS)).any():
        mark, example = usual_mark(), bare[int(either_way.argmax())].as_py()
        # Points alone are decimals, but 987 beside 1.234 suggests thousands.
        if not mark and ("," in example or matching(bare, r"^[+-]?[1-9]\d\d$").any()):
            ambiguity = (
                f"{example!r} could have a decimal mark or a thousands mark; save its numbers "
                "without thousands marks, or give --types the type number if its decimal mark is "
                "the point"
            )
    values = np.full(len(bare), np.nan)
    # The column's own mark goes last, to decide the spellings that fit both.
    for reading in (".", ",") if mark == "," else (",", "."):
        marks = f"[{_GROUPING[reading]}{_SPACING}]"
        digits = pc.replace_substring_regex(bare.filter(fits[reading]), marks, "")
        values[fits[reading]] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
    return values, mark, ambiguity


def usual_decimal_mark(columns: Iterable[pa.Array], delimiter: str) -> str:
    """The mark that these columns' numbers show, else the one that goes with the delimiter."""
    previews = [column[:_PREVIEW] for column in columns]
    bare = _strip_symbols(pa.concat_arrays(previews) if previews else pa.array([], pa.string()))
    # With two marks, a spelling could be an address, a version or a list.
    bare = bare.filter(~matching(bare, r"\..*\.[^,]*$|,.*,[^.]*$"))
    points, commas = (matching(bare, pattern) for pattern in _PATTERNS.values())
    if points.sum() != commas.sum():
        return "." if points.sum() > commas.sum() else ","
    if delimiter == ";" and matching(bare, r"^[+-]?\d+,\d+$").any():
        return ","
    return "." if delimiter == "," else ""


def finite(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """`values` with NaN for infinities, and for the largest floats, which stand in for them."""
    infinite = np.abs(values) > _LARGEST
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _parse_plain(spellings: pa.Array, mark: str) -> tuple[NDArray[np.float64], str] | None:
    """The fast path, for bare numbers in which `mark` can only be the decimal mark."""
    if mark == "," and pc.any(pc.match_substring(spellings, ".")).as_py():
        return None
    try:
        # A failing cast is slow, so a few spellings go first.
        for part in (spellings[:8], spellings):
            values = (part if mark == "." else pc.replace_substring(part, ",", ".")).cast("float64")
    except pa.ArrowInvalid:
        return None
    marked = spellings.filter(pc.match_substring(spellings, mark))
    if len(marked) and matching(marked[:_PREVIEW], _TWO_WAYS).all():
        return None
    return values.to_numpy(), mark if len(marked) else ""


def _signs_in_front(spellings: pa.Array) -> pa.Array:
    if not (matching(spellings, "[-\u2212]$").any() or matching(spellings, "^\u2013").any()):
        return spellings
    unsigned = pc.replace_substring_regex(spellings, r"^([^-+]*\d ?%?) ?\+$", r"\1")
    return pc.replace_substring_regex(unsigned, _OTHER_MINUS, r"-\1\2")


def _strip_symbols(spellings: pa.Array) -> pa.Array:
    """Spellings without currency and percent signs."""
    if matching(trimmed := pc.utf8_ltrim(spellings, "$€£"), _BARE).all():  # far quicker
        return trimmed
    if not pc.all(pc.string_is_ascii(spellings)).as_py():
        spellings = pc.replace_substring(pc.utf8_normalize(spellings, "NFKD"), "\u2212", "-")
    bare = pc.replace_substring_regex(spellings, rf"\s*(?:{CURRENCY})\s*|\s*%$", "")
    if not pc.any(pc.starts_with(bare, "(")).as_py():
        return bare
    return pc.replace_substring_regex(bare, r"^\((.+)\)$", r"-\1")
