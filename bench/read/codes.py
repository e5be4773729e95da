"""Codes that look like numbers: 05580, 250 beside V45, 1.1 beside 1.10, or 1, 2 and None."""

import re

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from bench.read.cells import MISSING_WORDS, Strings, is_in, matching
from bench.read.levels import MAX_LEVELS

# A column with no more distinct numbers than this, and some words, may be a category: 1, 2, "3+".
FEW_NUMBERS = 10
NONE_WORDS = frozenset({"none", "nil"})
MIN_NONE_SHARE = 0.05  # a rarer "None" is a program's word for a missing value
MIN_LETTERED_SHARE = 0.005  # rarer ones are slips
_NUMBERED = re.compile(r"\d+(?:\.(0|[1-9]\d*))?")


def code_evidence(strings: Strings, values: NDArray[np.float64]) -> str:
    """A spelling that shows the column to hold codes, or "". `values` has each one's number."""
    is_number = ~np.isnan(values)
    if np.count_nonzero(is_number) * 2 > len(strings.codes):  # codes repeat
        return ""
    found = ""
    if matching(strings.spellings, r"^0\d|\.10$").any():
        found = _padded(strings, values) or _versions(strings, is_number)
    if (
        found
        or is_number.all()
        or is_in(strings.spellings.filter(~is_number), MISSING_WORDS - NONE_WORDS).all()
    ):
        return found
    counts = strings.counts()
    return _lettered(strings, counts * ~is_number) or _none(strings, counts, values[is_number])


def _padded(strings: Strings, values: NDArray[np.float64]) -> str:
    is_number = ~np.isnan(values)
    numbers, values = strings.spellings.filter(is_number), values[is_number]
    if not len(padded := numbers.filter(matching(numbers, r"^0\d") & (values > 0))):
        return ""
    # Amounts and clock times are padded too, but they have many values and fill their range.
    counts = np.sort(strings.counts()[is_number])
    if counts[-MAX_LEVELS:].sum() * 2 < counts.sum() and np.ptp(values) < 20 * len(values):
        return ""
    # Padded amounts have a fixed number of decimals, unlike 038.9, 250.01 and 428.
    decimals = pc.utf8_length(pc.ascii_ltrim(numbers, "0123456789")).to_numpy()
    is_plain = matching(numbers, r"^\d+(\.\d+)?$").all()
    is_code = matching(numbers, r"^\d+$").all() or (is_plain and len(set(decimals)) > 2)
    return str(padded[0]) if is_code else ""


def _versions(strings: Strings, is_number: NDArray[np.bool_]) -> str:
    """1.10 beside 1.1 or 1.9, where what follows the point counts up, and is never 05."""
    tenths = strings.spellings.filter(pc.ends_with(strings.spellings, ".10")).to_pylist()
    spellings = set(strings.spellings.filter(is_number).to_pylist()) if tenths else set()
    if not (twins := [cell for cell in tenths if {cell[:-1], f"{cell[:-2]}9"} & spellings]):
        return ""
    parts = [_NUMBERED.fullmatch(cell) for cell in spellings]
    minors = {int(part[1] or 0) for part in parts if part}
    is_count = all(parts) and (len(spellings) <= FEW_NUMBERS or max(minors) <= 10 + 2 * len(minors))
    return twins[0] if is_count else ""


def _lettered(strings: Strings, unparsed: NDArray[np.int64]) -> str:
    is_code = matching(strings.spellings, r"^[A-Za-z]{1,3}-?\d[\w.]*$")
    is_code |= matching(strings.spellings, r"^\d+[A-Za-z]\w?$") & (unparsed > 1)
    if len(strings.spellings) <= 3 * FEW_NUMBERS:  # chromosomes: 1 to 22, X and Y
        is_letter = matching(strings.spellings, "^[A-Z]{1,2}$") & (unparsed > 1)
        is_letter &= ~is_in(strings.spellings, MISSING_WORDS)
        is_code |= is_letter & (is_letter.sum() > 1)
    counts = unparsed * is_code
    if counts.sum() < max(2, MIN_LETTERED_SHARE * len(strings.codes)):
        return ""
    return str(strings.spellings[int(counts.argmax())])


def _none(strings: Strings, counts: NDArray[np.int64], numbers: NDArray[np.float64]) -> str:
    """A common "None" beside a few grades or stages. Beside 0 and 1 it is a missing answer."""
    nones = counts * is_in(strings.spellings, NONE_WORDS)
    if nones.sum() < max(2, MIN_NONE_SHARE * len(strings.codes)) or len(numbers) > 2 * FEW_NUMBERS:
        return ""
    if (numbers % 1).any() or set(numbers) == {0, 1}:
        return ""
    return str(strings.spellings[int(nones.argmax())])
