"""Words in scripts that a pattern for Latin words does not divide."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from bench.read.cells import matching

SEGMENTED = "segmented"
_HAN_AND_KANA = "\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f"
_THAI_AND_KIN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"  # Lao, Burmese and Khmer
_INDIC = "\u0900-\u0dff"
_UNSPACED = re.compile(f"[{_HAN_AND_KANA}{_THAI_AND_KIN}]+")
_AFFECTED = f"[{_HAN_AND_KANA}{_THAI_AND_KIN}{_INDIC}]"
# About one word: two Chinese characters, or six Thai ones.
_WORD = re.compile(
    rf"[{_HAN_AND_KANA}]{{1,2}}|[{_THAI_AND_KIN}]{{1,6}}|(?:(?!{_UNSPACED.pattern})\S)+"
)


def count_words(spelling: str) -> int:
    if spelling.isascii() or not _UNSPACED.search(spelling):
        return len(spelling.split())
    return sum(any(map(str.isalnum, word)) for word in _WORD.findall(spelling))


def needs_segmenting(spellings: pa.Array) -> bool:
    return bool(matching(spellings, _AFFECTED).any())


def segment(spellings: pa.Array) -> pa.Array:
    """Text with no spaces as its characters and their pairs, which stand in for words.

    Combining vowel signs go, as the vectorizer would end a word at each.
    """
    letters = pc.replace_substring_regex(spellings, rf"({_AFFECTED})\pM+", r"\1").to_pylist()
    return pa.array((_UNSPACED.sub(_pairs, cell) for cell in letters), spellings.type)


def _pairs(run: re.Match[str]) -> str:
    # The underscore makes a word of a lone character.
    return f" {'_ '.join(run[0])}_ {' '.join(map(str.__add__, run[0], run[0][1:]))} "
