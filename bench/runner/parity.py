"""Keeping a run's GPU engines from the models and steps that fail their parity checks."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from backends.engines import MODEL_ENGINES, EngineSpec, with_failure
from backends.models import BASELINE, MODELS
from bench.parity.cache import VerdictCache
from bench.parity.check import Check, Verdict, target_kind
from bench.parity.verify import EngineCheck, verify
from bench.runner.datasets import Dataset
from bench.runner.platform import Platform
from bench.runner.progress import Progress
from bench.suite.schema import Experiment
from bench.workers.tasks import Executor


def cleaning_checks(experiments: Iterable[Experiment]) -> list[Check]:
    """Those of the steps that run before a data set is ready."""
    finds_outliers = any(experiment.clean.outliers for experiment in experiments)
    return [Check("dbscan"), Check("neighbours")] if finds_outliers else []


def sweep_checks(datasets: Iterable[Dataset], models: Collection[str] = ()) -> Iterator[Check]:
    """Those of each data set's preprocessing and models: all of them, or those in `models`."""
    for dataset in datasets:
        experiment, info = dataset.experiment, dataset.table.info
        yield Check("encoding")
        if experiment.missing == "mixture":
            yield Check("gaussian_mixture")
        for grid in experiment.models:
            if grid.name == BASELINE or (models and grid.title not in models):
                continue
            if any(dataset.pca_sizes(grid)):
                yield Check("pca", sparse=dataset.has_text)
            if grid.name in MODELS and MODELS[grid.name].suits(info.task):
                yield Check(
                    grid.name, target_kind(len(info.classes)), dataset.has_text, experiment.dtype
                )


def verdicts_on(
    platform: Platform, checks: Iterable[Check], executor: Executor, progress: Progress
) -> dict[EngineCheck, Verdict]:
    caches = {spec: cache_of(platform, spec) for spec in platform.gpu_engines}
    wanted = [
        (spec, check) for check in dict.fromkeys(checks) for spec in caches if _covers(spec, check)
    ]
    return verify(wanted, caches, executor, progress.checks_done)


def _covers(spec: EngineSpec, check: Check) -> bool:
    """A library's model runs on the GPU only by that library."""
    is_librarys = check.name in MODELS and MODELS[check.name].library
    return spec.name == check.name if is_librarys or spec.name in MODEL_ENGINES else True


def cache_of(platform: Platform, spec: EngineSpec) -> VerdictCache:
    # Whether a run has a booster makes no difference to another engine.
    others = {name for name, model in MODELS.items() if model.library} - {spec.name}
    versions = {name: version for name, version in platform.versions.items() if name not in others}
    return VerdictCache(spec, platform.machine.gpu or "", versions)


def verified(
    platform: Platform, checks: Iterable[Check], executor: Executor, progress: Progress
) -> Platform:
    """The same platform, its engines marked with the checks that they fail."""
    engines, own = platform.engines, platform.own_engines
    for (spec, check), verdict in verdicts_on(platform, checks, executor, progress).items():
        if verdict.rejects:
            reference = "its CPU result" if spec.name in MODEL_ENGINES else "scikit-learn"
            how = f"disagrees with {reference}" if verdict.outcome == "disagrees" else "failed"
            reason = f"{check.name} on {spec.name} {how} in its parity check ({verdict.finding})"
            engines, own = (
                with_failure(e, spec.name, [check.name], reason) for e in (engines, own)
            )
            progress.check_failed(reason)
    return replace(platform, engines=engines, own_engines=own)
