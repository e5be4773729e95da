"""The units of a column of numbers: percent signs, currencies, and suffixes such as kg or K."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import Reading, matching

PERCENT = "%"
CURRENCY = r"R\$|US\$|[$€£¥₹₩₽₺₪]|\b(?:USD|EUR|GBP|CHF)\b"
_WORD = "[a-zA-Zµ°][a-zA-Z/²³]{0,7}"
_SUFFIXED = rf"^(?P<number>[-+]?[\d.,]*\d)(?P<unit> {_WORD})$"
_SUFFIXED_EXTENDED = rf"^(?P<number>[-+]?(?:{CURRENCY})?[-+]?[\d., ]*\d)(?P<unit> ?{_WORD})$"
_MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
_SIZES: tuple[dict[str, float], ...] = (
    {"mg": 0.001, "g": 1, "kg": 1000, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1, "cl": 10, "dl": 100, "l": 1000},
    {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "day": 86400, "week": 604_800}
    | {"month": 2_629_800, "year": 31_557_600},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
)
_QUANTITY = {unit: sizes for sizes in _SIZES for unit in sizes}
_ALIASES = {"US$": "$", "USD": "$", "EUR": "€", "GBP": "£", "gram": "g", "mile": "mi"}
_ALIASES |= {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "yr": "year"}


def split_suffixes(spellings: pa.Array, reading: Reading) -> tuple[pa.Array, pa.Array]:
    """Each spelling without its suffix, and the suffix, if the column's suffixes are units."""
    none = spellings, pa.nulls(len(spellings), spellings.type)
    if not matching(spellings, "[a-zA-Zµ°/²³]$").any():
        return none
    pattern = _SUFFIXED_EXTENDED if reading.extended else _SUFFIXED
    suffixes = pc.struct_field(pc.extract_regex(spellings, pattern), "unit")
    written = set(suffixes.drop_null().unique().to_pylist())
    is_usual = suffixes.null_count * 2 < len(spellings)
    if reading.extended:
        # With no space before it, an unknown word is a code (12A), unless all have it (88mph).
        unknown = [word for word in written if word[0] not in " °" and _unit(word) not in _QUANTITY]
        is_usual &= not unknown or (len(written) == 1 and len(unknown[0]) > 1)
        is_usual |= written <= _MAGNITUDES.keys() and written != {"B"}
    else:
        is_usual &= len(written) == 1
    if written and (is_usual or set(map(_unit, written)) <= set(reading.units)):
        return pc.replace_substring_regex(spellings, pattern, r"\1"), suffixes
    return none


def in_one_unit(
    values: NDArray[np.float64], spellings: pa.Array, suffixes: pa.Array, reading: Reading
) -> tuple[tuple[str, ...], bool]:
    """Converts `values` in place. Gives their units, commonest first, and whether these agree.

    A percentage becomes a fraction. A suffix becomes the reading's first, or else the commonest.
    """
    for word in _MAGNITUDES.keys() & suffixes.drop_null().unique().to_pylist():
        has_word = pc.fill_null(pc.equal(suffixes, word), False)
        values[has_word.to_numpy(zero_copy_only=False)] *= _MAGNITUDES[word]
        suffixes = pc.if_else(has_word, None, suffixes)
    signs = pc.struct_field(pc.extract_regex(spellings, f"(?P<sign>{CURRENCY}|%$)"), "sign")
    written = pc.dictionary_encode(pc.fill_null(pc.coalesce(suffixes, signs), ""))
    names, codes = np.unique(list(map(_unit, written.dictionary.to_pylist())), return_inverse=True)
    codes = codes.astype(np.int32)[written.indices.to_numpy()]
    counts = np.bincount(codes[~np.isnan(values)], minlength=len(names))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    units = tuple(str(name) for name in names[order] if name)
    if not units:
        return units, True
    base = (reading.units or units)[0]
    sizes = _QUANTITY.get(base, {base: 1})
    if reading.extended:
        values *= np.array([sizes.get(name, sizes[base]) / sizes[base] for name in names])[codes]
    is_percent = pc.ends_with(spellings, PERCENT).to_numpy(zero_copy_only=False)
    values[is_percent] /= 100
    if reading.extended and units == (PERCENT,):
        # Beside percentages 0.12 is a fraction, but 12 may have lost its sign. 999 is a sentinel.
        size = np.abs(values)
        unsigned = (size > max(1, np.nanmax(size[is_percent]))) & (size < 999)
        if unsigned.any():
            values[unsigned] /= 100
            return (PERCENT, ""), False
    return units, not reading.extended or all(unit in sizes for unit in units)


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


def names_a_measure(units: Sequence[str]) -> bool:
    """Whether one of `units` is surely a unit. A single letter may be a code."""
    return any(not unit.isalpha() or (len(unit) > 1 and unit in _QUANTITY) for unit in units)


def _unit(written: str) -> str:
    """One name for all spellings of a unit: " Kgs" is "kg"."""
    word = written.strip()
    if not is_currency(word):
        word = word.lower().removesuffix("s") if len(word) > 2 else word.lower()
    return _ALIASES.get(word, word)
