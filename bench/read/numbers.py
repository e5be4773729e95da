"""Numbers as people write them: decimal commas, thousands marks, currencies and units."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import Parsed, matching

_CURRENCY = r"\s*(?:R\$|US\$|[$€£¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CHF)\b)\s*"
_UNIT = r"^(?P<number>[-+]?[\d.,]*\d)(?P<unit> [a-zA-Zµ°][a-zA-Z/²³]{0,7})$"
_SPACING = " '\u2019"
# Spellings looked at in each column when judging a whole file or trying a short cut.
_PREVIEW = 200
_LARGEST = 1e150  # a variance of larger numbers would overflow


def _pattern(decimal: str, grouping: str) -> str:
    group = f"[{grouping}{_SPACING}]"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return rf"^[+-]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?$"


_GROUPING = {".": ",", ",": "."}
_PATTERNS = {mark: _pattern(mark, grouping) for mark, grouping in _GROUPING.items()}
# Also a whole number with a thousands point.
_TWO_WAYS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"


def parse_numbers(spellings: pa.Array, usual_mark: Callable[[], str]) -> Parsed:
    """Reads "1.234" and "1,234" as the other spellings suggest, or else by `usual_mark`."""
    if (plain := _parse_plain(spellings, ".") or _parse_plain(spellings, ",")) is not None:
        return plain
    bare, is_percent = _strip_symbols(_without_unit(spellings))
    fits = {mark: matching(bare, pattern) for mark, pattern in _PATTERNS.items()}
    margin = int(fits["."].sum() - fits[","].sum())
    mark = ambiguous = ""
    if margin:
        mark = "." if margin > 0 else ","
    if not mark and (either_way := matching(bare, _TWO_WAYS)).any():
        mark, example = usual_mark(), bare[int(either_way.argmax())].as_py()
        # Points alone are decimals, but 987 beside 1.234 suggests thousands.
        if not mark and ("," in example or matching(bare, r"^[+-]?[1-9]\d\d$").any()):
            ambiguous = example
    values = np.full(len(spellings), np.nan)
    # The column's own mark goes last, to decide the spellings that fit both.
    for reading in (".", ",") if mark == "," else (",", "."):
        marks = f"[{_GROUPING[reading]}{_SPACING}]"
        digits = pc.replace_substring_regex(bare.filter(fits[reading]), marks, "")
        values[fits[reading]] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
    values[is_percent] /= 100
    return Parsed(finite(values), mark, ambiguous)


def usual_decimal_mark(columns: Iterable[pa.Array], delimiter: str) -> str:
    """The mark that these columns' numbers show, else the one that goes with the delimiter."""
    previews = [column[:_PREVIEW] for column in columns]
    bare, _ = _strip_symbols(pa.concat_arrays(previews) if previews else pa.array([], pa.string()))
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


def _parse_plain(spellings: pa.Array, mark: str) -> Parsed | None:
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
    return Parsed(finite(values.to_numpy()), mark if len(marked) else "")


def _without_unit(spellings: pa.Array) -> pa.Array:
    """Strips a unit, such as " kg", if most spellings have it and none has another."""
    if not pc.any(pc.match_substring(spellings, " ")).as_py():
        return spellings
    units = pc.struct_field(pc.extract_regex(spellings, _UNIT), "unit").drop_null()
    if len(units) * 2 <= len(spellings) or len(units.unique()) > 1:
        return spellings
    return pc.replace_substring_regex(spellings, _UNIT, r"\1")


def _strip_symbols(spellings: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
    """Spellings without currency and percent signs, and which had the latter."""
    if not pc.all(pc.string_is_ascii(spellings)).as_py():
        spellings = pc.replace_substring(pc.utf8_normalize(spellings, "NFKD"), "\u2212", "-")
    bare = pc.replace_substring_regex(spellings, rf"{_CURRENCY}|\s*%$", "")
    bare = pc.replace_substring_regex(bare, r"^\((.+)\)$", r"-\1")
    return bare, pc.ends_with(spellings, "%").to_numpy(zero_copy_only=False)
