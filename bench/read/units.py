"""The units of a column of numbers: percent signs, currencies, and suffixes such as kg or K."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import Reading, matching

PERCENT = "%"
MAX_SENTINELS = 4  # these have no unit
CURRENCY = (
    r"\b(?:R|US|C|CA|A|AU|NZ|HK|S)\$|[$€£¥₹₩₽₺₪฿₫₱₦₴]|\bR[sp]\b\.?"
    r"|\b(?:USD|EUR|GBP|CHF|CAD|AUD|INR|JPY|CNY|BRL|MXN)\b"
)
_SUFFIXED = r"^(?P<number>[-+]?[\d.,]*\d)(?P<unit> [a-zA-Zµ°][a-zA-Z/²³]{0,7})$"
# Ranges, as the class of all letters takes milliseconds to compile for each column.
_LETTERS = "a-zA-Zµ°\u00d8-\u0e3e\u0e40-\u1fff\u3040-\ud7a3"
_WORD = rf"(?:(?:sq|cu|fl)\.? )?(?:[{_LETTERS}][{_LETTERS}/²³]{{0,11}}\.?|(?:[ck]?m|ft)[23])"
_SUFFIXED_EXTENDED = rf"^(?P<number>[-+]?(?:{CURRENCY})?[-+]?[\d., ]*\d)(?P<unit> ?{_WORD})$"
_MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9, "万": 1e4, "亿": 1e8}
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
_ALIASES |= {"kilogram": "kg", "pound": "lb", "ounce": "oz", "meter": "m", "metre": "m"}
_ALIASES |= {"liter": "l", "litre": "l", "inch": "in", "inche": "in", "foot": "ft", "feet": "ft"}
_ALIASES |= {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "yr": "year"}


def split_suffixes(spellings: pa.Array, reading: Reading) -> tuple[pa.Array, pa.Array]:
    """Each spelling without its suffix, and the suffix, if the column's suffixes are units."""
    none = spellings, pa.nulls(len(spellings), spellings.type)
    if not matching(spellings, f"[{_LETTERS}/²³][.23]?$").any():
        return none
    pattern = _SUFFIXED_EXTENDED if reading.extended else _SUFFIXED
    suffixes = pc.struct_field(pc.extract_regex(spellings, pattern), "unit")
    written = set(suffixes.drop_null().unique().to_pylist())
    is_usual = suffixes.null_count * 2 < len(spellings)
    if reading.extended:
        is_usual = _are_units(written, spellings.filter(suffixes.is_valid()), len(spellings))
    else:
        is_usual &= len(written) == 1
    if written and (is_usual or set(map(_unit, written)) <= set(reading.units)):
        return pc.replace_substring_regex(spellings, pattern, r"\1"), suffixes
    return none


def _are_units(words: set[str], suffixed: pa.Array, spellings: int) -> bool:
    """Whether the `words` that end the `suffixed` spellings are units, and not parts of codes."""
    if words <= _magnitudes(words).keys() and words != {"B"}:
        return True
    if all(names_a_measure([_unit(word)]) for word in words) and len(suffixed) > 1:
        return True
    if matching(suffixed, r"\d[.,]\d").sum() * 4 > spellings:  # codes have no fractions
        return True
    # With no space before it, an unknown word is a code (12A), unless all have it (88mph).
    unknown = [word for word in words if word[0] not in " °" and _unit(word) not in _QUANTITY]
    is_lone_word = len(words) == 1 and len("".join(unknown).encode()) > 1
    return len(suffixed) * 2 > spellings and (not unknown or is_lone_word)


def _magnitudes(words: set[str]) -> dict[str, float]:
    """Beside k or bn, m is a million and not a metre."""
    return _MAGNITUDES | {"m": 1e6} if words & _MAGNITUDES.keys() else _MAGNITUDES


def in_one_unit(
    values: NDArray[np.float64], spellings: pa.Array, suffixes: pa.Array, reading: Reading
) -> tuple[tuple[str, ...], bool]:
    """Converts `values` in place. Gives their units, commonest first, and whether these agree.

    A percentage becomes a fraction. A suffix becomes the reading's first, or else the commonest.
    """
    words = set(suffixes.drop_null().unique().to_pylist())
    for word in words & (magnitudes := _magnitudes(words)).keys():
        has_word = pc.fill_null(pc.equal(suffixes, word), False)
        values[has_word.to_numpy(zero_copy_only=False)] *= magnitudes[word]
        suffixes = pc.if_else(has_word, None, suffixes)
    # Few spellings differ once their digits are gone, so the search is quick.
    affixes = pc.dictionary_encode(pc.ascii_trim(spellings, "0123456789.,"))
    signs = pc.extract_regex(affixes.dictionary, f"(?P<sign>{CURRENCY}|%$)")
    signs = pc.struct_field(signs, "sign").take(affixes.indices)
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
    elif reading.extended and not names[0] and base.isalpha() and not is_currency(base):
        bare, marked = (np.abs(values[~np.isnan(values) & has]) for has in (codes == 0, codes > 0))
        if _is_another_unit(bare, marked, base):
            return (*units, ""), False
    return units, not reading.extended or all(unit in sizes for unit in units)


def _is_another_unit(bare: NDArray[np.float64], marked: NDArray[np.float64], unit: str) -> bool:
    """Whether the numbers with no suffix differ in kind: 500 beside 2 kg, or 12 beside 12CR."""
    if len(bare) <= MAX_SENTINELS:
        return False
    if unit not in _QUANTITY and len(bare) * 3 > len(marked):
        return True
    smaller, larger = sorted((np.median(bare), np.median(marked)))
    return bool(larger > 10 * smaller)


def is_currency(unit: str) -> bool:
    return re.fullmatch(CURRENCY, unit) is not None


def names_a_measure(units: Sequence[str]) -> bool:
    """Whether one of `units` is surely a unit. A single letter may be a code."""
    return any(not unit.isalnum() or (len(unit) > 1 and unit in _QUANTITY) for unit in units)


def _unit(written: str) -> str:
    """One name for all spellings of a unit: " Kgs" is "kg"."""
    word = written.strip().removesuffix(".")
    if not is_currency(word):
        word = word.lower().removesuffix("s") if len(word) > 2 else word.lower()
    return _ALIASES.get(word, word)
