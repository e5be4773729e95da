"""Score against time, with the configurations that nothing beats on both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.report import wording
from bench.report.findings import by_model, sign
from bench.report.plots import canvas
from bench.stats.choice import Choice
from bench.stats.summary import BASELINE, Result

SHORTEST_S = 1e-7  # a logarithmic axis has no zero
MOST_MODELS = 20  # in the legend


@dataclass(frozen=True)
class Panel:
    step: str
    cost: str  # the attribute of a Result
    frontier: Sequence[Result]


def speed_against_score(
    results: Sequence[Result], panels: Sequence[Panel], choice: Choice
) -> Figure:
    families = by_model(r for r in results if r.config.model != BASELINE)
    names = [canvas.text(model, 24) for model in families]
    # By name, so that a model keeps its look from one problem to the next.
    looks = [canvas.series(sorted(families).index(model)) for model in families]
    limits, hidden = _score_limits(results, choice)
    height = max(300, canvas.LINE_PX * (min(len(names), MOST_MODELS) + 1))
    figure, axes = canvas.panels(
        len(panels), size=(330, height), left=66, right=canvas.legend_px([*names, "recommended"])
    )
    for ax, panel in zip(axes, panels, strict=True):
        keys = _draw(ax, panel, list(families.values()), looks, choice)
        ax.set(xlabel=f"{panel.step.capitalize()} time", ylim=limits)
    axes[0].set_ylabel(wording.capital(wording.ranked_by(choice.ranking)))
    if hidden:
        axes[0].set_title(f"{hidden:,} far worse than the baseline not shown", loc="left")
    for index in range(len(names)):  # at full size, however small the points are
        keys[index] = Line2D([], [], linestyle="", ms=6, **looks[index])
    marks = keys[len(names) :]
    handles = [*keys[: len(names)][:MOST_MODELS], *marks]
    canvas.legend(figure, handles, [*names[:MOST_MODELS], *(str(m.get_label()) for m in marks)])
    return figure


def _draw(
    ax: Axes,
    panel: Panel,
    families: list[list[Result]],
    looks: list[dict[str, Any]],
    choice: Choice,
) -> list[Artist]:
    """Returns what the legend shows: each family, then the marks."""

    def points(results: Sequence[Result]) -> tuple[list[float], list[float]]:
        times = [max(getattr(result, panel.cost) or 0, SHORTEST_S) for result in results]
        return times, [_height(result, choice) for result in results]

    everything = [result for family in families for result in family]
    canvas.log_axis(ax.xaxis, points(everything)[0], wording.seconds)
    size = 5.5 if len(everything) < 200 else 2.5
    keys: list[Artist] = []
    for index, family in enumerate(families):
        look: dict[str, Any] = looks[index] | {
            "markersize": size,
            "zorder": 3 - index / len(families),
        }
        keys += ax.plot(*points(family), linestyle="", markeredgewidth=0, **look)
    steps = points(panel.frontier)
    keys += ax.plot(
        *steps,
        drawstyle="steps-post",
        color="#444444",
        lw=1,
        label="frontier",
        zorder=1.9 if size > 5 else 3.5,
    )
    if choice.baseline:
        level = _height(choice.baseline, choice)
        keys.append(ax.axhline(level, color=canvas.GREY, linestyle=":", label="baseline"))
    rings = (("best", choice.best, "o", 12), ("recommended", choice.recommended, "s", 14))
    for label, result, marker, width in rings[: 1 + choice.tested]:
        ring: dict[str, Any] = {
            "marker": marker,
            "markersize": width,
            "fillstyle": "none",
            "zorder": 4,
        }
        keys += ax.plot(*points([result]), linestyle="", color="black", label=label, **ring)
    return keys


def _height(result: Result, choice: Choice) -> float:
    return sign(choice.ranking) * choice.ranking.merit(result)


def _score_limits(results: Sequence[Result], choice: Choice) -> tuple[tuple[float, float], int]:
    """The axis's ends, better upward, and how many results lie beyond them.

    One diverged model must not flatten the rest, so the axis stops a little past the baseline.
    """
    merits = list(map(choice.ranking.merit, results))
    top, bottom = max(merits), min(merits)
    if choice.baseline:
        level = choice.ranking.merit(choice.baseline)
        floor = min(level, top) - max(top - level, 0.5)
        bottom = min(merit for merit in (*merits, level) if merit >= floor)
        top = max(top, level)
    margin, way = 0.06 * (top - bottom) or 0.01, sign(choice.ranking)
    return (way * (bottom - margin), way * (top + margin)), sum(m < bottom for m in merits)
