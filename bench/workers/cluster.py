"""The same tasks on a Dask cluster.

Each Dask worker runs one task at a time in a child process, through a LocalExecutor, so timeouts
and crashes mean what they mean on one machine. Shared values travel as Dask results.
"""

import atexit
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from io import BytesIO
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

import cloudpickle
import joblib

from bench.errors import InputError, describe
from bench.workers.local import LocalExecutor
from bench.workers.tasks import Ended, Failure, Task

CONNECT_TIMEOUT_S = 20
TASKS_PER_WORKER = 2  # one running and one on its way


@dataclass(frozen=True)
class _Stored:
    name: str
    content: bytes


class ClusterExecutor:
    def __init__(self, address: str, preload: Sequence[str]) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask: pip install ".[dask]"') from None
        try:
            self._client = Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
            self._client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_S)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask cluster answers at {address} ({describe(error)})") from None
        self._preload = tuple(preload)

    def on_every_worker(self, function: Callable[[], object]) -> dict[str, Any]:
        try:
            return self._client.run(function)
        except ImportError as error:
            raise InputError(f"each Dask worker needs fitbench installed ({error})") from None

    def share(self, value: object) -> object:
        joblib.dump(value, content := BytesIO())
        # A task and not a scatter, so that Dask can make it again if its worker dies.
        with warnings.catch_warnings(action="ignore"):
            return self._client.submit(_Stored, uuid.uuid4().hex, content.getvalue(), pure=False)

    def release(self, handle: Any) -> None:
        handle.release()

    def stop_spare_workers(self) -> None:
        """Each Dask worker has only one."""

    def run(
        self, tasks: Iterable[Task], max_per_device: int | None = None
    ) -> Iterator[tuple[Task, object]]:
        from distributed import KilledWorker, as_completed

        waiting, running = iter(tasks), dict[Any, tuple[Task, Any]]()
        completed = as_completed(loop=self._client.loop)
        while True:
            room = TASKS_PER_WORKER * max(len(self._client.nthreads()), 1) - len(running)
            for task in islice(waiting, max(room, 0)):
                call = cloudpickle.dumps(replace(task, shared=None))
                whole = self._client.submit(_relay, call, task.shared, self._preload, pure=False)
                reported = self._client.submit(itemgetter(0), whole)
                running[reported] = task, whole
                completed.add(reported)
            if not running:
                return
            done = next(completed)
            task, whole = running.pop(done)
            try:
                *events, ended = done.result()
            except (KilledWorker, ImportError, ChildProcessError) as error:
                events, ended = [], Ended(Failure("failed", describe(error)))
            if ended.kept:
                ended = replace(ended, kept=self._client.submit(itemgetter(1), whole))
            yield from ((task, event) for event in (*events, ended))

    def close(self) -> None:
        self._client.close()


class _ChildWorker:
    """A Dask worker's child process, and its copies of the values last shared with it."""

    KEPT_FILES = 4

    def __init__(self, cores: int, preload: Sequence[str]) -> None:
        self._local = LocalExecutor(1, cores, preload)
        self._paths: dict[str, Path] = {}
        # One lasting thread: tasks take turns, and a child dies with the thread that started it.
        self.turns = ThreadPoolExecutor(1)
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


def _relay(
    call: bytes, shared: _Stored | None, preload: tuple[str, ...]
) -> tuple[list[object], _Stored | None]:
    from distributed import get_worker

    with _opening:
        child = _child_worker(get_worker().state.nthreads, preload)
    return child.turns.submit(child.run, cloudpickle.loads(call), shared).result()
