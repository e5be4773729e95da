"""What changed for each configuration: its times, and its predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from math import hypot

import numpy as np

from bench.records.run import Run
from bench.records.store import Predictions, predictions_of
from bench.stats.comparison.crowding import fair_basis, samples, thread_noise, waiting_noise
from bench.stats.comparison.latency import batch_speedups
from bench.stats.comparison.pairs import Pair
from bench.stats.placement import fell_back
from bench.stats.speedup import (
    USUAL_SAMPLE_NOISE,
    Speedup,
    drift,
    geometric_mean,
    sample_noise,
    speedup,
)
from bench.stats.summary import STEPS, Step

# Two predicted numbers are the same within this share of the target's standard deviation, which
# is well above float32 rounding.
SAME_NUMBER = 1e-4


def measure(
    before: Run, after: Run, pairs: Sequence[Pair], *, across_backends: bool, crowded: bool
) -> list[Pair]:
    """The pairs, with their speed-ups and agreement."""
    speedups = _speedups(pairs, across_backends=across_backends, crowded=crowded)
    stored = predictions_of(before), predictions_of(after)
    # Each ratio learns how many there are and, from the other models, how far the runs drifted.
    ratios = [(p.config.model, s) for p in distinct(speedups) for s in speedups[p].values()]
    drifts = {
        model: drift(s for other, s in ratios if other != model and not across_backends)
        for model in {pair.config.model for pair in pairs}
    }
    measured = []
    for pair in pairs:
        judged = {
            step: replace(ratio, drift=drifts[pair.config.model], tests=len(ratios))
            for step, ratio in speedups.get(pair, {}).items()
        }
        agreement = _agreement(before, pair, *stored)
        batches = batch_speedups(before, after, pair)
        timed = replace(pair, speedups=judged, agreement=agreement, batch_speedups=batches)
        measured.append(_between_engines(before, after, timed) if across_backends else timed)
    return _without_weak_limits(measured) if across_backends else measured


def _without_weak_limits(pairs: Sequence[Pair]) -> list[Pair]:
    """A time-out only bounds a ratio, so one near 1 casts no doubt on a win at the size below."""
    winners: dict[object, object] = {}
    weak = set()
    for pair in sorted(pairs, key=lambda pair: pair.config.rows):
        if pair.total:
            winners[pair.sweep] = pair.total.direction()
        elif pair.at_limit and not pair.at_limit.direction():
            finisher = "faster" if pair.statuses[1] == "ok" else "slower"
            weak |= {pair} if winners.get(pair.sweep) == finisher else set()
    return [replace(pair, at_limit=None) if pair in weak else pair for pair in pairs]


def distinct(pairs: Iterable[Pair]) -> list[Pair]:
    """The finished pairs, less those that repeat an equivalent configuration's samples."""
    firsts: dict[object, Pair] = {}
    for pair in pairs:
        if pair.sides:
            times = (tuple(side.samples[step]) for side in pair.sides for step in STEPS)
            firsts.setdefault((pair.dataset, pair.config.model, *times), pair)
    return list(firsts.values())


def mean_speedup(pairs: Iterable[Pair], step: Step, *, transfer: bool = False) -> Speedup | None:
    """The geometric mean of the speed-ups that may be claimed, each measurement counted once."""
    claimed = [s for pair in distinct(pairs) if (s := pair.claimed(step, transfer=transfer))]
    return geometric_mean(claimed) if claimed else None


def largest_change(pairs: Iterable[Pair]) -> Pair:
    return max(pairs, key=lambda pair: abs(pair.gain or 0))


def fewest_identical(pairs: Iterable[Pair]) -> float | None:
    return min((pair.agreement for pair in pairs if pair.agreement is not None), default=None)


def _between_engines(before: Run, after: Run, pair: Pair) -> Pair:
    """The pair, with why it has no speed-up or with what a time-out shows."""
    if not (pair.before and pair.after and pair.engines):
        return pair
    sides = (before, pair.before), (after, pair.after)
    if any(fell_back(run, result) for run, result in sides):
        return replace(pair, unclaimed="fallback")
    if pair.engines[0] == pair.engines[1]:
        return replace(pair, unclaimed="same engine")
    if set(pair.statuses) != {"ok", "timeout"}:
        return pair
    was, now = (
        sum(result.seconds[step] + result.transfer_s(step) for step in result.seconds)
        if result.status == "ok"
        else run.experiment(result.key[0]).timeout
        for run, result in sides
    )
    return replace(pair, at_limit=Speedup(was, now, USUAL_SAMPLE_NOISE))


def _speedups(
    pairs: Sequence[Pair], *, across_backends: bool, crowded: bool
) -> dict[Pair, dict[Step, Speedup]]:
    timings = []
    for pair, step in product(pairs, STEPS):
        if (sides := pair.sides) and all(side.samples[step] for side in sides):
            basis = fair_basis(sides, step, crowded=crowded)
            if not across_backends:
                noises = [thread_noise(side, step, basis) for side in sides]
            elif basis == "time less waiting":
                noises = []
            else:
                basis = "wall time"  # CPU time would hide what an engine gains by its threads
                noises = [waiting_noise(side, step) for side in sides if crowded]
            timings.append((pair, step, basis, noises, [samples(s, step, basis) for s in sides]))
    typical = [sample_noise(both[side] for *_, both in timings) for side in (0, 1)]
    found: dict[Pair, dict[Step, Speedup]] = {}
    for pair, step, basis, noises, (was, now) in timings:
        ratio = speedup(was, now, typical, busy=crowded or basis != "wall time")
        noise = hypot(ratio.noise, *noises)
        found.setdefault(pair, {})[step] = replace(ratio, noise=noise, basis=basis)
    return found


def _agreement(baseline: Run, pair: Pair, before: Predictions, after: Predictions) -> float | None:
    if not pair.sides or not pair.same_splits:
        return None
    same = rows = 0
    for was, now in zip(*(side.cases for side in pair.sides), strict=True):
        old, new = before.array(was, "predicted"), after.array(now, "predicted")
        if old is None or new is None or len(old) != len(new):
            return None
        if baseline.datasets[pair.dataset].task == "classification":
            same += int(np.count_nonzero(old == new))
        else:
            truth = before.array(was, "truth")
            tolerance = SAME_NUMBER * (old if truth is None else truth).std()
            same += int(np.count_nonzero(np.abs(old - new) <= tolerance))
        rows += len(old)
    return same / rows if rows else None
