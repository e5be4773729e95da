"""Counts and lists, as the notes about a table word them."""

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def spelt(number: float) -> str:
    return f"{number:.15g}"


def joined(*notes: str) -> str:
    return "; ".join(filter(None, notes))


def listed(items: Iterable[str], limit: int = 5) -> str:
    every = list(items)
    shown = ", ".join(every[:limit])
    return f"{shown} and {len(every) - limit:,} more" if len(every) > limit else shown
