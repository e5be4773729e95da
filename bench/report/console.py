"""The terminal's renderer: blocks printed on a rich Console. Charts are left out."""

from collections.abc import Iterable, Iterator

from rich import box, table, text
from rich.console import Console, JustifyMethod, RenderableType
from rich.padding import Padding

from bench.report import blocks as b
from bench.report.names import ALWAYS_FITS
from bench.report.wording import NO_BREAK, one_line

_STYLES = {"plain": "", "good": "green", "bad": "red", "warning": "yellow", "quiet": "dim"}


def print_blocks(blocks: Iterable[b.Block], console: Console, *, wrap: bool = True) -> None:
    """Without `wrap`, a long sentence stays on one line, where a CI log's search finds it."""
    for part in _parts(blocks):
        console.print(part, soft_wrap=not wrap and isinstance(part, text.Text))


def _parts(blocks: Iterable[b.Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case b.Section(title, within):
                yield ""
                if title:
                    yield _inline(title, "bold underline")
                yield from _parts(within)
            case b.Folded(summary, within):
                yield _inline(summary, "bold")
                yield from (Padding.indent(part, 2) for part in _parts(within))
            case b.Bullets(items, tone):
                yield from (_inline(("-", item), _STYLES[tone]) for item in items if item)
            case b.Notice(items):
                yield from (_inline(("Note:", item), "yellow") for item in items)
            case b.Facts(items):
                grid = table.Table.grid(padding=(0, 2))
                for name, value in items.items():
                    grid.add_row(_inline(name), _inline(value))
                yield grid
            case b.Table():
                if block.rows:
                    yield _table(block)
                    yield from _parts([b.Text(block.note, "quiet")])
            case b.Chart():
                pass
            case _:
                paragraph = block if isinstance(block, b.Text) else b.Text(block)
                if line := _inline(paragraph.content, _STYLES[paragraph.tone]):
                    yield line


def _inline(content: b.Cell, style: str = "") -> text.Text:
    match content:
        case tuple():
            return text.Text(" ", style).join(filter(None, map(_inline, content)))
        case b.Bold(words):
            return _inline(words, f"bold {style}")
        case b.Link(words):
            return _inline(words, style)
    return text.Text(one_line(str(content)).replace(NO_BREAK, " "), style)


def _table(block: b.Table) -> table.Table:
    shown = table.Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    names = [_inline(row[0]).plain for row in block.rows]
    short_names = all(" " not in name and len(name) <= ALWAYS_FITS for name in names)
    for index, (title, numeric) in enumerate(zip(block.header, block.numeric, strict=True)):
        # Under a title that cannot break, figures and short names stay whole; the rest give way.
        whole = " " not in title and (numeric or NO_BREAK in title or (short_names and not index))
        side: JustifyMethod = "right" if numeric else "left"
        shown.add_column(_inline(title), justify=side, no_wrap=whole, overflow="fold")
    for row in block.rows:
        shown.add_row(*map(_inline, row))
    return shown
