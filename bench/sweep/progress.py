"""Progress on standard error: a live bar on a terminal, an occasional line in a log."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from math import inf
from time import monotonic

from rich import progress
from rich.console import Console

LOG_EVERY_S = 30
LOG_CHECKS_EVERY_S = 5


def _bar(console: Console, *columns: progress.ProgressColumn) -> progress.Progress:
    return progress.Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=2,  # drawing takes a core from a timed case
        speed_estimate_period=inf,
        disable=not console.is_terminal or console.is_jupyter,
    )


@contextmanager
def check_progress(console: Console) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the numbers of parity checks done and to do."""
    bar = _bar(
        console, progress.MofNCompleteColumn(), progress.BarColumn(), progress.TimeElapsedColumn()
    )
    task, logged_at = bar.add_task(""), monotonic()

    def show(done: int, total: int) -> None:
        nonlocal logged_at
        if not done:
            console.print("Compiling for this GPU and checking it against scikit-learn, once")
            if not bar.disable:
                stack.enter_context(bar)
        bar.update(task, completed=done, total=total)
        if bar.disable and monotonic() - logged_at > LOG_CHECKS_EVERY_S:
            logged_at = monotonic()
            console.print(f"{done} of {total} checks done")

    with ExitStack() as stack:
        yield show


class Progress:
    """Counts cases. The time left goes by their estimated effort, since long ones run first."""

    def __init__(self, console: Console) -> None:
        self._console, self._logged_at = console, monotonic()
        self._done = self._total = 0
        self._effort = 0.0
        self._bar = _bar(
            console,
            progress.TextColumn("{task.fields[done]:,}/{task.fields[cases]:,} cases"),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("about"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
        )
        self._task = self._bar.add_task("", total=None, done=0, cases=0)

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def expect(self, cases: int, effort: float) -> None:
        self._total += cases
        self._effort += effort
        self._bar.update(self._task, total=self._effort, cases=self._total)

    def advance(self, cases: int, effort: float) -> None:
        self._done += cases
        if not self._bar.disable:
            self._bar.update(self._task, advance=effort, done=self._done)
        elif monotonic() - self._logged_at > LOG_EVERY_S:
            self._logged_at = monotonic()
            self._console.print(f"{self._done:,} of {self._total:,} cases done")
