"""The task that times one configuration, or one warm-start path of them, on one fold."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf
from typing import TypeAlias

import numpy as np
from msgspec.structs import replace

from backends.engines import EngineFailedError, UnsupportedError, load_engine
from backends.interface import EngineUnavailableError
from bench.measure.clock import Repeats
from bench.measure.follow_up import FollowUp, follow_up
from bench.measure.matrices import PreparedFold
from bench.measure.predictor import Predictor
from bench.measure.samples import sample_each
from bench.measure.scoring import Scoring, outcome_on_test_rows, scored
from bench.measure.threshold import learn_thresholds
from bench.measure.trial import ModelSetup, Trial
from bench.measure.usage import peak_memory, reset_peak_memory
from bench.measure.warm_up import COMPILE_TIMEOUT_S, is_warm, paid_for_setup, warm_up
from bench.records.schema import Case, Config, Fold
from bench.workers.tasks import Deadline, Failure

# Equivalent configurations, which one fit measures.
Checkpoint: TypeAlias = Sequence[Config]


@dataclass(frozen=True)
class FitJob:
    checkpoints: Sequence[Checkpoint]  # several lie on one warm-start path, smallest first
    fold: Fold
    setup: ModelSetup
    timeout_s: float
    repeats: Repeats = field(default_factory=Repeats)
    scoring: Scoring = field(default_factory=Scoring)
    start_timeout_s: float = inf
    follow_ups: Sequence[FollowUp] = ()  # for each checkpoint, if the search has had this fold

    @property
    def configs(self) -> list[Config]:
        """One of each checkpoint."""
        return [checkpoint[0] for checkpoint in self.checkpoints]


@dataclass(frozen=True)
class Starting:
    """The GPU engine that the worker is loading; None once it has."""

    engine: str | None


@dataclass(frozen=True)
class Placed:
    """A case that lacks only its outcome, so that a crash can say where it happened."""

    case: Case


@dataclass(frozen=True)
class Spent:
    measured_s: float
    extra_s: float  # on warm-up and repeats


def run_fit(fold: PreparedFold, job: FitJob, threads: int) -> Iterator[object]:
    """Yields each checkpoint's cases as it ends, and again if repeats gave them more samples."""
    yield from _start_gpu_engines(job)
    try:
        yield from _measure(fold, job, threads)
    except (UnsupportedError, EngineFailedError) as reason:
        yield Failure("skipped" if isinstance(reason, UnsupportedError) else "failed", str(reason))


def _measure(fold: PreparedFold, job: FitJob, threads: int) -> Iterator[object]:
    reset_peak_memory()
    trial = Trial(fold.matrices, job.configs[0], job.fold.seed, job.setup, threads)
    placed, on_gpu = _placed(trial, fold, job), trial.device.backend == "gpu"
    yield Placed(placed)
    warm_up_s = 0.0
    if not is_warm(trial.device, trial.request):
        yield Deadline(max(job.timeout_s, COMPILE_TIMEOUT_S) if on_gpu else job.timeout_s)
        warm_up_s = warm_up(trial.device, trial.request, lambda rows: _fit_a_few(trial, rows))
    yield Deadline(job.timeout_s)
    thresholds, threshold_s = trial.clock.time(_thresholds, trial, fold, job)
    if thresholds[0] is not None and not job.follow_ups:
        placed = replace(placed, threshold_s=threshold_s)
    reset_peak_memory()  # after the warm-up, whose imports are no case's own
    trial.engine.reset_peak_memory()

    counts, began = trial.engine.setup_counts(), trial.clock.now()
    scored_pass = partial(_scored_pass, trial, fold, job, thresholds)
    cases = yield from scored_pass(replace(placed, warm_up_s=warm_up_s))
    if not job.follow_ups and paid_for_setup(trial.engine, counts, _pass_seconds(cases, trial)):
        warm_up_s += _pass_seconds(cases, trial)
        cases = yield from scored_pass(replace(placed, warm_up_s=warm_up_s))
    each_s = trial.clock.now() - began if job.follow_ups else _pass_seconds(cases, trial)

    samples = 1
    while job.repeats.wants_another(samples, each_s):
        yield Deadline(job.timeout_s)
        moved, _ = trial.move(trial.x_train, trial.target.values, trial.x_test)
        cases = [case for case, *_ in sample_each(trial, job.configs, cases, *moved)]
        samples += 1
    unsent = list(zip(cases, job.checkpoints, strict=True))
    for case, checkpoint in unsent if samples > 1 else unsent[-1:]:
        yield from _equivalent_cases(case, checkpoint)
    # Compilation is not charged: without a warm-up, the first fit would pay it.
    charged_s = 0 if on_gpu else warm_up_s
    yield Spent(
        each_s + placed.threshold_s, charged_s + max(samples - job.repeats.min_samples, 0) * each_s
    )


def _start_gpu_engines(job: FitJob) -> Iterator[object]:
    """Once a GPU has faulted, its driver may hang or crash in the next worker that starts it."""
    for spec in job.setup.engines:
        if spec.device == "gpu" and job.setup.model.name not in spec.failures:
            yield from (Starting(spec.name), Deadline(job.start_timeout_s))
            with suppress(EngineUnavailableError):  # the trial passes it over, with the reason
                load_engine(spec)
            yield from (Starting(None), Deadline(inf))


