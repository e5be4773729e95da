"""Score against fit time and against predict time, as a plot and as tables."""

from typing import Literal

from bench.report import markdown, wording
from bench.report.findings import Findings
from bench.report.leaderboard import entry
from bench.report.pictures import Pictures
from bench.report.plots.frontier import Panel, speed_against_score
from bench.stats.choice import frontier

STEPS: tuple[tuple[str, Literal["fit_s", "predict_s"]], ...] = (
    ("fit", "fit_s"),
    ("predict", "predict_s"),
)


def section(found: Findings, pictures: Pictures) -> list[str]:
    choice = found.choice
    # A lone point is not worth its room in a study.
    least = 1 if len(found.run.datasets) == 1 else 2
    if choice is None or sum(map(len, found.families.values())) < least:
        return []
    # Those dropped at an earlier stage were scored on other splits.
    results = [result for result in choice.ranked if result.stage == choice.best.stage]
    panels = [Panel(step, cost, frontier(results, found.ranking, cost)) for step, cost in STEPS]
    tables: list[str] = []
    for panel in panels:
        header = ["Model", "Verdict", wording.capital(found.metric_name), "95% interval"]
        rows = (entry(found, choice, result) for result in panel.frontier)
        cells = [[r.label, r.verdict, r.score, r.interval, r.fit, r.predict] for r in rows]
        tables.append(markdown.bold(f"By {panel.step} time"))
        tables.append(markdown.table([*header, "Fit", "Predict"], cells, left=2))
    return [
        pictures.add(
            "frontier",
            f"{found.metric_name} against fit time and predict time",
            lambda: speed_against_score(results, panels, choice),
        ),
        f"Only stage {choice.best.stage + 1} is shown." if choice.best.stage else "",
        markdown.folded("The frontier: nothing else is both faster and better", *tables),
    ]
