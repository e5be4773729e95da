"""What changed for each configuration: its times, and its predictions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import hypot
from statistics import median

import numpy as np

from bench.comparison.crowding import STEPS, Basis, Step, fair_basis, samples, thread_noise
from bench.comparison.pairs import Pair
from bench.comparison.timing import Speedup, drift, sample_noise, speedup
from bench.records.run import Run
from bench.records.store import Predictions
from bench.stats.influence import predictions_of
from bench.stats.summary import Result

# Two predicted numbers are the same within this share of the target's standard deviation, which
# is well above float32 rounding.
SAME_NUMBER = 1e-4


@dataclass(frozen=True, eq=False)
class Row:
    pair: Pair
    speedups: Mapping[Step, Speedup]  # without transfer; empty unless both sides are ok
    bases: Mapping[Step, Basis]  # which time each speed-up is of
    agreement: float | None  # the share of identical predictions
    cpu_both: bool  # in a comparison of backends, it ran on the CPU both times

    def claimed(self, step: Step, *, transfer: bool = False) -> Speedup | None:
        """The speed-up that may be shown."""
        if self.cpu_both or step not in self.speedups or not self.pair.sides:
            return None
        moves = (transfer_s(side, step) if transfer else 0 for side in self.pair.sides)
        return self.speedups[step].plus(*moves)


def transfer_s(result: Result, step: Step) -> float:
    return median(c.fit_transfer_s if step == "fit" else c.predict_transfer_s for c in result.cases)


def distinct(rows: Iterable[Row]) -> list[Row]:
    """The timed rows, less those that repeat an equal setting's samples."""
    firsts: dict[object, Row] = {}
    for row in rows:
        if row.speedups and row.pair.sides:
            times = (tuple(samples(side, step)) for side in row.pair.sides for step in STEPS)
            firsts.setdefault((row.pair.dataset, row.pair.config.model, *times), row)
    return list(firsts.values())


def measure(
    before: Run, after: Run, pairs: Sequence[Pair], *, across_backends: bool, crowded: bool
) -> list[Row]:
    """Backends are always compared by wall time, which is all that they have in common."""
    bases: dict[Pair, dict[Step, Basis]] = {pair: {} for pair in pairs}
    timings = {}
    for pair, step in product(pairs, STEPS):
        if pair.sides and all(samples(side, step) for side in pair.sides):
            basis = (
                "wall time" if across_backends else fair_basis(pair.sides, step, crowded=crowded)
            )
            bases[pair][step] = basis
            timings[pair, step] = [samples(side, step, basis) for side in pair.sides]
    typical = [sample_noise(both[side] for both in timings.values()) for side in (0, 1)]
    ratios = {}
    for (pair, step), (was, now) in timings.items():
        basis = bases[pair][step]
        ratio = speedup(was, now, typical, busy=crowded or basis != "wall time")
        doubts = (
            thread_noise(side, step, basis) for side in pair.sides or () if not across_backends
        )
        ratios[pair, step] = replace(ratio, noise=hypot(ratio.noise, *doubts))
    stored = predictions_of(before), predictions_of(after)
    rows = [
        Row(
            pair,
            {step: ratios[pair, step] for step in bases[pair]},
            bases[pair],
            _agreement(pair, *stored),
            across_backends and all(r.ran_on("backend") == "cpu" for r in pair.sides or ()),
        )
        for pair in pairs
    ]
    return _judged_together(rows, alike=not across_backends)


def _judged_together(rows: Sequence[Row], *, alike: bool) -> list[Row]:
    """Tells each ratio how many there are and, from the other models, how far the runs drifted."""
    ratios = [(row.pair.config.model, s) for row in distinct(rows) for s in row.speedups.values()]
    drifts = {
        model: drift(s for other, s in ratios if alike and other != model)
        for model in {row.pair.config.model for row in rows}
    }

    def judged(row: Row, ratio: Speedup) -> Speedup:
        return replace(ratio, drift=drifts[row.pair.config.model], tests=len(ratios))

    return [
        replace(row, speedups={step: judged(row, s) for step, s in row.speedups.items()})
        for row in rows
    ]


def _agreement(pair: Pair, before: Predictions, after: Predictions) -> float | None:
    if not pair.sides or not pair.same_splits:
        return None
    same = rows = 0
    for was, now in zip(*(side.cases for side in pair.sides), strict=True):
        old, new = before.predicted(was), after.predicted(now)
        if old is None or new is None or len(old) != len(new):
            return None
        if "accuracy" in was.scores:
            same += int(np.count_nonzero(old == new))
        else:
            truth = before.truth(was)
            tolerance = SAME_NUMBER * (old if truth is None else truth).std()
            same += int(np.count_nonzero(np.abs(old - new) <= tolerance))
        rows += len(old)
    return same / rows if rows else None
