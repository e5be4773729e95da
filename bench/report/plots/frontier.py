"""Score against time, with the configurations that nothing beats on both."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.report.charts import Frontier, Point
from bench.report.names import short_names
from bench.report.plots import canvas
from bench.report.plots.styles import series_style
from bench.report.values import seconds
from bench.stats.summary import Step, grouped

MIN_S = 1e-7  # a logarithmic axis has no zero
MAX_MODELS = 30  # in the legend
_RING = {"linestyle": "", "color": "black", "fillstyle": "none", "zorder": 4}
_MARKS: dict[str, dict[str, Any]] = {
    "frontier": {"drawstyle": "steps-post", "color": "#444444", "linewidth": 1},
    "baseline": {"color": canvas.GREY, "linestyle": ":"},
    "best": _RING | {"marker": "o", "markersize": 12},
    "recommended": _RING | {"marker": "s", "markersize": 14},
}


def frontier(plot: Frontier) -> Figure:
    models = list(dict.fromkeys(point.model for point in plot.points))
    # By name, so that a model keeps its look from one data set to the next.
    looks = {
        model: {"markeredgewidth": 0} | series_style(index) | {"linestyle": ""}
        for index, model in enumerate(sorted(models))
    }
    limits, hidden = _score_limits(plot)
    # At full size, however small the points are.
    names = short_names(models)
    legend = [(names[m], looks[m] | {"markersize": 7}) for m in models[:MAX_MODELS]]
    size = 330, max(300, canvas.LINE_PX * (len(legend) + 4))
    marks = ["frontier", *([] if plot.baseline is None else ["baseline"]), *plot.ringed]
    legend += [(name, _MARKS[name]) for name in marks]
    figure, axes = canvas.panels(len(plot.frontiers), size=size, left=66, legend=legend)
    for ax, step in zip(axes, plot.frontiers, strict=True):
        _draw(ax, plot, step, looks)
        ax.set(xlabel=f"{step.capitalize()} time", ylim=limits)
    axes[0].set_ylabel(plot.y_label)
    if hidden:
        axes[0].set_title(f"{hidden:,} far worse than the baseline not shown", loc="left")
    return figure


def _draw(ax: Axes, plot: Frontier, step: Step, looks: Mapping[str, Any]) -> None:
    def xy(points: Sequence[Point]) -> tuple[list[float], list[float]]:
        return [max(p.seconds.get(step, 0), MIN_S) for p in points], [p.score for p in points]

    canvas.log_axis(ax.xaxis, xy(plot.points)[0], seconds)
    size = 6.5 if len(plot.points) < 200 else 2.5 if len(looks) <= len(canvas.PALETTE) else 4
    for index, (model, family) in enumerate(grouped(plot.points, lambda p: p.model).items()):
        ax.plot(*xy(family), markersize=size, zorder=3 - index / len(looks), **looks[model])
    ax.plot(*xy(plot.frontiers[step]), zorder=1.9 if size > 5 else 3.5, **_MARKS["frontier"])
    if plot.baseline is not None:
        ax.axhline(plot.baseline, **_MARKS["baseline"])
    for name, point in plot.ringed.items():
        ax.plot(*xy([point]), **_MARKS[name])


def _score_limits(plot: Frontier) -> tuple[tuple[float, float], int]:
    """The axis's ends, better upward, and how many points lie beyond them.

    One diverged model must not flatten the rest, so the axis stops a little past the baseline.
    """
    scores = [plot.sign * point.score for point in plot.points]
    top, bottom = max(scores), min(scores)
    if plot.baseline is not None:
        level = plot.sign * plot.baseline
        top = max(top, level)
        floor = level - max(top - level, 0.5)
        bottom = min(score for score in (*scores, level) if score >= floor)
    margin = 0.06 * (top - bottom) or 0.01
    ends = plot.sign * (bottom - margin), plot.sign * (top + margin)
    return ends, sum(score < bottom for score in scores)
