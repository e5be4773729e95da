"""Untyped columns: dictionary-encoded strings, or floats from a typed source."""

import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

LONG_COLUMN = 2**20  # from this many rows on, a needless copy costs noticeable memory
# Missing in any column.
MISSING_MARKS = frozenset(
    {"", "?", "nan", "n/a", "null", "<na>", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# pandas reads all of these as missing values. To us, the first may be levels of a category.
NULL_LEVELS = ("NA", "None", "1.#IND", "1.#QNAN", "-1.#IND", "-1.#QNAN", "#N/A N/A", "-NaN", "-nan")
PANDAS_NULLS = (*NULL_LEVELS, "", "#N/A", "#NA", "<NA>", "N/A", "n/a", "NULL", "null", "NaN", "nan")
# Missing among numbers and dates, but possible levels of a category.
MISSING_WORDS = MISSING_MARKS | {
    *("na", "n.a.", "none", "nil", "nat", "missing", "unknown", "-", "--", "\u2013", "\u2014"),
    *(".", "..", "??", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity", "∞", "-∞"),
}


@dataclass(frozen=True, eq=False)
class Strings:
    """A column of text as its distinct spellings, so that each is parsed once."""

    spellings: pa.Array  # trimmed, in Unicode's composed form
    codes: NDArray[np.signedinteger[Any]]  # into spellings, for each row; as narrow as int8
    is_category: bool = False  # the source declared it so

    def counts(self) -> NDArray[np.int64]:
        return count_codes(self.codes, len(self.spellings))


@dataclass(frozen=True)
class Reading:
    """The choices that turn a column's cells into values. One left at its default is inferred."""

    form: str = ""  # the decimal mark, the order of day and month, or how text is divided
    units: tuple[str, ...] = ()  # as the cells had them; the values are in the first
    sentinels: tuple[float, ...] = ()  # numbers that stand for a missing value
    offset: int = 0  # taken from whole numbers that float64 could not tell apart
    last_year: int = 0  # of the hundred that two-digit years lie in
    extended: bool = True  # also forms that could be codes: 12-, 12kg, 1.2K, g beside kg, 20240131


INFERRED = Reading()


@dataclass(frozen=True, eq=False)
class Parsed:
    """Spellings read as numbers or dates."""

    values: NDArray[np.float64]  # NaN where a spelling did not parse
    reading: Reading = INFERRED  # its form and units are those that the spellings show
    ambiguity: str = ""  # two readings that nothing decides between, and the remedy
    note: str = ""


Cells: TypeAlias = Strings | NDArray[np.float64]


def to_strings(column: pa.Array | pa.ChunkedArray, is_category: bool = False) -> Strings:
    text = pc.fill_null(column.cast(pa.large_string()), "")
    if isinstance(text, pa.ChunkedArray):
        text = text.combine_chunks()
    encoded = pc.dictionary_encode(text)
    spellings, codes = tidy(encoded.dictionary), encoded.indices.to_numpy()
    if not spellings.equals(encoded.dictionary):
        merged = pc.dictionary_encode(spellings)
        spellings, codes = merged.dictionary, merged.indices.to_numpy()[codes]
    return Strings(spellings, codes, is_category)


def take_strings(strings: Strings, rows: NDArray[np.bool_]) -> Strings:
    """The chosen rows, with only the spellings that they have."""
    codes = strings.codes[rows]
    used = count_codes(codes, len(strings.spellings)) > 0
    return Strings(strings.spellings.filter(used), (np.cumsum(used, dtype=codes.dtype) - 1)[codes])


def count_codes(codes: NDArray[Any], size: int) -> NDArray[np.int64]:
    """As np.bincount, which would copy all the codes into int64."""
    parts = np.array_split(codes, len(codes) // max(size, LONG_COLUMN) + 1)
    return sum((np.bincount(part, minlength=size) for part in parts), np.zeros(size, np.int64))


def sorted_distinct(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """As np.unique, but with no whole copy of a long column and no large hash table."""
    parts = np.array_split(values, len(values) // LONG_COLUMN + 1)
    return np.unique(np.concatenate([np.unique(part) for part in parts]) if parts[1:] else values)


def tidy(text: pa.Array) -> pa.Array:
    """`text` without padding, with accents composed and no-break spaces made plain."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        # Arrow's own utf8_normalize never composes.
        composed = [unicodedata.normalize("NFC", value) for value in text.to_pylist()]
        text = pc.replace_substring_regex(pa.array(composed, text.type), "[\u00a0\u202f]", " ")
    return pc.utf8_trim(text, " \t\r\n\0\ufeff\u200b\u3000")


def as_strings(cells: Cells) -> Strings:
    """The cells as text, with numbers spelt the shortest way: 1.0 is "1"."""
    if isinstance(cells, Strings):
        return cells
    return to_strings(pa.array(cells + 0.0, mask=~np.isfinite(cells)))


def from_typed(column: pa.Array | pa.ChunkedArray) -> Cells:
    """The cells of a typed Arrow column. All but numbers become the text that a CSV would hold."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return to_strings(column.cast(kind.value_type), is_category=True)
    if pa.types.is_duration(kind):
        per_second = np.timedelta64(1, "s") / np.timedelta64(1, kind.unit)
        return column.cast(pa.int64()).to_numpy(zero_copy_only=False) / per_second
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        return values if pa.types.is_floating(kind) or is_exact(values) else to_strings(column)
    if pa.types.is_boolean(kind):
        return to_strings(pc.if_else(column, "True", "False"))
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        return to_strings(pa.array(["" if v is None else str(v) for v in column.to_pylist()]))
    return to_strings(column)


def is_exact(values: NDArray[np.float64]) -> bool:
    """Whether float64 holds every whole number as large as these."""
    return bool(np.fmax.reduce(values, initial=0) < 2**53 > -np.fmin.reduce(values, initial=0))


def is_in(spellings: pa.Array, words: frozenset[str]) -> NDArray[np.bool_]:
    """Which spellings are one of the lower-case `words`, in any letter case."""
    found = pc.is_in(pc.ascii_lower(spellings), _word_array(words))
    return found.to_numpy(zero_copy_only=False)


@cache
def _word_array(words: frozenset[str]) -> pa.Array:
    return pa.array(sorted(words), pa.large_string())


def matching(spellings: pa.Array, pattern: str) -> NDArray[np.bool_]:
    return pc.match_substring_regex(spellings, pattern).to_numpy(zero_copy_only=False)
