"""Choosing the split that a table calls for. docs/splits.md has the rules."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.dataset.copies import copied_rows
from bench.dataset.roles import Roles
from bench.dataset.split_keys import group_codes, split_keys
from bench.dataset.subject_names import is_named
from bench.dataset.subjects import Subject, find_subjects
from bench.dataset.times import Typed, find_dates
from bench.errors import InputError
from bench.read.columns import Column
from bench.read.source import Source
from bench.splits import Split, numbered
from bench.suite.schema import Experiment

FOLDS = 5
MIN_FOLD_ROWS = 4
TEST = 0.2
# What one split's test rows need, to do without folds.
MIN_TEST_ROWS = 6000
MIN_TEST_RARE_ROWS = 300  # beyond the commonest class
MIN_TEST_GROUPS = 100


class SplitChooser:
    """For one target. `features` and `y` hold the source's `kept` rows."""

    def __init__(
        self,
        source: Source,
        experiment: Experiment,
        roles: Roles,
        typed: Typed,
        features: Mapping[str, Column],
        y: NDArray[Any],
        kept: NDArray[np.bool_],
        rows: int | None,
    ) -> None:
        self.source, self.typed, self.features, self.y, self.kept = source, typed, features, y, kept
        self.asked = experiment.split
        taken = roles.target, roles.weight, roles.group
        self.names = [name for name in source.columns if name not in taken]
        limit = min(rows or len(y), experiment.max_rows or len(y), len(y))
        self.holdout = holdout = experiment.select.holdout
        self.searched = limit / len(y) * (1 - holdout.test if holdout else 1)  # share of the rows
        self.split = replace(self.asked, auto=False)
        self.reasons: list[tuple[str, str]] = []  # each with the option that overrules it

    def choose(self) -> tuple[Split, str]:
        """The split, and why."""
        if self.asked.column:
            return self.split, f"The suite splits the rows by the column {self.asked.column}."
        dates = []
        if self.asked.time is None:
            dates = find_dates(self.source, self.names, self.typed, self.kept)
        for date in (date for date in dates if date.is_sure):
            if self._adopt(time=date.name, shuffles=None, check_time=None):
                why = f"the file is in order of {date.name}, so models train on the past"
                self.reasons.append((why, "--time none"))
                break
        if self.asked.group is None:
            self._choose_group()
        if not self.split.time_column and (self.asked.group is None or self.asked.group_column):
            self._choose_copies()
        if dates and not (self.split.time or self.split.check_time):
            name = dates[0].name
            if self._adopt(check_time=name):
                why = f"time may matter, so the best model is also tested on later rows by {name}"
                self.reasons.append((why, f"--time {name}"))
        split = self._sized(replace(self.split, sort_rows=not self.split.time_column))
        self._check_folds(split)
        return split, self._reason(split)

    def _check_folds(self, split: Split) -> None:
        """A class with fewer rows than folds is never tested, and one class alone says nothing."""
        if not self.asked.folds or self.y.dtype.kind != "i" or split.group_key or split.time_key:
            return
        if 2 <= (rows := int(np.sort(np.bincount(self.y))[-2])) < self.asked.folds:
            raise InputError(
                f"{self.asked.folds:,} folds are too many: the second commonest class has {rows:,} "
                f"rows, so use at most --folds {rows}"
            )

    def _choose_group(self) -> None:
        names = [name for name in self.names if [name] != [*self.features]]
        subjects = find_subjects(self.source, names, self.typed, self.features, self.y, self.kept)
        for subject in subjects[:3]:
            if self._adopt_subject(subject):
                return

    def _adopt_subject(self, subject: Subject) -> bool:
        name = subject.name
        # The future has the same shops and aircraft as the past; only a name says otherwise.
        is_sure = subject.is_sure and (is_named(name) or not self.split.time_column)
        if is_sure and self._adopt(group=name, check_group=None):
            why = f"the column {name} identifies {subject.count:,} subjects, {subject.why}"
            self.reasons.append((f"{why}, so each stays on one side", "--group none"))
            return True
        if self.split.check_group or not self._adopt(check_group=name):
            return False
        why = f"the column {name} may identify subjects, so the best model is also scored by it"
        self.reasons.append((why, f"--group {name}"))
        return True

    def _choose_copies(self) -> None:
        groups = None
        if name := self.split.group_column:
            groups = group_codes(self.source.columns[self.source.resolve(name)])[self.kept]
        copies = 0 if self.split.copies else copied_rows(self._values(self.split), self.y, groups)
        if copies and self._adopt(copies=True):
            why = f"{copies:,} rows are copies of others, too many for chance, and stay with them"
            self.reasons.append((why, "--group none"))

    def _adopt(self, **changes: Any) -> bool:
        """Makes the changes, unless some split could then not be made, or would be of no use."""
        changed = replace(self.split, **changes)
        keys = self._keys(changed)
        sized, y = self._sized(changed, keys), self.y
        try:
            if self.holdout and (sized.group_key or sized.time_key):
                outer = sized.for_holdout(self.holdout.test).splitter
                searched, _ = outer.indices(y, keys, self.holdout.seeds[0], 0)
                y, keys = y[searched], keys[searched]
            for split in (sized, *map(sized.for_phase, sized.checks)):
                splitter = split.splitter
                for index in range(splitter.count if split.group_key or split.time_key else 0):
                    train, test = splitter.indices(y, keys, split.seeds[0], index)
                    if not _are_usable(y[train], y[test]):
                        return False
        except ValueError:
            return False
        self.split = changed
        return True

    def _sized(self, split: Split, keys: Any = None) -> Split:
        """With folds or a test share, unless it has one."""
        if split.folds or split.test or split.shuffles:
            return split
        keys = self._keys(split) if keys is None else keys
        rows = self.searched * len(self.y)
        is_large, most = TEST * rows >= MIN_TEST_ROWS, [rows / MIN_FOLD_ROWS]
        if self.y.dtype.kind == "i":
            counts = np.sort(np.bincount(self.y)) * self.searched
            is_large &= TEST * counts[:-1].sum() >= MIN_TEST_RARE_ROWS
            most.append(counts[-2])  # a class with fewer rows than folds is never tested
        if split.group_key:
            count = int(numbered(keys[split.group_key]).max()) + 1
            is_large &= TEST * count >= MIN_TEST_GROUPS
            most.append(count)
        if split.time_key and not is_large:
            times = keys[split.time_key]
            most.append(len(np.unique(times[~np.isnan(times)])) - 1)
        if is_large:
            return replace(split, test=TEST)
        return replace(split, folds=max(int(min(FOLDS, *most)), 2))

    def _keys(self, split: Split) -> Any:
        return split_keys(split, self.source, self.typed, self._values(split), self.kept)

    def _values(self, split: Split) -> list[Any]:
        """Of the columns that stay features under `split`."""
        return [each.values for name, each in self.features.items() if name != split.group]

    def _reason(self, split: Split) -> str:
        if self.asked.folds or self.asked.test or self.asked.shuffles:
            size = "The number of splits is as given."
        elif split.folds:
            size = "One split would be too noisy, so there are folds; --folds sets how many."
        else:
            size = "There are enough rows for one split; --folds cross-validates instead."
        if not self.reasons:
            return size
        whys = "; ".join(why for why, _ in self.reasons)
        options = " or ".join(dict.fromkeys(option for _, option in self.reasons))
        return f"{whys[0].upper()}{whys[1:]}; {options} overrules that. {size}"


def _are_usable(train: NDArray[Any], test: NDArray[Any]) -> bool:
    """Whether the targets are not lopsided, and the tested classes were mostly learnt."""
    if min(len(train), len(test)) < 2 or len(test) > 2 * len(train):
        return False
    return train.dtype.kind != "i" or bool(np.isin(test, train).mean() > 0.5)
