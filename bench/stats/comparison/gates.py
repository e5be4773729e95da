"""The limits that a later run must keep, and the pairs that break them."""

from dataclasses import dataclass
from math import inf

from bench.errors import InputError
from bench.stats.comparison.pairs import Pair
from bench.stats.speedup import Verdict
from bench.stats.summary import Step


@dataclass(frozen=True)
class Gates:
    slower: float | None = None  # time after over time before
    worse: float | None = None  # the drop in the ranking metric, in its own units

    def __post_init__(self) -> None:
        if self.slower is not None and not 1 <= self.slower < inf:
            raise InputError(
                f"--fail-if-slower takes a ratio of 1 or more, such as 1.3 for 30% slower, "
                f"not {self.slower:g}"
            )
        if self.worse is not None and not 0 <= self.worse < inf:
            raise InputError(
                f"--fail-if-worse takes a drop of 0 or more, such as 0.01, not {self.worse:g}"
            )

    @property
    def any_set(self) -> bool:
        return self.slower is not None or self.worse is not None

    def trips(self, pair: Pair) -> bool:
        return self.any_set and bool(pair.loss or self.slow_steps(pair) or self.is_worse(pair))

    def slow_steps(self, pair: Pair, verdict: Verdict = "slower") -> list[Step]:
        """The steps past the time limit with that verdict. The inconclusive do not trip it."""
        return [
            step
            for step, s in pair.speedups.items()
            if 1 / s.ratio > (self.slower or inf) and s.noticeable and s.verdict == verdict
        ]

    def is_worse(self, pair: Pair) -> bool:
        # A drop of exactly the limit passes, whichever way the subtraction rounds.
        return self.worse is not None and -(pair.gain or 0) > self.worse + 1e-12
