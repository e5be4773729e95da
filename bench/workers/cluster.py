"""The same tasks on a Dask cluster.

Each Dask worker runs one task at a time in a child process, through a LocalExecutor, so timeouts
and crashes mean what they mean on one machine. Shared values travel as Dask results.
"""

import atexit
import logging
import threading
import uuid
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from math import inf
from operator import itemgetter
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic, time
from typing import Any

import cloudpickle
import joblib

from backends.installing import install_command
from bench.errors import InputError, WorkersLostError, describe
from bench.workers.local import LocalExecutor
from bench.workers.tasks import OUT_OF_TIME, Ended, Failure, Task

CONNECT_TIMEOUT_S = 20
TASKS_PER_WORKER = 2  # one running and one on its way
CHECK_EVERY_S = 1
# Long enough for Dask to restart a worker, and short enough to end a lost run within a minute.
SILENCE_S = 30
FETCH_TIMEOUT_S = 10
CLOSE_TIMEOUT_S = 3
# Dask sets each to 1, which would hold a threaded model's own child processes to one thread.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


@dataclass(frozen=True)
class _Stored:
    name: str
    content: bytes


@dataclass(frozen=True)
class _Sent:
    task: Task
    worker: str
    whole: Any  # the future of its events and of the value that it kept


class ClusterExecutor:
    """Raises WorkersLostError once the scheduler, or every worker, has been silent too long."""

    def __init__(self, address: str, preload: Sequence[str]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError(f"--scheduler needs Dask: {install_command('dask')}") from None
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
            self._client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask cluster answers at {address} ({describe(error)})") from None
        self._address, self._preload = address, tuple(preload)
        self._heartbeats: dict[str, float] = {}  # each worker's last, by the scheduler's clock
        self._asked_at, self._heard_at = -inf, monotonic()
        self._clock_lead_s = -inf  # of the scheduler's clock over `monotonic`, at least

    def on_every_worker(self, function: Callable[..., object], *args: object) -> dict[str, Any]:
        try:
            return self._client.run(function, *args)
        except ImportError as error:
            raise InputError(f"each Dask worker needs fitbench installed ({error})") from None

    def start_workers(self) -> None:
        """Early, so that their imports overlap each other's and the caller's."""
        self.on_every_worker(_start_child, self._preload)

    def share(self, value: object) -> object:
        joblib.dump(value, content := BytesIO())
        # A task and not a scatter, so that Dask can make it again if its worker dies.
        with self._connected(), warnings.catch_warnings(action="ignore"):
            return self._client.submit(_Stored, uuid.uuid4().hex, content.getvalue(), pure=False)

    def release(self, handle: Any) -> None:
        handle.release()

    def stop_spare_workers(self) -> None:
        """Each Dask worker has only one."""

    def run(
        self, tasks: Iterable[Task], max_per_device: int | None = None
    ) -> Iterator[tuple[Task, object]]:
        waiting, running = iter(tasks), dict[Any, _Sent]()
        completed: SimpleQueue[Any] = SimpleQueue()
        task = next(waiting, None)
        while task or running:
            with self._connected():
                self._check_workers()
                while task and monotonic() >= task.ends_at:
                    yield task, Ended(OUT_OF_TIME)
                    task = next(waiting, None)
                if not (task or running):
                    return
                while task and (worker := self._least_loaded(running.values())):
                    whole = self._submit(task, worker)
                    reported = self._client.submit(itemgetter(0), whole)
                    running[reported] = _Sent(task, worker, whole)
                    reported.add_done_callback(completed.put)
                    task = next(waiting, None)
                try:
                    done = completed.get(timeout=CHECK_EVERY_S)
                    events = self._events(done, running[done].whole)
                except Empty:
                    continue
                except TimeoutError:  # its worker died with the result, so it is being run again
                    done.add_done_callback(completed.put)
                    continue
            sent = running.pop(done)
            yield from ((sent.task, event) for event in events)

    def close(self) -> None:
        from distributed.utils import silence_logging_cmgr

        # Dask logs a traceback if it is closed while it tries to reconnect.
        with suppress(OSError), silence_logging_cmgr(logging.CRITICAL):
            self._client.close(timeout=CLOSE_TIMEOUT_S)

    @contextmanager
    def _connected(self) -> Iterator[None]:
        """Dask reports a lost connection with errors of many kinds."""
        lost = f"the Dask scheduler at {self._address} stopped answering"
        if self._client.status != "running":
            raise WorkersLostError(lost)
        try:
            yield
        except WorkersLostError:
            raise
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise WorkersLostError(lost) from error

    def _check_workers(self) -> None:
        if monotonic() - self._asked_at < CHECK_EVERY_S:
            return
        client: Any = self._client
        found = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=SILENCE_S)
        heartbeats = {address: each["last_seen"] for address, each in found["workers"].items()}
        self._asked_at = monotonic()
        if heartbeats.items() - self._heartbeats.items():
            self._heard_at = self._asked_at
        elif self._asked_at - self._heard_at > SILENCE_S:
            raise WorkersLostError(f"no Dask worker has answered for {SILENCE_S:g} s")
        self._heartbeats = heartbeats
        latest = max(heartbeats.values(), default=-inf)
        self._clock_lead_s = max(self._clock_lead_s, latest - self._asked_at)

    def _least_loaded(self, running: Iterable[_Sent]) -> str | None:
        """Left to itself, Dask would fill one worker's threads, where tasks only take turns."""
        load = Counter(sent.worker for sent in running)
        worker = min(self._heartbeats, key=load.__getitem__, default=None)
        return worker if worker and load[worker] < TASKS_PER_WORKER else None

    def _submit(self, task: Task, worker: str) -> Any:
        # A task may wait its turn, and each machine has its own clock: all go by the scheduler's.
        ends_at = task.ends_at + self._clock_lead_s
        call = cloudpickle.dumps(replace(task, shared=None, ends_at=ends_at))
        placing = {"workers": [worker], "allow_other_workers": True}  # should that one die
        return self._client.submit(_relay, call, task.shared, self._preload, pure=False, **placing)

    def _events(self, reported: Any, whole: Any) -> list[object]:
        from distributed import KilledWorker

        try:
            *events, ended = reported.result(timeout=FETCH_TIMEOUT_S)
        except (KilledWorker, ImportError, ChildProcessError) as error:
            return [Ended(Failure("failed", describe(error)))]
        if ended.kept:
            ended = replace(ended, kept=self._client.submit(itemgetter(1), whole))
        return [*events, ended]


