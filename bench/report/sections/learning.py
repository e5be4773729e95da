"""Train and test score against the number of training rows."""

from bench.report import wording
from bench.report.findings import Findings, grouped
from bench.report.pictures import Pictures
from bench.report.plots.curves import Chart, Curve, charts
from bench.stats import summary

MOST_PANELS = 12


def section(found: Findings, pictures: Pictures) -> list[str]:
    holdout = summary.holdout_seeds(found.run, found.dataset)[0]
    points = summary.phase_results(found.run, found.dataset, "curve", holdout)
    scored = (r for r in points if r.status == "ok" and r.scores(found.metric))
    curves = list(grouped(scored, lambda result: result.config.key).values())
    if not curves:
        return []
    panels = [_chart(found, curve) for curve in curves[:MOST_PANELS]]
    caption = "Bands span one standard deviation over the splits."
    if len(curves) > MOST_PANELS:
        caption += f" These are the first {MOST_PANELS} of {len(curves):,}; the records have all."
    picture = pictures.add("learning", "Learning curves", lambda: charts(panels, same_y=True))
    return [picture, caption]


def _chart(found: Findings, results: list[summary.Result]) -> Chart:
    points = {100 * result.cases[0].fold.train_share: result for result in results}
    return Chart(
        [
            Curve.of_scores(name, points, found.metric, train=name == "train", band=True)
            for name in ("test", "train")
        ],
        title=found.label(results[0]),
        x_label="Share of the training rows, %",
        y_label=wording.capital(found.metric_name),
    )
