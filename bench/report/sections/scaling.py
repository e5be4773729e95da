"""Fit and predict time against the number of rows, in a scaling sweep."""

from msgspec.structs import replace

from bench.report import markdown, wording
from bench.report.findings import Findings, grouped
from bench.report.pictures import Pictures
from bench.report.plots.curves import Chart, Curve, charts
from bench.report.sections.frontier import STEPS
from bench.stats.summary import BASELINE, Result

MOST_CURVES = 16


def section(found: Findings, pictures: Pictures) -> list[str]:
    if len(found.sizes) < 2:
        return []
    models = (result for result in found.results if result.config.model != BASELINE)
    sweeps = list(grouped(models, lambda r: replace(r.config, rows=0).key).values())
    drawn = [ok for sweep in sweeps if (ok := [r for r in sweep if r.fit_s and r.status == "ok"])]
    blocks: list[str] = []
    if len(drawn) > MOST_CURVES:
        drawn = [same[0] for same in grouped(drawn, lambda s: s[0].config.model).values()]
        blocks.append("The plot shows the first configuration of each model.")
    if drawn:
        names = found.short_labels([sweep[0] for sweep in drawn])
        sizes = {result.config.rows for sweep in drawn for result in sweep}
        panels = [
            Chart(
                [_curve(name, sweep, cost) for name, sweep in zip(names, drawn, strict=True)],
                x_label="Rows",
                y_label=f"{step.capitalize()} time",
                log_x=True,
                x_ticks={size: wording.compact(size) for size in sizes},
                y_seconds=True,
            )
            for step, cost in STEPS
        ]
        blocks.append(pictures.add("scaling", "Time against rows", lambda: charts(panels)))
    header = ["Model", *(wording.counted(size, "row") for size in found.sizes)]
    for step, cost in STEPS:
        rows = [_row(found, sweep, cost) for sweep in sweeps]
        blocks.append(markdown.folded(f"Median {step} time", markdown.table(header, rows)))
    return blocks


def _curve(name: str, sweep: list[Result], cost: str) -> Curve:
    return Curve(name, [r.config.rows for r in sweep], [getattr(r, cost) for r in sweep])


def _row(found: Findings, sweep: list[Result], cost: str) -> list[str]:
    cells = {
        r.config.rows: wording.seconds(getattr(r, cost)) if r.status == "ok" else r.status
        for r in sweep
    }
    return [wording.label(sweep[0].config), *(cells.get(size, "") for size in found.sizes)]
