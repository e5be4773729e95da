"""The measured number of rows from which one engine wins."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from bench.stats.comparison.pairs import Pair
from bench.stats.speedup import Speedup
from bench.stats.summary import BASELINE, STEPS, Step, grouped


@dataclass(frozen=True)
class Crossover:
    """One configuration over its sizes. Times are fit plus predict, transfers included."""

    smallest: Pair
    speedups: Mapping[int, Speedup]  # at the sizes that both finished
    wins_from: int | None  # the later side wins at this size and each larger one that was measured
    step_wins_from: Mapping[Step, int | None]
    before_timeout: int | None  # the size at which the earlier side ran out of time
    after_limit: int | None  # the smallest size at which the later side failed or timed out


def crossovers(pairs: Iterable[Pair]) -> list[Crossover]:
    """A crossover for each configuration that has several sizes, and two engines at any."""
    shared = (p for p in pairs if p.before and p.after and p.config.model != BASELINE)
    sweeps = grouped(sorted(shared, key=lambda p: p.config.rows), lambda p: p.sweep)
    found = (_crossover(sweep) for sweep in sweeps.values() if len(sweep) > 1)
    return [crossover for crossover in found if crossover]


def _crossover(sweep: Sequence[Pair]) -> Crossover | None:
    sizes = {pair.config.rows: pair for pair in sweep if not pair.unclaimed}
    totals = {size: pair.total for size, pair in sizes.items() if pair.total}
    won = {size: wins(pair.evidence) for size, pair in sizes.items() if pair.evidence}
    won |= {size: False for size, pair in sizes.items() if pair.statuses == ("ok", "failed")}
    if not won:
        return None
    # A time-out does not say which step was slow, so it counts only for their sum.
    by_step = {
        step: first_win({size: wins(sizes[size].claimed(step, transfer=True)) for size in totals})
        for step in STEPS
    }
    timeout = next((n for n, p in sizes.items() if p.statuses[0] == "timeout"), None)
    limit = next((n for n, p in sizes.items() if p.statuses[1] in ("failed", "timeout")), None)
    return Crossover(sweep[0], totals, first_win(won), by_step, timeout, limit)


def wins(speedup: Speedup | None) -> bool:
    return speedup is not None and speedup.direction() == "faster"


def first_win(won: Mapping[int, bool]) -> int | None:
    last_loss = max((size for size in won if not won[size]), default=0)
    return min((size for size in won if size > last_loss), default=None)
