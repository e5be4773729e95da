"""A run's progress on standard error: a live bar on a terminal, an occasional line in a log."""

from collections.abc import Mapping, Sequence
from time import monotonic

from rich import progress
from rich.console import Console

from bench.records.schema import DatasetInfo
from bench.report import wording
from bench.stats.summary import Result
from bench.suite.schema import Suite

LOG_EVERY_S = {"checks": 5, "cases": 10}
REDRAWS_PER_S = 2  # drawing takes a core from a timed case


def rough_time(seconds: float) -> str:
    whole = max(round(seconds), 1)
    return f"{whole} s" if whole < 120 else f"{whole / 60:.0f} min"


class _TimeLeft:
    """As text, it counts down between estimates."""

    ends_at: float | None = None

    def __str__(self) -> str:
        if self.ends_at is None:
            return ""
        return f"about {rough_time(self.ends_at - monotonic())} left"


class TerminalProgress:
    """Must be closed."""

    _began: float
    _logged_at: float

    def __init__(self, console: Console) -> None:
        self._console = console
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[left]}"),
            console=console,
            transient=True,
            refresh_per_second=REDRAWS_PER_S,
        )
        self._is_live = console.is_terminal and not console.is_jupyter
        self._reset("cases")

    def dataset_ready(self, info: DatasetInfo) -> None:
        from bench.report.terminal import show_table

        show_table(info, self._console)

    def tables_ready(
        self, infos: Sequence[DatasetInfo], suite: Suite, unread: Mapping[str, str]
    ) -> None:
        from bench.report.terminal import show_tables

        show_tables(infos, suite, unread, self._console)

    def no_gpu(self, reason: str) -> None:
        self._warn(f"No usable GPU, so this run is on the CPU: {reason}")

    def checks_done(self, done: int, total: int) -> None:
        if done:
            self.time_left((monotonic() - self._began) * (total - done) / done)
            self.cases_done(1)
        else:
            self._console.print("Compiling for this GPU and checking it against scikit-learn, once")
            self._start("checks")
            self.cases_planned(total)
        if done == total:
            self._remove_bar()

    def check_failed(self, reason: str) -> None:
        self._warn(f"{reason}; `python -m bench doctor` checks again")

    def sweep_started(self) -> None:
        self._start("cases")

    def cases_planned(self, count: int) -> None:
        self._total += count
        self._bar.update(self._task, description=self._counts())

    def cases_done(self, count: int) -> None:
        self._done += count
        now = monotonic()
        if self._is_live:
            total = self._left.ends_at and self._left.ends_at - self._began
            done = now - self._began
            self._bar.update(self._task, total=total, completed=done, description=self._counts())
        elif now - self._logged_at > max(LOG_EVERY_S[self._unit], (now - self._began) / 10):
            self._logged_at = now
            self._console.print(wording.joined(", ", f"{self._counts()} done", str(self._left)))

    def time_left(self, seconds: float) -> None:
        self._left.ends_at = monotonic() + seconds

    def refitting(self, result: Result, role: str) -> None:
        cut = "" if result.threshold is None else f", with a threshold of {result.threshold:.3g}"
        text = f"Using {role}: {wording.label(result.config)}{cut}"
        self._console.print(wording.one_line(text), markup=False, soft_wrap=True)

    def note(self, text: str) -> None:
        self._console.print(text, markup=False, emoji=False, soft_wrap=True)

    def close(self) -> None:
        self._remove_bar()

    def _remove_bar(self) -> None:
        if self._is_live:
            self._bar.stop()
        for task in self._bar.task_ids:
            self._bar.remove_task(task)

    def _start(self, unit: str) -> None:
        self._remove_bar()
        self._reset(unit)
        self._task = self._bar.add_task("", total=None, left=self._left)
        if self._is_live:
            self._bar.start()

    def _reset(self, unit: str) -> None:
        self._unit, self._done, self._total, self._left = unit, 0, 0, _TimeLeft()
        self._began = self._logged_at = monotonic()

    def _counts(self) -> str:
        return f"{self._done:,} of {self._total:,} {self._unit}"

    def _warn(self, text: str) -> None:
        self._console.print(text, style="yellow", markup=False, soft_wrap=True)
