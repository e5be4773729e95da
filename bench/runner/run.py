"""One `run`: an attempt at the suite on each backend that was asked for."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic
from uuid import uuid4

import msgspec

from backends.user_code import sent_by_value
from bench.measure.clock import RepeatBudget
from bench.options import Options
from bench.read.sources import BUILT_IN
from bench.records import machine
from bench.records.resume import check_resumable
from bench.records.run import Run
from bench.records.schema import FORMAT_VERSION, AnyRecord, End, SkippedExperiment, Start
from bench.records.writer import RunWriter, open_run
from bench.resources import new_report_folder
from bench.runner.datasets import Dataset, check_datasets, make_datasets
from bench.runner.parity import cleaning_checks, sweep_checks, verified
from bench.runner.platform import Platform, find_platform
from bench.runner.progress import Progress
from bench.runner.resolve import ResolvedSuite, resolve_suite
from bench.runner.scheduler import Scheduler
from bench.suite.load import load_suite
from bench.suite.overrides import FRAME
from bench.workers.tasks import Executor


@dataclass(frozen=True)
class _Attempt:
    platform: Platform
    datasets: Sequence[Dataset]
    setup_s: float


def run_suite(options: Options, executor: Executor, progress: Progress) -> list[Run]:
    """A run for each backend; if interrupted, the last is not `finished`.

    All the input is checked, for every backend, before anything is written.
    """
    began = monotonic()
    resolved = resolve_suite(load_suite(options.suite), options)
    platforms = [find_platform(backend, executor) for backend in options.backends]
    shared_s = monotonic() - began
    attempts = [_set_up(resolved, each, executor, progress, shared_s) for each in platforms]
    root = Path(options.out) if options.out else new_report_folder(resolved.suite.name)
    folders = [root / name for name in options.backends] if len(attempts) > 1 else [root]
    runs = []
    with ExitStack() as stack:
        writers = [stack.enter_context(open_run(folder)) for folder in folders]
        for dataset in attempts[0].datasets:
            progress.dataset_ready(dataset.table.info)
        for attempt, writer in zip(attempts, writers, strict=True):
            _start(resolved, attempt, writer)
            _sweep(resolved, attempt, writer, executor, progress)
            runs.append(writer.run)
            if not writer.run.finished:
                break
    return runs


def _set_up(
    resolved: ResolvedSuite,
    platform: Platform,
    executor: Executor,
    progress: Progress,
    shared_s: float,
) -> _Attempt:
    began = monotonic()
    experiments = [e for e in resolved.suite.experiments if e.name in resolved.sources]
    platform = verified(platform, cleaning_checks(experiments), executor, progress)
    datasets = [
        dataset
        for e in experiments
        for dataset in make_datasets(e, resolved.sources[e.name], executor, platform.engines)
    ]
    check_datasets(datasets, resolved)
    platform = verified(platform, sweep_checks(datasets), executor, progress)
    return _Attempt(platform, datasets, shared_s + monotonic() - began)


def _start(resolved: ResolvedSuite, attempt: _Attempt, writer: RunWriter) -> None:
    """Write the opening records, unless the folder holds a run that these must not join."""
    run, platform, options = writer.run, attempt.platform, resolved.options
    stored_suite = msgspec.to_builtins(resolved.suite)
    for experiment in stored_suite["experiments"]:
        experiment["data"] = _relative(experiment["data"], run.folder)
    start = Start(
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
    infos = [dataset.table.info for dataset in attempt.datasets]
    check_resumable(run, start, resolved.suite, infos)
    skipped = [SkippedExperiment(experiment=n, reason=r) for n, r in resolved.unavailable.items()]
    records: list[AnyRecord] = [start, *infos, *skipped]
    for record in records:
        writer.add(record)


def _sweep(
    resolved: ResolvedSuite,
    attempt: _Attempt,
    writer: RunWriter,
    executor: Executor,
    progress: Progress,
) -> None:
    began, reason, options = monotonic(), "finished", resolved.options
    if attempt.platform.fallback:
        progress.no_gpu(attempt.platform.fallback)
    progress.sweep_started()
    budget = RepeatBudget(options.repeats)
    scheduler = Scheduler(resolved, attempt.platform, writer, executor, progress, budget)
    try:
        # A cluster's workers cannot import from this working folder.
        with sent_by_value(resolved.user_estimators.values() if options.scheduler else ()):
            scheduler.sweep(attempt.datasets)
    except KeyboardInterrupt:
        reason = "interrupted"
    writer.add(End(wall_s=attempt.setup_s + monotonic() - began, reason=reason))


def _relative(data: str, folder: Path) -> str:
    """A data file's path from the run, which then moves with its data and names no home folder."""
    if data in (*BUILT_IN, FRAME):
        return data
    path = Path(data).resolve()
    if path.drive != folder.resolve().drive:
        return str(path)
    return os.path.join(os.curdir, os.path.relpath(path, folder.resolve())).replace(os.sep, "/")
