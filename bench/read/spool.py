"""A sequence that is kept on disk, so that only one of its items is in memory at a time."""

import pickle
import weakref
from collections.abc import Iterable, Sequence
from tempfile import TemporaryFile
from typing import Any, TypeVar

Item = TypeVar("Item")


class Spool(Sequence[Item]):
    """Its temporary file has no name, and goes with it."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._file, self._starts = TemporaryFile(), list[int]()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        for item in items:
            self._starts.append(self._file.tell())
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        self._file.seek(self._starts[index])
        return pickle.load(self._file)
