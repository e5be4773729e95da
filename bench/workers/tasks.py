"""What an executor is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from math import inf
from typing import Any, Literal, Protocol


@dataclass(frozen=True, eq=False)
class Task:
    """A worker iterates over `function(shared value, job, threads)`; what it yields are events."""

    function: Callable[[Any, Any, int], Iterator[object]]
    shared: object  # a handle from `share` or from Ended.kept, or None
    job: Any
    threaded: bool = False  # it gets every core, and so runs alone
    alone: bool = False
    ends_at: float = inf  # by `time.monotonic`; it is then killed or never started, as OUT_OF_TIME
    max_threads: int = 0  # of a threaded task, if it is not to have every core


@dataclass(frozen=True)
class Keep:
    """Yielded by a task to store a value for later tasks, without it passing through the parent."""

    value: object


@dataclass(frozen=True)
class Deadline:
    """Yielded by a task to be killed unless it ends, or yields another, within this time."""

    seconds: float


@dataclass(frozen=True)
class Failure:
    status: Literal["skipped", "failed", "timeout"]
    reason: str


OUT_OF_TIME = Failure("skipped", "out of time")


@dataclass(frozen=True)
class Ended:
    """Every task's last event."""

    failure: Failure | None = None
    kept: object = None
    worker_broken: bool = False


class Executor(Protocol):
    def share(self, value: object) -> object:
        """Store a value for tasks; returns its handle."""

    def release(self, handle: object) -> None: ...

    def run(
        self, tasks: Iterable[Task], max_per_device: int | None = None
    ) -> Iterator[tuple[Task, object]]:
        """Start tasks in order, drawing each only when there is room; yield events as they come."""

    def stop_spare_workers(self) -> None:
        """Leave one process on each device, so that the others' GPU memory is free again."""
