"""Score against time, with the configurations that nothing beats on both."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.report.charts import Frontier, Point
from bench.report.plots import canvas
from bench.report.values import seconds
from bench.stats.summary import Step, grouped

MIN_S = 1e-7  # a logarithmic axis has no zero
MAX_MODELS = 20  # in the legend


def frontier(plot: Frontier) -> Figure:
    models = list(dict.fromkeys(point.model for point in plot.points))
    names = [canvas.text(model, 24) for model in models[:MAX_MODELS]]
    # By name, so that a model keeps its look from one data set to the next.
    looks = {model: canvas.series(sorted(models).index(model)) for model in models}
    limits, hidden = _score_limits(plot)
    size = 330, max(300, canvas.LINE_PX * (len(names) + 1))
    right = canvas.legend_px([*names, "recommended"])
    figure, axes = canvas.panels(len(plot.frontiers), size=size, left=66, right=right)
    for ax, step in zip(axes, plot.frontiers, strict=True):
        marks = _draw(ax, plot, step, looks)
        ax.set(xlabel=f"{step.capitalize()} time", ylim=limits)
    axes[0].set_ylabel(plot.y_label)
    if hidden:
        axes[0].set_title(f"{hidden:,} far worse than the baseline not shown", loc="left")
    # At full size, however small the points are.
    keys = [Line2D([], [], linestyle="", ms=6, **looks[model]) for model in models[:MAX_MODELS]]
    canvas.legend(figure, [*keys, *marks.values()], [*names, *marks])
    return figure


def _draw(ax: Axes, plot: Frontier, step: Step, looks: Mapping[str, Any]) -> dict[str, Artist]:
    """Draws one panel, and returns its marks for the legend."""

    def xy(points: Sequence[Point]) -> tuple[list[float], list[float]]:
        return [max(p.seconds.get(step, 0), MIN_S) for p in points], [p.score for p in points]

    canvas.log_axis(ax.xaxis, xy(plot.points)[0], seconds)
    size = 5.5 if len(plot.points) < 200 else 2.5
    for index, (model, family) in enumerate(grouped(plot.points, lambda p: p.model).items()):
        layer = 3 - index / len(looks)
        ax.plot(*xy(family), linestyle="", mew=0, ms=size, zorder=layer, **looks[model])
    steps, layer = xy(plot.frontiers[step]), 1.9 if size > 5 else 3.5
    line = ax.plot(*steps, drawstyle="steps-post", color="#444444", lw=1, zorder=layer)
    marks: dict[str, Artist] = {"frontier": line[0]}
    if plot.baseline is not None:
        marks["baseline"] = ax.axhline(plot.baseline, color=canvas.GREY, linestyle=":")
    for (name, point), marker, width in zip(plot.ringed.items(), "os", (12, 14), strict=False):
        (marks[name],) = ax.plot(*xy([point]), f"k{marker}", ms=width, fillstyle="none", zorder=4)
    return marks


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
