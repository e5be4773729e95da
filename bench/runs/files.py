"""Reading a run folder."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from bench.errors import InputError
from bench.runs.records import FORMAT_VERSION, AnyRecord, Case, Config, Fold, Problem, Start
from bench.runs.run import Run

RECORDS = "records.jsonl"
PREDICTIONS = "predictions.jsonl"


class _Versioned(msgspec.Struct):
    format_version: int


class StoredArray(msgspec.Struct, array_like=True):
    """A line of the predictions file."""

    key: str
    dtype: str
    data: str  # zlib, then base 64

    @classmethod
    def of(cls, key: str, array: NDArray[Any]) -> "StoredArray":
        if array.dtype.kind == "i" and array.max() < 256:
            array = array.astype(np.uint8)  # class codes: a quarter of the bytes to compress
        packed = zlib.compress(array.tobytes(), 1)
        return cls(key, array.dtype.str, base64.b64encode(packed).decode())

    def array(self) -> NDArray[Any]:
        array = np.frombuffer(zlib.decompress(base64.b64decode(self.data)), self.dtype)
        return array.astype(np.int32) if array.dtype == np.uint8 else array


def array_key(problem: Problem, fold: Fold, of: Config | int) -> str:
    """Names a configuration's predictions or, given a row count, the true values."""
    parts = *astuple(problem), *astuple(fold), of.key if isinstance(of, Config) else of
    identity = msgspec.json.encode(parts)
    return hashlib.blake2b(identity, digest_size=12).hexdigest()


def whole_lines(file: BinaryIO) -> Iterator[bytes]:
    """Leaves out a last line that a kill or a full disk cut short."""
    return (line for line in file if line.endswith(b"\n"))


def load_run(folder: Path) -> Run:
    path = folder / RECORDS
    if not path.is_file():
        inner = sorted(str(found.parent) for found in folder.glob(f"*/{RECORDS}"))
        hint = f"; did you mean {' or '.join(inner[:3])}?" if inner else ""
        raise InputError(f"{folder} is not a run: it has no {RECORDS}{hint}")
    run, decoder = Run(folder), msgspec.json.Decoder(AnyRecord)
    with path.open("rb") as file:
        for number, line in enumerate(whole_lines(file), 1):
            try:
                if number == 1:
                    _check_version(path, msgspec.json.decode(line, type=_Versioned).format_version)
                record = decoder.decode(line)
                _check_fits(run, record)
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise InputError(f"{path} is damaged at line {number}: {error}") from None
            run.add(record)
    if not run.starts:
        raise InputError(f"{path} is damaged: it has no whole record")
    return run


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version} and this fitbench reads up to "
            f"{FORMAT_VERSION}; upgrade fitbench"
        )


def _check_fits(run: Run, record: AnyRecord) -> None:
    if not run.starts and not isinstance(record, Start):
        raise msgspec.DecodeError("the first record is not a start")
    if isinstance(record, Case) and record.problem not in run.tables:
        raise msgspec.DecodeError("a case has no table record")


class Predictions:
    """A run's test predictions, read on demand. The file is optional, so any may be None."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / PREDICTIONS
        self._offsets: dict[str, int] = {}
        if self._path.is_file():
            with self._path.open("rb") as file:
                offset = 0
                for line in whole_lines(file):
                    self._offsets[line[2 : line.find(b'"', 2)].decode("latin-1")] = offset
                    offset += len(line)

    def predicted(self, case: Case) -> NDArray[Any] | None:
        return self._read(array_key(case.problem, case.fold, case.config))

    def truth(self, case: Case) -> NDArray[Any] | None:
        return self._read(array_key(case.problem, case.fold, case.config.rows))

    def _read(self, key: str) -> NDArray[Any] | None:
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            try:
                return msgspec.json.decode(file.readline(), type=StoredArray).array()
            except (ValueError, TypeError, zlib.error, msgspec.DecodeError) as error:
                raise InputError(f"{self._path} is damaged ({error}); delete it") from None
