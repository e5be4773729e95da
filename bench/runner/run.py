"""One `run`: an attempt at the suite on each backend that was asked for."""

import os
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from uuid import uuid4

import msgspec

from backends.user_code import sent_by_value
from bench.errors import WorkersLostError
from bench.options import Options
from bench.read.paths import path_text, real_path
from bench.read.sources import BUILT_IN
from bench.records import machine
from bench.records.ownership import COMPARISON_FILES, check_replaceable, further_files
from bench.records.resume import check_resumable
from bench.records.run import FAILED, OUT_OF_TIME, Run
from bench.records.schema import FORMAT_VERSION, End, SkippedExperiment, Start
from bench.records.writer import RunWriter, open_run
from bench.resources import new_report_folder
from bench.runner.boosters import check_boosters
from bench.runner.budget import Budget, report_seconds
from bench.runner.datasets import check_datasets, make_datasets
from bench.runner.parity import cleaning_checks, sweep_checks, verified
from bench.runner.platform import Platform, find_platform
from bench.runner.progress import Progress
from bench.runner.resolve import ResolvedSuite, resolve_suite
from bench.runner.scheduler import Scheduler
from bench.runner.tables import read_tables
from bench.runner.time_limit import reading_within
from bench.suite.overrides import FRAME
from bench.workers.tasks import Executor


def run_suite(options: Options, executor: Executor, progress: Progress, began: float) -> list[Run]:
    """A run for each backend; if stopped early, the last is not `finished`.

    All the input is checked, for every backend, before anything is written. The budget counts from
    `began`, by `time.monotonic`.
    """
    resolved = resolve_suite(options, began)
    budget = Budget.of(resolved.suite, began)
    models = resolved.suite.model_names.values()
    platforms = [find_platform(backend, executor, models) for backend in options.backends]
    shared_s = monotonic() - began
    attempts = [_Attempt(resolved, each, executor, progress, budget) for each in platforms]
    after_s = sum(report_seconds(attempt.datasets) for attempt in attempts)
    root = Path(options.out) if options.out else new_report_folder(resolved.suite.name)
    folders = [root / name for name in options.backends] if len(attempts) > 1 else [root]
    if len(attempts) > 1:
        check_replaceable(root, COMPARISON_FILES)
    runs: list[Run] = []
    with ExitStack() as stack:
        writers = [stack.enter_context(open_run(folder)) for folder in folders]
        for attempt, writer in zip(attempts, writers, strict=True):
            attempt.check(writer.run)
        if attempts[0].has_tables:
            ready = attempts[0].resolved
            progress.tables_ready(attempts[0].infos, ready.suite, ready.unavailable)
        else:
            for info in attempts[0].infos:
                progress.dataset_ready(info)
        for attempt, writer in zip(attempts, writers, strict=True):
            attempt.sweep(writer, shared_s, budget.part(1 / (len(attempts) - len(runs)), after_s))
            runs.append(writer.run)
            if not writer.run.finished:
                break
    return runs


class _Attempt:
    """The suite on one backend. Making one checks its data and engines, and writes nothing."""

    def __init__(
        self,
        resolved: ResolvedSuite,
        platform: Platform,
        executor: Executor,
        progress: Progress,
        budget: Budget,
    ) -> None:
        self.resolved, self.executor, self.progress = resolved, executor, progress
        began, sources = monotonic(), resolved.sources
        experiments = [e for e in resolved.suite.experiments if e.name in sources]
        tables = [e for e in resolved.suite.experiments if e.table_of]
        # A GPU compiles and is checked only once, so that is outside the budget.
        with budget.paused():
            platform = verified(platform, cleaning_checks(experiments + tables), executor, progress)
        self.has_tables = len(tables) > 1
        with reading_within(budget.left_s):
            self.resolved, self.datasets = read_tables(resolved, executor, platform.engines)
            for e in experiments:
                self.datasets += make_datasets(e, sources[e.name], executor, platform.engines)
        for dataset in self.datasets:
            dataset.threads = dataset.experiment.ranked_threads(platform.machine.cores)
        check_datasets(self.datasets, resolved)
        check_boosters(self.datasets, executor)
        with budget.paused():
            self.platform = verified(platform, sweep_checks(self.datasets), executor, progress)
        self.infos = [dataset.table.info for dataset in self.datasets]
        self.setup_s = monotonic() - began

    def check(self, run: Run) -> None:
        """Refuses a folder that holds a run which this attempt must not join."""
        check_resumable(run, self._start(run), self.resolved.suite, self.infos)
        check_replaceable(run.folder, further_files(self.resolved.suite))

    def _start(self, run: Run) -> Start:
        platform, resolved = self.platform, self.resolved
        options, stored_suite = resolved.options, msgspec.to_builtins(resolved.suite)
        for experiment in stored_suite["experiments"]:
            experiment["data"] = path_text(_relative(experiment["data"], run.folder))
        return Start(
            format_version=FORMAT_VERSION,
            run_id=run.start.run_id if run.starts else uuid4().hex,
            commit=machine.git_commit(),
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            suite=stored_suite,
            requested_backend=platform.requested,
            backend=platform.backend,
            engines=tuple(spec.name for spec in platform.model_engines),
            machine=platform.machine,
            versions=platform.versions | resolved.user_versions,
            jobs=1 if platform.backend == "gpu" else options.jobs or machine.usable_cores(),
            timeout_s=max(experiment.timeout for experiment in resolved.suite.experiments),
            fallback=platform.fallback,
            cluster=bool(options.scheduler),
        )

    def sweep(self, writer: RunWriter, shared_s: float, budget: Budget) -> None:
        """`shared_s` is the time of the set-up that every backend shares."""
        began, reason, resolved = monotonic(), "finished", self.resolved
        skipped = (SkippedExperiment(*each) for each in resolved.unavailable.items())
        writer.add(self._start(writer.run), *self.infos, *skipped)
        if self.platform.fallback:
            self.progress.no_gpu(self.platform.fallback)
        self.progress.sweep_started()
        after_s, since = report_seconds(self.datasets), began - shared_s - self.setup_s
        scheduler = Scheduler(
            resolved, self.platform, writer, self.executor, self.progress, budget, after_s, since
        )
        # A cluster's workers cannot import from this working folder.
        remote = resolved.user_estimators.values() if resolved.options.scheduler else ()
        try:
            with sent_by_value(remote):
                scheduler.sweep(self.datasets)
            reason = OUT_OF_TIME if writer.run.has_cuts else reason
        except KeyboardInterrupt:
            reason = "interrupted"
        except WorkersLostError as error:
            reason = f"{FAILED}{error}"
        writer.add(End(wall_s=shared_s + self.setup_s + monotonic() - began, reason=reason))


def _relative(data: str, folder: Path) -> str:
    """A data file's path from the run, which then moves with its data and names no home folder."""
    if data in (*BUILT_IN, FRAME):
        return data
    path = real_path(data).resolve()
    if path.drive != folder.resolve().drive:
        return str(path)
    return os.path.join(os.curdir, os.path.relpath(path, folder.resolve())).replace(os.sep, "/")
