"""What each configuration gains from more threads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from bench.records.schema import Config
from bench.stats.speedup import Speedup, sample_noise, speedup
from bench.stats.summary import STEPS, Result, Step, grouped


@dataclass(frozen=True)
class ThreadSweep:
    """One configuration at each count, whatever its status there."""

    results: Mapping[int, Result]  # by count, rising
    noise: float  # the run's, from one sample to the next

    @property
    def config(self) -> Config:
        return next(iter(self.results.values())).config

    @property
    def timed(self) -> list[int]:
        return [count for count, result in self.results.items() if result.status == "ok"]

    def speedup(self, count: int, step: Step) -> Speedup | None:
        """From the fewest threads that were timed."""
        if count not in self.timed:
            return None
        before, after = (self.results[n].samples[step] for n in (self.timed[0], count))
        return speedup(before, after, [self.noise] * 2, busy=False)

    def efficiency(self, count: int, step: Step) -> float | None:
        """The speed-up, as a share of the growth in threads."""
        gain = self.speedup(count, step)
        return gain.ratio * self.timed[0] / count if gain else None


def thread_sweeps(ranked: Iterable[Result], others: Iterable[Result]) -> list[ThreadSweep]:
    """In the order of `ranked`; `others` are its configurations at the other counts."""
    every = (result for result in (*ranked, *others) if result.config.threads)
    alike = grouped(every, lambda result: replace(result.config, threads=0).key).values()
    swept = [sorted(same, key=lambda r: r.config.threads) for same in alike if len(same) > 1]
    cases = (case for same in swept for result in same for case in result.cases)
    noise = sample_noise(getattr(case, f"{step}_s") for case in cases for step in STEPS)
    return [ThreadSweep({r.config.threads: r for r in same}, noise) for same in swept]
