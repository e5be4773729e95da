"""One backend's sitting at one run folder: from its first record to its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from time import monotonic

from rich.console import Console

from backends import registry
from bench.execute.tasks import Executor
from bench.measure.trial import Offer, PlugIn
from bench.options import as_list
from bench.runs.records import FORMAT_VERSION, AnyRecord, End, SkippedExperiment, Start
from bench.runs.resume import check_resumable
from bench.runs.summary import BASELINE
from bench.runs.writer import RunWriter
from bench.suite.plug_ins import sent_whole
from bench.sweep.brief import Brief
from bench.sweep.driver import Driver
from bench.sweep.parity import cleaning_checks, sweep_checks, verified
from bench.sweep.platform import Platform
from bench.sweep.progress import Progress
from bench.sweep.shelf import Shelf
from bench.sweep.subjects import Subject, check_subjects, make_subjects
from bench.timing.clock import Allowance


@dataclass(frozen=True)
class Sitting:
    brief: Brief
    platform: Platform
    executor: Executor
    subjects: Sequence[Subject]
    jobs: int

    @classmethod
    def checked(
        cls, brief: Brief, platform: Platform, executor: Executor, jobs: int, console: Console
    ) -> "Sitting":
        experiments = [e for e in brief.suite.experiments if e.name in brief.sources]
        platform = verified(platform, cleaning_checks(experiments), executor, console)
        subjects = [
            subject
            for e in experiments
            for subject in make_subjects(e, brief.sources[e.name], executor, platform.engines)
        ]
        options = brief.options
        check_subjects(subjects, brief.plug_ins, options.data is None or options.pca is not None)
        platform = verified(platform, sweep_checks(subjects), executor, console)
        return cls(brief, platform, executor, subjects, 1 if platform.backend == "gpu" else jobs)

    def open(self, writer: RunWriter) -> None:
        """Write the opening records, unless the folder holds a run that these must not join."""
        brief, platform = self.brief, self.platform
        engines = platform.engines[: 1 if platform.pinned else None]
        start = Start(
            format_version=FORMAT_VERSION,
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            suite=brief.stored_suite(writer.run.folder),
            requested_backend=platform.requested,
            backend=platform.backend,
            engines=tuple(engine.name for engine in engines),
            machine=platform.machine,
            versions=platform.versions | brief.plug_in_versions,
            jobs=self.jobs,
            timeout_s=max(experiment.timeout for experiment in brief.suite.experiments),
            fallback=platform.fallback,
            cluster=bool(brief.options.scheduler),
        )
        tables = [subject.table.info for subject in self.subjects]
        check_resumable(writer.run, start, tables)
        skipped = [SkippedExperiment(experiment=n, reason=r) for n, r in brief.unavailable.items()]
        records: list[AnyRecord] = [start, *tables, *skipped]
        for record in records:
            writer.add(record)

    def sweep(self, writer: RunWriter, console: Console, began: float) -> None:
        """Ctrl-C ends it early, and leaves the run not `finished`."""
        progress, interrupted = Progress(console), False
        shelf = Shelf(self.executor, self.platform.engines, alone=self.platform.backend == "gpu")
        allowance = Allowance(self.brief.options.repeats)
        driver = Driver(writer, self.executor, self._offers(), shelf, progress, allowance)
        try:
            # A cluster's workers cannot import from this working folder.
            remote = self.brief.plug_ins.values() if self.brief.options.scheduler else ()
            with progress.shown(), sent_whole(remote):
                driver.sweep(self.subjects)
        except KeyboardInterrupt:
            interrupted = True
        writer.add(End(wall_s=monotonic() - began, interrupted=interrupted))

    def _offers(self) -> Mapping[tuple[str, str], Offer]:
        brief, platform = self.brief, self.platform
        # Nobody chose these models for this many rows.
        limit_rows = brief.options.data is not None and not as_list(brief.options.models)
        offers = {}
        for experiment in brief.suite.experiments:
            offers[experiment.name, BASELINE] = Offer([registry.SOURCES[registry.CPU]])
            for grid in experiment.models:
                template = brief.plug_ins.get(grid.name)
                plug_in = None if template is None else PlugIn(template, grid.gpu)
                standardise = grid.name in experiment.standardise_target
                offer = Offer(platform.engines, platform.pinned, plug_in, limit_rows, standardise)
                offers.setdefault((experiment.name, grid.name), offer)
        return offers
