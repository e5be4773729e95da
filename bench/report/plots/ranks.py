"""Demšar's critical-difference diagram."""

from math import ceil
from typing import Any

from matplotlib.figure import Figure

from bench.report.charts import CriticalDifference
from bench.report.names import short_names
from bench.report.plots import canvas

WIDTH_PX, ROW_PX, BAR_PX = 480, 21, 9


def critical_difference(plot: CriticalDifference) -> Figure:
    short, count = short_names(plot.ranks), len(plot.ranks)
    labels = [f"{canvas.text(short[name], 44)}  {rank:.2f}" for name, rank in plot.ranks.items()]
    half, first_row = ceil(count / 2), BAR_PX * len(plot.bars) + 24
    height, margin = first_row + ROW_PX * half - 8, canvas.text_px(labels) + 34
    figure, [ax] = canvas.panels(
        size=(WIDTH_PX, height), left=margin, right=margin, above=84, below=6
    )
    ax.set(xlim=(1, count), ylim=(height, 0), yticks=[])
    ax.set_xticks(range(1, count + 1, ceil(count / 20)))
    ax.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, length=4)
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.grid(False)
    ax.set_title(plot.title, pad=46)
    pixel = (count - 1) / WIDTH_PX
    line: dict[str, Any] = {"clip_on": False, "solid_capstyle": "butt"}
    # The better half is named on the left and the rest on the right, so that no lines cross.
    for place, (label, rank) in enumerate(zip(labels, plot.ranks.values(), strict=True)):
        side, edge, row = (-1, 1, place) if place < half else (1, count, count - 1 - place)
        x, y = edge + side * 14 * pixel, first_row + ROW_PX * row
        ax.plot((rank, rank, x), (0, y, y), color=canvas.GREY, linewidth=1, **line)
        ax.text(x + side * 5 * pixel, y, label, ha="left" if side > 0 else "right", va="center")
    for index, (low, high) in enumerate(plot.bars):
        ends, y = (low - 3 * pixel, high + 3 * pixel), 12 + BAR_PX * index
        ax.plot(ends, (y, y), color=canvas.PALETTE[0], linewidth=3.5, **line)
    if plot.difference:
        ax.plot((1, 1 + plot.difference), (-32, -32), color="black", marker="|", **line)
        ax.text(1, -39, f"Critical difference {plot.difference:.2f}")
    return figure
