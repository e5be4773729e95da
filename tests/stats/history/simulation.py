"""Histories of log times with known noise and known changes, and how often those are found."""

from collections import Counter
from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from bench.stats.history.changes import find_changes, share_of_alpha
from bench.stats.history.history import History, judged
from bench.stats.speedup import QUIET_JITTER_S

RUNS, STEP = 20, log(1.5)
# As in `quick`: how many configurations each model has.
QUICK = (6, 6, 6, 2, 2, 3, 6, 6, 6, 6, 1, 1, 3, 3, 6, 6)


@dataclass(frozen=True)
class Noise:
    """Deviations of log time."""

    own: float
    shared: float  # by every model of a run
    tails: float = np.inf  # Student's degrees of freedom
    spikes: float = 0  # the share of values, and of whole runs, that are 1.3 to 3 times slower
    memory: float = 0  # the correlation of each run's noise with the last's
    one_sided: bool = False  # half of the times are the least possible
    spread: float = 0  # how much the configurations differ in their noise
    sizes: tuple[int, ...] = QUICK
    jitter_s = QUIET_JITTER_S

    @property
    def models(self):
        return [f"m{number}" for number, size in enumerate(self.sizes) for _ in range(size)]

    def draw(self, rng, runs=RUNS):
        """By step, configuration and run."""

        def noise(deviation, *shape):
            plain = (
                rng.normal(size=shape)
                if self.tails == np.inf
                else rng.standard_t(self.tails, shape)
            )
            for run in range(1, runs) if self.memory else ():
                fresh = plain[..., run] * sqrt(1 - self.memory**2)
                plain[..., run] = self.memory * plain[..., run - 1] + fresh
            plain = np.maximum(plain, 0) if self.one_sided else plain
            spiked = rng.random(shape) < self.spikes
            return deviation * plain + spiked * rng.uniform(log(1.3), log(3), shape)

        count = sum(self.sizes)
        # A model's configurations run at about the same moment, and so share a part too.
        of_model = np.repeat(rng.normal(size=(2, len(self.sizes), runs)), self.sizes, axis=1)
        own = noise(self.own * rng.lognormal(0, self.spread, (2, count, 1)), 2, count, runs)
        return own + of_model * self.own / 3 + noise(self.shared, runs)

    def scores(self, rng):
        """Of models that are not seeded, which is the harder case."""
        deviations = 0.003 * rng.lognormal(0, 0.3, (sum(self.sizes), 1))
        return deviations * rng.normal(size=(sum(self.sizes), RUNS))


class Resampled:
    """Whole runs of a real history, so that their models' noise stays related.

    Unless `shuffled`, they are a stretch of it in either direction, which keeps its slow spells.
    """

    def __init__(self, folder, *, shuffled):
        self.shuffled = shuffled
        track = History([folder]).tracks[0]
        series, self.jitter_s = judged(track), track.jitter_s
        self._scores = np.array([each.values["score"] for each in series])
        self.models = [each.config.model for each in series]
        self.times = np.log([[each.values[step] for each in series] for step in ("fit", "predict")])

    def draw(self, rng, runs=RUNS):
        count = self.times.shape[2]
        stretch = (rng.integers(count - runs + 1) + np.arange(runs))[:: rng.choice([1, -1])]
        return self.times[:, :, rng.permutation(count)[:runs] if self.shuffled else stretch]

    def scores(self, rng):
        return rng.permutation(self._scores, axis=1)[:, :RUNS]


NOISES = {
    "5%, 5% shared": Noise(0.05, 0.05),
    "10%, 5% shared": Noise(0.1, 0.05),
    "5%, 10% shared": Noise(0.05, 0.1),
    "10%, 5% shared, seven configurations": Noise(0.1, 0.05, sizes=(1,) * 7),
    "10%, one configuration": Noise(0.1, 0, sizes=(1,)),
    "10% but uneven, 5% shared": Noise(0.1, 0.05, spread=0.3),
    "One-sided 10% but uneven, 5% shared": Noise(0.1, 0.05, one_sided=True, spread=0.3),
    "5% but uneven, 15% shared": Noise(0.05, 0.15, spread=0.3),
    "5% but uneven, 5% shared, heavy tails": Noise(0.05, 0.05, tails=3, spread=0.3),
    "5% but uneven, 5% shared, spikes": Noise(0.05, 0.05, spikes=0.05, spread=0.3),
    "5% but uneven, 5% shared, slow spells": Noise(0.05, 0.05, memory=0.5, spread=0.3),
}


def changes(values, noise, *, is_time=True):
    """Of one measure, which is a third of the history."""
    return find_changes(
        values, noise.models, share_of_alpha(1, 1), noise.jitter_s if is_time else None
    )


def rates(noise, trials, seed=0):
    rng, models, counts = np.random.default_rng(seed), noise.models, Counter()
    for _ in range(trials):
        times = noise.draw(rng)
        found = [changes(values, noise) for values in times]
        found.append(changes(noise.scores(rng), noise, is_time=False))
        kinds = {change.kind for measure in found for row in measure for change in row}
        counts["invented"] += bool(kinds & {"step", "drift"})
        counts["unconfirmed"] += "unconfirmed" in kinds

        row, at = rng.integers(len(models)), rng.integers(4, RUNS - 3)
        model = np.array(models) == models[row]
        planted = {"model": model, "configuration": np.arange(len(models)) == row, "all": True}
        for name, rows in planted.items():
            values = times[0] + np.outer(rows, np.arange(RUNS) >= at) * STEP
            found = changes(values, noise)
            steps = [c for r in np.flatnonzero(model & rows) for c in found[r] if c.kind == "step"]
            counts[name] += any(c.may_be_at(at) for c in steps)
            counts[f"{name}, exactly"] += any(c.at == at for c in steps)

        found = changes(times[0] + np.outer(model, np.linspace(0, STEP, RUNS)), noise)
        counts["drift as a step"] += any(c.kind == "step" for row in found for c in row)
    return {name: count / trials for name, count in counts.items()}
