"""The task that times one configuration, or one ladder of them, on one fold."""

import warnings
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from backends import catalogue
from backends.registry import DeclinedError, EngineFailedError
from bench.execute.tasks import Deadline, Failure
from bench.measure import extras, host_memory
from bench.measure.trial import Offer, Trial
from bench.prepare.inputs import Inputs
from bench.runs.files import StoredArray, array_key
from bench.runs.records import Case, Config, Fold, Usage
from bench.scoring import score
from bench.timing.clock import Repeats
from bench.timing.layout import arrange
from bench.timing.usage import usage_so_far
from bench.timing.warm_up import COMPILE_TIMEOUT_S, is_warm, paid_for_setup, warm_up


@dataclass(frozen=True)
class FitJob:
    # Each rung holds equal configurations. Several rungs rise along the model's ladder.
    rungs: Sequence[Sequence[Config]]
    fold: Fold
    offer: Offer
    timeout_s: float
    repeats: Repeats = field(default_factory=Repeats)
    train_score: bool = False


@dataclass(frozen=True)
class Placed:
    """A case that lacks only its outcome, so that a crash can say where it happened."""

    case: Case


@dataclass(frozen=True)
class Spent:
    measured_s: float
    extra_s: float  # on warm-up and repeats


@dataclass(frozen=True)
class _Sample:
    estimator: Any
    predicted: Any
    fit_s: float
    predict_s: float
    fit_usage: Usage
    predict_usage: Usage
    notes: tuple[str, ...]

    def added_to(self, case: Case) -> Case:
        return replace(
            case,
            fit_s=(*case.fit_s, self.fit_s),
            predict_s=(*case.predict_s, self.predict_s),
            fit_usage=(*case.fit_usage, self.fit_usage),
            predict_usage=(*case.predict_usage, self.predict_usage),
        )


def run_fit(inputs: Inputs, job: FitJob, threads: int) -> Iterator[object]:
    """Yields each rung's cases as it ends, and again if repeats gave them more samples."""
    host_memory.reset_peak()
    try:
        trial = Trial(inputs, job.rungs[0][0], job.fold.seed, job.offer, threads)
    except (DeclinedError, EngineFailedError) as reason:
        yield Failure("skipped" if isinstance(reason, DeclinedError) else "failed", str(reason))
        return
    placed = _placed(trial, job)
    yield Placed(placed)
    warm_up_s = 0.0
    if not is_warm(trial.engine, trial.request):
        on_gpu = trial.engine.backend == "gpu"
        yield Deadline(max(job.timeout_s, COMPILE_TIMEOUT_S * on_gpu))
        warm_up_s = warm_up(trial.engine, trial.request, lambda rows: _rehearse(trial, rows))
    trial.engine.reset_peak_memory()

    counts = trial.engine.setup_counts()
    cases = yield from _scored_pass(trial, job, replace(placed, warm_up_s=warm_up_s))
    if paid_for_setup(trial.engine, counts, _pass_seconds(cases, trial)):
        warm_up_s += _pass_seconds(cases, trial)
        cases = yield from _scored_pass(trial, job, replace(placed, warm_up_s=warm_up_s))
    each_s = _pass_seconds(cases, trial)

    samples = 1
    while job.repeats.wants_another(samples, each_s):
        yield Deadline(job.timeout_s)
        (x, y, x_test), _ = trial.move(trial.x_train, trial.target.values, trial.x_test)
        cases = [
            s.added_to(case)
            for case, s in zip(cases, _climb(trial, job, x, y, x_test), strict=True)
        ]
        samples += 1
    for case, rung in list(zip(cases, job.rungs, strict=True))[0 if samples > 1 else -1 :]:
        yield from _twins(case, rung)
    # Compilation is not charged: without a warm-up, the first fit would pay it.
    charged_s = warm_up_s if trial.engine.backend == "cpu" else 0
    yield Spent(each_s, charged_s + max(samples - job.repeats.least, 0) * each_s)


def _scored_pass(trial: Trial, job: FitJob, placed: Case) -> Generator[object, None, list[Case]]:
    """Yields all but the last rung's cases at once, so that a timeout loses only higher ones."""
    cases: list[Case] = []
    yield Deadline(job.timeout_s)
    for rung, (predicted, case) in zip(job.rungs, _score_rungs(trial, job, placed), strict=True):
        cases.append(replace(case, warm_up_s=0) if cases else case)
        if job.fold.phase in ("search", "final"):
            for config in rung:
                yield StoredArray.of(array_key(case.problem, job.fold, config), predicted)
        if len(cases) < len(job.rungs):
            yield from _twins(cases[-1], rung)
    return cases


def _placed(trial: Trial, job: FitJob) -> Case:
    config, notes = job.rungs[0][0], [*trial.notes, *trial.target.notes]
    fitted, pca = len(trial.inputs.record.explained_variance), trial.inputs.record.pca
    if config.pca and pca and pca.note:
        notes.append(pca.note)
    if config.pca and config.pca < fitted:
        notes.append(f"PCA: the first columns of one fit of {fitted}")
    own = job.offer.plug_in and getattr(job.offer.plug_in.template, "n_jobs", None)
    asked = config.params.get("n_jobs", own)
    return Case(
        problem=trial.inputs.record.problem,
        config=config,
        fold=job.fold,
        status="ok",
        backend=trial.engine.backend,
        engine=trial.engine.name,
        device=trial.engine.describe().name,
        threads=asked if isinstance(asked, int) and asked > 0 else trial.request.threads,
        layout=trial.layout,
        notes=tuple(notes),
    )


