"""Charts of the speed-ups by model, and by number of rows."""

from collections.abc import Iterator

from bench.report.blocks import Chart
from bench.report.charts import Curve, IntervalPanel, Intervals, LinePanel, Lines
from bench.report.wording import capital, challenger, pair_label, shortened, total_time
from bench.stats.comparison.compare import Contrast
from bench.stats.summary import BASELINE, STEPS, grouped

MAX_LINES = 20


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
    drawn = [sweep for sweep in each.crossovers if sweep.speedups]
    if len(drawn) > MAX_LINES:
        drawn = [same[0] for same in grouped(drawn, lambda c: c.smallest.config.model).values()]
    curves = [
        Curve(
            pair_label(each, c.smallest, sized=False),
            list(c.speedups),
            [s.ratio for s in c.speedups.values()],
        )
        for c in drawn
    ]
    panel = LinePanel(
        curves,
        title=f"Above 1x, {challenger(each)[0]} wins",
        x_label="Rows",
        y_label=f"Speed-up of {total_time(each)}",
        log_x=True,
        log_y="ratio",
        levels={1: ""},
    )
    if curves:
        yield Chart(name, "Speed-up by rows", Lines([panel]))
