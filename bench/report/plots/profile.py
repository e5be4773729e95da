"""Pictures of the data itself."""

import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from bench.report.charts import BoxPlots, ClassBalance, PairPlot
from bench.report.plots import canvas
from bench.report.values import compact

MAX_COLOURED_CLASSES = 8


def class_balance(plot: ClassBalance) -> Figure:
    names, counts = [canvas.text(name) for name in plot.classes], plot.counts
    places = range(len(names))
    left = canvas.text_px(names) + 16
    figure, (ax,) = canvas.panels(size=(480, 22 * len(names) + 10), left=left, below=10)
    bars = ax.barh(places, counts, color=canvas.PALETTE[0])
    ax.bar_label(bars, [f"{count:,} ({count / sum(counts):.1%})" for count in counts], padding=4)
    ax.set_yticks(places, names)
    ax.set(xticks=[], xlim=(0, 1.35 * max(counts)), ylim=(len(names) - 0.4, -0.6))
    ax.set_title("Rows of each class", loc="left")
    ax.grid(False)
    ax.spines["bottom"].set_visible(False)
    return figure


def box_plots(plot: BoxPlots) -> Figure:
    names = [canvas.text(column.name) for column in plot.columns]
    left = canvas.text_px(names) + 24
    figure, axes = canvas.panels(
        len(names), columns=2, size=(320, 30), left=left, above=8, below=26, right=30
    )
    for ax, name, column in zip(axes, names, plot.columns, strict=True):
        minimum, lower, middle, upper, maximum = column.quartiles
        ax.plot(column.whiskers, (0, 0), color="black", marker="|", linewidth=1, zorder=1)
        ax.barh(0, upper - lower, 1.2, left=lower, color=canvas.PALETTE[4], zorder=2)
        ax.plot((middle, middle), (-0.6, 0.6), color="black")
        ax.plot((minimum, maximum), (0, 0), ".", color=canvas.GREY)
        ax.use_sticky_edges = False
        ax.set_yticks([0], [name])
        ax.set_ylim(-1, 1)
        _few_ticks(ax.xaxis, 5)
    return figure


def pair_plot(plot: PairPlot) -> Figure:
    sample, classes = plot.sample, plot.classes
    columns = {name: np.array(values, dtype=float) for name, values in sample.items()}
    codes = columns.pop(next(reversed(columns))) if classes else np.empty(0)
    coloured = classes if len(classes) <= MAX_COLOURED_CLASSES else ()
    groups = [codes == code for code in range(len(coloured))] or [slice(None)]
    count = len(columns)
    side = min(720 // count, 220)
    figure, axes = canvas.panels(
        count**2,
        columns=count,
        size=(side, side),
        left=22,
        above=8,
        below=4,
        indent=46,
        footer=44,
        legend=[(canvas.text(name), canvas.series(code)) for code, name in enumerate(coloured)],
    )
    names = list(columns)
    for index, ax in enumerate(axes):
        row, column = divmod(index, count)
        x, y = columns[names[column]], columns[names[row]]
        for code, rows in enumerate(groups):
            look = canvas.series(code)
            if row == column:
                edges = np.histogram_bin_edges(x[np.isfinite(x)], 20)
                heights = np.histogram(x[rows], edges)[0]
                ax.stairs(heights, edges, color=look["color"], linewidth=1.5)
            else:
                ax.plot(x[rows], y[rows], linestyle="", ms=2.6, markeredgewidth=0, **look)
        ax.grid(False)
        ax.set(xticks=[], yticks=[])
        ax.use_sticky_edges = False
        if row == count - 1:
            _few_ticks(ax.xaxis, 3)
            ax.set_xlabel(canvas.text(names[column], side // 7))
        if column == 0:
            ax.set_ylabel(canvas.text(names[row], side // 7))
            if row > 0:
                _few_ticks(ax.yaxis, 3)
    return figure


def _few_ticks(axis: Axis, maximum: int) -> None:
    axis.set_major_locator(MaxNLocator(maximum, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value, 4)))
