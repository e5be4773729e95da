"""Speed-ups by model, and by number of rows."""

from pathlib import Path

from matplotlib.lines import Line2D

from bench.comparison.contrast import Contrast, mean_speedup
from bench.comparison.crowding import STEPS
from bench.report.plots import canvas
from bench.report.wording import capital, number
from bench.stats.summary import BASELINE

MOST_LINES = 16


def plot_models(each: Contrast, path: Path) -> bool:
    """Returns whether there was anything to draw."""
    kinds = {"on the device": False, "with transfer": True}
    if "gpu" not in (each.before.start.backend, each.after.start.backend):
        kinds = {"": False}
    means = {
        (model, step, kind): mean
        for model, rows in each.models.items()
        for step in STEPS
        for kind, transfer in kinds.items()
        if model != BASELINE and (mean := mean_speedup(rows, step, transfer=transfer))
    }
    if not means:
        return False
    models = list(dict.fromkeys(model for model, _, _ in means))
    labels = [canvas.text(model) for model in models]
    bounds = [0.7, 1.4, *(bound for mean in means.values() for bound in mean.interval)]
    legend = list(kinds) if len(kinds) > 1 else []
    with canvas.style():
        size, right = (290, 24 * len(models) + 20), canvas.legend_px(legend) if legend else 20
        figure, panels = canvas.panels(2, size=size, left=canvas.text_px(labels) + 16, right=right)
        for axes, step in zip(panels, STEPS, strict=True):
            canvas.log_axis(axes.xaxis, bounds, _factor)
            axes.axvline(1, color="black", linewidth=1)
            for index, kind in enumerate(kinds):
                shift = 0.32 * (index - (len(kinds) - 1) / 2)
                for place, model in enumerate(models):
                    if mean := means.get((model, step, kind)):
                        look = canvas.series(index)
                        axes.plot(mean.interval, [place + shift] * 2, color=look["color"])
                        axes.plot(mean.ratio, place + shift, **look)
            axes.set_yticks(range(len(models)), labels)
            direction = f"← slower    {canvas.text(each.names[1], 20)}    faster →"
            axes.set(
                title=f"{capital(step)} speed-up", xlabel=direction, ylim=(len(models) - 0.5, -0.5)
            )
        if legend:
            canvas.legend(figure, [Line2D([], [], **canvas.series(i)) for i in (0, 1)], legend)
        canvas.save(figure, path)
    return True


def plot_sizes(each: Contrast, path: Path) -> bool:
    """Returns whether there was anything to draw."""
    sweeps = [sweep for sweep in each.crossovers if sweep.speedups][:MOST_LINES]
    if not sweeps:
        return False
    labels = [canvas.text(each.label(sweep.rows[0], sized=False), 40) for sweep in sweeps]
    with canvas.style():
        figure, (axes,) = canvas.panels(size=(480, 320), left=84, right=canvas.legend_px(labels))
        lines = [
            axes.plot(
                list(sweep.speedups),
                [s.ratio for s in sweep.speedups.values()],
                **canvas.series(index),
            )[0]
            for index, sweep in enumerate(sweeps)
        ]
        ratios = [s.ratio for sweep in sweeps for s in sweep.speedups.values()]
        canvas.log_axis(axes.xaxis, [size for sweep in sweeps for size in sweep.speedups], number)
        canvas.log_axis(axes.yaxis, [1, *ratios], _factor)
        axes.axhline(1, color="black", linewidth=1)
        axes.set(
            title="The GPU wins above the black line",
            xlabel="Rows",
            ylabel="Speed-up of fit, predict and transfer",
        )
        canvas.legend(figure, lines, labels)
        canvas.save(figure, path)
    return True


def _factor(ratio: float) -> str:
    return f"{number(ratio)}x"
