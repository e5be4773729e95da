"""Every kind of split. A new one is a key of `Split` and a `Splitter`; docs/splits.md has them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from itertools import islice
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace
from numpy.typing import NDArray

from bench.errors import InputError
from bench.read.names import loosen, normalize
from bench.read.phrases import counted

SEED_LIMIT = 2**32
Rows: TypeAlias = NDArray[np.intp]
Clusters: TypeAlias = NDArray[np.int32]
Share: TypeAlias = Annotated[float, Meta(gt=0, lt=1)]
Seeds: TypeAlias = Annotated[
    tuple[Annotated[int, Meta(ge=0, lt=SEED_LIMIT)], ...], Meta(min_length=1)
]
Name: TypeAlias = Annotated[str, Meta(pattern=r"\S")]

DEFAULT_TEST = 0.3
CHECK_FOLDS = 3
WINDOWED_SHARE = 0.5  # of the rows, the latest: what the folds of a time split test between them
TESTED_SUBJECTS = 3  # by group and time, one in this many of those on both sides of the cut
TIME_BLOCKS = 10, 20
ROWS_A_BLOCK = 50


class Split(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A suite's [split]. At most one of test, folds and column."""

    test: Share | None = None
    folds: Annotated[int, Meta(ge=2)] | None = None
    column: str | None = None  # its cells say "train" or "test"
    shuffles: Annotated[int, Meta(ge=1)] | None = None  # with test: the splits for each seed
    seeds: Seeds = (0,)
    stratify: bool = True
    group: Name | None = None  # rows that are equal in this column stay on one side; or "none"
    time: Name | None = None  # train on its past; or "year,month,day"; or "none"
    copies: bool = False  # rows with equal features stay on one side
    check_group: Name | None = None  # the best model is also scored with this as `group`
    check_time: Name | None = None  # and with this as `time`
    sort_rows: bool = False  # by their content, so that the file's order changes nothing
    auto: bool = False  # choose for the data whatever the other keys leave open

    @property
    def splitter(self) -> "Splitter":
        """Raises InputError if the keys contradict each other."""
        named = [kind for kind in SPLITTERS if getattr(self, kind.key) is not None]
        if len(named) > 1:
            raise InputError(f"[split] takes only one of {named[0].key} and {named[1].key}")
        if self.shuffles and named not in ([], [Shuffled]):
            raise InputError(f"split.shuffles goes with test, not {named[0].key}")
        if self.column is not None and (self.group_key or self.time_key or self.checks):
            raise InputError("split.column sets every row's side, so it takes no groups or time")
        if self.time_key:
            return Timed(self)
        return Grouped(self) if self.group_key else (named[0] if named else Shuffled)(self)

    @property
    def group_column(self) -> str | None:
        return _column(self.group)

    @property
    def time_column(self) -> str | None:
        return _column(self.time)

    @property
    def group_key(self) -> str:
        """The field of a table's `split_keys` with each row's group, or -1; "" if it needs none."""
        column = self.group_column and f"group {loosen(self.group_column)}"
        return (column or "") + ("\0copies" if self.copies else "")

    @property
    def time_key(self) -> str:
        """The field with each row's time, or NaN; "" if it needs none."""
        return f"time {loosen(self.time_column)}" if self.time_column else ""

    @property
    def checks(self) -> list[str]:
        """The phases in which the best model is scored another way."""
        named = {"by_group": self.check_group, "by_time": self.check_time}
        return [phase for phase, name in named.items() if _column(name)]

    def for_phase(self, phase: str) -> "Split":
        """A check adds its column to what this split respects. Any other phase has this split."""
        if phase not in self.checks:
            return self
        plain = replace(self, check_group=None, check_time=None)
        if phase == "by_group":
            return replace(plain, group=self.check_group)
        return replace(plain, time=self.check_time, shuffles=None, folds=self.folds and CHECK_FOLDS)

    def for_holdout(self, test: float) -> "Split":
        """One split that holds out the share `test`, with the same groups and time."""
        return Split(
            test=test,
            stratify=self.stratify,
            group=self.group,
            time=self.time,
            copies=self.copies,
            sort_rows=self.sort_rows,
        )

    def with_options(
        self,
        folds: int | None = None,
        seed: int | None = None,
        group: str | None = None,
        time: str | None = None,
    ) -> "Split":
        """With --folds, --seed, --group and --time, where they are given."""
        split = self
        if folds is not None:
            if not _is_whole(folds) or folds < 2:
                raise InputError(f"--folds takes a whole number from 2, not {folds!r}")
            split = replace(split, folds=int(folds), test=None, shuffles=None, column=None)
        if seed is not None:
            if not _is_whole(seed) or not 0 <= seed < SEED_LIMIT:
                raise InputError(
                    f"--seed takes a whole number from 0 to {SEED_LIMIT - 1}, not {seed!r}"
                )
            shift = int(seed) - self.seeds[0]
            split = replace(split, seeds=tuple((s + shift) % SEED_LIMIT for s in self.seeds))
        for option, name in (("--group", group), ("--time", time)):
            if name is not None and not (isinstance(name, str) and name.strip()):
                raise InputError(f"{option} takes a column or none, not {name!r}")
            if _column(name) and split.column is not None:
                raise InputError(
                    f"this suite is split by its column {split.column!r}; {option} needs --folds"
                )
        if group is not None:
            copies = split.copies and bool(_column(group))
            split = replace(split, group=group, check_group=None, copies=copies)
        if time is not None:
            shuffles = None if _column(time) else split.shuffles
            split = replace(split, time=time, check_time=None, shuffles=shuffles)
        return split


