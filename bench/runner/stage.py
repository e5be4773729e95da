"""A batch of cases that the search strategy wants before it decides on more."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from bench.records.schema import Config, Fold

Wanted: TypeAlias = tuple[Config, Fold]


@dataclass(frozen=True)
class Stage:
    cases: Iterable[Wanted] = ()
    count: int = 0  # at most; a large grid's cases are made only as they are wanted
    later: float = 0  # about how much work will follow, as a multiple of this stage's
    in_order: bool = False  # they come most needed first; otherwise the cheapest run first
    share: float = 1  # of the time left, after which its cases are cut
    cut: Sequence[Wanted] = ()  # wanted too, but there is no time for them

    @classmethod
    def of(cls, cases: Iterable[Wanted], **rest: Any) -> Self:
        listed = list(cases)
        return cls(listed, len(listed), **rest)
