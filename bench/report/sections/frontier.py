"""Score against fit time and against predict time, as a plot and as tables."""

from bench.report import wording
from bench.report.blocks import Block, Blocks, Bold, Chart, Folded
from bench.report.charts import Frontier, Point
from bench.report.findings import Findings
from bench.report.leaderboard import leaderboard
from bench.report.timed_rows import timed_rows
from bench.stats.choice import frontier
from bench.stats.summary import STEPS, Result

_COLUMNS = ("model", "verdict", "score", "interval", "fit", "predict")


def speed_against_score(found: Findings) -> Blocks:
    choice, ranking = found.choice, found.ranking
    # A lone point is not worth its room in a study.
    min_points = 1 if len(found.run.datasets) == 1 else 2
    if choice is None or sum(map(len, found.families.values())) < min_points:
        return

    def point(result: Result) -> Point:
        score = ranking.sign * ranking.score(result)
        return Point(found.label(result), result.config.model, score, result.seconds)

    # Those dropped earlier were scored on other splits.
    results = [result for result in choice.ranked if result.reach == choice.best.reach]
    frontiers = {step: frontier(results, ranking, step) for step in STEPS}
    ringed = {"best": point(choice.best)}
    if found.recommended:
        ringed["recommended"] = point(found.recommended)
    plot = Frontier(
        [point(result) for result in results if not result.is_baseline],
        {step: list(map(point, kept)) for step, kept in frontiers.items()},
        ringed,
        baseline=choice.baseline,
        y_label=wording.capital(wording.ranked_by(ranking)),
        sign=ranking.sign,
        metric=found.metric,
        rows=timed_rows(found.run, choice.best),
    )
    yield Chart("frontier", f"{found.metric_name} against fit time and predict time", plot)
    if choice.best.stage:
        yield f"Only stage {choice.best.stage + 1} is shown."
    elif len(results) < len(found.ordered) and found.experiment.select.race:
        yield f"Only those that finished the race are shown, on {choice.best.config.rows:,} rows."
    tables: list[Block] = []
    for step, kept in frontiers.items():
        tables += [Bold(f"By {step} time"), leaderboard(found, kept, _COLUMNS)]
    yield Folded("The frontier: nothing else is both faster and better", tables)
