"""One timed fit and prediction for each checkpoint of a warm-start path."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from msgspec.structs import replace
from sklearn.exceptions import ConvergenceWarning

from bench.measure.trial import Trial
from bench.measure.usage import usage_between, usage_so_far
from bench.records.schema import Case, Config, Usage


@dataclass(frozen=True)
class Fitted:
    estimator: Any
    seconds: float = 0
    usage: Usage = field(default_factory=Usage)
    notes: tuple[str, ...] = ()


def sample_each(
    trial: Trial, configs: Sequence[Config], cases: Sequence[Case], x: Any, y: Any, x_test: Any
) -> Iterator[tuple[Case, Any, Any]]:
    """Each checkpoint's case with one more sample, its estimator and its predictions."""
    for case, fitted in zip(cases, fit_each(trial, configs, x, y), strict=True):
        with warnings.catch_warnings(action="ignore"):
            start = usage_so_far()
            predicted, predict_s = trial.clock.time(fitted.estimator.predict, x_test)
            predict_usage = usage_between(start, usage_so_far(), Usage())
        case = replace(
            case,
            notes=case.notes if case.fit_s else (*case.notes, *fitted.notes),  # the first sample's
            fit_s=(*case.fit_s, fitted.seconds),
            predict_s=(*case.predict_s, predict_s),
            fit_usage=(*case.fit_usage, fitted.usage),
            predict_usage=(*case.predict_usage, predict_usage),
        )
        yield case, fitted.estimator, predicted


def fit_each(trial: Trial, configs: Sequence[Config], x: Any, y: Any) -> Iterator[Fitted]:
    """Each checkpoint in turn. A later one may grow the same estimator."""
    model, parameter = trial.model, trial.model.warm_start_parameter
    if len(configs) == 1 or not parameter:
        yield _fit(trial, Fitted(trial.estimator()), x, y)
        return
    sizes = [model.warm_start_size(trial.request.task, config.params) or 0 for config in configs]
    if not trial.warm_start_parameter:
        for size in sizes:
            yield _fit(trial, Fitted(trial.estimator(**{parameter: size})), x, y)
    elif model.keeps_stages:
        yield from _stages_of_one_fit(trial, parameter, sizes, x, y)
    else:
        yield from _warm_started(trial, parameter, sizes, x, y)


def _fit(trial: Trial, earlier: Fitted, *arguments: Any) -> Fitted:
    """Its time and usage are added to the earlier ones."""
    fit = trial.fitter(earlier.estimator)
    with warnings.catch_warnings(record=True, action="ignore") as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        start = usage_so_far()
        seconds = trial.clock.time(fit, *arguments)[1]
        usage = usage_between(start, usage_so_far(), earlier.usage)
    notes = ("did not converge",) if caught else ()
    return Fitted(earlier.estimator, earlier.seconds + seconds, usage, notes)


def _warm_started(
    trial: Trial, parameter: str, sizes: Sequence[int], x: Any, y: Any
) -> Iterator[Fitted]:
    fitted = Fitted(trial.estimator())
    for done, size in enumerate(sizes, 1):
        fitted.estimator.set_params(warm_start=True, **{parameter: size})
        fitted = _fit(trial, fitted, x, y)
        steps = ", ".join(map(str, sizes[:done]))
        note = [f"warm start: running total of growing {parameter} to {steps}"] if done > 1 else []
        yield Fitted(fitted.estimator, fitted.seconds, fitted.usage, (*fitted.notes, *note))


def _stages_of_one_fit(
    trial: Trial, parameter: str, sizes: Sequence[int], x: Any, y: Any
) -> Iterator[Fitted]:
    """The clock is read as the largest fit passes each smaller size."""
    estimator, rounds = trial.estimator(**{parameter: sizes[-1]}), count(1)
    passed: dict[int, tuple[float, Usage]] = {}

    def on_round() -> None:
        if (done := next(rounds)) in sizes:
            passed[done] = trial.clock.now() - began, usage_between(start, usage_so_far(), Usage())

    start, began = usage_so_far(), trial.clock.now()
    whole = _fit(trial, Fitted(estimator), x, y, on_round)
    for size in sizes[:-1]:
        note = f"the first {size} rounds of one fit of {sizes[-1]}"
        # A library may run out of splits before it gets there.
        seconds, usage = passed.get(size, (whole.seconds, whole.usage))
        yield Fitted(estimator.first_rounds(size), seconds, usage, (note,))
    yield whole
