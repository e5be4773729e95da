"""Splits that take the rows as independent."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.errors import InputError
from bench.read.names import normalize
from bench.read.phrases import counted
from bench.splits.splitter import DEFAULT_TEST, Rows, Splitter

if TYPE_CHECKING:
    from bench.splits.split import Split


class _Random(Splitter):
    """One of scikit-learn's splitters, so that a user can repeat it."""

    @abstractmethod
    def _sklearn_splitter(self, selection: Any, seed: int, stratify: bool) -> Any: ...

    def indices(self, y: NDArray[Any], keys: Any, seed: int, index: int) -> tuple[Rows, Rows]:
        from sklearn import model_selection

        has_classes = y.dtype.kind == "i"
        too_few = np.bincount(y)[y] < self.min_class_rows if has_classes else np.zeros(len(y), bool)
        shared = np.flatnonzero(~too_few)
        splitter = self._sklearn_splitter(model_selection, seed, self.stratifies and has_classes)
        train, test = next(islice(splitter.split(shared, y[shared]), index, None))
        return np.concatenate([shared[train], np.flatnonzero(too_few)]), shared[test]


class Shuffled(_Random):
    """The first split of a seed is the one that train_test_split makes."""

    key, min_class_rows = "test", 2

    def __init__(self, split: "Split") -> None:
        share, self.count = split.test or DEFAULT_TEST, split.shuffles or 1
        super().__init__(replace(split, test=share))
        self.overlap = share / (1 - share)
        total = counted(self.count * len(split.seeds), "split")
        self.description = f"{total} with {100 * share:g}% held out"

    def _sklearn_splitter(self, selection: Any, seed: int, stratify: bool) -> Any:
        kind = selection.StratifiedShuffleSplit if stratify else selection.ShuffleSplit
        return kind(self.count, test_size=self.split.test, random_state=seed)


class KFold(_Random):
    key = "folds"

    def __init__(self, split: "Split") -> None:
        super().__init__(split)
        self.count = self.min_class_rows = split.folds or 2
        self.overlap = 1 / (self.count - 1)
        repeated = f" for each of {len(split.seeds)} seeds" if len(split.seeds) > 1 else ""
        self.description = f"{self.count} folds{repeated}"

    def _sklearn_splitter(self, selection: Any, seed: int, stratify: bool) -> Any:
        kind = selection.StratifiedKFold if stratify else selection.KFold
        return kind(self.count, shuffle=True, random_state=seed)


class Predefined(Splitter):
    key, overlap, allows_holdout = "column", None, False
    _IS_TEST: ClassVar = {"train": False, "training": False, "test": True, "testing": True}

    def __init__(self, split: "Split") -> None:
        super().__init__(split)
        self.column, self.description = split.column, f"split by the column {split.column}"

    def column_keys(self, values: Sequence[str]) -> NDArray[np.bool_]:
        for value in values:
            if normalize(value) not in self._IS_TEST:
                raise InputError(
                    f"the split column {self.column!r} must say 'train' or 'test', but has "
                    f"{value[:40]!r}"
                )
        return np.array([self._IS_TEST[normalize(value)] for value in values])

    def indices(self, y: NDArray[Any], keys: Any, seed: int, index: int) -> tuple[Rows, Rows]:
        if keys.all() or not keys.any():
            absent = "train" if keys.all() else "test"
            raise ValueError(f"the split column marks no row as {absent!r}")
        return np.flatnonzero(~keys), np.flatnonzero(keys)
