"""The measured number of rows from which the GPU wins."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from math import hypot

from bench.comparison.crowding import STEPS, Step
from bench.comparison.rows import Row
from bench.comparison.timing import Speedup
from bench.stats.summary import BASELINE, Result


@dataclass(frozen=True)
class Crossover:
    """One configuration over its sizes. Times are fit plus predict, transfers included."""

    rows: tuple[Row, ...]  # smallest first
    speedups: Mapping[int, Speedup]  # the CPU's time over the GPU's, at the sizes both finished
    wins_from: int | None  # the GPU wins at this size and at each larger one that was measured
    step_wins_from: Mapping[Step, int | None]
    cpu_timeout: int | None  # the size at which the CPU ran out of time
    gpu_limit: int | None  # the smallest size at which the GPU failed or timed out


def crossovers(rows: Sequence[Row], *, gpu_is_after: bool) -> list[Crossover]:
    """One for each configuration that has several sizes and ran on the GPU at any of them."""
    sweeps: dict[Hashable, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row.pair.config.rows):
        if row.pair.before and row.pair.after and row.pair.config.model != BASELINE:
            sweeps.setdefault((row.pair.dataset, row.pair.config.key[:-1]), []).append(row)
    found = (_follow(sweep, gpu_is_after) for sweep in sweeps.values() if len(sweep) > 1)
    return [crossover for crossover in found if crossover]


def _follow(sweep: Sequence[Row], gpu_is_after: bool) -> Crossover | None:
    timed: dict[int, dict[Step, Speedup]] = {}
    outright: dict[int, bool] = {}  # whether the GPU won a size that only one side finished
    timeouts, limits = [], []
    for row in sweep:
        size, sides = row.pair.config.rows, [r for r in (row.pair.before, row.pair.after) if r]
        cpu, gpu = sides if gpu_is_after else sides[::-1]
        if not _on_gpu(gpu):
            continue
        claimed = {step: s for step in STEPS if (s := row.claimed(step, transfer=True))}
        if len(claimed) == len(STEPS):
            timed[size] = {step: s if gpu_is_after else s.inverse() for step, s in claimed.items()}
        elif {cpu.status, gpu.status} == {"ok", "timeout"} or (cpu.status, gpu.status) == (
            "ok",
            "failed",
        ):
            outright[size] = gpu.status == "ok"
        timeouts += [size] if cpu.status == "timeout" else []
        limits += [size] if gpu.status in ("failed", "timeout") else []
    if not timed and not outright:
        return None

    def first_win(speedups: Mapping[int, Speedup], others: Mapping[int, bool]) -> int | None:
        won = {**others, **{size: s.interval[0] > 1 for size, s in speedups.items()}}
        last_loss = max((size for size in won if not won[size]), default=0)
        return min((size for size in won if size > last_loss), default=None)

    totals = {size: _total(*steps.values()) for size, steps in timed.items()}
    # A time-out does not say which step was slow, so it counts only for their sum.
    by_step = {step: first_win({n: s[step] for n, s in timed.items()}, {}) for step in STEPS}
    timeout, limit = min(timeouts, default=None), min(limits, default=None)
    return Crossover(tuple(sweep), totals, first_win(totals, outright), by_step, timeout, limit)


def _on_gpu(result: Result) -> bool:
    return result.ran_on("backend") == "gpu"


def _total(fit: Speedup, predict: Speedup) -> Speedup:
    before_s, after_s = fit.before_s + predict.before_s, fit.after_s + predict.after_s
    # Each step's noise counts by its share of the time, on the side where that is larger.
    shares = (s.noise * max(s.before_s / before_s, s.after_s / after_s) for s in (fit, predict))
    return Speedup(before_s, after_s, hypot(*shares), fit.drift)
