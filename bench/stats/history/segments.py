"""Where one series changes level. docs/history.md gives the method and its measured rates.

Circular binary segmentation (Olshen and others, 2004) under a capped squared loss (Fearnhead and
Rigaill, 2019), so that no single run counts for much.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from math import ceil, log, sqrt
from statistics import median
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.stats.speedup import BORROWED_SAMPLES
from bench.stats.uncertainty import Estimate

Values: TypeAlias = NDArray[np.float64]
Kind: TypeAlias = Literal["step", "drift", "unconfirmed"]

# A level must hold for this many runs; fewer may be outliers.
MIN_RUNS = 3
# A run this many deviations from its neighbours is an outlier.
OUTLIER = 4
# Losses are in squared deviations. A place for a step within this of the best is as plausible.
PLAUSIBLE = 6
# A ramp shorter than a straight line, which noise can make of any step, must fit better by this.
RAMP_MARGIN = 6
# Before any are seen, outliers are taken to be one in this many runs, and the noise to be even.
PRIOR_RUNS = 50
# Neighbouring places for a step give much the same test, so a series has this many for each run.
TESTS_PER_RUN = 0.5
# The last runs stand apart if they are this many times as far out as any outlier has been.
BEYOND_OUTLIERS = 1.5
# A series that looks quieter than the others counts their noise as at least this many runs.
MIN_BORROWED = 2 * BORROWED_SAMPLES
# Beyond this, a likeness between neighbouring runs is a change of level, not noise.
MAX_CORRELATION = 0.5
# The last few runs are set against this many.
RECENT_RUNS = 25


@dataclass(frozen=True)
class Change:
    """Runs are given by their index."""

    kind: Kind
    at: int  # the first run at the new level; the middle of a drift
    first: int  # this and the next: the runs at which a step may be, or that a drift spans
    last: int
    start: int  # the old level holds from here...
    stop: int  # ...and the new one up to here

    def may_be_at(self, run: int) -> bool:
        return self.first <= run <= self.last

    def sides(self, values: Values) -> tuple[Values, Values]:
        """The measured values at the old level and at the new."""
        end = begin = self.at
        if self.kind == "drift":
            end, begin = (
                max(self.first, self.start + MIN_RUNS),
                min(self.last, self.stop - MIN_RUNS),
            )
        return measured(values[self.start : end]), measured(values[begin : self.stop])

    def size(self, values: Values) -> float:
        before, after = self.sides(values)
        return middle(after) - middle(before) if len(before) and len(after) else 0


class Detector:
    """Finds changes in series of one kind, which inform each other's noise. NaN is a gap."""

    def __init__(self, series: Sequence[Values], min_size: float, alpha: float) -> None:
        """`alpha` is the chance of a false step that each series is allowed."""
        self.alpha, self.min_size = alpha, min_size
        known = [values for values in map(measured, series) if len(values) > 1]
        noises = list(map(noise_of, known))
        self.typical = middle(np.array(noises)) if known else 0
        self.borrowed = _borrowed(np.maximum(noises, min_size / 4), list(map(len, known)))
        offs = [
            (values - _smoothed(values)) / self._pooled(noise, len(values))
            for values, noise in zip(known, noises, strict=True)
        ]
        every = np.concatenate([[], *offs])
        outliers = max(np.sum(every > OUTLIER), np.sum(every < -OUTLIER))
        # No run is stronger evidence than the chance that it is just one more outlier.
        self.cap = -2 * log((outliers + 1) / (len(every) + PRIOR_RUNS))
        # Times have a floor and a long side, so the noise is taken from its wider half.
        usual = every[np.abs(every) <= OUTLIER]
        halves = [np.sum(half**2) + PRIOR_RUNS for half in (usual[usual > 0], usual[usual < 0])]
        self.widening = sqrt(2 * max(halves) / sum(halves)) * _wander(known, noises)
        # The furthest that a run has strayed and come back.
        self.strayed = max((np.abs(off[2:-2]).max(initial=0) for off in offs), default=0)

    def noise(self, series: Values) -> float:
        values = measured(series)
        return self._pooled(noise_of(values), len(values))

    def changes(self, series: Values) -> list[Change]:
        runs = np.flatnonzero(~np.isnan(series))
        values, count = series[runs], len(runs)
        if count < 2 or np.ptp(values) < self.min_size:
            return []
        noise = self.noise(values)
        dof = count + max(self.borrowed, MIN_BORROWED)
        needed, caution = _threshold(self.alpha / count / TESTS_PER_RUN, dof)
        caution *= self.widening
        # Steps swell a first estimate of the noise and slow wander escapes it, so fit twice.
        if cuts := _Levels(values / noise, self.cap).cuts(needed / 3):
            noise = self._pooled(_residual_noise(values, cuts, noise), count)
            cuts = (levels := _Levels(values / noise / caution, self.cap)).cuts(needed)
        scaled, edges = values / noise, [0, *cuts, count]
        found = [
            _drift(scaled, *three) or Change("step", three[1], *levels.span(*three), *three[::2])
            for three in zip(edges, edges[1:], edges[2:], strict=False)
        ]
        apart = max(needed * caution**2, (BEYOND_OUTLIERS * self.strayed) ** 2)
        found = [*_joined(found, scaled), *_unconfirmed(scaled, edges, apart)]
        place = [*runs.tolist(), len(series)]
        return [
            Change(c.kind, *(place[i] for i in (c.at, c.first, c.last, c.start, c.stop)))
            for c in found
        ]

    def _pooled(self, noise: float, count: int) -> float:
        """Drawn toward the typical noise; always if it is less, which may have been luck."""
        borrowed = max(self.borrowed, MIN_BORROWED) if noise < self.typical else self.borrowed
        share = borrowed / (borrowed + max(count, 1))
        # The floor lets the least change be found, but not on the word of a few runs that agree.
        floor = self.min_size * max(1 / 4, 2 / max(count, 1))
        return max(sqrt((1 - share) * noise**2 + share * self.typical**2), floor)


