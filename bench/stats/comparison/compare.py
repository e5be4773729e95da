"""Comparing later runs with a baseline."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product

from bench.errors import InputError
from bench.records.run import Run
from bench.stats.comparison.changes import distinct, mean_speedup, measure
from bench.stats.comparison.crossover import crossovers
from bench.stats.comparison.crowding import CROWDED, waiting_share
from bench.stats.comparison.differences import differences
from bench.stats.comparison.gates import Gates
from bench.stats.comparison.pairs import Pair, match, match_datasets
from bench.stats.speedup import Speedup
from bench.stats.steps import step_speedups
from bench.stats.summary import BASELINE, STEPS, ResultKey, Step, grouped, varied_fields


class Contrast:
    """One later run against the baseline. `names` are those of their folders."""

    def __init__(
        self, before: Run, after: Run, names: tuple[str, str], left_out: Collection[ResultKey]
    ) -> None:
        self.before, self.after, self.names = before, after, names
        # The question is then which engine is faster, not whether a change is.
        self.across_backends = across = _gpu_engines(before) != _gpu_engines(after)
        pairs = match(before, after, names, left_out)
        # For each run, the share of its timed work that was spent without a core.
        self.waiting = [waiting_share(p.sides[side] for p in pairs if p.sides) for side in (0, 1)]
        crowded = max(self.waiting) > CROWDED
        self.pairs = pairs = measure(before, after, pairs, across_backends=across, crowded=crowded)
        self.finished = [pair for pair in pairs if pair.sides]  # ok in both runs
        self.differences = differences(before, after, pairs)

        datasets = grouped(pairs, lambda pair: pair.dataset)
        self.has_sizes = any(len({p.config.rows for p in same}) > 1 for same in datasets.values())
        self.varied = {key: varied_fields(p.config for p in same) for key, same in datasets.items()}

        was, now = before.start.backend, after.start.backend
        # Speed-ups are without transfer and, if either run is on a GPU, with it too.
        self.transfers = (False, True) if "gpu" in (was, now) else (False,)
        self.crossovers = crossovers(pairs, gpu_is_after=now == "gpu") if was != now else []
        partners = match_datasets(before, after) if across else {}
        self.steps = list(step_speedups(before, after, partners))

    @cached_property
    def models(self) -> dict[str, list[Pair]]:
        """Each model's finished pairs, at the largest size of each that both runs finished."""
        largest = {p.sweep: p for p in sorted(self.finished, key=lambda p: p.config.rows)}
        return dict(sorted(grouped(largest.values(), lambda p: p.config.model).items()))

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


class Comparison:
    def __init__(self, contrasts: Sequence[Contrast], gates: Gates) -> None:
        self.contrasts, self.gates = contrasts, gates
        self.tripped = [(each, p) for each in contrasts for p in each.pairs if gates.trips(p)]


def compare_runs(
    runs: Sequence[Run], gates: Gates, left_out: Collection[ResultKey] = ()
) -> Comparison:
    """Each later run against the first. Raises InputError for different data or nothing shared."""
    if len(runs) < 2:
        raise InputError("compare needs two or more runs; the first is the baseline")
    first, *names = _names(runs)
    later = zip(runs[1:], names, strict=True)
    contrasts = [Contrast(runs[0], run, (first, name), left_out) for run, name in later]
    return Comparison(contrasts, gates)


def missed_gpu(run: Run) -> bool:
    return run.start.requested_backend == "gpu" and run.start.backend == "cpu"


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
