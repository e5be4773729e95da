"""How a comparison's numbers are written."""

from math import floor

from bench.comparison.timing import Speedup
from bench.report.wording import number


def times(ratio: float) -> str:
    if ratio < 0.1:
        return f"{number(ratio, 2)}x"
    return f"{ratio:,.{(ratio < 9.995) + (ratio < 99.95)}f}x"


def with_interval(speedup: Speedup) -> str:
    bounds = "\N{EN DASH}".join(times(bound).removesuffix("x") for bound in speedup.interval)
    return f"{times(speedup.ratio)} ({bounds})"


def share(agreement: float) -> str:
    """Rounded down, so that 100% means every one."""
    return "100%" if agreement == 1 else f"{floor(agreement * 1000 + 1e-9) / 10:.1f}%"


def signed(change: float) -> str:
    if abs(change) < 1e-12:
        return "0"
    return f"{change:+,.4f}" if 5e-5 <= abs(change) < 100 else f"{change:+.3g}"
