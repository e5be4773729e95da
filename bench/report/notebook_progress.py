"""A run's progress in a notebook: one output, redrawn in place, with no widgets."""

from html import escape
from threading import Event, Thread
from time import monotonic

from rich.console import Console

from bench.records.schema import DatasetInfo
from bench.report import wording
from bench.report.notebook import display
from bench.report.progress import REDRAWS_PER_S, TerminalProgress, rough_time


class NotebookProgress(TerminalProgress):
    """The terminal's counts and estimates, drawn by a thread so that they move in a long case."""

    def __init__(self) -> None:
        super().__init__(Console(quiet=True, force_terminal=False, force_jupyter=False))
        self._opened_at = monotonic()
        self._warnings: list[str] = []
        self._data_warnings: list[str] = []  # the answer repeats these, so they go with the bar
        self._output = display(self._live(), raw=True, display_id=True)
        self._closed = Event()
        self._drawer = Thread(target=self._draw, daemon=True)
        self._drawer.start()

    def dataset_ready(self, info: DatasetInfo) -> None:
        self._data_warnings += info.warnings

    def close(self) -> None:
        self._closed.set()
        self._drawer.join()
        last = {"text/plain": ""}  # bad input leaves only its error
        if self._total:
            text = f"{self._counts()} in {self._elapsed()}"
            last = _forms(self._done / self._total, text, self._warnings)
        self._output.update(last, raw=True)

    def _warn(self, text: str) -> None:
        self._warnings.append(text)

    def _draw(self) -> None:
        drawn = None
        while not self._closed.wait(1 / REDRAWS_PER_S):
            if (forms := self._live()) != drawn:
                self._output.update(drawn := forms, raw=True)

    def _live(self) -> dict[str, str]:
        doing = self._counts() if self._total else "Preparing the data"
        if self._total and self._unit == "checks":
            doing = f"Compiling for this GPU and checking it, once: {doing}"
        text = wording.joined(", ", doing, f"{self._elapsed()} so far", str(self._left))
        ends_at, began = self._left.ends_at, self._began
        share = (monotonic() - began) / (ends_at - began) if ends_at and ends_at > began else None
        return _forms(share, text, [*self._warnings, *self._data_warnings])

    def _elapsed(self) -> str:
        return rough_time(monotonic() - self._opened_at)


def _forms(share: float | None, text: str, warnings: list[str]) -> dict[str, str]:
    value = "" if share is None else f' value="{min(share, 1):.2f}"'
    bar = f'<progress{value} max="1" style="width:16em;vertical-align:middle"></progress>'
    notes = [f"Note: {warning}" for warning in dict.fromkeys(warnings)]
    return {
        "text/html": f"<div>{bar} {'<br>'.join(map(escape, [text, *notes]))}</div>",
        "text/plain": "\n".join([text, *notes]),
    }
