"""Values over a sequence of runs: wide panels, one above another, with one axis of runs."""

from collections.abc import Iterable, Mapping
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bench.report.charts import Timeline
from bench.report.names import short_names
from bench.report.plots import canvas
from bench.report.plots.curves import MAX_MARKED_POINTS
from bench.report.plots.styles import series_style
from bench.report.values import seconds

WIDTH = 720
MAX_TICKS = 20
TICK_PX = 22  # between two slanted labels


def timeline(plot: Timeline) -> Figure:
    names, count = list(plot.panels[0].curves), len(plot.runs)
    is_long = count > MAX_MARKED_POINTS
    thin = {"marker": "", "linewidth": 0.8} if is_long else {"linewidth": 1.3}
    looks = {name: series_style(index) | thin for index, name in enumerate(names)}
    short = short_names(names, 44)
    steps = sorted({step for panel in plot.panels for step in panel.steps}, reverse=True)
    ticks = _apart([*steps, *range(count - 1, -1, -ceil(count / MAX_TICKS))], count)
    labels = short_names(plot.runs, 20)
    shown = [canvas.text(labels[plot.runs[tick]]) for tick in ticks]
    step_look: dict[str, Any] = {"color": "#D55E00", "linewidth": 5, "alpha": 0.25}
    figure, axes = canvas.panels(
        len(plot.panels),
        columns=1,
        size=(WIDTH, max(150, 14 * len(names))),
        left=100,
        below=4,
        above=32,
        footer=int(0.75 * canvas.text_px(shown)) + 40,
        legend=[(short[name], look | {"linewidth": 1.6}) for name, look in looks.items()]
        + ([("a step", step_look)] if steps else []),
    )
    for ax, panel in zip(axes, plot.panels, strict=True):
        for name, values in panel.curves.items():
            # A line passes over the runs that lack a value, where a lone point would not show.
            runs = np.flatnonzero(~np.isnan(values))
            look = looks[name] | ({"marker": "."} if is_long and len(runs) < count / 4 else {})
            ax.plot(runs, np.take(values, runs), **look)
        if panel.is_time:
            times = [value for values in panel.curves.values() for value in values if value > 0]
            canvas.log_axis(ax.yaxis, times or [1], seconds)
        else:
            ax.yaxis.set_major_locator(MaxNLocator(5))
        whole_height: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "zorder": 1}
        ax.vlines(np.subtract(panel.steps, 0.5), 0, 1, **step_look, **whole_height)
        changes = [run - 0.5 for run in plot.versions if run]
        ax.vlines(changes, 0, 1, color=canvas.GREY, linestyle=":", linewidth=1, **whole_height)
        ax.set(ylabel=panel.title, xlim=(-0.5 - count / 100, count - 0.5 + count / 100), xticks=[])
    axes[-1].set_xticks(ticks, shown, rotation=45, ha="right", rotation_mode="anchor")
    axes[-1].grid(visible=False, axis="x")
    axes[-1].set_xlabel(plot.x_label)
    _name_versions(axes[0], plot.versions, count)
    return figure


def _apart(runs: Iterable[int], count: int) -> list[int]:
    """The runs whose labels have room, the first given first."""
    kept: list[int] = []
    for run in runs:
        if all(abs(run - other) * WIDTH / count >= TICK_PX for other in kept):
            kept.append(run)
    return kept


def _name_versions(ax: Axes, versions: Mapping[int, str], count: int) -> None:
    """Above the panel in two rows, the latest first, as far as they have room."""
    free_below = [WIDTH + 12.0, WIDTH + 12.0]
    for run in sorted(versions, reverse=True):
        label = canvas.text(versions[run], 48)
        width = canvas.text_px([label])
        x = min(run / count * WIDTH, WIDTH - width)
        row = next((row for row, edge in enumerate(free_below) if x + width + 8 < edge), None)
        if row is not None:
            free_below[row] = x
            place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset pixels"}
            ax.annotate(label, (0, 1), (x + 6, 4 + 14 * row), color="#555555", **place)
