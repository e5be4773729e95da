"""The limits that a later run must keep, and the rows that break them."""

from dataclasses import dataclass
from math import inf

from bench.comparison.rows import Row
from bench.errors import InputError
from bench.report import wording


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

    def breaches(self, row: Row) -> list[str]:
        """Each way in which the row trips a gate, as words that follow its name."""
        pair = row.pair
        found = [f"passed before and now {pair.loss}"] if pair.loss and self.any_set else []
        for step, speedup in row.speedups.items():
            if self.slower and speedup.verdict == "slower" and 1 / speedup.ratio > self.slower:
                was, now = wording.seconds(speedup.before_s), wording.seconds(speedup.after_s)
                factor = wording.number(1 / speedup.ratio)
                basis = "" if row.bases[step] == "wall time" else f", in {row.bases[step]}"
                found.append(f"takes {factor}x as long to {step} ({was} to {now}{basis})")
        drop = -(pair.gain or 0)
        # A drop of exactly the limit passes, whichever way the subtraction rounds.
        if pair.sides and self.worse is not None and drop > self.worse + 1e-12:
            was, now = (wording.score(r.mean(pair.metric), pair.metric) for r in pair.sides)
            metric = wording.metric_name(pair.metric)
            found.append(f"is worse in {metric} by {wording.number(drop)} ({was} to {now})")
        return found

    def undecided(self, row: Row) -> bool:
        """Whether a time is past the limit, but too noisy to trip the gate."""
        return any(
            speedup.verdict == "inconclusive"
            and speedup.noticeable
            and 1 / speedup.ratio > self.slower
            for speedup in row.speedups.values()
            if self.slower
        )
