"""A suite's [split], and the kind of split that its keys ask for."""

from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from bench.errors import InputError
from bench.read.names import loosen, normalize
from bench.splits.grouped import Grouped
from bench.splits.plain import KFold, Predefined, Shuffled
from bench.splits.splitter import Splitter
from bench.splits.timed import Timed

SEED_LIMIT = 2**32
Share: TypeAlias = Annotated[float, Meta(gt=0, lt=1)]
Seeds: TypeAlias = Annotated[
    tuple[Annotated[int, Meta(ge=0, lt=SEED_LIMIT)], ...], Meta(min_length=1)
]
Name: TypeAlias = Annotated[str, Meta(pattern=r"\S")]

CHECK_FOLDS = 3
# Those that a key of their own asks for. Groups and time go with the first two.
SPLITTERS: tuple[type[Splitter], ...] = (Shuffled, KFold, Predefined)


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
                given = repr(name) if isinstance(name, str) else f"a {type(name).__name__}"
                raise InputError(f"{option} takes a column's name or none, not {given}")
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
