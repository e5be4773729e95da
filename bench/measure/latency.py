"""Timing prediction in batches, from raw rows to the answer on the host."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import numpy as np
import pandas as pd

from backends.interface import Engine
from bench.measure.clock import WANTED_SAMPLES, Clock
from bench.measure.usage import usage_so_far
from bench.measure.warm_up import paid_for_setup

MAX_WARM_UPS = 3


@dataclass(frozen=True)
class Batches:
    """Of one size. Either all `samples` are taken within about `seconds`, or only a few."""

    rows: int
    samples: int
    seconds: float

    def wants_another(self, taken: list[float]) -> bool:
        if len(taken) < WANTED_SAMPLES:
            return sum(taken) < self.seconds
        is_in_reach = median(taken) * self.samples <= self.seconds
        return len(taken) < self.samples and is_in_reach and sum(taken) < 2 * self.seconds


def time_batches(
    answer: Callable[[pd.DataFrame], object],
    frame: pd.DataFrame,
    batches: Batches,
    engine: Engine,
    clock: Clock,
) -> tuple[tuple[float, ...], float]:
    """The samples, and the share of their time that was spent waiting for a core.

    Each is of other rows, since a repeated row would find its own path in the caches.
    """
    rng, size = np.random.default_rng(batches.rows), batches.rows
    unused = np.empty(0, np.intp)

    def sample() -> float:
        nonlocal unused
        if len(unused) < size:
            passes = -(-size // len(frame))
            unused = np.concatenate([rng.permutation(len(frame)) for _ in range(passes)])
        rows, unused = unused[:size], unused[size:]
        return clock.time(answer, frame.take(rows).reset_index(drop=True))[1]

    for _ in range(MAX_WARM_UPS):  # a new size may compile a kernel, or grow a memory pool
        counts = engine.setup_counts()
        if not paid_for_setup(engine, counts, sample()):
            break
    began, before = clock.now(), usage_so_far()
    taken = [sample()]
    while batches.wants_another(taken):
        taken.append(sample())
    waited_s = (usage_so_far().waited_us - before.waited_us) / 1e6
    return tuple(taken), min(waited_s / max(clock.now() - began, 1e-9), 1)
