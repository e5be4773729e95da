"""The time left in a sweep."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from time import monotonic

# The cases that have ended say little about the harness's pace until they have taken this long.
SETTLING_S = 1.0
# A job that is expected to take ten times as long as another of its kind takes about five.
DAMPING = 0.7


@dataclass
class _Kind:
    waiting_s: float = 0  # as planned
    waiting_size: float = 0
    done_s: float = 0  # as planned
    done_size: float = 0
    taken_s: float = 0


class Forecast:
    """Of one stage and those after it. Each kind of job is corrected by its own finished jobs."""

    def __init__(self) -> None:
        self.later = 0.0  # the work not yet planned, as a multiple of that which is
        self._began, self._kinds = monotonic(), defaultdict[Hashable, _Kind](_Kind)

    def plan(self, kind: Hashable, seconds: float) -> None:
        self._kinds[kind].waiting_s += seconds
        self._kinds[kind].waiting_size += seconds**DAMPING

    def finish(self, kind: Hashable, planned_s: float, taken_s: float | None) -> None:
        """A job that was not measured is forgotten."""
        totals = self._kinds[kind]
        totals.waiting_s -= planned_s
        totals.waiting_size -= planned_s**DAMPING
        if taken_s is not None:
            totals.done_s += planned_s
            totals.done_size += planned_s**DAMPING
            totals.taken_s += taken_s

    @property
    def left_s(self) -> float:
        kinds = self._kinds.values()
        done_s, taken_s = sum(k.done_s for k in kinds), sum(k.taken_s for k in kinds)
        usual = (taken_s + SETTLING_S) / (done_s + SETTLING_S)
        waiting_s = sum(
            k.waiting_size * k.taken_s / k.done_size if k.done_size else k.waiting_s * usual
            for k in kinds
        )
        # Below 1 on a cluster. Jobs under way count as waiting, so their time so far is not pace.
        pace = min((monotonic() - self._began + SETTLING_S) / (taken_s + SETTLING_S), 1.1)
        return pace * (waiting_s + self.later * (waiting_s + taken_s))
