"""One later run against the baseline."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from bench.comparison.crossover import Crossover, crossovers
from bench.comparison.crowding import CROWDED, Step, waiting_share
from bench.comparison.differences import Difference, differences
from bench.comparison.pairs import match
from bench.comparison.rows import Row, distinct, measure
from bench.comparison.steps import StepRow, step_rows
from bench.comparison.timing import Speedup, geometric_mean
from bench.report import wording
from bench.runs.run import Run
from bench.runs.summary import BASELINE


@dataclass(frozen=True)
class Contrast:
    before: Run
    after: Run
    names: tuple[str, str]
    across_backends: bool  # the question is which engine is faster, not whether a change is
    waiting: tuple[float, ...]  # for each run, the share of its timed work spent without a core
    rows: tuple[Row, ...]
    differences: tuple[Difference, ...]
    crossovers: tuple[Crossover, ...]
    steps: tuple[StepRow, ...]  # between backends only

    @cached_property
    def finished(self) -> list[Row]:
        """The rows that are ok in both runs."""
        return [row for row in self.rows if row.pair.sides]

    @cached_property
    def has_sizes(self) -> bool:
        sizes = {(row.pair.problem, row.pair.config.rows) for row in self.rows}
        return len(sizes) > len({problem for problem, _ in sizes})

    @cached_property
    def models(self) -> dict[str, list[Row]]:
        """Each model's finished rows, each configuration at the largest size that both finished."""
        by_size = sorted(self.finished, key=lambda row: row.pair.config.rows)
        largest = {(row.pair.problem, row.pair.config.key[:-1]): row for row in by_size}
        models: dict[str, list[Row]] = {}
        for row in largest.values():
            models.setdefault(row.pair.config.model, []).append(row)
        return dict(sorted(models.items()))

    @cached_property
    def averaged(self) -> list[Row]:
        """The rows behind the overall mean. The dummy does no work, so its ratio is noise."""
        rows = (row for model, rows in self.models.items() if model != BASELINE for row in rows)
        return distinct(row for row in rows if not row.cpu_both)

    def label(self, row: Row, *, sized: bool = True) -> str:
        """Enough to tell the row from every other."""
        pair = row.pair
        scaled = (pair.problem, pair.config.model) in self._several_scales
        label = wording.label(pair.config, scale=scaled, rows=sized and self.has_sizes)
        several = len(self.before.tables) > 1 or len(self.after.tables) > 1
        return f"{label} on {wording.problem_name(pair.problem)}" if several else label

    @cached_property
    def _several_scales(self) -> set[object]:
        scales = {(r.pair.problem, r.pair.config.model): r.pair.config.scale for r in self.rows}
        uses = (((r.pair.problem, r.pair.config.model), r.pair.config.scale) for r in self.rows)
        return {model for model, scale in uses if scale != scales[model]}


def contrast(before: Run, after: Run, names: tuple[str, str]) -> Contrast:
    pairs = match(before, after, names)
    across = _engines(before) != _engines(after)
    finished = [pair.sides for pair in pairs if pair.sides]
    waiting = tuple(waiting_share(sides[side] for sides in finished) for side in (0, 1))
    rows = measure(before, after, pairs, across_backends=across, crowded=max(waiting) > CROWDED)
    sweeps: Sequence[Crossover] = ()
    if before.start.backend != after.start.backend:
        sweeps = crossovers(rows, gpu_is_after=after.start.backend == "gpu")
    differing = differences(before, after, pairs)
    steps = tuple(step_rows(before, after)) if across else ()
    return Contrast(
        before, after, names, across, waiting, tuple(rows), tuple(differing), tuple(sweeps), steps
    )


def mean_speedup(rows: Iterable[Row], step: Step, *, transfer: bool = False) -> Speedup | None:
    """The geometric mean of the speed-ups that may be claimed, each measurement counted once."""
    claimed = [s for row in distinct(rows) if (s := row.claimed(step, transfer=transfer))]
    return geometric_mean(claimed) if claimed else None


def missed_gpu(run: Run) -> bool:
    return run.start.requested_backend == "gpu" and run.start.backend == "cpu"


def _engines(run: Run) -> object:
    return missed_gpu(run), run.start.backend == "gpu" and run.start.engines
