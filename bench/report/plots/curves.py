"""Line charts, side by side with one legend."""

from collections.abc import Mapping
from math import ceil, log10
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bench.report.charts import Curve, LinePanel, Lines
from bench.report.names import short_names
from bench.report.plots import canvas
from bench.report.plots.styles import series_style
from bench.report.values import compact, seconds

MAX_MARKED_POINTS = 40


def lines(plot: Lines) -> Figure:
    panels = plot.panels
    names = sorted({curve.name for chart in panels for curve in chart.curves})
    keys = {c.name: _look(c, names, joined=chart.joined) for chart in panels for c in chart.curves}
    short = short_names(names, 52)
    legend = [(short[name], look) for name, look in keys.items() if name]
    width = 560 if len(panels) == 1 else 350
    size = width, max(280 if len(panels) < 3 else 200, canvas.LINE_PX * len(names) - 30)
    figure, axes = canvas.panels(
        len(panels), columns=2, size=size, left=88, above=44, legend=legend
    )
    for ax, chart in zip(axes, panels, strict=True):
        for curve in chart.curves:
            look = _look(curve, names, joined=chart.joined)
            if any(curve.band):
                low, high = np.subtract(curve.y, curve.band), np.add(curve.y, curve.band)
                if chart.joined:
                    ax.fill_between(curve.x, low, high, color=look["color"], alpha=0.18, lw=0)
                else:
                    ax.vlines(curve.x, low, high, color=look["color"])
            ax.plot(curve.x, curve.y, **look)
        _scales(ax, chart, width)
        _marks(ax, chart)
        ax.set_title(canvas.wrapped(chart.title, width // 7, lines=2))
        ax.set(xlabel=canvas.text(chart.x_label, 40), ylabel=chart.y_label)
    if plot.same_y:
        ends = [end for ax in axes for end in ax.get_ylim()]
        for ax in axes:
            ax.set_ylim(min(ends), max(ends))
    return figure


def _look(curve: Curve, names: list[str], *, joined: bool) -> dict[str, Any]:
    index = names.index(curve.name)
    look = series_style(index) | {"linewidth": 1.4}
    if not joined:
        return look | {"linestyle": "", "markersize": 7 if len(curve.x) <= MAX_MARKED_POINTS else 2}
    if not curve.marked or len(curve.x) > MAX_MARKED_POINTS:
        plain = index < len(canvas.PALETTE)
        return look | {"marker": ""} | ({"linestyle": "--"} if plain and index % 2 else {})
    return look


def _scales(ax: Axes, chart: LinePanel, width: int) -> None:
    xs = [x for curve in chart.curves for x in curve.x]
    if chart.of_shares:
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    if chart.log_y:
        ys = [*chart.levels, *(y for curve in chart.curves for y in curve.y if y)]
        name = seconds if chart.log_y == "seconds" else canvas.ratio_tick
        canvas.log_axis(ax.yaxis, ys or [1], name)
    if chart.log_x:
        canvas.log_axis(ax.xaxis, xs, compact)
        if chart.x_ticks:
            ticks = _spaced({log10(x): label for x, label in chart.x_ticks.items()}, width)
            ax.set_xticks([10**x for x in ticks], list(ticks.values()))
    elif chart.x_ticks:
        ticks = _spaced(chart.x_ticks, width)
        ax.set_xticks(list(ticks), list(ticks.values()))
        ax.margins(x=0.05 if chart.joined else 0.5 / len(chart.x_ticks))
    else:
        whole = all(float(x).is_integer() for x in xs)
        locator = MaxNLocator(ceil(width / 55), integer=whole, steps=[1, 2, 5, 10])
        ax.xaxis.set_major_locator(locator)


def _spaced(ticks: Mapping[float, str], width: int) -> dict[float, str]:
    """The ticks, less any label that would run into the one before it."""
    pixels = 0.9 * width / (max(ticks) - min(ticks) or 1)
    kept: dict[float, str] = {}
    edge = -float("inf")
    for x in sorted(ticks):
        label = canvas.text(ticks[x], max(8, int(width / len(ticks) / canvas.CHARACTER_PX) - 2))
        half = canvas.text_px([label]) / 2 + 2
        if x * pixels - half >= edge:
            kept[x], edge = label, x * pixels + half
    return kept


def _marks(ax: Axes, chart: LinePanel) -> None:
    dashed: dict[str, Any] = {"color": canvas.GREY, "linestyle": "--", "linewidth": 1}
    words: dict[str, Any] = {"textcoords": "offset points", "bbox": canvas.BACKING}
    place: dict[str, Any]
    if chart.mark:
        x, label = chart.mark
        ax.axvline(x, **dashed)
        xs = sorted(chart.curves[0].x)
        side = -1 if x > xs[len(xs) // 2] else 1
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + 0.08 * (high - low))  # room for the label
        place = {"xycoords": ("data", "axes fraction"), "xytext": (4 * side, 0), "va": "top"}
        align = "left" if side > 0 else "right"
        ax.annotate(canvas.text(label), (x, 1), ha=align, **place, **words)
    for index, (y, label) in enumerate(chart.levels.items()):
        ax.axhline(y, **dashed)
        # Two levels may lie close together, so their labels stand apart.
        place = {"xycoords": ("axes fraction", "data"), "xytext": (0, 4)}
        ax.annotate(label, (0.03 + 0.35 * index, y), **place, **words)
