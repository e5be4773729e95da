"""What each configuration, and each model, gains from more threads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot

from msgspec import structs

from bench.records.schema import Config
from bench.stats.comparison.crowding import fair_basis, waiting_noise
from bench.stats.speedup import Speedup, geometric_mean, sample_noise, speedup
from bench.stats.summary import STEPS, Result, Step, grouped


@dataclass(frozen=True)
class ThreadSweep:
    """One configuration at each count, whatever its status there."""

    results: Mapping[int, Result]  # by count, rising
    noise: float  # the run's, from one sample to the next

    @property
    def config(self) -> Config:
        return next(iter(self.results.values())).config

    @cached_property
    def timed(self) -> list[int]:
        """One that the budget cut has the times of the splits that it finished."""
        results = self.results.items()
        return [n for n, r in results if r.status == "ok" or (r.is_cut and r.seconds)]

    def speedup(self, count: int, step: Step) -> Speedup:
        """From the fewest threads. As between engines, waiting for a core widens its interval."""
        sides = self.results[self.timed[0]], self.results[count]
        waited = fair_basis(sides, step, crowded=False) != "wall time"
        before, after = (side.samples[step] for side in sides)
        ratio = speedup(before, after, [self.noise] * 2, busy=waited)
        noises = [waiting_noise(side, step) for side in sides if waited]
        return replace(ratio, noise=hypot(ratio.noise, *noises))


@dataclass(frozen=True)
class Scaling:
    """The geometric mean of sweeps that were timed at the same counts."""

    sweeps: Sequence[ThreadSweep]

    @property
    def counts(self) -> list[int]:
        return self.sweeps[0].timed

    def speedup(self, count: int, step: Step) -> Speedup:
        return geometric_mean([sweep.speedup(count, step) for sweep in self.sweeps])

    def efficiency(self, count: int, step: Step) -> float:
        """The speed-up, as a share of the growth in threads."""
        return self.speedup(count, step).ratio * self.counts[0] / count


def thread_sweeps(ranked: Iterable[Result], others: Iterable[Result]) -> list[ThreadSweep]:
    """Those on the most rows first, then as in `ranked`, which `others` has at other counts."""
    every = (result for result in (*ranked, *others) if result.config.threads)
    alike = grouped(every, lambda result: structs.replace(result.config, threads=0).key).values()
    swept = [sorted(same, key=lambda r: r.config.threads) for same in alike if len(same) > 1]
    swept.sort(key=lambda same: -same[0].config.rows)
    cases = (case for same in swept for result in same for case in result.cases)
    noise = sample_noise(getattr(case, f"{step}_s") for case in cases for step in STEPS)
    return [ThreadSweep({r.config.threads: r for r in same}, noise) for same in swept]


def model_scalings(datasets: Iterable[Sequence[ThreadSweep]]) -> dict[str, Scaling]:
    """Each model's first sweep with a speed-up, over the data sets where it has the most counts."""
    firsts = []
    for sweeps in datasets:
        timed = grouped((s for s in sweeps if s.timed[1:]), lambda sweep: sweep.config.model)
        firsts += [same[0] for same in timed.values()]
    scalings = {}
    for model, same in grouped(firsts, lambda sweep: sweep.config.model).items():
        counts = max((sweep.timed for sweep in same), key=len)
        scalings[model] = Scaling([sweep for sweep in same if sweep.timed == counts])
    return scalings