def _column(name: str | None) -> str | None:
    return None if name is None or normalize(name) == "none" else name


def _is_whole(number: object) -> bool:
    return isinstance(number, int | np.integer) and not isinstance(number, bool)


class Splitter(ABC):
    """A kind of split, with a suite's settings. Each kind sets these attributes when it is made."""

    key: ClassVar[str]  # the key of [split] that asks for it
    allows_holdout: ClassVar[bool] = True
    description: str  # such as "3 splits with 30% held out"
    overlap: float | None  # test rows over training rows; None if every split tests the same rows
    count: int = 1  # of splits for each seed
    column: str | None = None  # the one that says each row's side
    min_class_rows: int = 0  # a class with fewer stays in training; 0 if none does

    def __init__(self, split: Split) -> None:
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


class Grouped(Splitter):
    """The folds or shuffles of a plain split, made of whole groups."""

    key = "group"

    def __init__(self, split: Split) -> None:
        plain = KFold(split) if split.folds else Shuffled(split)
        super().__init__(plain.split)
        self.count, self.overlap = plain.count, plain.overlap
        self.description = f"{plain.description}, {_sides(split)}"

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
        return _sides_of(y, ~is_test, is_test)

    def curve_order(self, rows: int, keys: Any, seed: int) -> Rows:
        """A group at a time: more data would be more subjects."""
        groups = self.clusters(keys)
        turn = np.random.default_rng(seed).permutation(int(groups.max()) + 1)
        return np.argsort(turn[groups], kind="stable")

    def clusters(self, keys: Any) -> Clusters:
        return numbered(keys[self.split.group_key])


class Timed(Splitter):
    """Trains on the past. Index 0 is the latest window. A row with no time is on neither side."""

    key = "time"

    def __init__(self, split: Split) -> None:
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
            self.description += f", {_sides(split)}"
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
        return _sides_of(y, is_train, is_test)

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


def _sides(split: Split) -> str:
    kept = [split.group_column, "set of copies" if split.copies else None]
    return f"each {' and '.join(filter(None, kept))} on one side"


def _sides_of(
    y: NDArray[Any], is_train: NDArray[np.bool_], is_test: NDArray[np.bool_]
) -> tuple[Rows, Rows]:
    if y.dtype.kind == "i" and np.ptp(y[is_train]) == 0:
        raise ValueError("the training rows would have only one class")
    return np.flatnonzero(is_train), np.flatnonzero(is_test)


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


# Those that a key of their own asks for. Groups and time go with the first two.
SPLITTERS: tuple[type[Splitter], ...] = (Shuffled, KFold, Predefined)
