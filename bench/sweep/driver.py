"""Running the rounds of every subject, and recording each case as it ends."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from math import log2

from msgspec.structs import replace

from backends import catalogue
from bench.execute.tasks import Ended, Executor, Failure, Task
from bench.measure.fit import FitJob, Placed, Spent, run_fit
from bench.measure.trial import Offer
from bench.runs.files import StoredArray
from bench.runs.records import Case, Config, Fold, Prepared
from bench.runs.writer import RunWriter
from bench.sweep.fallback import after_failed_fit
from bench.sweep.plan import ladders
from bench.sweep.progress import Progress
from bench.sweep.protocol import Round, rounds
from bench.sweep.shelf import InputKey, Shelf, waves
from bench.sweep.subjects import Subject
from bench.timing.clock import Allowance

# What a case costs the harness, so that trivial ones still move the progress bar.
LEAST_EFFORT_S = 0.002
# A leader's extras predict the training rows too, so they get this many timeouts.
DETAIL_PASSES = 5


@dataclass(eq=False)
class _Job:
    key: InputKey
    fold: Fold
    rungs: list[list[Config]]
    effort: float
    threaded: bool
    offer: Offer
    placed: Case | None = None
    spent: Spent = field(default_factory=lambda: Spent(0, 0))
    recorded: set[object] = field(default_factory=set)

    @property
    def configs(self) -> list[Config]:
        return [config for rung in self.rungs for config in rung]


@dataclass
class Driver:
    writer: RunWriter
    executor: Executor
    offers: Mapping[tuple[str, str], Offer]  # by experiment and model
    shelf: Shelf
    progress: Progress
    allowance: Allowance
    _timed_out: set[object] = field(default_factory=set)
    _jobs_left: int = 0

    def sweep(self, subjects: Sequence[Subject]) -> None:
        protocols = [rounds(subject, self.writer.run) for subject in subjects]
        for wanted in zip_longest(*protocols, fillvalue=[]):
            jobs: dict[InputKey, list[_Job]] = defaultdict(list)
            for subject, cases in zip(subjects, wanted, strict=True):
                for job in self._plan(subject, cases):
                    jobs[job.key].append(job)
            every = [job for same in jobs.values() for job in same]
            self._jobs_left = len(every)
            self.progress.expect(sum(len(j.configs) for j in every), sum(j.effort for j in every))
            for wave in waves(jobs):
                failures = self.shelf.stock(wave, self._record)
                for key, failure in failures.items():
                    for job in jobs[key]:
                        self._finish(job, failure)
                self._run([job for key in wave if key not in failures for job in jobs[key]])
        self.shelf.clear()

    def _plan(self, subject: Subject, cases: Round) -> Iterator[_Job]:
        task = subject.table.info.task
        pending: dict[tuple[Fold, int, str], dict[object, Config]] = defaultdict(dict)
        for config, fold in cases:
            if self._is_finished(subject, config, fold):
                continue
            if reason := self._reason_to_skip(subject, config):
                self._record_failure(subject, config, fold, None, Failure("skipped", reason))
            elif (subject.experiment.name, config.model) in self.offers:
                pending[fold, config.rows, config.scale][config.key] = config
        for (fold, rows, _), configs in pending.items():
            # A leader's extras are measured on the fold that it was searched on.
            prepared = replace(fold, phase="search") if fold.phase == "detail" else fold
            for rungs in ladders(configs.values(), task):
                top = rungs[-1][0]
                model, shape = catalogue.entry(top.model), subject.shape(rows, top.pca)
                effort = LEAST_EFFORT_S + model.effort(top.params, shape)
                key = InputKey(subject, rows, prepared, top.scale)
                offer = self.offers[subject.experiment.name, top.model]
                yield _Job(key, fold, rungs, effort, model.uses_threads(shape), offer)

    def _is_finished(self, subject: Subject, config: Config, fold: Fold) -> bool:
        case = self.writer.run.case(subject.problem, config, fold)
        wanted = self.allowance.least if fold.phase == "search" else 1
        return case is not None and case.status == "ok" and len(case.fit_s) >= wanted

    def _reason_to_skip(self, subject: Subject, config: Config) -> str | None:
        if not subject.suits(config.model):
            return "it only classifies, and this target is a number"
        for rows in subject.sizes[: subject.sizes.index(config.rows)]:
            if (subject, replace(config, rows=rows).key) in self._timed_out:
                return f"it timed out at {rows:,} rows"
        return None

    def _run(self, jobs: list[_Job]) -> None:
        on_gpu = self.writer.run.start.backend == "gpu"
        position = {key: n for n, key in enumerate(dict.fromkeys(job.key for job in jobs))}

        def order(job: _Job) -> tuple[object, ...]:
            """Longest first, roughly, so that jobs on the same data still come together."""
            same_data = position[job.key], job.rungs[0][0].pca or 0
            return same_data if on_gpu else (not job.threaded, -round(log2(job.effort)), same_data)

        running: dict[Task, _Job] = {}
        retries: list[_Job] = []

        def tasks() -> Iterator[Task]:
            for job in sorted(jobs, key=order):
                handle = self.shelf.handles[job.key]
                task = Task(run_fit, handle, self._fit_job(job), job.threaded, alone=on_gpu)
                running[task] = job
                yield task

        for task, event in self.executor.run(tasks()):
            job = running[task]
            match event:
                case Placed():
                    job.placed = event.case
                case Spent():
                    job.spent = event
                case Ended():
                    del running[task]
                    self.allowance.settle(task.job.repeats, job.spent.measured_s, job.spent.extra_s)
                    if event.failure and (retry := self._on_next_engine(job, event.failure)):
                        retries.append(retry)
                    else:
                        self._finish(job, event.failure)
                case _:
                    self._record(event)
                    if isinstance(event, Case):
                        job.recorded.add(event.config.key)
        if retries:
            self._jobs_left += len(retries)
            self._run(retries)

    def _on_next_engine(self, job: _Job, failure: Failure) -> _Job | None:
        """What is left of a job that failed on a GPU engine, if another engine may take it."""
        offer, placed = job.offer, job.placed
        rungs = [rung for rung in job.rungs if rung[0].key not in job.recorded]
        if not (rungs and placed and placed.backend == "gpu") or offer.pinned or offer.plug_in:
            return None
        if failure.status == "timeout" and isinstance(job.key.subject.experiment.rows, tuple):
            return None  # the size at which it times out is what such a sweep is for
        self.progress.advance(len(job.configs) - sum(map(len, rungs)), 0)
        engines = after_failed_fit(offer.engines, placed.engine, placed.config.model, failure)
        offer = dataclasses.replace(offer, engines=engines)
        return _Job(job.key, job.fold, rungs, job.effort, job.threaded, offer)

    def _fit_job(self, job: _Job) -> FitJob:
        experiment, offer = job.key.subject.experiment, job.offer
        if job.fold.phase != "search":
            passes = DETAIL_PASSES if job.fold.phase == "detail" else 1
            return FitJob(job.rungs, job.fold, offer, experiment.timeout * passes)
        repeats = self.allowance.grant(experiment.fold_count(job.fold.stage), self._jobs_left)
        self._jobs_left -= 1
        return FitJob(
            job.rungs, job.fold, offer, experiment.timeout, repeats, experiment.train_score
        )

    def _record(self, event: object) -> None:
        if isinstance(event, StoredArray):
            self.writer.add_array(event)
        elif isinstance(event, Case | Prepared):
            self.writer.add(event)

    def _finish(self, job: _Job, failure: Failure | None) -> None:
        for config in job.configs:
            if failure and config.key not in job.recorded:
                before = (source.failures.get(config.model) for source in job.offer.engines)
                earlier = [reason for reason in before if reason and reason not in failure.reason]
                self._record_failure(
                    job.key.subject, config, job.fold, job.placed, failure, earlier
                )
        job.placed, job.recorded = None, set()
        self.progress.advance(len(job.configs), job.effort)

    def _record_failure(
        self,
        subject: Subject,
        config: Config,
        fold: Fold,
        placed: Case | None,
        failure: Failure,
        earlier: Sequence[str] = (),
    ) -> None:
        start = self.writer.run.start
        unplaced = Case(
            problem=subject.problem,
            config=config,
            fold=fold,
            status=failure.status,
            backend=start.backend,
            engine=start.engines[0],
            device=start.machine.gpu or start.machine.cpu,
            threads=0,
        )
        case = replace(placed or unplaced, config=config, status=failure.status)
        case = replace(case, notes=(*earlier, failure.reason))
        if case.status != "skipped" or case != self.writer.run.case(subject.problem, config, fold):
            self.writer.add(case)
        if failure.status == "timeout":
            self._timed_out.add((subject, config.key))
