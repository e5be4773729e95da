"""The time left in a sweep."""

from collections import defaultdict
from collections.abc import Hashable
from time import monotonic

# The cases that have ended say little about the harness's pace until they have taken this long.
SETTLING_S = 1.0


class Forecast:
    """Of one stage and those after it. Each kind of job is corrected by its own finished jobs."""

    def __init__(self) -> None:
        self.later = 0.0  # the work not yet planned, as a multiple of that which is
        self._began = monotonic()
        self._planned: dict[Hashable, float] = defaultdict(float)
        self._done: dict[Hashable, float] = defaultdict(float)  # as planned
        self._taken: dict[Hashable, float] = defaultdict(float)

    def plan(self, kind: Hashable, seconds: float) -> None:
        self._planned[kind] += seconds

    def finish(self, kind: Hashable, planned_s: float, taken_s: float | None) -> None:
        """A job that was not measured is forgotten."""
        if taken_s is None:
            self._planned[kind] -= planned_s
        else:
            self._done[kind] += planned_s
            self._taken[kind] += taken_s

    @property
    def left_s(self) -> float:
        done, taken = sum(self._done.values()), sum(self._taken.values())
        usual = (taken + SETTLING_S) / (done + SETTLING_S)
        waiting = sum(
            (planned - self._done[kind]) * (self._taken[kind] / self._done[kind])
            if self._done[kind]
            else planned * usual
            for kind, planned in self._planned.items()
        )
        # Below 1 on a cluster. Jobs under way count as waiting, so their time so far is not pace.
        pace = min((monotonic() - self._began + SETTLING_S) / (taken + SETTLING_S), 1.5)
        return pace * (waiting + self.later * (waiting + taken))