def measured(values: Values) -> Values:
    return values[~np.isnan(values)]


def middle(values: Values) -> float:
    """The median, in a tenth of NumPy's time on a few values."""
    return median(values.tolist())


def noise_of(values: Values) -> float:
    """The deviation from run to run, less the largest fifth of the moves: steps and outliers."""
    moves = np.sort((values[1:] - values[:-1]) ** 2)[: max(int(0.8 * (len(values) - 1)), 1)]
    return sqrt(moves.sum() / (len(moves) or 1) / 2 / 0.438)  # what is left of a normal variance


def _borrowed(noises: Values, counts: Sequence[int]) -> int:
    """How many runs the typical noise is worth: more, the more alike the series (Smyth, 2004)."""
    if len(noises) < 2:
        return 0
    by_luck = 1.1 / median(counts)  # the variance of the logarithm of `noise_of`
    # What is left is their true difference, which a few series may hide.
    return int(0.5 / (max(np.var(np.log(noises), ddof=1) - by_luck, 0) + 0.01 + 0.1 / len(noises)))


def _wander(series: Sequence[Values], noises: Sequence[float]) -> float:
    """The factor by which a mean of runs is less sure, if each run's noise follows the last's."""
    # Over two runs, the variance of a move grows by the correlation.
    growths = [
        (noise_of(np.concatenate([values[::2], values[1::2][::-1]])) / noise) ** 2 - 1
        for values, noise in zip(series, noises, strict=True)
        if noise
    ]
    by_luck = 6 / sqrt(sum(map(len, series)) or 1)
    correlation = min(max(median(growths or [0]) - by_luck, 0), MAX_CORRELATION)
    return sqrt((1 + correlation) / (1 - correlation))


def _residual_noise(values: Values, cuts: Sequence[int], first_estimate: float) -> float:
    """The deviation about each level, without the outliers."""
    parts = [part - middle(part) for part in np.split(values, cuts)]
    usual = middle(np.abs(np.concatenate(parts))) / 0.674  # a normal's median size
    kept = [part[np.abs(part) <= OUTLIER * max(usual, first_estimate)] for part in parts]
    squares = sum(np.var(part) * len(part) for part in kept if len(part))
    return sqrt(squares / max(sum(map(len, kept)) - len(parts), 1))


@cache
def _threshold(alpha: float, dof: int) -> tuple[float, float]:
    """The loss that a step must save, and the factor for a noise that is only an estimate."""
    normal = Estimate(0, 1).quantile(alpha / 2)
    return normal**2, Estimate(0, 1, dof).quantile(alpha / 2) / normal


def _smoothed(values: Values) -> Values:
    """The median of each five runs, which keeps steps and drops outliers."""
    if len(values) < 5:
        return np.full(len(values), middle(values))
    starts = np.clip(np.arange(len(values)) - 2, 0, len(values) - 5)
    return np.sort(values[starts[:, None] + np.arange(5)])[:, 2]


