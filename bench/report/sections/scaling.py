"""Fit and predict time against the number of rows, in a scaling sweep."""

from msgspec.structs import replace

from bench.report.blocks import Blocks, Cell, Chart, Folded, Table
from bench.report.charts import Curve, LinePanel, Lines
from bench.report.findings import Findings, short_labels
from bench.report.values import Value, compact
from bench.report.wording import counted
from bench.stats.summary import STEPS, Result, Step, grouped

MAX_CURVES = 20


def scaling(found: Findings) -> Blocks:
    if len(found.sizes) < 2 or found.experiment.select.race:
        return
    models = (result for result in found.results if not result.is_baseline)
    sweeps = list(grouped(models, lambda r: replace(r.config, rows=0).key).values())
    drawn = [ok for sweep in sweeps if (ok := [r for r in sweep if r.seconds and r.status == "ok"])]
    if len(drawn) > MAX_CURVES:
        drawn = [same[0] for same in grouped(drawn, lambda s: s[0].config.model).values()]
        yield "The plot shows the first configuration of each model."
    if drawn:
        yield Chart("scaling", "Time against rows", Lines([_panel(drawn, step) for step in STEPS]))
    header = ["Model", *(counted(size, "row") for size in found.sizes)]
    for step in STEPS:
        yield Folded(f"Median {step} time", [Table(header, [_row(found, s, step) for s in sweeps])])


def _panel(sweeps: list[list[Result]], step: Step) -> LinePanel:
    curves = [
        Curve(name, [r.config.rows for r in sweep], [r.seconds.get(step, 0) for r in sweep])
        for name, sweep in zip(short_labels([sweep[0] for sweep in sweeps]), sweeps, strict=True)
    ]
    ticks = {size: compact(size) for curve in curves for size in curve.x}
    y_label = f"{step.capitalize()} time"
    return LinePanel(curves, "Rows", y_label, log_x=True, log_y="seconds", x_ticks=ticks)


def _row(found: Findings, sweep: list[Result], step: Step) -> list[Cell]:
    cells: dict[int, Cell] = {
        r.config.rows: Value("seconds", r.seconds.get(step)) if r.status == "ok" else r.status
        for r in sweep
    }
    return [found.label(sweep[0], sized=False), *(cells.get(size, "") for size in found.sizes)]
