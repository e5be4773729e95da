"""The parent's side of one worker process."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

import bench
from bench.workers.accelerators import plain_environment
from bench.workers.descendants import kill_with_descendants, start_watchdog
from bench.workers.threads import thread_variables
from bench.workers.worker import EVENTS_FOLLOW

GONE = "gone"
# Most of a GPU kernel's compile time goes on CuPy's headers, which a process can parse once and
# keep in 500 MB of temporary files. Nothing compiles if those, for four processes, do not fit.
HEADERS_BYTES = 3 << 30
# Dask sets it, even in the process that starts a cluster. Each large array then costs page faults.
_SLOW_ALLOCATION = "MALLOC_TRIM_THRESHOLD_"


class WorkerProcess:
    """Started afresh and never forked, so it is safe with CUDA, threads and notebooks.

    Each of its events goes to `deliver`, from another thread; the last is GONE. Its temporary
    files go beside `log` and are removed for it, since a process that is killed cannot do so.
    """

    def __init__(
        self,
        preload: Sequence[str],
        log: Path,
        deliver: Callable[["WorkerProcess", object], None],
        unset: Collection[str] = (),
    ) -> None:
        self._log, self._temporary = log, log.with_suffix(".tmp")
        self._temporary.mkdir()
        has_room = shutil.disk_usage(self._temporary).free >= HEADERS_BYTES
        # With -P and our own path, a user's random.py or bench.py shadows nothing more than here.
        folders = map(os.path.abspath, [*sys.path, str(Path(bench.__file__).parents[1])])
        ours = {"PYTHONPATH": os.pathsep.join(folders), "TMPDIR": str(self._temporary)}
        environment = {"CUPY_NVRTC_USE_PCH": str(int(has_room))} | plain_environment()
        environment |= thread_variables() | ours
        for name in (_SLOW_ALLOCATION, *unset):
            environment.pop(name, None)
        with log.open("wb") as errors:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "bench.workers.worker", *preload],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                # Ctrl-C is for the parent to handle, on POSIX and on Windows.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        is_posix = os.name == "posix"
        self._watchdog = start_watchdog(self._process.pid, environment) if is_posix else None
        self._killed = False
        self._requests = cast(IO[bytes], self._process.stdin)
        threading.Thread(target=self._relay, args=(deliver,), daemon=True).start()

    def send(self, request: object) -> None:
        with suppress(OSError):  # if it has died, GONE is on its way
            self._requests.write(pickle.dumps(request))
            self._requests.flush()

    def kill(self) -> None:
        if not self._killed:  # its id may since have gone to another process
            self._killed = True
            kill_with_descendants(self._process.pid)
            if self._watchdog:
                self._watchdog.kill()
                self._watchdog.communicate()
            self._process.wait()
        with suppress(OSError):
            self._requests.close()
        shutil.rmtree(self._temporary, ignore_errors=True)

    def cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self.kill()
        status = self._process.returncode
        cause = f"exit status {status}"
        if status < 0:
            cause = signal.strsignal(-status) or f"signal {-status}"
            cause += ", most likely for lack of memory" if -status == signal.SIGKILL else ""
        with self._log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 300))
            last_output = log.read().decode(errors="replace").strip().splitlines()[-1:]
        return "; its last output: ".join([f"the worker died ({cause})", *last_output])

    def _relay(self, deliver: Callable[["WorkerProcess", object], None]) -> None:
        with cast(IO[bytes], self._process.stdout) as events, suppress(Exception):
            next(line for line in events if line.endswith(EVENTS_FOLLOW))
            while True:
                deliver(self, pickle.load(events))
        deliver(self, GONE)
