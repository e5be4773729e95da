"""Putting rendered files in a folder: each whole or not at all, and none over a user's own."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from bench.records.ownership import html_twin
from bench.report.blocks import Block, Table
from bench.report.csv_out import write_csv
from bench.report.html import html_page
from bench.report.markdown import Markdown

# Our pictures have a palette, which plotting libraries do not save. Earlier releases' are unsigned.
_PALETTE = re.compile(rb"\x89PNG.{21}\x03", re.DOTALL)
_SIGNATURE = re.compile(rb"tEXtSoftware\0fitbench|\Adigraph tree \{\s+node \[shape=box\];")
_HEAD_BYTES = 1024
# A larger table would weigh down a page that is meant to be sent.
MAX_ATTACHED_BYTES = 250_000


@dataclass
class NewFiles:
    folder: Path
    drafts: Path
    superseded: set[Path] = field(default_factory=set)

    def add_table(self, name: str, table: Table) -> None:
        with self._open(name) as file:
            write_csv(table, file)

    def add_page(
        self, name: str, block: Block, *, prefix: str, level: int = 1, html: bool = False
    ) -> None:
        """With its charts and attachments, whose names start with `prefix` and avoid the user's.

        `html` adds its HTML twin, which holds the tables that it links to: add those first.
        """
        earlier = set(_attachments(self.folder / name, prefix))
        self.superseded |= earlier
        # In lower case, which many file systems do not tell from upper.
        named = (path for path in self.folder.iterdir() if path.name.lower().startswith(prefix))
        taken = {path.name.lower() for path in named if not (path in earlier or _is_signed(path))}
        with self._open(name) as file:
            file.write(Markdown(self.drafts, prefix, level, taken).render(block) + "\n")
        if html:
            with self._open(html_twin(self.folder / name).name) as file:
                file.write(html_page(block, self._small_table) + "\n")

    def _small_table(self, name: str) -> bytes | None:
        path = next((p for p in (self.drafts / name, self.folder / name) if p.is_file()), None)
        if path and path.suffix == ".csv" and path.stat().st_size <= MAX_ATTACHED_BYTES:
            return path.read_bytes()
        return None

    def _open(self, name: str) -> TextIO:
        return (self.drafts / name).open("w", encoding="utf-8", errors="replace", newline="")


@contextmanager
def replacing(folder: Path) -> Iterator[NewFiles]:
    """The files that are added take their places at the end, unless there is an error."""
    with TemporaryDirectory(prefix=".fitbench-", dir=folder) as drafts:
        yield (files := NewFiles(folder, Path(drafts)))
        placed = {draft.replace(folder / draft.name) for draft in list(files.drafts.iterdir())}
        for path in files.superseded - placed:
            path.unlink()


def _is_signed(path: Path) -> bool:
    """Whether it is one of ours, even if the page that showed it is gone."""
    with suppress(OSError), path.open("rb") as file:
        return bool(_SIGNATURE.search(file.read(_HEAD_BYTES)))
    return False


def _attachments(page: Path, prefix: str) -> Iterator[Path]:
    """The files that were written with the page, less any picture that another has replaced."""
    text = page.read_text("utf-8", "replace") if page.is_file() else ""
    for name in re.findall(rf"\]\(({prefix}-[a-z0-9-]+\.[a-z]+)\)", text):
        path = page.with_name(name)
        if path.is_file() and (path.suffix != ".png" or _PALETTE.match(path.read_bytes())):
            yield path
