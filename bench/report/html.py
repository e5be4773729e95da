"""The HTML renderer: a page that needs no other file, or a fragment for a notebook's cell."""

import json
from base64 import b64encode
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from html import escape as escape_markup
from importlib.resources import files

from bench.errors import encodable
from bench.records.ownership import HTML_OPENING
from bench.report import blocks as b
from bench.report.charts import Mark, Strip
from bench.report.values import ABSENT, Value
from bench.report.wording import joined, one_line

# A chart up to this wide is still legible on a phone. A wider one scrolls there.
MAX_FITTED_PX = 680
SCROLLED_SCALE = 0.75
# The characters of a cell that is kept on one line.
MAX_UNWRAPPED = 22


def fragment(blocks: Sequence[b.Block]) -> str:
    """HTML for a place in another page: its styles touch nothing else, and it has no script."""
    body = _Html(level=3).document(blocks)
    return f'<div class="fitbench"><style>{_asset("blocks.css")}</style>\n{body}</div>'


def html_page(block: b.Block, attached: Callable[[str], bytes | None] = lambda _: None) -> str:
    """A whole page. The first link to a file holds what `attached` gives for it, or is text."""
    renderer = _Html(level=1, attached=attached, is_page=True)
    body, script = renderer.render(block), _asset("page.js")
    links = "".join(f'<a href="#{anchor}">{title}</a>' for anchor, title in renderer.contents)
    # Whatever the text holds, the browser fetches nothing and runs no script but ours.
    policy = (
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
        f"script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
    )
    return f"""{HTML_OPENING}
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(block.title if isinstance(block, b.Section) else "fitbench")}</title>
<link rel="icon" href="data:,">
<style>{_asset("blocks.css")}{_asset("page.css")}</style></head>
<body><main class="fitbench">{body}</main>
<nav aria-label="Contents">{links}</nav>
<script>{script}</script></body></html>"""


def escape(text: str) -> str:
    return escape_markup(encodable(one_line(text)))


@dataclass
class _Html:
    level: int  # of the next heading
    attached: Callable[[str], bytes | None] = lambda _: None
    linked: set[str] = field(default_factory=set)  # the files that were asked of it
    is_page: bool = False
    contents: list[tuple[str, str]] = field(default_factory=list)  # anchors and titles

    def document(self, blocks: Iterable[b.Block]) -> str:
        return "\n".join(filter(None, map(self.render, blocks)))

    def render(self, block: b.Block) -> str:
        match block:
            case b.Section(title, blocks):
                return self._section(escape(title), blocks)
            case b.Folded(summary, blocks):
                body = self.document(blocks)
                return body and f"<details><summary>{escape(summary)}</summary>{body}</details>"
            case b.Text(content, tone):
                return _element("p", self._inline(content), f"fb-{tone}")
            case b.Bullets(items, tone):
                listed = "".join(_element("li", self._inline(item)) for item in items)
                return _element("ul", listed, f"fb-{tone}")
            case b.Notice(items):
                return _element("div", self.document(items), "fb-notice")
            case b.Facts(items):
                facts = (
                    f"<dt>{escape(k)}</dt><dd>{self._inline(v)}</dd>" for k, v in items.items()
                )
                return _element("dl", "".join(facts))
            case b.Table():
                return self.render(block.folded) if block.folded else self._table(block)
            case b.Chart(_, description):
                strips = "".join(_strip(each, description) for each in block.picture.strips())
                return _element("figure", strips)
        return _element("p", self._inline(block))

    def _section(self, title: str, blocks: Iterable[b.Block]) -> str:
        self.level += 1
        body = self.document(blocks)
        self.level -= 1
        if not (body and title):
            return body
        tag, anchor = f"h{min(self.level, 6)}", ""
        if self.is_page and self.level <= 2:
            name = f"part-{len(self.contents) + 1}" if self.level == 2 else "start"
            self.contents.insert(len(self.contents) if self.level == 2 else 0, (name, title))
            anchor = f' id="{name}"'
        return f"<section{anchor}><{tag}>{title}</{tag}>\n{body}</section>"

    def _table(self, table: b.Table) -> str:
        if not table.rows:
            return ""
        numeric, titles = table.numeric, map(escape, table.header)
        header = "".join(map(partial(_cell, "th"), titles, numeric))
        rows = "\n".join(f"<tr>{''.join(map(self._data, row, numeric))}</tr>" for row in table.rows)
        grid = f"<table><thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table>"
        return _element("div", grid, "fb-table") + self.render(b.Text(table.note, "quiet"))

    def _data(self, cell: b.Cell, numeric: bool) -> str:
        return _cell("td", self._inline(cell), numeric, _number(cell))

    def _inline(self, content: b.Cell) -> str:
        match content:
            case None:
                return ABSENT
            case tuple():
                return " ".join(filter(None, map(self._inline, content)))
            case b.Bold(text):
                return _element("strong", escape(text))
            case b.Link(text, file, source):
                held = None if source is None else encodable(source).encode()
                if held is None and file not in self.linked:
                    self.linked.add(file)
                    held = self.attached(file)
                if held is None:
                    return escape(text)
                address = _data_address("application/octet-stream", held)
                return f'<a download="{escape(file)}" href="{address}">{escape(text)}</a>'
        return escape(str(content))


def _element(tag: str, body: str, kind: str = "") -> str:
    """Nothing, if the body is empty."""
    attribute = f' class="{kind}"' if kind else ""
    return body and f"<{tag}{attribute}>{body}</{tag}>"


def _cell(tag: str, body: str, numeric: bool, number: float | None = None) -> str:
    wraps = number is None and len(body) > MAX_UNWRAPPED
    kinds = joined(" ", "fb-number" if numeric else "", "fb-prose" if wraps else "")
    attributes = f' class="{kinds}"' if kinds else ""
    attributes += "" if number is None else f' data-sort="{json.dumps(number)}"'
    return f"<{tag}{attributes}>{body}</{tag}>"


def _number(cell: b.Cell) -> float | None:
    """What the cell sorts by: its first figure."""
    if isinstance(cell, tuple):
        return next((n for n in map(_number, cell) if n is not None), None)
    return cell.number if isinstance(cell, Value) else None


def _strip(strip: Strip, description: str) -> str:
    width, height = strip.size
    least = round(SCROLLED_SCALE * width) if width > MAX_FITTED_PX else 0
    words = escape(description) if strip.is_first else ""
    source = _data_address("image/png", strip.png)
    return (
        f'<div class="fb-strip" style="width:{width}px;min-width:{least}px">'
        f'<img alt="{words}" width="{width}" height="{height}" src="{source}">'
        f"{''.join(_mark(mark, width, height) for mark in strip.marks)}</div>"
    )


def _mark(mark: Mark, width: int, height: int) -> str:
    """The browser shows its title where there is no script to do better."""
    place = f"left:{mark.x / width:.2%};top:{mark.y / height:.2%}"
    stop = " data-stop" if mark.stands_out else ""
    return f'<span style="{place}" title="{"&#10;".join(map(escape, mark.lines))}"{stop}></span>'


def _data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{b64encode(content).decode()}"


def _asset(name: str) -> str:
    return (files("bench.report") / "web" / name).read_text("utf-8")
