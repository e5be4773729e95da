"""Planning what searched configurations are fitted again for: latency, and column importances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from time import monotonic

from msgspec import structs

from bench.dataset.folds import search_folds
from bench.measure.clock import WANTED_SAMPLES
from bench.measure.follow_up import FollowUp
from bench.measure.importance import Permuting
from bench.measure.latency import Batches
from bench.records.run import Run
from bench.records.schema import Config, Fold
from bench.runner.budget import Budget
from bench.runner.datasets import Dataset
from bench.runner.jobs import Job
from bench.runner.stage import Wanted
from bench.stats import summary
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.importance import spare_seconds
from bench.stats.latency import P99_SAMPLES, timings

# These are measured on a fold that the configuration was searched on.
PHASES = ("diagnostics", "latency")
# For the samples of one size. The smallest is the one whose tail a service is judged by.
SMALLEST_BATCH_S, BATCH_S = 8.0, 2.0
USUAL_BATCH_S = 0.5  # for the time left
# Of the budget that is left: the rest is for fitting, and for samples that run over.
BUDGET_SHARE = 0.5
# Of the time for importances, since it is planned from a guess at the pace.
PLANNED_SHARE = 0.9


def latency_cases(dataset: Dataset, run: Run) -> Iterator[Wanted]:
    """Each model's best first, in case the budget ends. A race's samples are no candidates."""
    experiment = dataset.experiment
    if not experiment.batch_sizes:
        return
    first = search_folds(experiment, experiment.holdout_seeds[0], 0)[0]
    found = Analysis(run, dataset.key, Question())
    results = [result for result in found.results if result.status == "ok"]
    if choice := found.choice:
        bests = [choice.recommended, *(family[0] for family in found.families.values())]
        rest = choice.ranked if experiment.select.race else [*found.ordered, *results]
        results = [*bests, *rest]
    for config in {result.config.key: result.config for result in results}.values():
        yield config, structs.replace(first, phase="latency")


@dataclass
class FollowUps:
    run: Run
    budget: Budget
    began: float  # the command, by `time.monotonic`
    _chosen: dict[Dataset, Config | None] = field(default_factory=dict)

    def is_missing(self, dataset: Dataset, config: Config, fold: Fold) -> bool:
        """Whether a case that has ended must run again, since more is now asked of it."""
        if fold.phase == "latency":
            return bool(self._sizes(dataset, [config]))
        asked = dataset.experiment.permutations
        if fold.phase != "diagnostics" or not self._is_to_permute(dataset, config):
            return False
        # A run that has had its share of time for this gets more only for another model.
        return asked != "auto" or bool(self.run.importances.get(dataset.key))

    def seconds(self, dataset: Dataset, path: Sequence[Sequence[Config]], fold: Fold) -> float:
        """Roughly, beyond the fit."""
        sizes = len(dataset.experiment.batch_sizes) if fold.phase == "latency" else 0
        return USUAL_BATCH_S * sizes * len(path)

    def of(self, job: Job, jobs_left: int) -> list[FollowUp]:
        """One for each checkpoint; none for a case of another phase."""
        if job.fold.phase not in PHASES:
            return []
        dataset, planned = job.key.dataset, []
        for checkpoint in job.checkpoints:
            searched = self.run.case(dataset.key, checkpoint[0], job.key.fold)
            wanted = FollowUp(searched.threshold if searched else None)
            if job.fold.phase == "latency":
                spare_s = BUDGET_SHARE * self.budget.left_s / jobs_left / len(job.checkpoints)
                planned.append(replace(wanted, batches=self._batches(dataset, checkpoint, spare_s)))
            else:
                spare_s = BUDGET_SHARE * (self.budget.left_s - job.seconds)
                planned.append(self._diagnostics(wanted, dataset, checkpoint, spare_s))
        return planned

    def _sizes(self, dataset: Dataset, configs: Sequence[Config]) -> list[int]:
        """Those that any of them lacks."""
        known = [timings(self.run, dataset.key, config, asked=True) for config in configs]
        sizes = sorted(set(dataset.experiment.batch_sizes))
        return [size for size in sizes if not all(size in each for each in known)]

    def _batches(
        self, dataset: Dataset, configs: Sequence[Config], spare_s: float
    ) -> list[Batches]:
        smallest = min(dataset.experiment.batch_sizes)
        sizes = self._sizes(dataset, configs)
        seconds = {size: SMALLEST_BATCH_S if size == smallest else BATCH_S for size in sizes}
        share = min(max(spare_s, 0) / (sum(seconds.values()) or 1), 1)
        return [Batches(size, P99_SAMPLES, share * each) for size, each in seconds.items()]

    def _diagnostics(
        self, wanted: FollowUp, dataset: Dataset, configs: Sequence[Config], spare_s: float
    ) -> FollowUp:
        if not all(1 in timings(self.run, dataset.key, config) for config in configs):
            wanted = replace(wanted, batches=[Batches(1, WANTED_SAMPLES, BATCH_S)])
        config = next((c for c in configs if self._is_to_permute(dataset, c)), None)
        if config is None:
            return wanted
        count, seconds = dataset.experiment.permutations, dataset.experiment.timeout
        if count == "auto":
            suite_s = self.run.wall_s + monotonic() - self.began
            seconds = PLANNED_SHARE * spare_seconds(suite_s, len(self.run.datasets))
        metric = summary.ranking(self.run, dataset.key).metric
        permuting = Permuting(metric, None if count == "auto" else count, min(seconds, spare_s))
        return replace(wanted, permuting=permuting, permuted=config)

    def _is_to_permute(self, dataset: Dataset, config: Config) -> bool:
        asked = dataset.experiment.permutations
        done = self.run.importances.get(dataset.key, {}).get(config.key)
        if not asked or (done and (asked == "auto" or (asked == done.asked and done.is_whole))):
            return False
        if dataset not in self._chosen:
            chosen = Analysis(self.run, dataset.key, Question()).chosen
            self._chosen[dataset] = chosen.config if chosen else None
        return config == self._chosen[dataset]
