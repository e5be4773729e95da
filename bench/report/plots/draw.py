"""Draws any kind of chart as a picture, in our style and not the user's."""

import warnings
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from PIL import Image

from bench.report import charts
from bench.report.plots import canvas, curves, frontier, heat, intervals, profile, tree
from bench.report.plots.picture import Picture
from bench.stats.summary import grouped

DRAW: dict[type, Callable[[Any], Figure]] = {
    charts.Lines: curves.lines,
    charts.HeatMaps: heat.heat_maps,
    charts.Intervals: intervals.intervals,
    charts.Frontier: frontier.frontier,
    charts.ClassBalance: profile.class_balance,
    charts.BoxPlots: profile.box_plots,
    charts.PairPlot: profile.pair_plot,
    charts.TreeBox: tree.boxes,
}

# Their panels each have their own labels, so a narrow page can set one below another.
_STACKABLE = (charts.Frontier, charts.Lines, charts.HeatMaps, charts.BoxPlots)

# Matplotlib's own font lacks Chinese, Japanese and Korean; these come with the usual systems.
_CJK_FONTS = {"Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic"}

_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", *sorted(_CJK_FONTS & {f.name for f in fontManager.ttflist})],
    "text.parse_math": False,
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": canvas.GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-6, 9),
    "grid.color": "#E8E8E8",
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
}


def draw(plot: charts.Plot) -> Picture:
    with matplotlib.rc_context(), warnings.catch_warnings():
        # A character that no font has is drawn as a box; the page's tables spell it out.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        figure = DRAW[type(plot)](plot)
        drawn = FigureCanvasAgg(figure)
        drawn.draw()
        gaps = _gaps(figure) if isinstance(plot, _STACKABLE) else []
    marks = frontier.marks(plot, figure) if isinstance(plot, charts.Frontier) else []
    pixels = Image.frombuffer("RGBA", drawn.get_width_height(), drawn.buffer_rgba())
    # With a palette, it is a third the size of one in full colour.
    picture = pixels.convert("RGB").quantize(256)
    # Quantising may blend the background with the faintest marks.
    palette, corner = picture.getpalette() or [], picture.tobytes()[0]
    palette[3 * corner : 3 * corner + 3] = 255, 255, 255
    picture.putpalette(palette)
    return Picture(picture, gaps, marks)


def _gaps(figure: Figure) -> list[tuple[int, int]]:
    """The room between each column of panels and the next, or the legend.

    A panel runs from its y label to its edge or its colour bar's. `get_tightbbox` is far slower.
    """
    spans = []
    for column in grouped(figure.axes, lambda ax: round(ax.bbox.x0)).values():
        bars = (bar.get_tightbbox() for ax in column for bar in ax.child_axes)
        right = max(box.x1 for box in (column[0].bbox, *bars) if box)
        spans.append((min(ax.yaxis.label.get_window_extent().x0 for ax in column), right))
    spans += [tuple(legend.get_window_extent().intervalx) for legend in figure.legends]
    return [(round(one[1]), round(other[0])) for one, other in pairwise(sorted(spans))]
