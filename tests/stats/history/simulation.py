"""Histories of log times with known noise and known changes, and how often those are found."""

from collections import Counter
from dataclasses import dataclass
from math import log

import numpy as np

from bench.stats.history.changes import MIN_LOG_RATIO, find_changes, share_of_alpha
from bench.stats.history.history import History, judged

RUNS, STEP = 20, log(1.5)
# As in `quick`: how many configurations each model has.
QUICK = (6, 6, 6, 2, 2, 3, 6, 6, 6, 6, 1, 1, 3, 3, 6, 6)


@dataclass(frozen=True)
class Noise:
    """Deviations of log time. Series differ in theirs, by 30%."""

    own: float
    shared: float  # by every model of a run
    tails: float = np.inf  # Student's degrees of freedom
    spikes: float = 0  # the share of values, and of whole runs, that are 1.3 to 3 times slower
    sizes: tuple[int, ...] = QUICK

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
            spiked = rng.random(shape) < self.spikes
            return deviation * plain + spiked * rng.uniform(log(1.3), log(3), shape)

        count = sum(self.sizes)
        # A model's configurations run at about the same moment, and so share a part too.
        of_model = np.repeat(rng.normal(size=(2, len(self.sizes), runs)), self.sizes, axis=1)
        own = noise(self.own * rng.lognormal(0, 0.3, (2, count, 1)), 2, count, runs)
        return own + of_model * self.own / 3 + noise(self.shared, runs)


class Resampled:
    """Whole runs of a real history, shuffled, so that their models' noise stays related."""

    def __init__(self, folder):
        series = judged(History([folder]).tracks[0])
        self.models = [each.config.model for each in series]
        self.times = np.log([[each.values[step] for each in series] for step in ("fit", "predict")])

    def draw(self, rng, runs=RUNS):
        return self.times[:, :, rng.choice(self.times.shape[2], runs, replace=False)]


NOISES = {
    "3%, 3% shared": Noise(0.03, 0.03),
    "5%, 5% shared": Noise(0.05, 0.05),
    "5%, 15% shared": Noise(0.05, 0.15),
    "5%, 5% shared, heavy tails": Noise(0.05, 0.05, tails=3),
    "5%, 5% shared, 5% spikes": Noise(0.05, 0.05, spikes=0.05),
    "10%, 5% shared": Noise(0.1, 0.05),
    "15%, 10% shared": Noise(0.15, 0.1),
    "one configuration, 8%": Noise(0.08, 0, sizes=(1,)),
    "three configurations, 5%, 5% shared": Noise(0.05, 0.05, sizes=(1, 1, 1)),
}


def changes(values, models):
    """Of one measure, which is a third of the history."""
    return find_changes(values, models, MIN_LOG_RATIO, share_of_alpha(1, 1), shared_noise=True)


def rates(noise, trials, seed=0):
    rng, models, counts = np.random.default_rng(seed), noise.models, Counter()
    for _ in range(trials):
        times = noise.draw(rng)
        # Scores as noisy as times stand in for those of unseeded models.
        measures = (*times, noise.draw(rng)[0])
        kinds = {c.kind for values in measures for row in changes(values, models) for c in row}
        counts["invented"] += bool(kinds & {"step", "drift"})
        counts["unconfirmed"] += "unconfirmed" in kinds

        row, at = rng.integers(len(models)), rng.integers(4, RUNS - 3)
        model = np.array(models) == models[row]
        planted = {"model": model, "configuration": np.arange(len(models)) == row, "all": True}
        for name, rows in planted.items():
            values = times[0] + np.outer(rows, np.arange(RUNS) >= at) * STEP
            found = changes(values, models)
            steps = [c for r in np.flatnonzero(model & rows) for c in found[r] if c.kind == "step"]
            counts[name] += any(c.first <= at <= c.last for c in steps)
            counts[f"{name}, exactly"] += any(c.at == at for c in steps)

        found = changes(times[0] + np.outer(model, np.linspace(0, STEP, RUNS)), models)
        counts["drift as a step"] += any(c.kind == "step" for row in found for c in row)
    return {name: count / trials for name, count in counts.items()}