class _Levels:
    """The loss of any stretch of a series, in units of its noise, at each level that it visits."""

    def __init__(self, values: Values, cap: float) -> None:
        levels = np.unique(np.round(values * 3)) / 3
        self.sums = np.zeros((len(levels), len(values) + 1))
        np.cumsum(np.minimum((values - levels[:, None]) ** 2, cap), axis=1, out=self.sums[:, 1:])

    def cuts(self, needed: float) -> list[int]:
        count = self.sums.shape[1] - 1
        edges = [0, *self._divide(0, count, needed), count]
        # A cut that was made while others were unknown may be misplaced, or spare.
        index = 1
        while index < len(edges) - 1:
            savings = self._savings(edges[index - 1], edges[index + 1])
            if savings.max() < needed / 2:
                del edges[index]
            else:
                edges[index] = edges[index - 1] + MIN_RUNS + int(savings.argmax())
                index += 1
        return edges[1:-1]

    def span(self, start: int, at: int, stop: int) -> tuple[int, int]:
        """The first and last run at which a step is plausible."""
        savings = self._savings(start, stop)
        near = start + MIN_RUNS + np.flatnonzero(savings > savings.max() - PLAUSIBLE)
        return min(int(near[0]), at), max(int(near[-1]), at)

    def _divide(self, start: int, stop: int, needed: float) -> list[int]:
        if stop - start < 2 * MIN_RUNS:
            return []
        savings = self._savings(start, stop)
        saved, cuts = savings.max(), [start + MIN_RUNS + int(savings.argmax())]
        if stop - start >= 3 * MIN_RUNS:
            detour, ends = self._detour(start, stop)
            # There are more places for two steps than for one.
            saved, cuts = max((saved, cuts), (detour - 2 * log(stop - start), ends))
        if saved < needed:
            return []
        parts = pairwise([start, *cuts, stop])
        return sorted(cuts + [cut for part in parts for cut in self._divide(*part, needed)])

    def _savings(self, start: int, stop: int) -> Values:
        """The loss that one step saves, at each run that leaves MIN_RUNS on either side."""
        sums = self.sums[:, start + MIN_RUNS : stop - MIN_RUNS + 1]
        first, last = self.sums[:, start, None], self.sums[:, stop, None]
        return (last - first).min() - (sums - first).min(0) - (last - sums).min(0)

    def _detour(self, start: int, stop: int) -> tuple[float, list[int]]:
        """The most that a step and a step back can save, and their runs."""
        usual = (self.sums[:, stop] - self.sums[:, start]).argmin()
        saved = (self.sums[usual] - self.sums)[:, start + MIN_RUNS : stop - MIN_RUNS + 1]
        best = saved[:, MIN_RUNS:] - np.minimum.accumulate(saved, axis=1)[:, :-MIN_RUNS]
        level, back = divmod(int(best.argmax()), best.shape[1])
        away = int(saved[level, : back + 1].argmin())
        return best[level, back], [start + MIN_RUNS + away, start + 2 * MIN_RUNS + back]


def _drift(values: Values, start: int, at: int, stop: int) -> Change | None:
    """The change as a drift, if a ramp explains it as well as a step does."""
    own, smooth = values[start:stop], _smoothed(values[start:stop])
    own = np.where(np.abs(own - smooth) > OUTLIER, smooth, own)
    # Half the runs that each shape takes to rise: a step, ramps, and a straight line.
    halves = np.array([0, *np.unique(np.geomspace(MIN_RUNS, len(own), 8).round())])
    shapes = np.clip((np.arange(start, stop) - at + 0.5) / (halves[:, None] + 0.5), -1, 1)
    shapes -= shapes.mean(1, keepdims=True)
    explained = (shapes @ own) ** 2 / (shapes**2).sum(1)
    is_line = halves >= max(at - start, stop - at)
    best = int((explained - RAMP_MARGIN * ((halves > 0) & ~is_line)).argmax())
    half = ceil(halves[best])
    span = max(at - half, start), min(at + half, stop - 1)
    return Change("drift", at, *span, start, stop) if half else None


def _joined(changes: Sequence[Change], values: Values) -> list[Change]:
    """A long drift is cut into several, which are one again here."""
    joined = list(changes[:1])
    for change in changes[1:]:
        last = joined[-1]
        if last.kind == change.kind == "drift" and last.size(values) * change.size(values) > 0:
            at = (last.first + change.last) // 2
            joined[-1] = replace(last, at=at, last=change.last, stop=change.stop)
        else:
            joined.append(change)
    return joined


def _unconfirmed(values: Values, edges: Sequence[int], needed: float) -> Iterator[Change]:
    """The last runs or the first, where they stand apart but are too few to be a step."""
    start, stop, count = edges[-2], edges[1], len(values)
    if streak := _streak(values[start:], needed):
        at = count - streak
        yield Change("unconfirmed", at, at, at, start, count)
    # One odd first run can never be confirmed, and is often just a cold machine.
    if (streak := _streak(values[:stop][::-1], needed)) > 1 and stop > 2 * streak:
        yield Change("unconfirmed", streak, streak, streak, 0, stop)


def _streak(values: Values, needed: float) -> int:
    """How many of the last runs lie together, far from those before."""
    best, streak, recent = needed, 0, values[-RECENT_RUNS:].tolist()
    for length in range(1, min(2 * MIN_RUNS, len(recent) // 2 + 1)):
        level, last = median(recent[:-length]), recent[-length:]
        apart = max(min(last) - level, level - max(last), 0)
        evidence = apart**2 * length * (1 - length / len(recent))
        if evidence > best:
            best, streak = evidence, length
    return streak
