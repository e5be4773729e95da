"""Timing one side on one job."""

import warnings
from dataclasses import dataclass
from statistics import median

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from backends import catalogue
from backends.interface import Shape
from bench.timing.clock import WANTED_SAMPLES, Clock
from bench.timing.layout import arrange, for_predicting
from benchmarks.gpu_jobs import CORES, MILLION, SKLEARN

WARM_UP_ROWS = 2_000
REPEAT_SECONDS = 0.6  # for each side of each job


@dataclass(frozen=True)
class Round:
    """Seconds by phase, then the same with the arrays' journeys to and from the device."""

    seconds: dict[str, float]
    with_transfer: dict[str, float]
    score: float


@dataclass(frozen=True)
class Outcome:
    rounds: tuple[Round, ...] = ()
    on_gpu: bool = False
    failure: str = ""

    def samples(self, phase, *, transfer=False):
        return [(each.with_transfer if transfer else each.seconds)[phase] for each in self.rounds]

    def seconds(self, phase, *, transfer=False):
        return median(self.samples(phase, transfer=transfer))

    @property
    def score(self):
        return median(each.score for each in self.rounds)


def rounds_of(side, job):
    """A function that moves the rows, fits a fresh estimator, predicts and scores."""
    x, x_test, y, y_test = job.arrays()
    if job.model in catalogue.STEPS:
        x = x.astype(np.float64)  # as a run gives them
    engine, request = side.engine, job.request()
    layout = side.layout(request)
    x, x_test = arrange(x, layout), arrange(x_test, for_predicting(layout))
    clock = Clock(engine.synchronise)

    def one_round():
        model = side.make(request)
        given = (x,) if job.model in catalogue.STEPS else (x, y)
        moved, outward_s = clock.time(lambda: [engine.to_device(part) for part in given])
        fit = model.fit_predict if job.model == "dbscan" else model.fit
        fitted, fit_s = clock.time(fit, *moved)
        seconds, with_transfer = {"fit": fit_s}, {"fit": outward_s + fit_s}
        if job.model == "dbscan":
            labels, homeward_s = clock.time(engine.to_host, fitted)
            with_transfer["fit"] += homeward_s
            score = np.mean(labels >= 0)
        elif job.model == "pca":
            score = engine.to_host(model.explained_variance_ratio_).sum()
        elif job.model == "gaussian_mixture":
            score = float(model.bic(*moved)) / len(x)
        else:
            queries, outward_s = clock.time(engine.to_device, x_test)
            predicted, seconds["predict"] = clock.time(model.predict, queries)
            predicted, homeward_s = clock.time(engine.to_host, predicted)
            with_transfer["predict"] = outward_s + seconds["predict"] + homeward_s
            score = np.mean(predicted == y_test)
        return Round(seconds, with_transfer, float(score))

    return one_round


def measure(side, job, *, most=WANTED_SAMPLES, benchmark=None):
    """With pytest-benchmark's fixture, that runs the repeats, of which there is at least one."""
    model = catalogue.entry(job.model)
    if side.name != SKLEARN or job.model == "dbscan" or model.uses_threads(job.request().shape):
        choices = {CORES}
    else:  # BLAS threads can slow a small job, which would flatter us
        choices = {1, CORES} if model.uses_threads(Shape(MILLION, 1000)) else {1}
    outcomes = (_sample(side, job, threads, most, benchmark) for threads in choices)
    return min(outcomes, key=lambda outcome: outcome.seconds("fit"))


def _sample(side, job, threads, most, benchmark):
    """Warm up on a few rows, then at full size. A slow full-size round is itself the sample."""
    with threadpool_limits(threads), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        side.engine.reset_peak_memory()  # which also sets the allocator that a run uses
        if job.rows > WARM_UP_ROWS:
            rounds_of(side, job.brief(WARM_UP_ROWS, WARM_UP_ROWS))()
        one_round, rounds = rounds_of(side, job), []
        first, first_s = Clock(side.engine.synchronise).time(one_round)
        count = min(most, int(REPEAT_SECONDS / first_s))
        if benchmark:
            least = min(most, 3) if first_s < 1 else 1
            benchmark.pedantic(lambda: rounds.append(one_round()), rounds=max(count, least))
        else:
            rounds = [one_round() for _ in range(count)]
    return Outcome(tuple(rounds) or (first,), side.engine.backend == "gpu")