def _scored_pass(
    trial: Trial, fold: PreparedFold, job: FitJob, thresholds: Sequence[float | None], placed: Case
) -> Generator[object, None, list[Case]]:
    """Yields each checkpoint but the last as it ends, so that a timeout loses only later ones."""
    cases: list[Case] = []
    yield Deadline(job.timeout_s)
    (x, y), fit_transfer_s = trial.move(trial.x_train, trial.target.values)
    (x_test,), upload_s = trial.move(trial.x_test)
    samples = sample_each(trial, job.configs, [placed] * len(job.checkpoints), x, y, x_test)
    for checkpoint, (case, estimator, on_device) in zip(job.checkpoints, samples, strict=True):
        predicted, download_s = trial.fetch(on_device)
        case = replace(
            case,
            warm_up_s=0 if cases else placed.warm_up_s,
            fit_transfer_s=fit_transfer_s,
            predict_transfer_s=upload_s + download_s,
            peak_host_bytes=peak_memory(),
            peak_gpu_bytes=trial.engine.peak_memory(),
        )
        predictor = Predictor(trial, estimator, fold.positive, thresholds[len(cases)])
        with warnings.catch_warnings(action="ignore"):
            with_y_score = job.scoring.y_score or job.fold.phase in ("diagnostics", "latency")
            outcome = outcome_on_test_rows(predictor, predicted, fold, with_y_score=with_y_score)
            case = yield from scored(case, predictor, outcome, fold, job.scoring)
            if job.follow_ups:
                wanted, timeout_s = job.follow_ups[len(cases)], job.timeout_s
                yield from follow_up(wanted, case, checkpoint, predictor, outcome, fold, timeout_s)
        cases.append(case)
        if len(cases) < len(job.checkpoints):
            yield from _equivalent_cases(case, checkpoint)
    return cases


def _thresholds(trial: Trial, fold: PreparedFold, job: FitJob) -> Sequence[float | None]:
    if job.follow_ups:
        return [each.threshold for each in job.follow_ups]
    metric = job.scoring.threshold_metric
    if not (metric and fold.validation) or fold.positive is None:
        return [None] * len(job.configs)
    with suppress(UnsupportedError):  # as with more neighbours than the inner fit has rows
        return learn_thresholds(trial, job.configs, fold.validation, metric, fold.positive)
    return [None] * len(job.configs)


def _placed(trial: Trial, fold: PreparedFold, job: FitJob) -> Case:
    config, notes = job.configs[0], [*trial.notes, *trial.target.notes]
    fitted, pca = len(fold.record.explained_variance), fold.record.pca
    if config.pca and pca and pca.note:
        notes.append(pca.note)
    if config.pca and config.pca < fitted:
        notes.append(f"PCA: the first columns of one fit of {fitted}")
    own_threads = getattr(trial.model.template(trial.request.task), "n_jobs", None)
    settings = trial.model.changed_settings(trial.request.task, config.params)
    asked = settings.get("n_jobs", settings.get("thread_count", own_threads))
    return Case(
        dataset=fold.record.dataset,
        config=config,
        fold=job.fold,
        status="ok",
        backend=trial.device.backend,
        engine=trial.model.library or trial.engine.name,
        device=trial.device.describe().name,
        threads=asked if isinstance(asked, int) and asked > 0 else trial.request.threads,
        layout=trial.layout,
        notes=tuple(notes),
    )


def _fit_a_few(trial: Trial, count: int) -> None:
    """The warm-up: a short fit and prediction on `count` rows, with every class among them."""
    y = trial.target.values
    rows = np.arange(min(count, len(y)))
    if trial.request.shape.classes:
        rows = np.union1d(rows, np.unique(y, return_index=True)[1])
    for_fitting, few = trial.training_sample(rows)
    (x, labels), _ = trial.move(for_fitting, y[rows])
    estimator = trial.estimator(**trial.model.warm_up_settings)
    # Growing a fitted model may have its own kernels.
    if (parameter := trial.warm_start_parameter) and not trial.model.keeps_stages:
        estimator.set_params(warm_start=True).fit(x, labels)
        estimator.set_params(**{parameter: 4})
    estimator.fit(x, labels)
    trial.predict(estimator, few)


def _pass_seconds(cases: Sequence[Case], trial: Trial) -> float:
    fits = [case.fit_s[0] for case in cases]
    fit_s = fits[-1] if trial.warm_start_parameter else sum(fits)
    transfer_s = cases[0].fit_transfer_s + cases[0].predict_transfer_s
    return fit_s + sum(case.predict_s[0] for case in cases) + transfer_s


def _equivalent_cases(case: Case, checkpoint: Checkpoint) -> Iterator[Case]:
    first, *others = checkpoint
    yield replace(case, config=first)
    for config in others:
        differing = {k: v for k, v in first.params.items() if config.params.get(k, ...) != v}
        settings = ", ".join(f"{name}={value}" for name, value in differing.items())
        note = f"equal to {settings or 'the default'}, whose samples these are"
        yield replace(case, config=config, notes=(*case.notes, note), warm_up_s=0)
