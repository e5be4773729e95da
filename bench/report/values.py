"""A raw value with its kind, and how each kind is written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import floor
from statistics import median, quantiles
from typing import Any, Literal, TypeAlias

from bench.metrics import METRICS
from bench.stats.speedup import Speedup

ABSENT = "n/a"

Kind: TypeAlias = Literal[
    "score",  # of a metric, as are the next three
    "spread",  # a mean and a standard deviation
    "interval",  # two bounds
    "change",
    "seconds",
    "median",  # seconds, and the number of samples
    "timing",  # samples, in seconds
    "ratio",
    "speedup",  # a Speedup, with its interval
    "share",
    "count",
    "rate",
    "statistic",  # of a column of the data
]


@dataclass(frozen=True, slots=True)
class Value:
    kind: Kind
    raw: Any  # None if it was not measured
    metric: str = ""

    def __str__(self) -> str:
        if self.raw is None:
            return ABSENT
        match self.kind:
            case "score":
                return _score(self.raw, self.metric)
            case "spread" | "interval":
                between = " ± " if self.kind == "spread" else " to "
                return between.join(_score(part, self.metric) for part in self.raw)
        return _FORMATS[self.kind](self.raw)

    @property
    def number(self) -> float | None:
        """The one number that it sorts by: the figure that is written first."""
        if self.raw is None:
            return None
        if isinstance(self.raw, Speedup):
            return self.raw.ratio
        if self.kind == "timing":
            return float(median(self.raw))
        return float(self.raw[0] if isinstance(self.raw, Sequence) else self.raw)


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with an exponent only at the extremes."""
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if 10**digits <= abs(rounded) < 1e15 else f"{value:,.{digits}g}"


def compact(value: float, digits: int = 3) -> str:
    """A short number for an axis or a cell: 0.001, 250, 10k, 1.5M."""
    for unit, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if max(unit, 10**digits) <= abs(value) < 1e12:
            return f"{value / unit:.{digits}g}{suffix}"
    return f"{value:.{digits}g}"


def seconds(value: float) -> str:
    if value == 0 or value >= 0.9995:
        return f"{number(value)} s"
    return f"{number(value * 1e3)} ms" if value >= 0.9995e-3 else f"{number(value * 1e6)} µs"


def times(ratio: float) -> str:
    if ratio < 0.1:
        return f"{number(ratio, 2)}x"
    decimals = 2 if ratio < 9.995 else 1 if ratio < 99.95 else 0
    return f"{ratio:,.{decimals}f}x"


def _score(value: float, metric: str) -> str:
    """Four decimals; errors, which are in the target's units, get five significant digits."""
    wide = METRICS[metric].in_target_units or abs(value) >= 100
    return number(value, 5) if wide else f"{value:z.4f}"


def _change(change: float) -> str:
    if abs(change) < 1e-12:
        return "0"
    return f"{change:+,.4f}" if 5e-5 <= abs(change) < 100 else f"{change:+.3g}"


def _timing(samples: Sequence[float]) -> str:
    """The median, half the interquartile range over it, and the count: `12.3 ms ±4% (3)`."""
    middle, spread = median(samples), ""
    if len(samples) > 1 and middle > 0:
        lower, _, upper = quantiles(samples, method="inclusive")
        spread = f" ±{(upper - lower) / 2 / middle:.0%}"
    return f"{seconds(middle)}{spread} ({len(samples)})"


def _speedup(speedup: Speedup) -> str:
    bounds = "\N{EN DASH}".join(times(bound).removesuffix("x") for bound in speedup.interval)
    return f"{times(speedup.ratio)} ({bounds})"


def _share(share: float) -> str:
    """A percentage, rounded down so that 100% means every one."""
    return "100%" if share == 1 else f"{floor(share * 1000 + 1e-9) / 10:.1f}%"


def _statistic(value: float) -> str:
    """Large values keep two decimals, and small ones their leading digits."""
    return f"{value:,.2f}".removesuffix(".00") if 1 <= abs(value) < 1e15 else f"{value:.3g}"


_FORMATS: dict[Kind, Callable[[Any], str]] = {
    "change": _change,
    "seconds": seconds,
    "median": lambda pair: f"{seconds(pair[0])} ({pair[1]})",
    "timing": _timing,
    "ratio": times,
    "speedup": _speedup,
    "share": _share,
    "count": "{:,.0f}".format,
    "rate": lambda rate: f"{float(f'{rate:.3g}'):,.0f}",
    "statistic": _statistic,
}
