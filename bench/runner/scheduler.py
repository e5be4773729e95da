"""Running the stages of every data set, and recording each case as it ends."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from math import log2

from msgspec.structs import replace

from backends.engines import with_failure
from backends.model_spec import THREADED_ROWS, Model
from bench.measure.clock import RepeatBudget
from bench.measure.fit import FitJob, Placed, Spent, Starting, run_fit
from bench.measure.trial import ModelSetup
from bench.records.schema import Case, Config, Fold
from bench.records.store import StoredArray
from bench.records.writer import RunWriter
from bench.runner.datasets import Dataset
from bench.runner.fallback import after_failed_fit
from bench.runner.fold_cache import FoldCache, FoldKey, batches
from bench.runner.platform import PROBE_TIMEOUT_S, Platform
from bench.runner.progress import Progress
from bench.runner.resolve import ResolvedSuite
from bench.runner.search import Stage, stages
from bench.runner.warm_starts import warm_start_paths
from bench.stats.summary import grouped
from bench.workers.tasks import Ended, Executor, Failure, Task

# What a case costs the harness, so that trivial ones still move the progress bar.
MIN_COST_S = 0.002
# Diagnostics predict the training rows too, so they get this many timeouts.
DIAGNOSTICS_TIMEOUTS = 5
# Of a data set's cases. Planning this many takes about a second; work is shared only among them.
PLANNED_AT_ONCE = 30_000


@dataclass(eq=False)
class _Job:
    key: FoldKey
    fold: Fold
    checkpoints: list[list[Config]]
    setup: ModelSetup
    cost: float
    threaded: bool
    starting: str | None = None
    placed: Case | None = None
    spent: Spent = field(default_factory=lambda: Spent(0, 0))
    recorded: set[object] = field(default_factory=set)

    @property
    def configs(self) -> list[Config]:
        return [config for checkpoint in self.checkpoints for config in checkpoint]


@dataclass
class Scheduler:
    resolved: ResolvedSuite
    platform: Platform
    writer: RunWriter
    executor: Executor
    progress: Progress
    budget: RepeatBudget
    _timed_out: set[object] = field(default_factory=set)
    _lost_engines: dict[str, str] = field(default_factory=dict)  # why each would not start
    _jobs_left: int = 0

    def sweep(self, datasets: Sequence[Dataset]) -> None:
        cache = FoldCache(self.executor, self.platform.engines)
        searches = (stages(dataset, self.writer.run) for dataset in datasets)
        for wanted in zip_longest(*searches, fillvalue=Stage()):
            for planned in self._plan_in_parts(datasets, wanted):
                self._run_planned(planned, cache)
        cache.evict(cache.handles)

    def _plan_in_parts(
        self, datasets: Sequence[Dataset], wanted: Sequence[Stage]
    ) -> Iterator[list[_Job]]:
        """The progress bar takes the cases not yet planned to be like the last that were."""
        waiting = [iter(stage.cases) for stage in wanted]
        unplanned, guessed_count, guessed_cost = sum(stage.count for stage in wanted), 0, 0.0
        while any(parts := [list(islice(cases, PLANNED_AT_ONCE)) for cases in waiting]):
            jobs = list(chain.from_iterable(map(self._plan, datasets, parts)))
            count, cost = sum(len(job.configs) for job in jobs), sum(job.cost for job in jobs)
            taken = sum(map(len, parts))
            unplanned = unplanned - taken if max(map(len, parts)) == PLANNED_AT_ONCE else 0
            later = unplanned / taken
            self.progress.cases_planned(
                count + unplanned - guessed_count, cost * (1 + later) - guessed_cost
            )
            guessed_count, guessed_cost = unplanned, cost * later
            self._jobs_left = round(len(jobs) * (1 + later))
            yield jobs

    def _run_planned(self, planned: list[_Job], cache: FoldCache) -> None:
        jobs = grouped(planned, lambda job: job.key)
        for batch in batches(jobs):
            failures = cache.fill(batch, self.writer.add)
            for key, failure in failures.items():
                for job in jobs[key]:
                    self._finish(job, failure)
            self._run([job for key in batch if key not in failures for job in jobs[key]], cache)

    def _plan(self, dataset: Dataset, cases: Sequence[tuple[Config, Fold]]) -> Iterator[_Job]:
        experiment, task = dataset.experiment, dataset.table.info.task
        pending: dict[tuple[Fold, str, str], dict[object, Config]] = defaultdict(dict)
        for config, fold in cases:
            if not self._is_finished(dataset, config, fold):
                pending[fold, config.model, config.engine][config.key] = config
        for (fold, name, engine), configs in pending.items():
            model = self.resolved.model(name, engine)
            setup = self.resolved.setup(experiment, model, self.platform)
            runnable = [c for c in configs.values() if not self._skipped(dataset, model, c, fold)]
            # Diagnostics are measured on a fold that the model was searched on.
            prepared = replace(fold, phase="search") if fold.phase == "diagnostics" else fold
            for path in warm_start_paths(runnable, model, task):
                last = path[-1][0]
                shape = dataset.shape(last.rows, last.pca)
                cost = MIN_COST_S + model.estimated_cost(last.params, shape)
                key = FoldKey(dataset, last.rows, prepared, dataset.preprocessing(*last.input))
                all_threaded = setup.engines[0].threads_every_model and shape.rows >= THREADED_ROWS
                yield _Job(key, fold, path, setup, cost, all_threaded or model.uses_threads(shape))

    def _is_finished(self, dataset: Dataset, config: Config, fold: Fold) -> bool:
        case = self.writer.run.case(dataset.key, config, fold)
        wanted = self.budget.min_samples if fold.phase == "search" else 1
        return case is not None and case.status == "ok" and len(case.fit_s) >= wanted

    def _skipped(self, dataset: Dataset, model: Model, config: Config, fold: Fold) -> bool:
        """Records the case as skipped if it cannot run."""
        reason = None
        if not model.suits(dataset.table.info.task):
            reason = "it only classifies, and this target is a number"
        for rows in reversed(dataset.sizes[: dataset.sizes.index(config.rows)]):
            if (dataset, replace(config, rows=rows).key) in self._timed_out:
                reason = f"it timed out at {rows:,} rows"
        if reason:
            self._record_failure(dataset, config, fold, None, Failure("skipped", reason))
        return reason is not None

    def _run(self, jobs: list[_Job], cache: FoldCache) -> None:
        on_gpu = self.platform.backend == "gpu"
        position = {key: n for n, key in enumerate(dict.fromkeys(job.key for job in jobs))}

        def order(job: _Job) -> tuple[object, ...]:
            """Longest first, roughly, so that jobs on the same data still come together."""
            same_data = position[job.key], job.checkpoints[0][0].pca or 0
            return same_data if on_gpu else (not job.threaded, -round(log2(job.cost)), same_data)

        running: dict[Task, _Job] = {}
        retries: list[_Job] = []

        def tasks() -> Iterator[Task]:
            for job in sorted(jobs, key=order):
                handle = cache.handles[job.key]
                task = Task(run_fit, handle, self._fit_job(job), job.threaded, alone=on_gpu)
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
                    self.budget.charge(task.job.repeats, job.spent.measured_s, job.spent.extra_s)
                    if event.failure and (retry := self._on_next_engine(job, event.failure)):
                        retries.append(retry)
                    else:
                        self._finish(job, event.failure)
                case Case():
                    self.writer.add(event)
                    job.recorded.add(event.config.key)
                case StoredArray():
                    self.writer.add(event)
        if retries:
            self._jobs_left += len(retries)
            self._run(retries, cache)

    def _on_next_engine(self, job: _Job, failure: Failure) -> _Job | None:
        """What is left of a job that failed on one engine, if another may take it."""
        if job.starting:
            reason = f"the {job.starting} engine stopped working: {failure.reason}"
            self._lost_engines[job.starting] = reason
            return dataclasses.replace(job, starting=None)
        setup, placed = job.setup, job.placed
        left = [each for each in job.checkpoints if each[0].key not in job.recorded]
        earlier = [(spec.name, spec.device) for spec in setup.engines[:-1]]
        if not (left and placed and (placed.engine, placed.backend) in earlier):
            return None
        if failure.status == "timeout" and isinstance(job.key.dataset.experiment.rows, tuple):
            return None  # the size at which it times out is what such a sweep is for
        self.progress.cases_done(len(job.configs) - sum(map(len, left)), 0)
        engines = after_failed_fit(setup.engines, placed.engine, setup.model.name, failure)
        setup = dataclasses.replace(setup, engines=engines)
        return _Job(job.key, job.fold, left, setup, job.cost, job.threaded)

    def _fit_job(self, job: _Job) -> FitJob:
        experiment, engines = job.key.dataset.experiment, job.setup.engines
        for name, reason in self._lost_engines.items():
            engines = with_failure(engines, name, [job.setup.model.name], reason)
        setup = dataclasses.replace(job.setup, engines=engines)
        fit = FitJob(
            job.checkpoints, job.fold, setup, experiment.timeout, start_timeout_s=PROBE_TIMEOUT_S
        )
        if job.fold.phase == "diagnostics":
            timeout_s, draw_tree = DIAGNOSTICS_TIMEOUTS * fit.timeout_s, "tree" in experiment.plots
            return dataclasses.replace(fit, timeout_s=timeout_s, draw_tree=draw_tree)
        if job.fold.phase != "search":
            return fit
        repeats = self.budget.reserve(experiment.fold_count(job.fold.stage), self._jobs_left)
        self._jobs_left -= 1
        return dataclasses.replace(fit, repeats=repeats, train_score=experiment.train_score)

    def _finish(self, job: _Job, failure: Failure | None) -> None:
        if failure:
            earlier = (spec.failures.get(job.setup.model.name) for spec in job.setup.engines)
            reasons = [reason for reason in earlier if reason and reason not in failure.reason]
            failure = Failure(failure.status, "; ".join([*reasons, failure.reason]))
            for config in job.configs:
                if config.key not in job.recorded:
                    self._record_failure(job.key.dataset, config, job.fold, job.placed, failure)
        job.placed, job.recorded = None, set()
        self.progress.cases_done(len(job.configs), job.cost)

    def _record_failure(
        self, dataset: Dataset, config: Config, fold: Fold, placed: Case | None, failure: Failure
    ) -> None:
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
            threads=0,
        )
        case = placed or unplaced
        case = replace(case, config=config, status=failure.status, notes=(failure.reason,))
        if case.status != "skipped" or case != self.writer.run.case(dataset.key, config, fold):
            self.writer.add(case)
        if failure.status == "timeout":
            self._timed_out.add((dataset, config.key))
