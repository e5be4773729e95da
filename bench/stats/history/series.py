"""Dividing runs into series whose values can be set side by side."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.records.identity import same_data
from bench.records.run import Run
from bench.records.schema import Config, DatasetKey
from bench.stats.comparison.crowding import CROWDED, MIN_JUDGED_S, fair_basis, samples
from bench.stats.comparison.differences import rounded_machine
from bench.stats.comparison.pairs import match_datasets
from bench.stats.history.segments import Values
from bench.stats.speedup import BUSY_JITTER_S, QUIET_JITTER_S, Basis
from bench.stats.summary import STEPS, Ranking, Result, ResultKey, Step, grouped, ranking, results

Measure: TypeAlias = Literal["fit", "predict", "score"]
MEASURES: tuple[Measure, ...] = (*STEPS, "score")

# A machine is taken to be busy if it was in more than this share of the runs; fewer pass as
# outliers. Only then does threaded work go by CPU time, which hides a loss of parallelism.
OFTEN_BUSY = 0.25


@dataclass(frozen=True, eq=False)
class Series:
    """One configuration with one engine, thread count and number of splits."""

    results: Mapping[int, Result]  # the finished ones, by their run's index in the track
    values: Mapping[Measure, Values]  # for each run of the track; NaN where it has none
    bases: Mapping[Step, Basis]

    @cached_property
    def latest(self) -> Result:
        return self.results[max(self.results)]

    @property
    def config(self) -> Config:
        return self.latest.config


@dataclass(eq=False)
class Track:
    """The runs of one data set on one kind of machine and backend, in order."""

    places: list[int] = field(default_factory=list)  # of its runs, in the whole history
    runs: list[Run] = field(default_factory=list)
    datasets: list[DatasetKey] = field(default_factory=list)  # a suite may have been renamed
    results: list[list[Result]] = field(default_factory=list)  # whatever their status

    @cached_property
    def ranking(self) -> Ranking:
        return ranking(self.runs[-1], self.datasets[-1])

    @cached_property
    def series(self) -> list[Series]:
        return [self._series(*each) for each in zip(self._groups, self._times, strict=True)]

    @property
    def jitter_s(self) -> float:
        return BUSY_JITTER_S if self._busy.mean() > OFTEN_BUSY else QUIET_JITTER_S

    def continues_in(self, run: Run, dataset: DatasetKey) -> bool:
        last, ours = self.runs[-1], self.datasets[-1]
        if last is run or ours.target != dataset.target:
            return False
        return same_data(last, ours, run, dataset) is not None and (
            ours == dataset or match_datasets(last, run).get(ours) == dataset
        )

    @cached_property
    def _groups(self) -> list[dict[int, Result]]:
        finished = ((i, r) for i, run in enumerate(self.results) for r in run if r.status == "ok")
        return [dict(same) for same in grouped(finished, lambda e: _series_key(e[1])).values()]

    @cached_property
    def _times(self) -> Values:
        """By group, step, kind of time and run."""
        times = np.full((len(self._groups), len(STEPS), 3, len(self.runs)), np.nan)
        for found, group in zip(times, self._groups, strict=True):
            for own, step in zip(found, STEPS, strict=True):
                own[:, list(group)] = np.transpose([_medians(r, step) for r in group.values()])
        return times

    @cached_property
    def _busy(self) -> NDArray[np.bool_]:
        """For each run, whether its work on one thread was kept waiting."""
        wall, less_waiting, cpu = np.moveaxis(self._times, 2, 0)
        alone = np.where(np.isnan(cpu), wall, np.nan)
        waited = np.nansum(alone - less_waiting, axis=(0, 1))
        return waited / np.maximum(np.nansum(alone, axis=(0, 1)), MIN_JUDGED_S) > CROWDED

    def _series(self, group: Mapping[int, Result], times: Values) -> Series:
        values: dict[Measure, Values] = {}
        bases: dict[Step, Basis] = {}
        for step, (wall, less_waiting, cpu) in zip(STEPS, times, strict=True):
            threaded = ~np.isnan(cpu)
            if np.sum(self._busy[threaded]) > OFTEN_BUSY * len(group):
                values[step], bases[step] = np.where(threaded, cpu, less_waiting), "CPU time"
            else:
                values[step] = less_waiting
                bases[step] = "time less waiting" if np.any(less_waiting < wall) else "wall time"
        values["score"] = np.full(len(self.runs), np.nan)
        values["score"][list(group)] = [r.mean(self.ranking.metric) for r in group.values()]
        return Series(group, values, bases)


def tracks_of(runs: Sequence[Run], left_out: Collection[ResultKey]) -> Iterator[Track]:
    for same in grouped(enumerate(runs), lambda entry: _setup(entry[1])).values():
        tracks: list[Track] = []
        for place, run in same:
            for dataset in run.datasets:
                # Of two that it could continue, the one of its own name.
                named = sorted(tracks, key=lambda track: track.datasets[-1] != dataset)
                if not (track := next((t for t in named if t.continues_in(run, dataset)), None)):
                    tracks.append(track := Track())
                track.places.append(place)
                track.runs.append(run)
                track.datasets.append(dataset)
                track.results.append([r for r in results(run, dataset) if r.key not in left_out])
        yield from tracks


def _setup(run: Run) -> Hashable:
    start = run.start
    machine = rounded_machine(start.machine), start.machine.system
    return machine, start.backend, start.engines, start.cluster


def _series_key(result: Result) -> Hashable:
    ran_on = frozenset((case.backend, case.engine, case.threads) for case in result.cases)
    return result.config.key, ran_on, result.reach


def _medians(result: Result, step: Step) -> tuple[float, float, float]:
    """The medians of wall time, of that less any waiting and, for threaded work, of CPU time."""
    if (wall := result.seconds.get(step)) is None:
        return np.nan, np.nan, np.nan
    basis = fair_basis([result], step, crowded=True)
    fair = wall if basis == "wall time" else median(samples(result, step, basis))
    return (wall, wall, fair) if basis == "CPU time" else (wall, fair, np.nan)
