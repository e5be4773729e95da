"""Planning what searched configurations are fitted again for: latency, and column importances."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from time import monotonic

from msgspec import structs

from bench.dataset.folds import search_folds
from bench.measure.clock import WANTED_SAMPLES
from bench.measure.follow_up import FollowUp
from bench.measure.importance import Permuting
from bench.measure.latency import Batches
from bench.records.run import Run
from bench.records.schema import ENOUGH_TEST_ROWS, Config, Fold
from bench.runner.budget import Budget
from bench.runner.datasets import Dataset
from bench.runner.jobs import Job
from bench.runner.stage import Stage, Wanted
from bench.stats import summary
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.importance import permuted_splits, permuting_seconds
from bench.stats.latency import P99_SAMPLES, timings

# These are measured on a fold that the configuration was searched on.
PHASES = ("diagnostics", "latency", "importance")
# For the samples of one size. The smallest is the one whose tail a service is judged by.
SMALLEST_BATCH_S, BATCH_S = 8.0, 2.0
USUAL_BATCH_S = 0.5  # for the time left
USUAL_TRAIN_TO_TEST = 4  # in rows; diagnostics predict the training rows too
# Of the budget that is left: the rest is for fitting, and for samples that run over.
BUDGET_SHARE = 0.5
# The best models come first, and equal shares would leave none of them a 99th percentile.
MAX_SHARING = 5
# Of the time for importances, since it is planned from a guess at the pace.
PLANNED_SHARE = 0.9
REFIT_S = 0.008  # of a case, besides its fit and prediction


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
    results += (result for result in found.other_thread_counts if result.status == "ok")
    for config in {result.config.key: result.config for result in results}.values():
        yield config, structs.replace(first, phase="latency")


@dataclass
class FollowUps:
    run: Run
    budget: Budget
    began: float  # the command, by `time.monotonic`
    _chosen: dict[Dataset, Config | None] = field(default_factory=dict)
    # Where this attempt has begun on "auto" permutations: the seconds that they may take.
    _allowed_s: dict[Dataset, float] = field(default_factory=dict)

    def further_folds(self, dataset: Dataset) -> Iterator[Stage]:
        """For the importances of a small table: one at a time, while there is time for another."""
        experiment = dataset.experiment
        is_auto = experiment.permutations == "auto"
        if not experiment.permutations or (is_auto and dataset not in self._allowed_s):
            return
        if (config := self._chosen_config(dataset)) is None:
            return
        for fold in self._folds_to_permute(dataset, config)[1:]:
            done = permuted_splits(self.run, dataset.key, config)
            if not (done and done[0].is_whole):
                return
            if is_auto:
                left_s = min(self._left_seconds(dataset, config, fold), self._spare_seconds(0))
                if left_s < done[-1].seconds / max(done[-1].found.permutations, 1):
                    return
            yield Stage.of([(config, structs.replace(fold, phase="importance"))])

    def is_missing(self, dataset: Dataset, config: Config, fold: Fold) -> bool:
        """Whether a case that has ended must run again, since more is now asked of it."""
        if fold.phase == "latency":
            return bool(self._sizes(dataset, [config]))
        asked = dataset.experiment.permutations
        if fold.phase not in PHASES or not self._is_to_permute(dataset, config, fold):
            return False
        # A run that has had its share of time for this gets more only for another model.
        return asked != "auto" or bool(self.run.importances.get(dataset.key))

    def seconds(self, dataset: Dataset, path: Sequence[Sequence[Config]], fold: Fold) -> float:
        """Roughly, beyond the fit."""
        if fold.phase == "diagnostics":
            case = self.run.case(dataset.key, path[-1][0], structs.replace(fold, phase="search"))
            return USUAL_TRAIN_TO_TEST * sum(case.predict_s[:1] if case else ())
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
                among = min(jobs_left * len(job.checkpoints), MAX_SHARING)
                spare_s = self._spare_seconds(0) / among
                planned.append(replace(wanted, batches=self._batches(dataset, checkpoint, spare_s)))
            else:
                planned.append(self._diagnostics(wanted, job, checkpoint))
        return planned

    def _spare_seconds(self, fitting_s: float) -> float:
        return BUDGET_SHARE * (self.budget.left_s - fitting_s)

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

    def _diagnostics(self, wanted: FollowUp, job: Job, configs: Sequence[Config]) -> FollowUp:
        dataset, fold = job.key.dataset, job.key.fold
        if not all(1 in timings(self.run, dataset.key, config) for config in configs):
            wanted = replace(wanted, batches=[Batches(1, WANTED_SAMPLES, BATCH_S)])
        config = next((c for c in configs if self._is_to_permute(dataset, c, fold)), None)
        if config is None:
            return wanted
        metric = summary.ranking(self.run, dataset.key).metric
        spare_s = self._spare_seconds(job.seconds)
        if (count := dataset.experiment.permutations) != "auto":
            permuting = Permuting(metric, count, min(dataset.experiment.timeout, spare_s))
            return replace(wanted, permuting=permuting, permuted=config)
        suite_s = self.run.wall_s + monotonic() - self.began
        allowed_s = PLANNED_SHARE * permuting_seconds(self.run, dataset.key, suite_s)
        self._allowed_s.setdefault(dataset, allowed_s)
        seconds = min(self._left_seconds(dataset, config, fold), spare_s)
        later = sum(each.index > fold.index for each in self._folds_to_permute(dataset, config))
        affordable = max(seconds, 0) // self._refit_seconds(dataset, config, fold)
        # A later fold counts twice, since it must be fitted too.
        share = 1 / (1 + 2 * min(later, affordable))
        return replace(wanted, permuting=Permuting(metric, None, seconds, share), permuted=config)

    def _folds_to_permute(self, dataset: Dataset, config: Config) -> list[Fold]:
        """The first, then enough others that it was searched on. Only folds share no test rows."""
        experiment, key = dataset.experiment, dataset.key
        first, *others = search_folds(experiment, experiment.holdout_seeds[0], 0)
        sizes = {p.fold: p.test_rows for p in self.run.prepared(key) if p.rows == config.rows}
        further = [
            fold
            for fold in others[: (experiment.split.folds or 1) - 1]
            if (case := self.run.case(key, config, fold)) and case.status == "ok"
            if sizes[fold] < ENOUGH_TEST_ROWS
        ]
        return [first, *further][: ceil(ENOUGH_TEST_ROWS / sizes.get(first, ENOUGH_TEST_ROWS))]

    def _left_seconds(self, dataset: Dataset, config: Config, fold: Fold) -> float:
        """For permuting on that fold. The first is fitted anyway; the others' fits are charged."""
        done = permuted_splits(self.run, dataset.key, config)
        fitting_s = fold.index * self._refit_seconds(dataset, config, fold)
        return self._allowed_s[dataset] - sum(each.seconds for each in done) - fitting_s

    def _refit_seconds(self, dataset: Dataset, config: Config, fold: Fold) -> float:
        case = self.run.case(dataset.key, config, fold)
        return REFIT_S + (sum(case.fit_s[:1] + case.predict_s[:1]) if case else 0)

    def _is_to_permute(self, dataset: Dataset, config: Config, fold: Fold) -> bool:
        asked = dataset.experiment.permutations
        done = self.run.importances.get(dataset.key, {}).get(config.key, {}).get(fold.index)
        if not asked or (done and (asked == "auto" or (asked == done.asked and done.is_whole))):
            return False
        return config == self._chosen_config(dataset)

    def _chosen_config(self, dataset: Dataset) -> Config | None:
        if dataset not in self._chosen:
            chosen = Analysis(self.run, dataset.key, Question()).chosen
            self._chosen[dataset] = chosen.config if chosen else None
        return self._chosen[dataset]
