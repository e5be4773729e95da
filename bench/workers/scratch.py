"""A private temporary folder that a later run clears if this one is killed."""

import shutil
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from filelock import FileLock

_PREFIX = "fitbench-"
_LOCK = "in-use"


class Scratch:
    def __init__(self) -> None:
        _clear_abandoned()
        self._folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self._folder / _LOCK, thread_local=False)
        self._lock.acquire()
        self._serial = count()

    def new_path(self) -> Path:
        return self._folder / str(next(self._serial))

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self._folder, ignore_errors=True)


def _clear_abandoned() -> None:
    """The system frees a lock when its process dies. A folder's first file follows its lock."""
    for first in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/0"):
        with suppress(OSError):  # in use, or another user's
            if (lock := first.with_name(_LOCK)).exists():
                FileLock(lock).acquire(blocking=False).lock.release()
                shutil.rmtree(first.parent)
