"""Reading a run folder."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from bench.errors import InputError
from bench.records.migrations import MIGRATIONS
from bench.records.run import Run
from bench.records.schema import FORMAT_VERSION, AnyRecord, Case

RECORDS = "records.jsonl"
PREDICTIONS = "predictions.jsonl"
_START = re.compile(rb'{\s*"record":\s*"start"')


class StoredArray(msgspec.Struct, array_like=True):
    """A line of the predictions file."""

    key: str
    dtype: str
    data: str  # zlib, then base 64

    @classmethod
    def of(cls, array: NDArray[Any]) -> "StoredArray":
        """The array under a hash of its content, so that equal predictions are stored once."""
        if array.dtype.kind == "i" and 0 <= array.min() <= array.max() < 256:
            array = array.astype(np.uint8)  # class codes: a quarter of the bytes to compress
        packed = zlib.compress(array.tobytes(), 1)
        key = hashlib.blake2b(array.dtype.str.encode() + packed, digest_size=12).hexdigest()
        return cls(key, array.dtype.str, base64.b64encode(packed).decode())

    def array(self) -> NDArray[Any]:
        array = np.frombuffer(zlib.decompress(base64.b64decode(self.data)), self.dtype)
        return array.astype(np.int32) if array.dtype == np.uint8 else array


def whole_lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines, without a last one that a kill or a full disk cut short."""
    return (line for line in file if line.endswith(b"\n"))


def load_run(folder: Path) -> Run:
    path = folder / RECORDS
    if not path.is_file():
        inner = sorted(str(found.parent) for found in folder.glob(f"*/{RECORDS}"))
        hint = f"; did you mean {' or '.join(inner[:3])}?" if inner else ""
        raise InputError(f"{folder} is not a run: it has no {RECORDS}{hint}")
    run, version = Run(folder), FORMAT_VERSION
    decoder = msgspec.json.Decoder(AnyRecord)
    with path.open("rb") as file:
        for number, line in enumerate(whole_lines(file), 1):
            try:
                if _START.match(line):
                    version = int(msgspec.json.decode(line)["format_version"])
                if version > FORMAT_VERSION:
                    break
                current = version == FORMAT_VERSION
                record = decoder.decode(line) if current else _migrated(line, version, run)
                run.add(record)
            except (msgspec.DecodeError, ValueError, LookupError, TypeError) as error:
                # A later release may add a value or a suite key within a format version.
                raise InputError(
                    f"{path} is damaged at line {number}, or needs a newer fitbench: {error}"
                ) from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version} and this fitbench reads up to "
            f"{FORMAT_VERSION}; upgrade fitbench"
        )
    if not run.starts:
        raise InputError(f"{path} is damaged: it has no whole record")
    return run


def _migrated(line: bytes, version: int, run: Run) -> AnyRecord:
    plain = msgspec.json.decode(line, type=dict)
    start = msgspec.structs.asdict(run.start) if run.starts else {}
    for earlier in range(version, FORMAT_VERSION):
        MIGRATIONS[earlier](plain, start)
    return msgspec.convert(plain, AnyRecord)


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

    def array(self, case: Case, name: str) -> NDArray[Any] | None:
        """By its name in `Case.arrays`. One with several columns is flat."""
        return self._read(case.arrays.get(name, ""))

    def _read(self, key: str) -> NDArray[Any] | None:
        if key not in self._offsets:
            return None
        with self._path.open("rb") as file:
            file.seek(self._offsets[key])
            try:
                return msgspec.json.decode(file.readline(), type=StoredArray).array()
            except (ValueError, TypeError, zlib.error, msgspec.DecodeError) as error:
                raise InputError(f"{self._path} is damaged ({error}); delete it") from None


def predictions_of(run: Run) -> Predictions:
    """The run's predictions, indexed again only when their file has changed."""
    path = run.folder / PREDICTIONS
    stat = path.stat() if path.is_file() else None
    return _indexed(run.folder.absolute(), (stat.st_size, stat.st_mtime_ns) if stat else None)


@lru_cache(maxsize=8)
def _indexed(folder: Path, _version: object) -> Predictions:
    return Predictions(folder)
