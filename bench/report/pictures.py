"""The files that a report's page links to."""

import re
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure

from bench.report import markdown
from bench.report.plots import canvas

_PREFIX = "plot-"
_LINKED = re.compile(rf"\]\(({_PREFIX}[a-z0-9-]+\.(?:png|dot))\)".encode())


class Pictures:
    """Saves figures in a folder, under names that are safe on every file system."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names: set[str] = set()
        self.subject = ""  # goes into each name, to tell one problem's pictures from another's

    def add(self, stem: str, description: str, draw: Callable[[], Figure]) -> markdown.Markup:
        name = self._name(stem, "png")
        with canvas.style():
            canvas.save(draw(), self._folder / name)
        return markdown.image(description, name)

    def add_graphviz(self, stem: str, description: str, source: str) -> markdown.Markup:
        name = self._name(stem, "dot")
        (self._folder / name).write_text(source, encoding="utf-8")
        return markdown.link(description, name)

    def _name(self, stem: str, suffix: str) -> str:
        words = re.findall("[a-z0-9]+", f"{self.subject[:60]} {stem}".lower())
        base = _PREFIX + "-".join(words)[:100]
        name, copies = f"{base}.{suffix}", 1
        while name in self.names:
            copies += 1
            name = f"{base}-{copies}.{suffix}"
        self.names.add(name)
        return name


def linked_from(page: Path) -> set[str]:
    """The pictures that we made for an earlier page. No other file is ours to remove."""
    return (
        {name.decode() for name in _LINKED.findall(page.read_bytes())} if page.is_file() else set()
    )
