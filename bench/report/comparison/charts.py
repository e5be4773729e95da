"""Charts of the speed-ups by model, and by number of rows."""

from collections.abc import Iterator

from bench.report.blocks import Chart
from bench.report.charts import Curve, IntervalPanel, Intervals, LinePanel, Lines
from bench.report.wording import capital, pair_label, shortened
from bench.stats.comparison.compare import Contrast
from bench.stats.summary import BASELINE, STEPS

MAX_LINES = 16


def by_model(each: Contrast, name: str) -> Iterator[Chart]:
    means = {key: mean for key, mean in each.model_speedups.items() if key[0] != BASELINE}
    models = list(dict.fromkeys(model for model, _, _ in means))
    direction = f"← slower    {shortened(each.names[1], 20)}    faster →"
    panels = []
    for step in STEPS:
        points = [
            (models.index(model), int(transfer), mean.ratio, *mean.interval)
            for (model, timed, transfer), mean in means.items()
            if timed == step
        ]
        panels.append(IntervalPanel(f"{capital(step)} speed-up", direction, points))
    legend = ["on the device", "with transfer"] if len(each.transfers) > 1 else []
    if models:
        yield Chart(name, "Speed-up by model", Intervals(panels, models, 2, legend, ratios=True))


def by_size(each: Contrast, name: str) -> Iterator[Chart]:
    curves = [
        Curve(pair_label(each, c.smallest, sized=False), list(c.speedups), ratios)
        for c in each.crossovers
        if (ratios := [speedup.ratio for speedup in c.speedups.values()])
    ]
    panel = LinePanel(
        curves[:MAX_LINES],
        title="The GPU wins above the dashed line",
        x_label="Rows",
        y_label="Speed-up of fit, predict and transfer",
        log_x=True,
        log_y="ratio",
        levels={1: ""},
    )
    if curves:
        yield Chart(name, "Speed-up by rows", Lines([panel]))
