"""Ratios of times, with their noise. docs/comparing.md gives the method and its measured rates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, hypot, log, sqrt
from statistics import NormalDist, fmean, median
from typing import Literal, TypeAlias

from bench.stats.uncertainty import ALPHA

Verdict: TypeAlias = Literal["faster", "slower", "same", "inconclusive"]
Basis: TypeAlias = Literal["wall time", "time less waiting", "CPU time"]

# Noise is a standard deviation of log time: 0.1 is about 10%.
# One time slice lost to another process is about this long, so less proves nothing.
MIN_DIFFERENCE_S = 1e-3
# Cache and scheduler jitter on any call. A busy machine also empties the caches.
QUIET_JITTER_S, BUSY_JITTER_S = 5e-5, 1e-3
MAX_JITTER = 0.5  # of a call's time, however short
# A ratio whose whole interval is within this factor of 1 is called the same.
SAME_WITHIN = 1.25
# Assumed where a run has no repeated samples to measure it by.
USUAL_SAMPLE_NOISE = 0.1
# The run's typical noise counts as this many samples beside a case's own few.
BORROWED_SAMPLES = 4
# Between runs: even an idle machine has the minimum. Past the maximum, a change in every model
# is taken to be real, or slowing everything down would pass as noise.
MIN_DRIFT, USUAL_DRIFT, MAX_DRIFT = 0.05, 0.08, 0.15

_QUANTILE = NormalDist().inv_cdf(1 - ALPHA / 2)
_MAD_TO_DEVIATION = 1 / NormalDist().inv_cdf(0.75)


@dataclass(frozen=True)
class Speedup:
    """Time before over time after, so that more than 1 is faster."""

    before_s: float
    after_s: float
    noise: float  # of the log ratio, from the samples
    drift: float = USUAL_DRIFT  # of the log ratio, from what differs between two runs
    tests: int = 1  # how many ratios are judged together
    basis: Basis = "wall time"  # which time it is of

    @property
    def ratio(self) -> float:
        return self.before_s / self.after_s

    @property
    def factor(self) -> float:
        """How many times faster or slower: 1 or more."""
        return max(self.ratio, 1 / self.ratio)

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval, for this ratio taken alone."""
        factor = exp(_QUANTILE * hypot(self.noise, self.drift))
        return self.ratio / factor, self.ratio * factor

    @property
    def noticeable(self) -> bool:
        return abs(self.before_s - self.after_s) >= MIN_DIFFERENCE_S

    @property
    def shown_close(self) -> bool:
        low, high = self.interval
        return low > 1 / SAME_WITHIN and high < SAME_WITHIN

    def direction(self, tests: int = 1) -> Literal["faster", "slower"] | None:
        """Whether the later time is significantly faster or slower. Nothing else decides that.

        Bonferroni's correction allows for `tests` ratios; for one, the interval excludes 1.
        """
        needed = -NormalDist().inv_cdf(ALPHA / 2 / tests) * hypot(self.noise, self.drift)
        if abs(log(self.ratio)) <= needed:
            return None
        return "faster" if self.ratio > 1 else "slower"

    @cached_property
    def verdict(self) -> Verdict:
        """The direction among all the ratios judged together, if the difference is noticeable."""
        if not self.noticeable:
            return "same" if abs(log(self.ratio)) < log(SAME_WITHIN) else "inconclusive"
        if direction := self.direction(self.tests):
            return direction
        return "same" if self.shown_close else "inconclusive"

    def inverse(self) -> "Speedup":
        return replace(self, before_s=self.after_s, after_s=self.before_s)

    def plus(self, before_s: float, after_s: float) -> "Speedup":
        """The ratio with more time on each side, which is taken to be as noisy."""
        return replace(self, before_s=self.before_s + before_s, after_s=self.after_s + after_s)


def speedup(
    before: Sequence[float], after: Sequence[float], typical: Sequence[float], *, busy: bool
) -> Speedup:
    """The ratio of the medians. `typical` is each run's `sample_noise`."""
    was, now = ([max(sample, 1e-9) for sample in side] for side in (before, after))
    jitter_s = BUSY_JITTER_S if busy else QUIET_JITTER_S
    noise = hypot(
        _median_stderr(was, typical[0]),
        _median_stderr(now, typical[1]),
        *(min(jitter_s / median(side), MAX_JITTER) for side in (was, now)),
    )
    return Speedup(median(was), median(now), noise)


def geometric_mean(speedups: Sequence[Speedup]) -> Speedup:
    """The mean ratio. Sample noise averages out; drift, which the ratios share, does not."""
    return Speedup(
        exp(fmean(log(s.before_s) for s in speedups)),
        exp(fmean(log(s.after_s) for s in speedups)),
        hypot(*(s.noise for s in speedups)) / len(speedups),
        fmean(s.drift for s in speedups),
    )


def total(fit: Speedup, predict: Speedup) -> Speedup:
    """The ratio of the two steps' summed times."""
    before_s, after_s = fit.before_s + predict.before_s, fit.after_s + predict.after_s
    # Each step's noise counts by its share of the time, on the side where that is larger.
    shares = (s.noise * max(s.before_s / before_s, s.after_s / after_s) for s in (fit, predict))
    return Speedup(before_s, after_s, hypot(*shares), fit.drift)


def sample_noise(cases: Iterable[Sequence[float]]) -> float:
    """A run's typical noise from one sample of a case to the next."""
    spreads = [_spread(s) for s in cases if len(s) > 1 and min(s) >= MIN_DIFFERENCE_S]
    return median(spreads) if spreads else USUAL_SAMPLE_NOISE


def drift(controls: Iterable[Speedup]) -> float:
    """The noise between two runs, from ratios that would be 1 if nothing had changed."""
    moves = [abs(log(s.ratio)) for s in controls if min(s.before_s, s.after_s) >= MIN_DIFFERENCE_S]
    if len(moves) < 3:
        return USUAL_DRIFT
    return min(max(_MAD_TO_DEVIATION * median(moves), MIN_DRIFT), MAX_DRIFT)


def _spread(samples: Sequence[float]) -> float:
    """The deviation of log time, from the faster half: interference only slows a sample."""
    logs = sorted(map(log, samples))
    faster = logs[: len(logs) // 2]
    return sqrt(fmean((value - median(logs)) ** 2 for value in faster)) if faster else 0


def _median_stderr(samples: Sequence[float], typical: float) -> float:
    own = len(samples) - 1
    pooled = own * _spread(samples) ** 2 + BORROWED_SAMPLES * typical**2
    return sqrt(pooled / (own + BORROWED_SAMPLES) / len(samples))
