"""What a report is made of. A renderer for each medium turns these into its own form.

A string is always plain text. Whatever is empty is left out: a string, a list, a table with no
rows, or a section with nothing in it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

from bench.report.charts import Plot
from bench.report.values import Value

if TYPE_CHECKING:
    from bench.report.plots.picture import Picture

# More rows than fit on a screen are folded away.
FOLD_ROWS = 16

Tone: TypeAlias = Literal["plain", "good", "bad", "warning", "quiet"]


@dataclass(frozen=True)
class Bold:
    text: str


@dataclass(frozen=True)
class Link:
    text: str
    file: str  # beside the page
    content: str | None = None  # if given, the file is written with the page


# The parts of a tuple are joined by spaces.
Inline: TypeAlias = str | Value | Bold | Link | tuple["Inline", ...]
# Bare numbers and None are for CSV.
Cell: TypeAlias = Inline | float | None


@dataclass(frozen=True)
class Text:
    """A paragraph with a tone, for media that have colour. An `Inline` alone is a plain one."""

    content: Inline
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Inline]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Notice:
    """Warnings that the reader must see before the figures."""

    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """Names, each with a value."""

    items: Mapping[str, Inline]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    summary: str = ""  # if given, a long table is folded under it
    note: str = ""  # how to read it, shown beneath

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Cell]], summary: str = "") -> "Table":
        """A table of rows that all have the same keys."""
        rows = list(rows)
        return cls(list(rows[0]) if rows else [], [list(row.values()) for row in rows], summary)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures, which are aligned right."""
        return [any(map(_has_value, column)) for column in zip(*self.rows, strict=True)]

    @property
    def folded(self) -> "Folded | None":
        """The table under its summary, if it has one and is long."""
        is_long = self.summary and len(self.rows) > FOLD_ROWS
        return Folded(self.summary, [replace(self, summary="")]) if is_long else None


@dataclass(frozen=True)
class Chart:
    name: str  # of its file
    description: str
    plot: Plot

    @cached_property
    def picture(self) -> "Picture":
        """Drawn once, however many renderers show it."""
        from bench.report.plots.draw import draw  # Matplotlib is slow to import

        return draw(self.plot)


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence["Block"]
    file_tag: str = ""  # goes into the names of the files within, to tell them from others


@dataclass(frozen=True)
class Folded:
    """Details under a summary, which a page hides until they are opened."""

    summary: str
    blocks: Sequence["Block"]


Block: TypeAlias = Inline | Text | Bullets | Notice | Facts | Table | Chart | Section | Folded
Blocks: TypeAlias = Iterator[Block]


def _has_value(cell: Cell) -> bool:
    return any(map(_has_value, cell)) if isinstance(cell, tuple) else isinstance(cell, Value)
