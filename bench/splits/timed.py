"""Splits that train on the past."""

from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.errors import InputError
from bench.read.phrases import counted
from bench.splits.grouped import describe_groups, numbered
from bench.splits.splitter import DEFAULT_TEST, Clusters, Rows, Splitter, rows_of_sides

if TYPE_CHECKING:
    from bench.splits.split import Split

WINDOWED_SHARE = 0.5  # of the rows, the latest: what the folds of a time split test between them
TESTED_SUBJECTS = 3  # by group and time, one in this many of those on both sides of the cut
TIME_BLOCKS = 10, 20
ROWS_A_BLOCK = 50


class Timed(Splitter):
    """Trains on the past. Index 0 is the latest window. A row with no time is on neither side."""

    key = "time"

    def __init__(self, split: "Split") -> None:
        if split.shuffles:
            raise InputError("split.shuffles does not go with time; use folds")
        if folds := split.folds:
            self.count = folds
            self._window = WINDOWED_SHARE / folds
            self.overlap = self._window / (1 - self._window * (folds + 1) / 2)
            # Further seeds test the same windows, so they must not narrow the interval.
            self.overlap += (1 - 1 / len(set(split.seeds))) / folds
            self.description = f"{folds} periods of {split.time}, each trained on its past"
        else:
            self._window = share = split.test or DEFAULT_TEST
            split = replace(split, test=share)
            self.overlap = share / (1 - share) if split.group_key else None
            self.description = f"the last {100 * share:g}% by {split.time} held out"
        super().__init__(split)
        if split.group_key:
            self.description += f", {describe_groups(split)}"
        if len(split.seeds) > 1:
            self.description += f", with {len(split.seeds)} seeds"

    def indices(self, y: NDArray[Any], keys: Any, seed: int, index: int) -> tuple[Rows, Rows]:
        times = keys[self.split.time_key]
        starts = self._starts(times)
        is_train = times < starts[index]
        is_test = (times >= starts[index]) & (times < (starts[index - 1] if index else np.inf))
        if self.split.group_key:
            # A group on both sides of the cut gives up its rows on one of them.
            groups = numbered(keys[self.split.group_key])
            both = np.intersect1d(groups[is_train], groups[is_test])
            both = np.random.default_rng(seed).permutation(both)
            is_tested = np.arange(len(both)) % TESTED_SUBJECTS == index % TESTED_SUBJECTS
            is_train &= ~np.isin(groups, both[is_tested])
            is_test &= ~np.isin(groups, both[~is_tested])
            if not (is_train.any() and is_test.any()):
                raise ValueError("they are in too few groups to test on later rows of other groups")
        return rows_of_sides(y, is_train, is_test)

    def _starts(self, times: NDArray[np.float64]) -> list[float]:
        """The first time of each window, the latest first."""
        distinct, counts = np.unique(times[~np.isnan(times)], return_counts=True)
        if len(distinct) <= self.count:
            raise ValueError(
                f"they have {counted(len(distinct), 'different time')}, and this split needs "
                f"{self.count + 1}"
            )
        share_from = np.cumsum(counts[::-1])[::-1] / counts.sum()
        starts, end = [], len(distinct)
        for index in range(self.count):
            nearest = int(np.abs(share_from - (index + 1) * self._window).argmin())
            # Each window needs a time of its own, and so does the first training set.
            end = min(max(nearest, self.count - index), end - 1)
            starts.append(float(distinct[end]))
        return starts

    def curve_order(self, rows: int, keys: Any, seed: int) -> Rows:
        """The latest first: more data would be a longer history."""
        shuffled = super().curve_order(rows, keys, seed)
        return shuffled[np.argsort(-keys[self.split.time_key][shuffled], kind="stable")]

    def clusters(self, keys: Any) -> Clusters:
        if self.split.group_key:
            return numbered(keys[self.split.group_key])
        times, (fewest, most) = keys[self.split.time_key], TIME_BLOCKS
        blocks = min(max(len(times) // ROWS_A_BLOCK, fewest), most)
        order = np.argsort(times, kind="stable")
        by_time = numbered(np.searchsorted(times[order], times) * blocks // len(times))
        if by_time.max() + 1 >= fewest / 2:
            return by_time
        # Too few times to show a spread, so equal times are divided.
        return numbered(np.argsort(order) * blocks // len(times))
