"""The look of each of many series."""

from typing import Any

from bench.report.plots import canvas

# Each time that the colours repeat, since markers of one colour are hard to tell by shape alone.
_ROUNDS: tuple[dict[str, Any], ...] = (
    {"linestyle": "-"},
    {"linestyle": "--", "markerfacecolor": "white", "markeredgewidth": 1.1},
    {"linestyle": ":", "fillstyle": "left", "markerfacecoloralt": "white", "markeredgewidth": 0.8},
)


def series_style(index: int) -> dict[str, Any]:
    """Arguments to `plot`. No two of the first 24 share both a colour and a fill or line."""
    return canvas.series(index) | _ROUNDS[index // len(canvas.PALETTE) % len(_ROUNDS)]
