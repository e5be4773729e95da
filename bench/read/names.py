"""Column names: made unique, and matched as people type them."""

import re
import unicodedata
from collections.abc import Iterable


def normalize(name: str) -> str:
    """`name` without differences of letter case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def loosen(name: str) -> str:
    """As `normalize`, and with spaces, hyphens and underscores alike."""
    return re.sub(r"[ _-]+", " ", normalize(name))


def unique_names(names: Iterable[str]) -> list[str]:
    """Tidy names. A blank one becomes "column 3", and a repeat of "age" becomes "age (2)"."""
    wanted = [
        " ".join(unicodedata.normalize("NFC", name).split()) or f"column {number}"
        for number, name in enumerate(names, 1)
    ]
    reserved = set(wanted)
    given: dict[str, None] = {}
    for name in wanted:
        candidate, copy = name, 1
        while candidate in given or (copy > 1 and candidate in reserved):
            copy += 1
            candidate = f"{name} ({copy})"
        given[candidate] = None
    return list(given)
