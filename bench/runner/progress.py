"""What a run tells its caller as it goes."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from bench.records.schema import DatasetInfo
from bench.stats.summary import Result
from bench.suite.schema import Suite


class Progress(Protocol):
    def dataset_ready(self, info: DatasetInfo) -> None: ...

    def tables_ready(
        self, infos: Sequence[DatasetInfo], suite: Suite, unread: Mapping[str, str]
    ) -> None:
        """In place of `dataset_ready`, for many tables."""

    def no_gpu(self, reason: str) -> None:
        """The GPU was asked for, and the run is on the CPU."""

    def checks_done(self, done: int, total: int) -> None:
        """Of the parity checks that have no cached verdict; first called with 0."""

    def check_failed(self, reason: str) -> None: ...

    def sweep_started(self) -> None: ...

    def cases_planned(self, count: int) -> None:
        """These are added to those planned earlier."""

    def cases_done(self, count: int) -> None: ...

    def time_left(self, seconds: float) -> None:
        """An estimate, for the whole run on this backend."""

    def refitting(self, result: Result, role: str) -> None:
        """`role` is such as "the best model"."""

    def note(self, text: str) -> None:
        """Something that the user should know of a refitted model, or of its rows."""
