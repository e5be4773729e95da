"""What every kind of split provides."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from bench.splits.split import Split

Rows: TypeAlias = NDArray[np.intp]
Clusters: TypeAlias = NDArray[np.int32]

DEFAULT_TEST = 0.3


class Splitter(ABC):
    """A kind of split, with a suite's settings. Each kind sets these attributes when it is made."""

    key: ClassVar[str]  # the key of [split] that asks for it
    allows_holdout: ClassVar[bool] = True
    description: str  # such as "3 splits with 30% held out"
    overlap: float | None  # test rows over training rows; None if every split tests the same rows
    count: int = 1  # of splits for each seed
    column: str | None = None  # the one that says each row's side
    min_class_rows: int = 0  # a class with fewer stays in training; 0 if none does

    def __init__(self, split: "Split") -> None:
        self.split = split

    @property
    def stratifies(self) -> bool:
        return self.split.stratify and self.min_class_rows > 0

    @property
    def scheme(self) -> Hashable:
        """Where two are equal, the same seed and index give the same rows."""
        split = self.split
        sizes = split.test, split.folds, split.column, self.count
        return sizes, split.stratify, split.group_key, split.time_key, split.sort_rows

    def column_keys(self, values: Sequence[str]) -> NDArray[Any]:
        """What `indices` is to be given for each distinct value of `column`."""
        return np.arange(len(values))

    @abstractmethod
    def indices(self, y: NDArray[Any], keys: Any, seed: int, index: int) -> tuple[Rows, Rows]:
        """The training and test rows of one split. Classes are integers, and numbers floats."""

    def curve_order(self, rows: int, keys: Any, seed: int) -> Rows:
        """The order in which a learning curve takes up the training rows, which have `keys`."""
        return np.random.default_rng(seed).permutation(rows)

    def clusters(self, keys: Any) -> Clusters | None:
        """A number from 0 for each test row, shared by those that are not independent."""
        return None


def rows_of_sides(
    y: NDArray[Any], is_train: NDArray[np.bool_], is_test: NDArray[np.bool_]
) -> tuple[Rows, Rows]:
    if y.dtype.kind == "i" and np.ptp(y[is_train]) == 0:
        raise ValueError("the training rows would have only one class")
    return np.flatnonzero(is_train), np.flatnonzero(is_test)
