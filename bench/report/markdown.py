"""Markdown as GitHub renders it. Every function takes plain text and keeps it text."""

import html
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

# More rows than fit on a screen are folded away.
FOLD_ROWS = 16

_SPECIAL = re.compile(
    r"[\\`*\[\]<>&|~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # within a word, an underscore is already text
    r"|:(?=//)|(?<=www)\."  # addresses would become links
    r"|^[-+=](?![\d.])"  # a list or a rule
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")
_BREAKS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


class Markup(str):
    """Text that is Markdown already, and so is not escaped again."""

    __slots__ = ()


def one_line(text: str) -> str:
    """Line breaks and other control characters become spaces."""
    return _BREAKS.sub(" ", text).strip()


def escape(text: object) -> Markup:
    if isinstance(text, Markup):
        return text
    return Markup(_NUMBERED.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", one_line(str(text)))))


def join(*parts: str, separator: str = " ") -> Markup:
    """One line, from plain text and markup. Empty parts are left out."""
    return Markup(separator.join(escape(part) for part in parts if part))


def bold(text: str) -> Markup:
    return Markup(f"**{escape(text)}**")


def unbroken(text: str) -> str:
    """Keeps a figure and its unit on one line of a narrow column."""
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def heading(level: int, text: str) -> Markup:
    return Markup(f"{'#' * level} {escape(text)}")


def bullets(items: Iterable[str]) -> Markup:
    return Markup("\n".join(f"- {escape(item)}" for item in items))


def notice(items: Iterable[str]) -> Markup:
    """A quoted block, for what the reader must know before the figures."""
    return Markup("\n>\n".join(f"> {escape(item)}" for item in items))


def link(text: str, file_name: str) -> Markup:
    return Markup(f"[{escape(text)}]({quote(file_name)})")


def image(description: str, file_name: str) -> Markup:
    return Markup(f"!{link(description, file_name)}")


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> Markup:
    """The first `left` columns are aligned left and the rest, being numbers, right."""
    rule = "|" + "".join(":--|" if column < left else "--:|" for column in range(len(header)))
    return Markup("\n".join([_row(header), rule, *map(_row, rows)]))


def folded(summary: str, *blocks: str) -> Markup:
    """Blocks that the reader opens with a click."""
    opening = f"<details><summary>{html.escape(one_line(summary))}</summary>"
    return document([Markup(opening), *blocks, Markup("</details>")])


def long_table(
    summary: str, header: Sequence[str], rows: Sequence[Sequence[object]], *, left: int = 1
) -> Markup:
    """A table, folded under `summary` if it is long."""
    whole = table(header, rows, left=left)
    return folded(summary, whole) if len(rows) > FOLD_ROWS else whole


def document(blocks: Iterable[str]) -> Markup:
    """Blocks with a blank line between them. Plain text is a paragraph; empty ones are left out."""
    return Markup("\n\n".join(escape(block) for block in blocks if block))


def _row(cells: Sequence[object]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"
