"""Worker processes on this machine, sharing arrays through mapped files."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic

import cloudpickle

from bench.errors import WorkersLostError
from bench.workers.process import GONE, WorkerProcess
from bench.workers.scratch import Scratch
from bench.workers.tasks import OUT_OF_TIME, Deadline, Ended, Failure, Task
from bench.workers.worker import READY

# Windows cannot interrupt an endless wait with Ctrl-C.
LONGEST_WAIT_S = 1.0


@dataclass
class _Slot:
    ready: bool = False
    task: Task | None = None
    allowed_s: float = inf
    deadline: float = inf


class LocalExecutor:
    """Up to `jobs` tasks at once. A worker that dies or overruns costs its task and is replaced.

    Workers do not inherit the environment variables in `unset`.
    """

    def __init__(
        self, jobs: int, cores: int, preload: Sequence[str], unset: Collection[str] = ()
    ) -> None:
        self._jobs, self._cores, self._preload, self._unset = jobs, cores, preload, unset
        self.scratch = Scratch()
        self._slots: dict[WorkerProcess, _Slot] = {}
        self._events: SimpleQueue[tuple[WorkerProcess, object]] = SimpleQueue()

    def start_workers(self, wanted: int) -> None:
        """Early, so that their imports overlap the parent's work."""
        while len(self._slots) < min(wanted, self._jobs):
            worker = WorkerProcess(
                self._preload, self.scratch.new_path(), lambda *e: self._events.put(e), self._unset
            )
            self._slots[worker] = _Slot()

    def share(self, value: object) -> object:
        import joblib

        return joblib.dump(value, self.scratch.new_path())[0]

    def release(self, handle: object) -> None:
        with suppress(OSError):  # Windows keeps a mapped file; close() gets it
            Path(str(handle)).unlink()

    def stop_spare_workers(self) -> None:
        for worker in list(self._slots)[1:]:
            del self._slots[worker]
            worker.kill()

    def run(
        self, tasks: Iterable[Task], max_per_device: int | None = None
    ) -> Iterator[tuple[Task, object]]:
        waiting, limit = iter(tasks), max_per_device or self._jobs
        task = next(waiting, None)
        while task or self._busy():
            if task and monotonic() >= task.ends_at:
                yield task, Ended(OUT_OF_TIME)
                task = next(waiting, None)
            elif task and len(self._busy()) < limit and self._dispatch(task):
                task = next(waiting, None)
            else:
                yield from self._next_event()

    def close(self) -> None:
        for worker in self._slots:
            worker.kill()
        self._slots.clear()
        self.scratch.remove()

    def _busy(self) -> list[Task]:
        return [slot.task for slot in self._slots.values() if slot.task]

    def _dispatch(self, task: Task) -> bool:
        busy, alone = self._busy(), task.alone or task.threaded
        if busy and (alone or busy[0].alone or busy[0].threaded):
            return False
        self.start_workers(len(busy) + 1)
        if alone and not all(slot.ready for slot in self._slots.values()):
            return False  # a worker that is starting would take a core from it
        # Always the oldest, so that one process holds the GPU.
        worker = next((w for w, slot in self._slots.items() if slot.ready and not slot.task), None)
        if worker:
            self._slots[worker].task, self._slots[worker].deadline = task, task.ends_at
            call = cloudpickle.dumps((task.function, task.job))
            threads = (task.max_threads or self._cores) if task.threaded else 1
            worker.send((call, task.shared, str(self.scratch.new_path()), threads))
        return worker is not None

    def _next_event(self) -> Iterator[tuple[Task, object]]:
        late, slot = min(self._slots.items(), key=lambda item: item[1].deadline)
        left_s = slot.deadline - monotonic()
        # Other workers' chatter must not put a kill off for long.
        if left_s < -LONGEST_WAIT_S or (left_s <= 0 and self._events.empty()):
            timeout = Failure("timeout", f"killed after {slot.allowed_s:g} s")
            is_cut = slot.task and slot.deadline == slot.task.ends_at
            yield from self._lose(late, OUT_OF_TIME if is_cut else timeout)
            return
        try:
            worker, event = self._events.get(timeout=min(max(left_s, 0), LONGEST_WAIT_S))
        except Empty:
            return
        if worker in self._slots:
            yield from self._handle(worker, self._slots[worker], event)

    def _handle(
        self, worker: WorkerProcess, slot: _Slot, event: object
    ) -> Iterator[tuple[Task, object]]:
        task = slot.task
        if isinstance(event, Deadline) and task:
            slot.allowed_s = event.seconds
            slot.deadline = min(monotonic() + event.seconds, task.ends_at)
        elif isinstance(event, Ended) and task:
            self._slots[worker] = _Slot(ready=True)
            if event.worker_broken:
                yield from self._lose(worker, None)
            yield task, event
        elif not isinstance(event, str) and task:
            yield task, event
        elif event == READY:
            slot.ready = True
        elif event == GONE:
            if not slot.ready:
                raise WorkersLostError(f"a worker could not start: {worker.cause_of_death()}")
            yield from self._lose(worker, Failure("failed", worker.cause_of_death()))

    def _lose(
        self, worker: WorkerProcess, failure: Failure | None
    ) -> Iterator[tuple[Task, object]]:
        task = self._slots.pop(worker).task
        worker.kill()
        if task:
            yield task, Ended(failure)
