"""Keeping a run's GPU engines from the models and steps that fail their parity checks."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from rich.console import Console

from backends import catalogue, registry
from backends.registry import EngineSource
from bench.execute.tasks import Executor
from bench.parity.cache import VerdictCache
from bench.parity.check import Check, Verdict, target_kind
from bench.parity.verify import EngineCheck, failure_reason, verify
from bench.prepare import encoding
from bench.runs.summary import BASELINE
from bench.suite.schema import Experiment
from bench.sweep.platform import Platform
from bench.sweep.progress import check_progress
from bench.sweep.subjects import Subject


def cleaning_checks(experiments: Iterable[Experiment]) -> list[Check]:
    """Those of the steps that run before a table is ready."""
    finds_outliers = any(experiment.clean.outliers for experiment in experiments)
    return [Check("dbscan"), Check("neighbours")] if finds_outliers else []


def sweep_checks(subjects: Iterable[Subject], models: Collection[str] = ()) -> Iterator[Check]:
    """Those of each table's preparation and models: all of them, or only those in `models`."""
    for subject in subjects:
        experiment, kind = subject.experiment, target_kind(len(subject.table.info.classes))
        yield Check(encoding.STEP)
        if experiment.missing == "mixture":
            yield Check("gaussian_mixture")
        for grid in experiment.models:
            if grid.name == BASELINE or (models and grid.name not in models):
                continue
            if any(subject.pca_sizes(grid)):
                yield Check("pca", sparse=subject.has_text)
            if grid.name in catalogue.MODELS and subject.suits(grid.name):
                yield Check(grid.name, kind, subject.has_text, experiment.dtype)


def verdicts_on(
    platform: Platform, checks: Iterable[Check], executor: Executor, console: Console
) -> dict[EngineCheck, Verdict]:
    gpu_engines = platform.engines[:-1]
    wanted = [(source, check) for check in dict.fromkeys(checks) for source in gpu_engines]
    caches = {source: cache_of(platform, source) for source in gpu_engines}
    with check_progress(console) as on_progress:
        return verify(wanted, caches, executor, on_progress)


def cache_of(platform: Platform, source: EngineSource) -> VerdictCache:
    return VerdictCache(source, platform.machine.gpu or "", platform.versions)


def verified(
    platform: Platform, checks: Iterable[Check], executor: Executor, console: Console
) -> Platform:
    """The same platform, its engines marked with the checks that they fail."""
    if platform.backend == "cpu":
        return platform
    engines: Sequence[EngineSource] = platform.engines
    for (source, check), verdict in verdicts_on(platform, checks, executor, console).items():
        if verdict.rejects:
            reason = failure_reason(source, check, verdict)
            engines = registry.with_failure(engines, source.name, [check.name], reason)
            advice = "`python -m bench doctor` checks again"
            console.print(f"{reason}; {advice}", style="yellow", markup=False, soft_wrap=True)
    return replace(platform, engines=tuple(engines))
