"""The timed preparation steps of a run, and their speed-ups in another."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Literal

from bench.records.run import Run
from bench.records.schema import DatasetKey, Timed
from bench.stats.speedup import USUAL_SAMPLE_NOISE, Speedup, speedup
from bench.stats.summary import grouped


@dataclass(frozen=True)
class PreparationStep:
    """A kind and size of work, on whichever fold."""

    kind: Literal["outliers", "encoding", "mixtures", "pca"]
    rows: int
    scale: str = ""
    components: int = 0
    encoding: str = ""  # this and the next: where they are not the experiment's
    missing: str = ""


@dataclass(frozen=True)
class StepSpeedup:
    dataset: DatasetKey
    step: PreparationStep
    engines: tuple[str, str]
    speedup: Speedup
    with_transfer: Speedup


def preparation_steps(run: Run, dataset: DatasetKey) -> Iterator[tuple[PreparationStep, Timed]]:
    """One sample of each for every fold that was searched."""
    info = run.datasets[dataset]
    if info.outliers:
        yield PreparationStep("outliers", info.rows), info.outliers.timed
    prepared = (p for p in run.prepared(dataset) if p.fold.phase == "search")
    for fold in sorted(prepared, key=lambda p: (p.rows, p.encoding, p.missing, p.scale)):
        own = fold.encoding, fold.missing
        yield PreparationStep("encoding", fold.rows, fold.scale, 0, *own), fold.prepare
        if fold.mixtures:
            yield PreparationStep("mixtures", fold.rows), fold.mixtures
        if fold.pca:
            components = len(fold.explained_variance)
            yield PreparationStep("pca", fold.rows, fold.scale, components, *own), fold.pca


def step_speedups(
    before: Run, after: Run, partners: Mapping[DatasetKey, DatasetKey]
) -> Iterator[StepSpeedup]:
    """The speed-up of each step that the two runs gave to different engines."""
    for ours, theirs in partners.items():
        old = grouped(preparation_steps(before, ours), lambda sample: sample[0])
        new = grouped(preparation_steps(after, theirs), lambda sample: sample[0])
        for step in filter(new.__contains__, old):
            sides = [[timed for _, timed in samples[step]] for samples in (old, new)]
            first, second = ("+".join(sorted({t.engine for t in side})) for side in sides)
            if first != second:
                was, now = ([timed.seconds for timed in side] for side in sides)
                plain = speedup(was, now, [USUAL_SAMPLE_NOISE] * 2, busy=False)
                moves = (median(timed.transfer_s for timed in side) for side in sides)
                yield StepSpeedup(ours, step, (first, second), plain, plain.plus(*moves))
