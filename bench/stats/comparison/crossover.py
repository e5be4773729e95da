"""The measured number of rows from which the GPU wins."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import hypot

from bench.stats.comparison.pairs import Pair
from bench.stats.speedup import Speedup
from bench.stats.summary import BASELINE, STEPS, Step, grouped


@dataclass(frozen=True)
class Crossover:
    """One configuration over its sizes. Times are fit plus predict, transfers included."""

    smallest: Pair
    speedups: Mapping[int, Speedup]  # the CPU's time over the GPU's, at the sizes both finished
    wins_from: int | None  # the GPU wins at this size and at each larger one that was measured
    step_wins_from: Mapping[Step, int | None]
    cpu_timeout: int | None  # the size at which the CPU ran out of time
    gpu_limit: int | None  # the smallest size at which the GPU failed or timed out


def crossovers(pairs: Sequence[Pair], *, gpu_is_after: bool) -> list[Crossover]:
    """A crossover for each configuration that has several sizes and ran on the GPU at any."""
    shared = (p for p in pairs if p.before and p.after and p.config.model != BASELINE)
    sweeps = grouped(sorted(shared, key=lambda p: p.config.rows), lambda p: p.sweep)
    found = (_crossover(sweep, gpu_is_after) for sweep in sweeps.values() if len(sweep) > 1)
    return [crossover for crossover in found if crossover]


def _crossover(sweep: Sequence[Pair], gpu_is_after: bool) -> Crossover | None:
    timed: dict[int, dict[Step, Speedup]] = {}
    outright: dict[int, bool] = {}  # whether the GPU won a size that only one side finished
    timeouts, limits = [], []
    for pair in sweep:
        size, sides = pair.config.rows, [r for r in (pair.before, pair.after) if r]
        cpu, gpu = sides if gpu_is_after else sides[::-1]
        if gpu.ran_on("backend") != "gpu":
            continue
        claimed = {step: s for step in STEPS if (s := pair.claimed(step, transfer=True))}
        if len(claimed) == len(STEPS):
            timed[size] = {step: s if gpu_is_after else s.inverse() for step, s in claimed.items()}
        elif (cpu.status, gpu.status) in (("timeout", "ok"), ("ok", "timeout"), ("ok", "failed")):
            outright[size] = gpu.status == "ok"
        if cpu.status == "timeout":
            timeouts.append(size)
        if gpu.status in ("failed", "timeout"):
            limits.append(size)
    if not timed and not outright:
        return None
    totals = {size: _total(*steps.values()) for size, steps in timed.items()}
    # A time-out does not say which step was slow, so it counts only for their sum.
    by_step = {step: _first_win({n: s[step] for n, s in timed.items()}, {}) for step in STEPS}
    timeout, limit = min(timeouts, default=None), min(limits, default=None)
    return Crossover(sweep[0], totals, _first_win(totals, outright), by_step, timeout, limit)


def _first_win(speedups: Mapping[int, Speedup], outright: Mapping[int, bool]) -> int | None:
    won = {**outright, **{size: s.direction() == "faster" for size, s in speedups.items()}}
    last_loss = max((size for size in won if not won[size]), default=0)
    return min((size for size in won if size > last_loss), default=None)


def _total(fit: Speedup, predict: Speedup) -> Speedup:
    before_s, after_s = fit.before_s + predict.before_s, fit.after_s + predict.after_s
    # Each step's noise counts by its share of the time, on the side where that is larger.
    shares = (s.noise * max(s.before_s / before_s, s.after_s / after_s) for s in (fit, predict))
    return Speedup(before_s, after_s, hypot(*shares), fit.drift)
