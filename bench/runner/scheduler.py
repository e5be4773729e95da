"""Running the stages of every data set, and recording each case as it ends."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from math import inf

from msgspec.structs import replace

from backends.engines import with_failure
from backends.model_spec import Model
from backends.models import BASELINE
from bench.measure.clock import RepeatBudget, Repeats
from bench.measure.fit import FitJob, Placed, Spent, Starting, run_fit
from bench.measure.scoring import Scoring
from bench.records.schema import CUT_FOR_TIME, Case, Config, Fold, Importances, Latency, Prepared
from bench.records.store import StoredArray
from bench.records.writer import RunWriter
from bench.runner.budget import Budget
from bench.runner.costs import MIN_COST_S, Costs
from bench.runner.datasets import Dataset
from bench.runner.fallback import after_failed_fit
from bench.runner.fold_cache import FoldCache, FoldKey, batches
from bench.runner.follow_ups import PHASES as FOLLOW_UP_PHASES
from bench.runner.follow_ups import FollowUps
from bench.runner.forecast import Forecast
from bench.runner.jobs import Job, ordered
from bench.runner.platform import PROBE_TIMEOUT_S, Platform
from bench.runner.progress import Progress
from bench.runner.resolve import ResolvedSuite
from bench.runner.search import last_stages, search_budget, stages
from bench.runner.stage import Stage, Wanted
from bench.runner.warm_starts import warm_start_paths
from bench.stats.summary import ONLY_CLASSIFIES, grouped
from bench.workers.tasks import OUT_OF_TIME, Ended, Executor, Failure, Task

# Diagnostics predict the training rows too, so they get this many timeouts.
DIAGNOSTICS_TIMEOUTS = 5
# Of a data set's cases. Planning this many takes about a second; work is shared only among them.
PLANNED_AT_ONCE = 30_000
# Of one case's y_score, unless the ranking needs it.
MAX_STORED_SCORES = 500_000
# About what it costs to stop a case, since its worker must then be replaced.
RESTART_S = 1.5


@dataclass
class Scheduler:
    resolved: ResolvedSuite
    platform: Platform
    writer: RunWriter
    executor: Executor
    progress: Progress
    budget: Budget  # for the cases
    after_s: float  # the time that the command is expected to take after them
    began: float  # the command, by `time.monotonic`
    _timed_out: set[object] = field(default_factory=set)
    _cut: set[object] = field(default_factory=set)
    _lost_engines: dict[str, str] = field(default_factory=dict)  # why each would not start
    _jobs_left: int = 0

    def __post_init__(self) -> None:
        self._repeats = RepeatBudget(self.resolved.options.repeats)
        self._costs = Costs(self.resolved.model, self.platform, self.writer.run.start.jobs)
        self._forecast, self._stage_budget = Forecast(), self.budget
        self._follow_ups = FollowUps(self.writer.run, self.budget, self.began)

    def sweep(self, datasets: Sequence[Dataset]) -> None:
        run, cache = self.writer.run, FoldCache(self.executor, self.platform.engines)
        steps = (stages, search_budget(datasets, self.budget)), (last_stages, self.budget)
        for step, budget in steps:
            each = [step(dataset, run, self._costs, budget, len(datasets)) for dataset in datasets]
            for wanted in zip_longest(*each, fillvalue=Stage()):
                self._run_stage(datasets, wanted, budget, cache)
        for wanted in zip_longest(
            *map(self._follow_ups.further_folds, datasets), fillvalue=Stage()
        ):
            self._run_stage(datasets, wanted, self.budget, cache)
        cache.evict(cache.handles)

    def _run_stage(
        self, datasets: Sequence[Dataset], wanted: Sequence[Stage], budget: Budget, cache: FoldCache
    ) -> None:
        self._forecast = Forecast()
        self._stage_budget = budget.part(min(stage.share for stage in wanted))
        for dataset, stage in zip(datasets, wanted, strict=True):
            for config, fold in stage.cut:
                if not self._is_finished(dataset, config, fold):
                    self._record_failure(dataset, config, fold, None, OUT_OF_TIME)
        by_rank = all(stage.in_order or not stage.count for stage in wanted)
        for planned in self._plan_in_parts(datasets, wanted):
            self._run_planned(planned, cache, by_rank)

    def _plan_in_parts(
        self, datasets: Sequence[Dataset], wanted: Sequence[Stage]
    ) -> Iterator[list[Job]]:
        """The progress bar takes the cases not yet planned to be like those that were."""
        waiting = [iter(stage.cases) for stage in wanted]
        total = unplanned = sum(stage.count for stage in wanted)
        guessed, later = 0, sum(stage.later * stage.count for stage in wanted) / (total or 1)
        while any(parts := [list(islice(cases, PLANNED_AT_ONCE)) for cases in waiting]):
            jobs = list(chain.from_iterable(map(self._plan, datasets, parts)))
            taken = sum(map(len, parts))
            unplanned = unplanned - taken if max(map(len, parts)) == PLANNED_AT_ONCE else 0
            self.progress.cases_planned(sum(len(job.configs) for job in jobs) + unplanned - guessed)
            guessed, self._jobs_left = unplanned, round(len(jobs) * (1 + unplanned / taken))
            self._forecast.later = (1 + later) * total / (total - unplanned) - 1
            for job in jobs:
                self._forecast.plan(job.kind, job.seconds * job.wall_share(self._costs.workers))
            self._show_time_left()
            yield jobs

    def _run_planned(self, planned: list[Job], cache: FoldCache, by_rank: bool) -> None:
        jobs, budget = grouped(planned, lambda job: job.key), self._stage_budget
        for batch in batches(jobs):
            missing = (jobs[key][0] for key in batch if key not in cache.handles)
            each_s = (self._costs.preparing_seconds(j.key.dataset, j.configs[0]) for j in missing)
            self._show_time_left(sum(each_s) / self._costs.workers)
            failures = cache.fill(batch, self._record_fold, budget.ends_at)
            for key, failure in failures.items():
                for job in jobs[key]:
                    self._finish(job, failure)
            ready = [job for key in batch if key not in failures for job in jobs[key]]
            self._run(ordered(ready, self._costs.workers, budget.left_s, by_rank=by_rank), cache)

    def _record_fold(self, record: Prepared | StoredArray) -> None:
        self.writer.add(record)
        if isinstance(record, Prepared):
            self._costs.observe_fold(record)

    def _plan(self, dataset: Dataset, cases: Sequence[Wanted]) -> Iterator[Job]:
        experiment, task, costs = dataset.experiment, dataset.table.info.task, self._costs
        pending: dict[tuple[Fold, str, str], dict[object, Config]] = defaultdict(dict)
        ranks: dict[object, int] = {}
        for config, fold in cases:
            if not self._is_finished(dataset, config, fold):
                pending[fold, config.model, config.engine][config.key] = config
                ranks.setdefault((config.key, fold.phase), len(ranks))
        for (fold, name, engine), configs in pending.items():
            model = self.resolved.model(name, engine)
            setup = self.resolved.setup(experiment, model, self.platform)
            runnable = [c for c in configs.values() if not self._skipped(dataset, model, c, fold)]
            prepared = replace(fold, phase="search") if fold.phase in FOLLOW_UP_PHASES else fold
            for path in warm_start_paths(runnable, model, task):
                last, rank = path[-1][0], min(ranks[each[0].key, fold.phase] for each in path)
                if name == BASELINE:
                    rank = -1  # it costs nothing, and every answer is set against it
                key = FoldKey(dataset, last.rows, prepared, dataset.preprocessing(*last.input))
                seconds, threaded = costs.seconds(dataset, last), costs.is_threaded(dataset, last)
                seconds += self._follow_ups.seconds(dataset, path, fold)
                yield Job(key, fold, path, setup, seconds, threaded, rank)

    def _is_finished(self, dataset: Dataset, config: Config, fold: Fold) -> bool:
        case = self.writer.run.case(dataset.key, config, fold)
        wanted = self._repeats.min_samples if fold.phase == "search" else 1
        if case is None or case.status != "ok" or len(case.fit_s) < wanted:
            return False
        self._costs.observe(dataset, case)
        return not self._follow_ups.is_missing(dataset, config, fold)

    def _skipped(self, dataset: Dataset, model: Model, config: Config, fold: Fold) -> bool:
        """Records the case as skipped if it cannot run."""
        reason = None
        if not model.suits(dataset.table.info.task):
            reason = ONLY_CLASSIFIES
        if config.threads > (cores := self.platform.machine.cores):
            reason = f"{config.threads} threads is over the number of usable cores, {cores}"
        for rows in (size for size in reversed(dataset.sizes) if size < config.rows):
            if (dataset, replace(config, rows=rows).key) in self._timed_out:
                reason = f"it timed out at {rows:,} rows"
        if reason:
            self._record_failure(dataset, config, fold, None, Failure("skipped", reason))
        return reason is not None

    def _run(self, jobs: list[Job], cache: FoldCache) -> None:
        on_gpu = self.platform.backend == "gpu"
        running: dict[Task, Job] = {}
        retries: list[Job] = []

        def tasks() -> Iterator[Task]:
            for job in jobs:
                handle, fit_job = cache.handles[job.key], self._fit_job(job)
                ends_at, threads = self._ends_at(), job.checkpoints[0][0].threads
                task = Task(run_fit, handle, fit_job, job.threaded, on_gpu, ends_at, threads)
                running[task] = job
                yield task

        for task, event in self.executor.run(tasks()):
            job = running[task]
            match event:
                case Starting():
                    job.starting = event.engine
                case Placed():
                    job.placed = event.case
                case Spent():
                    job.spent = event
                case Ended():
                    del running[task]
                    self._repeats.charge(task.job.repeats, job.spent.measured_s, job.spent.extra_s)
                    if event.failure and (retry := self._on_next_engine(job, event.failure)):
                        retries.append(retry)
                    else:
                        self._finish(job, event.failure)
                case Case():
                    self.writer.add(event)
                    self._costs.observe(job.key.dataset, event)
                    job.recorded.add(event.config.key)
                case StoredArray() | Latency() | Importances():
                    self.writer.add(event)
        if retries:
            self._jobs_left += len(retries)
            self._run(retries, cache)

    def _ends_at(self) -> float:
        """For a job that is about to start. If other stages follow, it may run a little over."""
        stage = self._stage_budget
        if stage.left_s <= 0:
            return stage.ends_at
        return min(stage.ends_at + RESTART_S, (stage.ends_at + self.budget.ends_at) / 2)

    def _on_next_engine(self, job: Job, failure: Failure) -> Job | None:
        """What is left of a job that failed on one engine, if another may take it."""
        if job.starting and failure != OUT_OF_TIME:
            reason = f"the {job.starting} engine stopped working: {failure.reason}"
            self._lost_engines[job.starting] = reason
            return dataclasses.replace(job, starting=None)
        setup, placed = job.setup, job.placed
        left = [each for each in job.checkpoints if each[0].key not in job.recorded]
        earlier = [(spec.name, spec.device) for spec in setup.engines[:-1]]
        is_placed_early = placed and (placed.engine, placed.backend) in earlier
        if not (left and placed and is_placed_early) or failure == OUT_OF_TIME:
            return None
        if failure.status == "timeout" and isinstance(job.key.dataset.experiment.rows, tuple):
            return None  # the size at which it times out is what such a sweep is for
        self.progress.cases_done(len(job.configs) - sum(map(len, left)))
        engines = after_failed_fit(setup.engines, placed.engine, setup.model.name, failure)
        setup = dataclasses.replace(setup, engines=engines)
        return Job(job.key, job.fold, left, setup, job.seconds, job.threaded, job.rank)

    def _fit_job(self, job: Job) -> FitJob:
        experiment, engines = job.key.dataset.experiment, job.setup.engines
        for name, reason in self._lost_engines.items():
            engines = with_failure(engines, name, [job.setup.model.name], reason)
        setup = dataclasses.replace(job.setup, engines=engines)
        is_search, is_diagnostics = job.fold.phase == "search", job.fold.phase == "diagnostics"
        scoring = Scoring(
            threshold_metric=experiment.threshold_metric if experiment.threshold else None,
            y_score=experiment.y_scores or experiment.ranks_by_y_score,
            max_stored_scores=inf if experiment.ranks_by_y_score else MAX_STORED_SCORES,
            train_score=experiment.train_score and is_search,
            draw_tree="tree" in experiment.plots,
        )
        repeats = Repeats()
        if is_search:
            repeats = self._repeats.reserve(experiment.fold_count(job.fold.stage), self._jobs_left)
        follow_ups = self._follow_ups.of(job, max(self._jobs_left, 1))
        self._jobs_left -= 1
        timeout_s = experiment.timeout * (DIAGNOSTICS_TIMEOUTS if is_diagnostics else 1)
        return FitJob(
            job.checkpoints,
            job.fold,
            setup,
            timeout_s,
            repeats,
            scoring,
            PROBE_TIMEOUT_S,
            follow_ups,
        )

    def _finish(self, job: Job, failure: Failure | None) -> None:
        if failure and failure != OUT_OF_TIME:
            earlier = (spec.failures.get(job.setup.model.name) for spec in job.setup.engines)
            reasons = [reason for reason in earlier if reason and reason not in failure.reason]
            failure = Failure(failure.status, "; ".join([*reasons, failure.reason]))
        if failure:
            for config in job.configs:
                if config.key not in job.recorded:
                    self._record_failure(job.key.dataset, config, job.fold, job.placed, failure)
        job.placed, job.recorded = None, set()
        share = job.wall_share(self._costs.workers)
        taken_s = (job.spent.measured_s + job.spent.extra_s + MIN_COST_S) * share
        self._forecast.finish(job.kind, job.seconds * share, None if failure else taken_s)
        self._show_time_left()
        self.progress.cases_done(len(job.configs))

    def _show_time_left(self, preparing_s: float = 0) -> None:
        left_s = min(self._forecast.left_s + preparing_s, self.budget.left_s)
        self.progress.time_left(max(left_s, 0) + self.after_s)

    def _record_failure(
        self, dataset: Dataset, config: Config, fold: Fold, placed: Case | None, failure: Failure
    ) -> None:
        if failure == OUT_OF_TIME:
            # One record says so for all its splits, which keeps a large grid within the budget.
            cut = dataset, config.key, replace(fold, seed=0, index=0)
            earlier = self.writer.run.case(dataset.key, config, fold)
            if cut in self._cut or (earlier and earlier.status == "ok"):
                return
            self._cut.add(cut)
            failure = Failure("skipped", CUT_FOR_TIME)
        machine, model = self.platform.machine, self.resolved.model(config.model, config.engine)
        first = self.platform.allowed_engines(model)[0]
        unplaced = Case(
            dataset=dataset.key,
            config=config,
            fold=fold,
            status=failure.status,
            backend=first.device,
            engine=model.library or first.name,
            device=(first.device == "gpu" and machine.gpu) or machine.cpu,
            threads=config.threads,
        )
        case = placed or unplaced
        case = replace(case, config=config, status=failure.status, notes=(failure.reason,))
        if case.status != "skipped" or case != self.writer.run.case(dataset.key, config, fold):
            self.writer.add(case)
        if failure.status == "timeout":
            self._timed_out.add((dataset, config.key))
