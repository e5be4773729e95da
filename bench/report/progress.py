"""A run's progress on standard error: a live bar on a terminal, an occasional line in a log."""

from math import inf
from time import monotonic

from rich import progress
from rich.console import Console

from bench.records.schema import DatasetInfo

LOG_EVERY_S = {"checks": 5, "cases": 30}


class TerminalProgress:
    """Must be closed. The time left goes by estimated cost, since long cases run first."""

    def __init__(self, console: Console) -> None:
        self._console, self._logged_at = console, monotonic()
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}"),
            progress.BarColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("about"),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=console,
            transient=True,
            refresh_per_second=2,  # drawing takes a core from a timed case
            speed_estimate_period=inf,
        )
        self._is_live = console.is_terminal and not console.is_jupyter

    def dataset_ready(self, info: DatasetInfo) -> None:
        from bench.report.terminal import show_table

        show_table(info, self._console)

    def no_gpu(self, reason: str) -> None:
        self._warn(f"No usable GPU, so this run is on the CPU: {reason}")

    def checks_done(self, done: int, total: int) -> None:
        if done:
            self.cases_done(1, 1)
        else:
            self._console.print("Compiling for this GPU and checking it against scikit-learn, once")
            self._start("checks")
            self.cases_planned(total, total)
        if done == total:
            self.close()

    def check_failed(self, reason: str) -> None:
        self._warn(f"{reason}; `python -m bench doctor` checks again")

    def sweep_started(self) -> None:
        self._start("cases")

    def cases_planned(self, count: int, estimated_cost: float) -> None:
        self._total += count
        self._cost += estimated_cost
        self._bar.update(self._task, total=self._cost, description=self._counts())

    def cases_done(self, count: int, estimated_cost: float) -> None:
        self._done += count
        if self._is_live:
            self._bar.update(self._task, advance=estimated_cost, description=self._counts())
        elif monotonic() - self._logged_at > LOG_EVERY_S[self._unit]:
            self._logged_at = monotonic()
            self._console.print(f"{self._counts()} done")

    def close(self) -> None:
        if self._is_live:
            self._bar.stop()
        for task in self._bar.task_ids:
            self._bar.remove_task(task)

    def _start(self, unit: str) -> None:
        self.close()
        self._unit, self._done, self._total, self._cost = unit, 0, 0, 0.0
        self._task, self._logged_at = self._bar.add_task("", total=None), monotonic()
        if self._is_live:
            self._bar.start()

    def _counts(self) -> str:
        return f"{self._done:,} of {self._total:,} {self._unit}"

    def _warn(self, text: str) -> None:
        self._console.print(text, style="yellow", markup=False, soft_wrap=True)
