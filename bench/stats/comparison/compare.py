"""Comparing later runs with a baseline."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations, product

from bench.errors import InputError
from bench.records.run import Run
from bench.stats.comparison.changes import distinct, mean_speedup, measure
from bench.stats.comparison.crossover import crossovers
from bench.stats.comparison.crowding import CROWDED, MIN_JUDGED_S, waiting_share
from bench.stats.comparison.differences import differences
from bench.stats.comparison.engines import ModelEngines, rank_engines
from bench.stats.comparison.gates import Gates
from bench.stats.comparison.pairs import Pair, at_largest_size, match, match_datasets
from bench.stats.placement import Engine, fell_back, missed_gpu
from bench.stats.speedup import Speedup
from bench.stats.steps import step_speedups
from bench.stats.summary import BASELINE, STEPS, Result, ResultKey, Step, grouped, varied_fields


class Contrast:
    """One later run against the baseline. `names` are those of their folders."""

    def __init__(
        self, before: Run, after: Run, names: tuple[str, str], left_out: Collection[ResultKey]
    ) -> None:
        self.before, self.after, self.names = before, after, names
        # The question is then which engine is faster, not whether a change is.
        self.across_backends = across = _engines(before) != _engines(after)
        pairs = match(before, after, names, left_out)
        # For each run, the share of its timed work that was spent without a core.
        self.waiting = [
            waiting_share((p.sides[side] for p in pairs if p.sides), min_s=MIN_JUDGED_S)
            for side in (0, 1)
        ]
        crowded = max(self.waiting) > CROWDED
        self.pairs = pairs = measure(before, after, pairs, across_backends=across, crowded=crowded)
        self.finished = [pair for pair in pairs if pair.sides]  # ok in both runs
        self.differences = differences(before, after, pairs)

        datasets = grouped(pairs, lambda pair: pair.dataset)
        self.has_sizes = any(len({p.config.rows for p in same}) > 1 for same in datasets.values())
        self.varied = {key: varied_fields(p.config for p in same) for key, same in datasets.items()}

        self.has_gpu = was, now = before.start.backend == "gpu", after.start.backend == "gpu"
        # Speed-ups are without transfer and, if either run is on a GPU, with it too.
        self.transfers = (False, True) if was or now else (False,)
        # Crossovers are the GPU's if only one run has it, and otherwise the later run's.
        oriented = [pair.swapped() for pair in pairs] if was and not now else pairs
        self.crossovers = crossovers(oriented) if across else []
        partners = match_datasets(before, after) if across else {}
        self.steps = list(step_speedups(before, after, partners))

    @cached_property
    def models(self) -> dict[str, list[Pair]]:
        """Each model's finished pairs, at the largest size of each that both runs finished."""
        return dict(
            sorted(grouped(at_largest_size(self.finished), lambda p: p.config.model).items())
        )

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
        return distinct(pair for pair in pairs if pair.speedups and not pair.unclaimed)


class Comparison:
    def __init__(
        self, contrasts: Sequence[Contrast], among_later: Sequence[Contrast], gates: Gates
    ) -> None:
        self.contrasts, self.gates = contrasts, gates
        self._across = [each for each in (*contrasts, *among_later) if each.across_backends]
        self.tripped = [(each, p) for each in contrasts for p in each.pairs if gates.trips(p)]

    @cached_property
    def engines(self) -> list[ModelEngines]:
        """Each model's engines against each other; empty unless two ran the same model."""
        ran: dict[str, dict[Engine, None]] = {}
        for _, run, pair, result in self._sides():
            if (result.status == "ok" or pair.at_limit) and not fell_back(run, result):
                ran.setdefault(result.config.model, {})[Engine.of(result)] = None
        engines = {model: list(found) for model, found in ran.items()}
        ranked = rank_engines(engines, (each.pairs for each in self._across))
        return ranked if any(each.meetings for each in ranked) else []

    @cached_property
    def misses(self) -> dict[tuple[str, str], dict[str, bool]]:
        """By run and reason, the models that it left to others, and whether it ran none of each."""
        missed: dict[tuple[str, str], set[str]] = {}
        ran = set()
        for name, run, pair, result in self._sides():
            reason = (
                "fallback" if result.status == "ok" and fell_back(run, result) else result.status
            )
            if reason == "ok":
                ran.add((name, result.config.model))
            elif "ok" in pair.statuses:
                missed.setdefault((name, reason), set()).add(result.config.model)
        return {
            (name, reason): {model: (name, model) not in ran for model in sorted(models)}
            for (name, reason), models in missed.items()
        }

    def _sides(self) -> Iterator[tuple[str, Run, Pair, Result]]:
        """Each result in the comparisons of engines, bar the dummy's, with its run's name."""
        for each in self._across:
            for later, run in enumerate((each.before, each.after)):
                for pair in each.pairs:
                    result = pair.after if later else pair.before
                    if result and not result.is_baseline:
                        yield each.names[later], run, pair, result


def compare_runs(
    runs: Sequence[Run], gates: Gates, left_out: Collection[ResultKey] = ()
) -> Comparison:
    """Each later run against the first. Raises InputError for different data or nothing shared."""
    if len(runs) < 2:
        raise InputError("compare needs two or more runs; the first is the baseline")
    first, *later = zip(runs, run_names(runs), strict=True)
    contrasts = [Contrast(first[0], run, (first[1], name), left_out) for run, name in later]
    # To find the fastest engine, the later runs must also meet each other.
    among_later = []
    for (one, its_name), (other, name) in combinations(later, 2):
        if len({_engines(run) for run in (first[0], one, other)}) == 3:
            with suppress(InputError):  # they may have nothing in common
                among_later.append(Contrast(one, other, (its_name, name), left_out))
    return Comparison(contrasts, among_later, gates)


def _engines(run: Run) -> object:
    return missed_gpu(run), run.start.backend, run.start.engines


def run_names(runs: Sequence[Run]) -> list[str]:
    """The folders' names, with a parent or a number only if they need it to differ."""
    folders = [run.folder.resolve() for run in runs]
    plain = [folder.name or "run" for folder in folders]
    for names in plain, [f"{folder.parent.name}/{folder.name}".strip("/") for folder in folders]:
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({number})" for number, name in enumerate(plain, 1)]
