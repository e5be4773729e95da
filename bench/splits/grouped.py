"""Splits that keep each group of rows on one side."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from bench.read.phrases import counted
from bench.splits.plain import KFold, Shuffled
from bench.splits.splitter import DEFAULT_TEST, Clusters, Rows, Splitter, rows_of_sides

if TYPE_CHECKING:
    from bench.splits.split import Split


class Grouped(Splitter):
    """The folds or shuffles of a plain split, made of whole groups."""

    key = "group"

    def __init__(self, split: "Split") -> None:
        plain = KFold(split) if split.folds else Shuffled(split)
        super().__init__(plain.split)
        self.count, self.overlap = plain.count, plain.overlap
        self.description = f"{plain.description}, {describe_groups(split)}"

    @property
    def stratifies(self) -> bool:
        return self.split.stratify

    def indices(self, y: NDArray[Any], keys: Any, seed: int, index: int) -> tuple[Rows, Rows]:
        groups, folds = self.clusters(keys), self.split.folds
        total = int(groups.max()) + 1
        if total < (folds or 2):
            needs = f"{folds} folds need" if folds else "a split needs"
            raise ValueError(f"they are in {counted(total, 'group')}, and {needs} {folds or 2}")
        classes = y if self.stratifies and y.dtype.kind == "i" else np.zeros(len(y), np.int32)
        if folds:
            tested = _dealing_order(groups, classes, folds, np.random.default_rng(seed))
            tested = tested[index::folds]
        else:
            rng, share = np.random.default_rng([seed, index]), self.split.test or DEFAULT_TEST
            count = min(max(round(share * total), 1), total - 1)
            order = _dealing_order(groups, classes, max(round(1 / share), 2), rng)
            tested = order[((np.arange(count) + rng.random()) * total / count).astype(np.intp)]
        is_test = np.isin(groups, tested)
        return rows_of_sides(y, ~is_test, is_test)

    def curve_order(self, rows: int, keys: Any, seed: int) -> Rows:
        """A group at a time: more data would be more subjects."""
        groups = self.clusters(keys)
        turn = np.random.default_rng(seed).permutation(int(groups.max()) + 1)
        return np.argsort(turn[groups], kind="stable")

    def clusters(self, keys: Any) -> Clusters:
        return numbered(keys[self.split.group_key])


def describe_groups(split: "Split") -> str:
    kept = [split.group_column, "set of copies" if split.copies else None]
    return f"each {' and '.join(filter(None, kept))} on one side"


def numbered(codes: NDArray[Any]) -> Clusters:
    """The codes renumbered from 0 with no gaps. Each -1 becomes a group of its own."""
    is_alone = codes < 0
    codes = np.where(is_alone, codes.max() + np.cumsum(is_alone), codes)
    return (np.cumsum(np.bincount(codes) > 0, dtype=np.int32) - 1)[codes]


def _dealing_order(
    groups: Clusters, classes: NDArray[Any], hands: int, rng: np.random.Generator
) -> Rows:
    """The groups in a random order in which every `hands`-th makes a like share of the rows.

    They are sorted by the rarest class that each holds, by its rows of that class and by size, and
    then shuffled within runs of `hands`.
    """
    sizes = np.bincount(groups)
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))[classes]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, groups, rarity)
    rare_rows = np.bincount(groups[rarity == rarest[groups]], minlength=len(sizes))
    order = rng.permutation(len(sizes))
    order = order[np.lexsort((-sizes[order], -rare_rows[order], rarest[order]))]
    positions = np.arange(len(order))
    in_class = positions - np.searchsorted(rarest[order], rarest[order])
    return order[np.argsort(positions - in_class % hands + rng.random(len(order)))]
