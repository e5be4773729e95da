"""A history: its runs in order, their series, and what changed at which run."""

import gc
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bench.metrics import METRICS
from bench.records.run import Run
from bench.stats.comparison.compare import run_names
from bench.stats.history.changes import find_changes, share_of_alpha
from bench.stats.history.runs import Order, gather, in_order
from bench.stats.history.segments import Change, middle
from bench.stats.history.series import MEASURES, Measure, Series, Track, tracks_of
from bench.stats.summary import ResultKey, grouped


@dataclass(frozen=True)
class Shift:
    """A change in one measure of one series, with the medians on either side."""

    series: Series
    measure: Measure
    change: Change
    before: float
    after: float
    is_worse: bool

    @property
    def size(self) -> float:
        """After over before for a time; after less before for a score."""
        return self.after - self.before if self.measure == "score" else self.after / self.before


@dataclass(frozen=True)
class Event:
    """The shifts of one kind at one run of a track."""

    track: Track
    shifts: Sequence[Shift]

    @cached_property
    def change(self) -> Change:
        """The most narrowly placed; of drifts, the longest."""
        changes = sorted((shift.change for shift in self.shifts), key=lambda c: c.last - c.first)
        return changes[-1 if changes[0].kind == "drift" else 0]


@contextmanager
def collector_paused() -> Iterator[None]:
    """Python's searches for cycles among the records, which have none, take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class History:
    @collector_paused()
    def __init__(
        self,
        given: Sequence[Path | Run],
        *,
        keep_order: bool = False,
        filtered_out: Collection[ResultKey] = (),
    ) -> None:
        """Raises InputError if there is no run to read."""
        runs, self.left_out = gather(given)
        ordered: tuple[list[Run], Order] = (runs, "given") if keep_order else in_order(runs)
        self.runs, self.order = ordered
        self.names = run_names(self.runs)
        # Those of the latest run come first.
        self.tracks = sorted(tracks_of(self.runs, filtered_out), key=lambda t: -t.places[-1])
        count = sum(len(judged(track)) for track in self.tracks)
        events = [event for track in self.tracks for event in _events(track, count)]
        self.events = sorted(events, key=lambda e: -e.track.places[e.change.at])  # latest first


def judged(track: Track) -> list[Series]:
    """The dummy does no work, so its times are noise."""
    return [series for series in track.series if not series.latest.is_baseline]


def _events(track: Track, in_history: int) -> Iterator[Event]:
    if not (series := judged(track)):
        return
    alpha = share_of_alpha(len(series), in_history)
    shifts = [shift for measure in MEASURES for shift in _shifts(track, series, measure, alpha)]
    for same in grouped(shifts, lambda shift: shift.change.kind).values():
        yield from (Event(track, together) for together in _by_run(same))


def _by_run(shifts: Sequence[Shift]) -> Iterator[list[Shift]]:
    """Shifts that may be at the same run are taken to be, the most agreed run first."""
    while shifts:
        votes = Counter(shift.change.at for shift in shifts)
        at = max(votes, key=lambda at: (sum(s.change.may_be_at(at) for s in shifts), votes[at]))
        yield [
            replace(s, change=replace(s.change, at=at)) for s in shifts if s.change.may_be_at(at)
        ]
        shifts = [shift for shift in shifts if not shift.change.may_be_at(at)]


def _shifts(
    track: Track, series: Sequence[Series], measure: Measure, alpha: float
) -> Iterator[Shift]:
    is_time = measure != "score"
    more_is_worse = is_time or not METRICS[track.ranking.metric].higher_is_better
    values = np.array([each.values[measure] for each in series])
    if more_is_worse:  # times and errors change by a share of themselves
        values = np.maximum(values, 1e-9)
    found = find_changes(
        np.log(values) if more_is_worse else values,
        [each.config.model for each in series],
        alpha,
        track.jitter_s if is_time else None,
    )
    for each, own, changes in zip(series, values, found, strict=True):
        for change in changes:
            before, after = map(middle, change.sides(own))
            yield Shift(each, measure, change, before, after, (after > before) == more_is_worse)
