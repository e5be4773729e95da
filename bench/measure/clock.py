"""The one place that times work, and the rules for how often."""

from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import TypeVar

T = TypeVar("T")

# Enough for a median that two stray samples cannot move.
WANTED_SAMPLES = 5
# Warm-up and repeats may add the larger of these to a run.
EXTRA_SECONDS = 1.0
EXTRA_SHARE = 0.05


@dataclass(frozen=True)
class Clock:
    synchronise: Callable[[], None]
    now: Callable[[], float] = perf_counter

    def time(self, action: Callable[..., T], *args: object) -> tuple[T, float]:
        """Earlier work on the device is kept out, and the action's own is waited for."""
        self.synchronise()
        start = self.now()
        result = action(*args)
        self.synchronise()
        return result, self.now() - start


@dataclass(frozen=True)
class Repeats:
    """When to stop sampling one case."""

    min_samples: int = 1
    max_samples: int = 1
    spare_s: float = 0

    def wants_another(self, samples: int, each_s: float) -> bool:
        affordable = samples * each_s <= self.spare_s  # all but the first, and the next
        return samples < self.min_samples or (samples < self.max_samples and affordable)


@dataclass
class RepeatBudget:
    """Shares out a run's time for repeats among the jobs that are still to start."""

    min_samples: int = 1
    measured_s: float = 0
    extra_s: float = 0

    def reserve(self, folds: int, jobs_left: int) -> Repeats:
        """Counts as spent until `charge`, since jobs run side by side."""
        max_samples = -(-WANTED_SAMPLES // folds)
        left = max(EXTRA_SECONDS, EXTRA_SHARE * self.measured_s) - self.extra_s
        spare_s = max(left, 0) / jobs_left if max_samples > self.min_samples else 0
        self.extra_s += spare_s
        return Repeats(self.min_samples, max_samples, spare_s)

    def charge(self, reserved: Repeats, measured_s: float, extra_s: float) -> None:
        self.measured_s += measured_s
        self.extra_s += extra_s - reserved.spare_s
