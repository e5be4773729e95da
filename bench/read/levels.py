"""The levels of a category or a target: "Yes" and "yes" are one, under its commonest spelling."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.read.cells import Strings
from bench.read.names import normalize
from bench.read.phrases import listed

MAX_LEVELS = 100  # one-hot columns for one category; preprocessing pools the rarer levels
# Past this many pairs such as "a" and "A", letter case is part of the code.
MAX_CASE_VARIANTS = 5
_CODE_LENGTH = 2
_ZERO_FRACTION = re.compile(r"^(-?\d+)[.,]00?$")


@dataclass(frozen=True, eq=False)
class Levels:
    labels: list[str]  # sorted
    codes: NDArray[np.int32]  # for each row; -1 where missing
    note: str = ""  # which spellings were merged


def text_levels(
    strings: Strings, is_missing: NDArray[np.bool_], known: Sequence[str] = ()
) -> Levels:
    """Levels in alphabetical order. A level that is among `known` takes that spelling."""
    spellings = strings.spellings.to_pylist()
    present = strings.spellings.filter(~is_missing).to_pylist()
    key = _level_key(known or present)
    preferred = {key(label): label for label in known}
    keys = [key(spelling) for spelling in spellings]
    # A spreadsheet saves the code 05580 as 5580.
    padded = {each.lstrip("0"): each for each in preferred if each.isdecimal()}
    keys = [each if each in preferred else padded.get(each.lstrip("0"), each) for each in keys]
    return group_levels(strings, is_missing, keys, preferred)


def group_levels(
    strings: Strings,
    is_missing: NDArray[np.bool_],
    keys: Sequence[Any],
    preferred: Mapping[Any, str] | None = None,
    by_key: bool = False,
) -> Levels:
    """One level for the spellings that share a key, sorted by label or `by_key`."""
    spellings, counts = strings.spellings.to_pylist(), strings.counts()
    used = np.flatnonzero(~is_missing & (counts > 0)).tolist()
    label_of: dict[Any, str] = {}
    for index in sorted(used, key=lambda index: (-counts[index], spellings[index])):
        label_of.setdefault(keys[index], (preferred or {}).get(keys[index], spellings[index]))
    ordered = sorted(label_of, key=lambda key: key if by_key else label_of[key])
    code_of = {key: code for code, key in enumerate(ordered)}
    recode = np.full(len(spellings), -1, np.int32)
    recode[used] = [code_of[keys[index]] for index in used]
    pairs = ((spellings[index], label_of[keys[index]]) for index in used)
    merged = [f"{spelling!r} as {label!r}" for spelling, label in pairs if spelling != label]
    note = f"read {listed(merged, 3)}" if merged else ""
    return Levels([label_of[key] for key in ordered], recode[strings.codes], note)


def _level_key(spellings: Sequence[str]) -> Callable[[str], str]:
    """The key that merges spellings. Case counts in alphabets and in "AA", "Aa", "aa"."""
    codes = [spelling for spelling in spellings if len(spelling) <= _CODE_LENGTH]
    distinct = {code.casefold() for code in codes}
    all_alike = len(codes) == len(spellings) > 1 and len(distinct) == 1 and distinct != {"no"}
    if all_alike or min(len(codes) - len(distinct), len(distinct)) > MAX_CASE_VARIANTS:
        return str
    return plain_label


def plain_label(spelling: str) -> str:
    """`spelling` without letter case, extra spaces, a full stop or a fraction of zero."""
    return _ZERO_FRACTION.sub(r"\1", normalize(spelling)).removesuffix(".")