class _ChildWorker:
    """A Dask worker's child process, and its copies of the values last shared with it."""

    KEPT_FILES = 4

    def __init__(self, cores: int, preload: Sequence[str]) -> None:
        self._local = LocalExecutor(1, cores, preload, _THREAD_LIMITS)
        self._paths: dict[str, Path] = {}
        self.turns = ThreadPoolExecutor(1)
        self.turns.submit(self._local.start_workers, 1)
        atexit.register(self._local.close)

    def run(self, task: Task, shared: _Stored | None) -> tuple[list[object], _Stored | None]:
        path = shared and str(self._path_of(shared))
        events = [event for _, event in self._local.run([replace(task, shared=path)])]
        kept = events[-1].kept if isinstance(events[-1], Ended) else None
        if kept is None:
            return events, None
        stored = _Stored(uuid.uuid4().hex, Path(str(kept)).read_bytes())
        self._local.release(kept)
        return events, stored

    def _path_of(self, shared: _Stored) -> Path:
        if shared.name not in self._paths:
            if len(self._paths) == self.KEPT_FILES:
                self._local.release(self._paths.pop(next(iter(self._paths))))
            path = self._local.scratch.new_path()
            path.write_bytes(shared.content)
            self._paths[shared.name] = path
        return self._paths[shared.name]


_child_worker = cache(_ChildWorker)
_opening = threading.Lock()


def _start_child(preload: tuple[str, ...], dask_worker: Any) -> None:
    with _opening:
        _child_worker(dask_worker.state.nthreads, preload)


def _relay(
    call: bytes, shared: _Stored | None, preload: tuple[str, ...]
) -> tuple[list[object], _Stored | None]:
    from distributed import get_worker

    with _opening:
        child = _child_worker(get_worker().state.nthreads, preload)
    task = cloudpickle.loads(call)
    left_s = task.ends_at - (time() + get_worker().scheduler_delay)
    task = replace(task, ends_at=monotonic() + left_s)
    return child.turns.submit(child.run, task, shared).result()
