"""Heat maps, side by side."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from bench.report.charts import HeatMap, HeatMaps
from bench.report.plots import canvas
from bench.report.values import compact

PAGE_PX = 1000
BAR_PX = 84
MAX_WRITTEN_CELLS = 130  # in one map; past this the colour bar must do
TICK_PX = 15  # a line of tick labels


def heat_maps(plot: HeatMaps) -> Figure:
    maps = plot.maps
    rows, columns = ([canvas.text(name, 22) for name in side] for side in (plot.rows, plot.columns))
    left = canvas.text_px(rows) + (40 if plot.y_label else 14)
    short_px = 33 if plot.limits and plot.limits[0] < 0 else 26  # two decimals, and any sign
    cell_width = min(max(260 / len(columns), 56 if plot.decimals > 2 else short_px), 110)
    width = max(min(round(cell_width * len(columns)), PAGE_PX - left - BAR_PX), 260)
    height = max(min((38 if maps[0].spreads and len(rows) < 9 else 24) * len(rows), 640), 130)
    upright = canvas.text_px(columns) + 4 <= width / len(columns) or canvas.text_px(columns) < 30
    below = (TICK_PX if upright else round(canvas.text_px(columns) * 0.72) + 8) + 34
    gap = 0 if plot.limits else BAR_PX  # maps without common limits each have a bar
    figure, axes = canvas.panels(
        len(maps),
        columns=max(1, min((PAGE_PX + 200) // (left + gap + width), 2 if len(maps) == 4 else 3)),
        size=(width, height),
        left=left + 10 + gap,
        indent=-gap,
        below=below,
        above=44,
        right=BAR_PX,
    )
    for ax, heat in zip(axes, maps, strict=True):
        low, high = plot.limits or (None, None)
        mesh = ax.pcolormesh(np.array(heat.values, float), cmap=plot.colours, vmin=low, vmax=high)
        ax.set_facecolor("#D8D8D8")  # shows where there is no value
        ax.set(xlabel=canvas.text(plot.x_label, 40), ylabel=canvas.text(plot.y_label, height // 6))
        ax.set_title(canvas.wrapped(heat.title, width // 7, lines=2))
        _ticks(ax, rows, columns, (width, height), upright=upright)
        _write(ax, plot, heat, mesh, (width / len(columns), height / len(rows)))
        if plot.outlined:
            corner = plot.outlined[::-1]
            outline = Rectangle(corner, 1, 1, fill=False, color=canvas.PALETTE[3], lw=2.5)
            ax.add_patch(outline).set_clip_on(False)
        if gap or ax is axes[-1]:
            bar = ax.inset_axes((1 + 12 / width, 0, 12 / width, 1))
            figure.colorbar(mesh, cax=bar).outline.set_visible(False)
    return figure


def _ticks(
    ax: Axes, rows: list[str], columns: list[str], size: tuple[int, int], *, upright: bool
) -> None:
    """Sets every label if there is room, else every second, third and so on."""
    across = ceil(len(columns) * (canvas.text_px(columns) + 4 if upright else 20) / size[0])
    down = ceil(len(rows) * TICK_PX / size[1])
    ax.set_xticks(np.arange(0, len(columns), across) + 0.5, columns[::across])
    if not upright:
        for label in ax.get_xticklabels():
            label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
    ax.set_yticks(np.arange(0, len(rows), down) + 0.5, rows[::down])
    ax.invert_yaxis()
    ax.grid(False)
    ax.spines[:].set_visible(False)


def _write(
    ax: Axes, plot: HeatMaps, heat: HeatMap, mesh: QuadMesh, cell: tuple[float, float]
) -> None:
    """Writes each cell's value, if all of them fit."""
    cells = {
        (row, column): (value, _figure(value, plot.decimals))
        for row, values in enumerate(heat.values)
        for column, value in enumerate(values)
        if value is not None and abs(value) >= plot.min_written
    }
    widest = max((len(words) for _, words in cells.values()), default=0)
    if len(cells) > MAX_WRITTEN_CELLS or 6.2 * widest > cell[0] or cell[1] < TICK_PX:
        return
    for (row, column), (value, words) in cells.items():
        spread = heat.spreads[row][column] if heat.spreads and cell[1] >= 2 * TICK_PX else None
        red, green, blue, _ = mesh.to_rgba(np.array([value]))[0]
        ax.text(
            column + 0.5,
            row + 0.5,
            words if spread is None else f"{words}\n±{_figure(spread, plot.decimals)}",
            color="black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white",
            fontsize=8 if cell[0] > 40 else 7,
            ha="center",
            va="center",
        )


def _figure(value: float, decimals: int) -> str:
    return f"{value:z.{decimals}f}" if abs(value) < 10 else compact(value)
