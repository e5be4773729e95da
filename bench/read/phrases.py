"""Counts and lists, as the notes about a table word them."""

from collections.abc import Iterable

import numpy as np


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def spelt(number: float, kind: str = "number") -> str:
    """A date is a number of days since 1970."""
    if kind == "date":
        return str(np.datetime64(round(number * 86_400), "s")).removesuffix("T00:00:00")
    return f"{number:.15g}"


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def listed(items: Iterable[str], limit: int = 5) -> str:
    every = list(items)
    shown = ", ".join(every[:limit])
    return f"{shown} and {len(every) - limit:,} more" if len(every) > limit else shown
