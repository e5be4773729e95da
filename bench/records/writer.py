"""Writing a run folder, so that a kill or a full disk loses nothing that had finished."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from bench.errors import InputError
from bench.records.ownership import RUN_FILES, check_replaceable, check_unused, further_files_in
from bench.records.run import Run
from bench.records.schema import AnyRecord
from bench.records.store import PREDICTIONS, RECORDS, StoredArray, load_run, whole_lines

_LOCK = ".fitbench.lock"


class RunWriter:
    """Appends records, unbuffered, to the folder and to `run`."""

    def __init__(self, run: Run, closing: ExitStack) -> None:
        self.run, self._closing = run, closing
        self._files: dict[str, FileIO] = {}
        self._array_keys: set[str] = set()

    def add(self, *records: AnyRecord | StoredArray) -> None:
        for record in records:
            if not isinstance(record, StoredArray):
                self._append(RECORDS, record)
                self.run.add(record)
            elif record.key not in self._array_keys:
                self._append(PREDICTIONS, record)
                self._array_keys.add(record.key)

    def _append(self, name: str, value: object) -> None:
        if name not in self._files:
            path = self.run.folder / name
            self._files[name] = self._closing.enter_context(FileIO(path, "a"))
            self._files[name].truncate(_whole_length(path))
        line = _line(value)
        while line:
            line = line[self._files[name].write(line) :]


@contextmanager
def open_run(folder: Path) -> Iterator[RunWriter]:
    """Lock the folder, and load the run that it holds, if any."""
    with ExitStack() as closing:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / _LOCK).acquire(blocking=False)
        except Timeout:
            raise InputError(f"{folder} is in use by another run; choose another --out") from None
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}") from None
        closing.callback(_tidy, folder)
        closing.enter_context(lock)
        check_replaceable(folder, RUN_FILES)
        records = folder / RECORDS
        resumes = records.is_file() and _whole_length(records)
        if not resumes:  # such as a report whose records are gone
            names = (*RUN_FILES, *further_files_in(folder))
            check_unused(folder, [name for name in names if name != RECORDS])
        yield RunWriter(load_run(folder) if resumes else Run(folder), closing)


def _line(value: object) -> bytes:
    try:
        return msgspec.json.encode(value) + b"\n"
    except UnicodeEncodeError:  # a lone surrogate, from a path or a user's model
        text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "replace") + b"\n"


def _whole_length(path: Path) -> int:
    with path.open("rb") as file:
        return sum(map(len, whole_lines(file)))


def _tidy(folder: Path) -> None:
    with suppress(OSError):
        (folder / _LOCK).unlink(missing_ok=True)
