"""The Markdown renderer, for GitHub's dialect. Plain text stays text."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from bench.report import blocks as b
from bench.report.values import Value
from bench.report.wording import joined, one_line, unbroken

_SPECIAL = re.compile(
    r"[\\`*\[\]<>&|~$#]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # within a word, an underscore is already text
    r"|:(?=//)|(?<=www)\."  # addresses would become links
    r"|^[-+=](?![\d.])"  # a list or a rule
)
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def escape(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _SPECIAL.sub(r"\\\g<0>", one_line(text)))


@dataclass(frozen=True)
class Markdown:
    folder: Path = Path()  # for charts and attachments
    prefix: str = "plot"  # of their names
    level: int = 1  # of the next heading
    files: set[str] = field(default_factory=set)  # those written so far

    def render(self, block: b.Block) -> str:
        match block:
            case b.Section(title, blocks, file_tag):
                inner = replace(self, prefix=f"{self.prefix} {file_tag[:60]}", level=self.level + 1)
                body = inner._document(blocks)
                return f"{'#' * self.level} {escape(title)}\n\n{body}" if body else ""
            case b.Folded(summary, blocks):
                body = self._document(blocks)
                opening = f"<details><summary>{html.escape(one_line(summary))}</summary>"
                return f"{opening}\n\n{body}\n\n</details>" if body else ""
            case b.Text(content):
                return self._inline(content)
            case b.Bullets(items):
                return "\n".join(f"- {self._inline(item)}" for item in items if item)
            case b.Notice(items):
                return "\n>\n".join(f"> {escape(item)}" for item in items)
            case b.Facts(items):
                return self.render(b.Bullets([(b.Bold(f"{k}:"), v) for k, v in items.items()]))
            case b.Table(header, rows):
                if block.folded or not rows:
                    return self.render(block.folded or "")
                rule = "|" + "".join("--:|" if numeric else ":--|" for numeric in block.numeric)
                grid = "\n".join([self._row(header), rule, *map(self._row, rows)])
                return joined("\n\n", grid, escape(block.note))
            case b.Chart(name, description):
                path = self._new_file(name, "png")
                path.write_bytes(block.picture.png())
                return f"!{self._inline(b.Link(description, path.name))}"
        return self._inline(block)

    def _document(self, blocks: Iterable[b.Block]) -> str:
        return "\n\n".join(filter(None, map(self.render, blocks)))

    def _row(self, cells: Iterable[b.Cell]) -> str:
        return f"| {' | '.join(map(self._inline, cells))} |"

    def _inline(self, content: b.Cell) -> str:
        match content:
            case Value():
                return unbroken(str(content))
            case tuple():
                return " ".join(filter(None, map(self._inline, content)))
            case b.Bold(text):
                return f"**{escape(text)}**" if text else ""
            case b.Link(text, file, source):
                if source is not None:
                    file = self._new_file(*file.rsplit(".", 1)).name
                    (self.folder / file).write_text(source, encoding="utf-8", newline="\n")
                return f"[{escape(text)}]({quote(file)})"
        return escape(str(content))

    def _new_file(self, name: str, suffix: str) -> Path:
        """An unused name that is safe on every file system."""
        stem = "-".join(re.findall("[a-z0-9]+", f"{self.prefix} {name}".lower()))[:105]
        name, copies = f"{stem}.{suffix}", 1
        while name in self.files:
            copies += 1
            name = f"{stem}-{copies}.{suffix}"
        self.files.add(name)
        return self.folder / name
