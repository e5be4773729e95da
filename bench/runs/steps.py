"""The timed preparation steps of a run."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from bench.runs.records import Problem, Timed
from bench.runs.run import Run


@dataclass(frozen=True)
class PreparationStep:
    """Equal for the same work on any fold."""

    kind: Literal["outliers", "encoding", "mixtures", "pca"]
    rows: int
    scale: str = ""
    components: int = 0


def preparation_steps(run: Run, problem: Problem) -> Iterator[tuple[PreparationStep, Timed]]:
    """One sample of each for every fold that was searched."""
    info = run.tables[problem]
    if info.outliers:
        yield PreparationStep("outliers", info.rows), info.outliers.timed
    prepared = (p for p in run.prepared(problem) if p.fold.phase == "search")
    for fold in sorted(prepared, key=lambda p: (p.rows, p.scale)):
        yield PreparationStep("encoding", fold.rows, fold.scale), fold.prepare
        if fold.mixtures:
            yield PreparationStep("mixtures", fold.rows), fold.mixtures
        if fold.pca:
            components = len(fold.explained_variance)
            yield PreparationStep("pca", fold.rows, fold.scale, components), fold.pca