def _rehearse(trial: Trial, count: int) -> None:
    y = trial.target.values
    rows = np.arange(min(count, len(y)))
    if trial.request.shape.classes:
        rows = np.union1d(rows, np.unique(y, return_index=True)[1])
    few = trial.training_rows(rows)
    (x, labels, x_test), _ = trial.move(arrange(few, trial.layout), y[rows], few)
    estimator = trial.estimator(**catalogue.entry(trial.request.name).brief)
    if _ladder(trial):  # growing a fitted model may take kernels of its own
        estimator.set_params(warm_start=True).fit(x, labels)
        estimator.set_params(**{_ladder(trial): 4})
    estimator.fit(x, labels)
    trial.fetch(estimator.predict(x_test))


def _ladder(trial: Trial) -> str:
    """The parameter that this trial can grow by warm start, if any."""
    return (trial.engine.warm_starts and catalogue.entry(trial.request.name).ladder) or ""


def _climb(trial: Trial, job: FitJob, x: Any, y: Any, x_test: Any) -> Iterator[_Sample]:
    """One sample of each rung. A laddered rung's fit time is the running total."""
    parameter = catalogue.entry(trial.request.name).ladder
    grows = len(job.rungs) > 1 and bool(_ladder(trial))
    estimator, fit_s, fit_usage, heights = None, 0.0, Usage(), []
    for config, *_ in job.rungs:
        height = {}
        if parameter:
            usual = catalogue.defaults(config.model, trial.request.task)[parameter]
            height[parameter] = config.params.get(parameter, usual)
            heights.append(str(height[parameter]))
        if estimator is None or not grows:
            estimator, fit_s, fit_usage = trial.estimator(**height), 0.0, Usage()
        if grows:
            estimator.set_params(warm_start=True, **height)
        with warnings.catch_warnings(record=True, action="ignore") as caught:
            warnings.simplefilter("always", ConvergenceWarning)
            start = usage_so_far()
            fit_s += trial.clock.time(estimator.fit, x, y)[1]
            fitted = usage_so_far()
            predicted, predict_s = trial.clock.time(estimator.predict, x_test)
            predict_usage = Usage().plus(fitted, usage_so_far())
        fit_usage = fit_usage.plus(start, fitted)
        notes = ["did not converge"] if caught else []
        if grows and len(heights) > 1:
            notes.append(f"ladder: running total of growing {parameter} to {', '.join(heights)}")
        yield _Sample(
            estimator, predicted, fit_s, predict_s, fit_usage, predict_usage, tuple(notes)
        )


def _score_rungs(trial: Trial, job: FitJob, placed: Case) -> Iterator[tuple[NDArray[Any], Case]]:
    """Each rung's predictions, and its case with scores and a first sample."""
    inputs = trial.inputs
    (x, y), fit_transfer_s = trial.move(trial.x_train, trial.target.values)
    (x_test,), outward_s = trial.move(trial.x_test)
    for sample in _climb(trial, job, x, y, x_test):
        predicted, homeward_s = trial.fetch(sample.predicted)
        if len(predicted) != len(inputs.y_test):
            raise ValueError(f"it made {len(predicted)} predictions for {len(inputs.y_test)} rows")
        scores, confusion = score(inputs.y_test, predicted, inputs.classes, inputs.positive)
        case = replace(
            sample.added_to(placed),
            notes=(*placed.notes, *sample.notes),
            scores=scores,
            confusion=() if confusion is None else tuple(map(tuple, confusion.tolist())),
            fit_transfer_s=fit_transfer_s,
            predict_transfer_s=outward_s + homeward_s,
            peak_host_bytes=host_memory.peak_bytes(),
            peak_gpu_bytes=trial.engine.peak_memory(),
        )
        with warnings.catch_warnings(action="ignore"):
            if job.train_score or job.fold.phase in ("curve", "detail"):
                case = replace(case, train_scores=extras.train_scores(trial, sample.estimator))
            if job.fold.phase == "detail":
                case = extras.with_details(case, trial, sample.estimator)
        yield predicted, case


def _pass_seconds(cases: Sequence[Case], trial: Trial) -> float:
    fits = [case.fit_s[0] for case in cases]
    moving_s = cases[0].fit_transfer_s + cases[0].predict_transfer_s
    return (
        (fits[-1] if _ladder(trial) else sum(fits)) + sum(c.predict_s[0] for c in cases) + moving_s
    )


def _twins(case: Case, rung: Sequence[Config]) -> Iterator[Case]:
    first, *others = rung
    yield replace(case, config=first)
    for config in others:
        differing = {k: v for k, v in first.params.items() if config.params.get(k, ...) != v}
        settings = ", ".join(f"{name}={value}" for name, value in differing.items())
        note = f"equal to {settings or 'the default'}, whose samples these are"
        yield replace(case, config=config, notes=(*case.notes, note), warm_up_s=0)
