"""Score against time, with the configurations that nothing beats on both."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench.report.charts import Frontier, Mark, Point
from bench.report.names import short_names
from bench.report.plots import canvas
from bench.report.plots.styles import series_style
from bench.report.values import Value, seconds
from bench.report.wording import joined, listed
from bench.stats.summary import Step, grouped

MIN_S = 1e-7  # a logarithmic axis has no zero
MAX_MODELS = 30  # in the legend
SAME_PLACE_PX = 3  # marks nearer than this cannot be pointed at apart
MAX_NAMED = 3  # of those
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
    keys = ["frontier", *([] if plot.baseline is None else ["baseline"]), *plot.ringed]
    legend += [(name, _MARKS[name]) for name in keys]
    figure, axes = canvas.panels(len(plot.frontiers), size=size, left=66, legend=legend)
    for ax, step in zip(axes, plot.frontiers, strict=True):
        _draw(ax, plot, step, looks)
        ax.set(
            xlabel=joined(" for ", f"{step.capitalize()} time", plot.rows.get(step, "")),
            ylim=limits,
        )
    axes[0].set_ylabel(plot.y_label)
    if hidden:
        axes[0].set_title(f"{hidden:,} far worse than the baseline not shown", loc="left")
    return figure


def marks(plot: Frontier, figure: Figure) -> list[Mark]:
    """Where each point in view was drawn, from left to right."""
    found, points = [], plot.points
    for ax, (step, joined_up) in zip(figure.axes, plot.frontiers.items(), strict=True):
        leading = {point.label for point in (*joined_up, *plot.ringed.values())}
        pixels = ax.transData.transform(np.transpose(_xy(points, step))).tolist()
        low, high = ax.bbox.intervaly
        shown = [(p, x, y) for p, (x, y) in zip(points, pixels, strict=True) if low <= y <= high]
        shown.sort(key=lambda each: each[0].label not in leading)
        places = grouped(shown, lambda each: (each[1] // SAME_PLACE_PX, each[2] // SAME_PLACE_PX))
        for (point, x, y), *others in places.values():
            lines = _words(plot, point, [other.label for other, _, _ in others])
            found.append(Mark(x, figure.bbox.height - y, lines, point.label in leading))
    return sorted(found, key=lambda mark: mark.x)


def _words(plot: Frontier, point: Point, covered: Sequence[str]) -> list[str]:
    rings = " and ".join(name for name, ringed in plot.ringed.items() if ringed == point)
    times = (
        joined(" for ", f"{step.capitalize()} {seconds(taken)}", plot.rows.get(step, ""))
        for step, taken in point.seconds.items()
    )
    score = joined(", ", f"{plot.y_label} {Value('score', point.score, plot.metric)}", rings)
    others = [f"Also here: {listed(covered, MAX_NAMED)}"] if covered else []
    return [point.label, score, *times, *others]


def _xy(points: Sequence[Point], step: Step) -> tuple[list[float], list[float]]:
    return [max(p.seconds.get(step, 0), MIN_S) for p in points], [p.score for p in points]


def _draw(ax: Axes, plot: Frontier, step: Step, looks: Mapping[str, Any]) -> None:
    xy = partial(_xy, step=step)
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
