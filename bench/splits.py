"""Every kind of split. A new one is a key of `Split` and a `Splitter` in SPLITTERS."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.errors import InputError
from bench.read.names import normalize
from bench.read.phrases import counted

Rows: TypeAlias = NDArray[np.intp]
Share: TypeAlias = Annotated[float, Meta(gt=0, lt=1)]
Seeds: TypeAlias = Annotated[tuple[Annotated[int, Meta(ge=0, lt=2**32)], ...], Meta(min_length=1)]


class Split(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A suite's [split]. At most one of test, folds and column."""

    test: Share | None = None
    folds: Annotated[int, Meta(ge=2)] | None = None
    column: str | None = None  # its cells say "train" or "test"
    shuffles: Annotated[int, Meta(ge=1)] | None = None  # with test: the splits for each seed
    seeds: Seeds = (0,)
    stratify: bool = True

    @property
    def splitter(self) -> "Splitter":
        """Raises InputError if the keys contradict each other."""
        named = [kind for kind in SPLITTERS if getattr(self, kind.key) is not None]
        if len(named) > 1:
            raise InputError(f"[split] takes only one of {named[0].key} and {named[1].key}")
        if self.shuffles and named not in ([], [Shuffled]):
            raise InputError(f"split.shuffles goes with test, not {named[0].key}")
        return (named[0] if named else Shuffled)(self)


class Splitter(ABC):
    """A kind of split, with a suite's settings. Each kind sets these attributes when it is made."""

    key: ClassVar[str]  # the key of [split] that asks for it
    allows_holdout: ClassVar[bool] = True
    description: str  # such as "3 splits with 30% held out"
    overlap: float | None  # test rows over training rows; None if every split tests the same rows
    count: int = 1  # of splits for each seed
    column: str | None = None  # the one that it goes by, which is then no feature
    min_class_rows: int = 0  # a class with fewer stays in training; 0 if it ignores classes

    def __init__(self, split: Split) -> None:
        self.split = split

    @property
    def stratifies(self) -> bool:
        return self.split.stratify and self.min_class_rows > 0

    @property
    def scheme(self) -> Hashable:
        """Where two are equal, the same seed and index give the same rows."""
        return self.key, getattr(self.split, self.key), self.count, self.split.stratify

    def column_keys(self, values: Sequence[str]) -> NDArray[Any]:
        """What `indices` is to be given for each distinct value of `column`."""
        return np.arange(len(values))

    @abstractmethod
    def indices(self, y: NDArray[Any], keys: Any, seed: int, index: int) -> tuple[Rows, Rows]:
        """The training and test rows of one split. Classes are integers, and numbers floats."""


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

    def __init__(self, split: Split) -> None:
        share, self.count = split.test or 0.3, split.shuffles or 1
        super().__init__(replace(split, test=share))
        self.overlap = share / (1 - share)
        total = counted(self.count * len(split.seeds), "split")
        self.description = f"{total} with {100 * share:g}% held out"

    def _sklearn_splitter(self, selection: Any, seed: int, stratify: bool) -> Any:
        kind = selection.StratifiedShuffleSplit if stratify else selection.ShuffleSplit
        return kind(self.count, test_size=self.split.test, random_state=seed)


class KFold(_Random):
    key = "folds"

    def __init__(self, split: Split) -> None:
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

    def __init__(self, split: Split) -> None:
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


SPLITTERS: tuple[type[Splitter], ...] = (Shuffled, KFold, Predefined)
