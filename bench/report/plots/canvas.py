"""Figures, colours and labels, shared by every plot.

Margins are given in pixels, because Matplotlib's layout engines draw each figure twice.
"""

import textwrap
from collections.abc import Callable, Sequence
from math import ceil, floor, log10
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator

from bench.errors import encodable
from bench.report.values import number
from bench.report.wording import one_line, shortened

DPI = 100
CHARACTER_PX = 7.4  # a generous width of one character of a label
LINE_PX = 19  # of a legend

# Okabe and Ito's colours without their yellow, which is faint on white, and with Tol's wine.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7", "#000000", "#882255")
MARKERS = "os^DvPX"  # seven against eight colours: 56 series before a pair repeats
GREY = "#777777"
BACKING = {"facecolor": "white", "linewidth": 0, "pad": 1}  # for a label that lies over a grid


def series(index: int) -> dict[str, Any]:
    """The colour and marker of a series, as arguments to `plot`."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[index % len(MARKERS)]}


def text(words: object, width: int = 28) -> str:
    """A user's name or label, on one line of at most `width` characters."""
    return shortened(one_line(encodable(str(words))), width)


def wrapped(words: str, width: int, *, lines: int) -> str:
    """A user's name or label, on up to `lines` lines."""
    parts = textwrap.wrap(one_line(encodable(words)), width)
    if len(parts) > lines:
        short = text(words, width * lines)
        parts = [short[start : start + width] for start in range(0, len(short), width)]
    return "\n".join(parts)


def text_px(labels: Sequence[str]) -> int:
    """The width of the widest label."""
    measure, font = RendererAgg(1, 1, DPI).get_text_width_height_descent, FontProperties()
    return ceil(max((measure(label, font, False)[0] for label in labels), default=0))


def panels(
    count: int = 1,
    *,
    columns: int = 3,
    size: tuple[int, int] = (420, 260),
    left: int = 70,
    below: int = 48,
    above: int = 30,
    right: int = 20,
    indent: int = 0,
    footer: int = 0,
    legend: Sequence[tuple[str, dict[str, Any]]] = (),  # each label, with arguments to `plot`
) -> tuple[Figure, list[Axes]]:
    """Panels of `size`, each with margins left, below and above; the rest are the figure's."""
    columns = min(columns, count)
    cell_width, cell_height = left + size[0], below + size[1] + above
    labels = [encodable(label) for label, _ in legend]
    width = indent + columns * cell_width + (text_px(labels) + 60 if legend else right)
    height = ceil(count / columns) * cell_height + footer
    figure = Figure(figsize=(width / DPI, height / DPI), dpi=DPI)
    axes = []
    for index in range(count):
        row, column = divmod(index, columns)
        x, y = indent + column * cell_width + left, height - (row + 1) * cell_height + below
        axes.append(figure.add_axes((x / width, y / height, size[0] / width, size[1] / height)))
    if legend:
        # Labels are passed outright, or any starting with _ would vanish.
        keys = [Line2D([], [], **look) for _, look in legend]
        figure.legend(keys, labels, loc="upper right", borderaxespad=0.4, handlelength=1.6)
    return figure, axes


def log_axis(axis: Axis, values: Sequence[float], name: Callable[[float], str]) -> None:
    """A logarithmic axis that spans the positive `values`, with plain labels from `name`."""
    low, high = min(values) / 1.4, max(values) * 1.4
    decades = range(floor(log10(low)), ceil(log10(high)) + 1)
    steps = (1, 1.5, 2, 3, 5, 7) if high / low < 6 else (1, 2, 5) if high / low < 100 else (1,)
    ticks = [s * 10.0**d for d in decades for s in steps if low <= s * 10.0**d <= high]
    ticks = ticks[:: ceil(len(ticks) / 6)] if ticks else [min(values)]
    side = "x" if axis is axis.axes.xaxis else "y"
    axis.axes.set(**{f"{side}scale": "log", f"{side}lim": (low, high)})
    axis.set_ticks(ticks, [name(tick) for tick in ticks])
    axis.set_minor_locator(NullLocator())


def ratio_tick(ratio: float) -> str:
    return f"{number(ratio)}x"
