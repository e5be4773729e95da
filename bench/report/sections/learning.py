"""Train and test score against the number of training rows."""

from bench.report.blocks import Blocks, Chart
from bench.report.charts import LinePanel, Lines, score_curve
from bench.report.findings import Findings
from bench.stats.summary import grouped, phase_results

MAX_PANELS = 12


def learning_curves(found: Findings) -> Blocks:
    results = phase_results(found.run, found.dataset, "curve", found.experiment.holdout_seeds[0])
    scored = (r for r in results if r.status == "ok" and r.scores(found.metric))
    configs, panels = list(grouped(scored, lambda result: result.config.key).values()), []
    for same in configs[:MAX_PANELS]:
        points = {100 * result.cases[0].fold.train_share: result for result in same}
        test = score_curve("test", points, found.metric)
        train = score_curve("train", points, found.metric, train=True)
        labels = "Share of the training rows, %", found.metric_title
        panels.append(LinePanel([test, train], *labels, title=found.label(same[0])))
    if panels:
        yield Chart("learning", "Learning curves", Lines(panels, same_y=True))
        more = f"These are the first {MAX_PANELS} of {len(configs):,}; the records have all."
        bands = "Bands span one standard deviation over the splits."
        yield bands, more if len(configs) > MAX_PANELS else ""
