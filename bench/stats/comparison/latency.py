"""Between two engines, the batch sizes at which each predicts faster."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from math import hypot

from bench.records.run import Run
from bench.records.schema import Latency
from bench.stats.comparison.crossover import first_win, wins
from bench.stats.comparison.crowding import CROWDED_THREADS, noise_of_wait
from bench.stats.comparison.pairs import Pair
from bench.stats.latency import timings
from bench.stats.speedup import USUAL_SAMPLE_NOISE, Speedup, geometric_mean, speedup
from bench.stats.summary import grouped


@dataclass(frozen=True)
class BatchCrossover:
    """The later side against the earlier, at the batch sizes that both were timed at."""

    speedups: Mapping[int, Speedup]

    @property
    def wins_from(self) -> int | None:
        """It wins at this size and at each larger one."""
        return first_win({size: wins(each) for size, each in self.speedups.items()})

    @property
    def wins_up_to(self) -> int | None:
        """It wins at this size and at each smaller one."""
        largest_first = dict(enumerate(sorted(self.speedups, reverse=True), 1))
        won = {place: wins(self.speedups[size]) for place, size in largest_first.items()}
        return largest_first.get(first_win(won) or 0)


def batch_speedups(before: Run, after: Run, pair: Pair) -> dict[int, Speedup]:
    if not pair.sides:
        return {}
    was, now = (
        timings(run, side.key[0], side.config, asked=True)
        for run, side in zip((before, after), pair.sides, strict=True)
    )
    return {
        size: _speedup(was[size], now[size])
        for size in was
        if size in now and was[size].seconds and now[size].seconds
    }


def _speedup(was: Latency, now: Latency) -> Speedup:
    is_busy = max(was.waited, now.waited) > CROWDED_THREADS
    ratio = speedup(was.seconds, now.seconds, [USUAL_SAMPLE_NOISE] * 2, busy=is_busy)
    return replace(ratio, noise=hypot(ratio.noise, *map(noise_of_wait, (was.waited, now.waited))))


def batch_crossover(pairs: Iterable[Pair]) -> BatchCrossover:
    """Over a model's configurations, by the geometric mean at each size."""
    every = (entry for pair in pairs for entry in pair.batch_speedups.items())
    by_size = sorted(grouped(every, lambda entry: entry[0]).items())
    return BatchCrossover({size: geometric_mean([s for _, s in same]) for size, same in by_size})
