"""Comparing later runs with a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from bench.errors import InputError
from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.stats.comparison.changes import distinct, mean_speedup, measure
from bench.stats.comparison.crossover import Crossover, crossovers
from bench.stats.comparison.crowding import CROWDED, waiting_share
from bench.stats.comparison.differences import Difference, differences
from bench.stats.comparison.gates import Gates
from bench.stats.comparison.pairs import Pair, match, match_datasets
from bench.stats.speedup import Speedup
from bench.stats.steps import StepSpeedup, step_speedups
from bench.stats.summary import BASELINE, STEPS, Step, grouped, varied_fields


@dataclass(frozen=True)
class Contrast:
    """One later run against the baseline."""

    before: Run
    after: Run
    names: tuple[str, str]  # of their folders
    across_backends: bool  # the question is which engine is faster, not whether a change is
    waiting: Sequence[float]  # for each run, the share of its timed work spent without a core
    pairs: Sequence[Pair]

    @cached_property
    def finished(self) -> list[Pair]:
        """The pairs that are ok in both runs."""
        return [pair for pair in self.pairs if pair.sides]

    @cached_property
    def has_sizes(self) -> bool:
        sizes = {(pair.dataset, pair.config.rows) for pair in self.pairs}
        return len(sizes) > len({dataset for dataset, _ in sizes})

    @cached_property
    def varied(self) -> dict[DatasetKey, dict[str, list[str]]]:
        datasets = grouped(self.pairs, lambda pair: pair.dataset)
        return {key: varied_fields(p.config for p in same) for key, same in datasets.items()}

    @cached_property
    def models(self) -> dict[str, list[Pair]]:
        """Each model's finished pairs, at the largest size of each that both runs finished."""
        largest = {p.sweep: p for p in sorted(self.finished, key=lambda p: p.config.rows)}
        return dict(sorted(grouped(largest.values(), lambda p: p.config.model).items()))

    @property
    def transfers(self) -> tuple[bool, ...]:
        """Speed-ups are without transfer and, if either run is on a GPU, with it too."""
        on_gpu = "gpu" in (self.before.start.backend, self.after.start.backend)
        return (False, True) if on_gpu else (False,)

    @cached_property
    def model_speedups(self) -> dict[tuple[str, Step, bool], Speedup]:
        """The mean speed-ups by model, step, and whether transfer is included."""
        return {
            (model, step, transfer): mean
            for model, step, transfer in product(self.models, STEPS, self.transfers)
            if (mean := mean_speedup(self.models[model], step, transfer=transfer))
        }

    @cached_property
    def averaged(self) -> list[Pair]:
        """The pairs behind the overall mean. The dummy does no work, so its ratio is noise."""
        pairs = (pair for model, same in self.models.items() if model != BASELINE for pair in same)
        return distinct(pair for pair in pairs if pair.speedups and not pair.cpu_both)

    @cached_property
    def differences(self) -> list[Difference]:
        return differences(self.before, self.after, self.pairs)

    @cached_property
    def crossovers(self) -> list[Crossover]:
        was, now = self.before.start.backend, self.after.start.backend
        return crossovers(self.pairs, gpu_is_after=now == "gpu") if was != now else []

    @cached_property
    def steps(self) -> list[StepSpeedup]:
        """The preparation steps, between backends only."""
        partners = match_datasets(self.before, self.after) if self.across_backends else {}
        return list(step_speedups(self.before, self.after, partners))


@dataclass(frozen=True)
class Comparison:
    contrasts: tuple[Contrast, ...]
    gates: Gates

    @cached_property
    def tripped(self) -> list[tuple[Contrast, Pair]]:
        return [(each, p) for each in self.contrasts for p in each.pairs if self.gates.trips(p)]


def compare_runs(runs: Sequence[Run], gates: Gates) -> Comparison:
    """Each later run against the first. Raises InputError for different data or nothing shared."""
    if len(runs) < 2:
        raise InputError("compare needs two or more runs; the first is the baseline")
    first, *names = _names(runs)
    later = zip(runs[1:], names, strict=True)
    return Comparison(tuple(_contrast(runs[0], run, (first, name)) for run, name in later), gates)


def missed_gpu(run: Run) -> bool:
    return run.start.requested_backend == "gpu" and run.start.backend == "cpu"


def _contrast(before: Run, after: Run, names: tuple[str, str]) -> Contrast:
    pairs = match(before, after, names)
    across = _gpu_engines(before) != _gpu_engines(after)
    waiting = [waiting_share(pair.sides[side] for pair in pairs if pair.sides) for side in (0, 1)]
    pairs = measure(before, after, pairs, across_backends=across, crowded=max(waiting) > CROWDED)
    return Contrast(before, after, names, across, waiting, pairs)


def _gpu_engines(run: Run) -> object:
    return missed_gpu(run), run.start.engines if run.start.backend == "gpu" else ()


def _names(runs: Sequence[Run]) -> list[str]:
    """The folders' names, with a parent or a number only if they need it to differ."""
    folders = [run.folder.resolve() for run in runs]
    plain = [folder.name or "run" for folder in folders]
    for names in plain, [f"{folder.parent.name}/{folder.name}".strip("/") for folder in folders]:
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({number})" for number, name in enumerate(plain, 1)]
