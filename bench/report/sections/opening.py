"""A problem's first screen: cautions, the answer and the leaderboard."""

from bench.report import accounting, markdown, wording
from bench.report.answer import answer, selection_bias
from bench.report.cautions import dataset_cautions
from bench.report.findings import Findings
from bench.report.leaderboard import entries
from bench.report.sections.method import splits
from bench.stats.choice import Choice

MOST_MODELS = 15


def section(found: Findings, *, within_study: bool) -> list[str]:
    experiment, start = found.experiment, found.run.start
    statements = (markdown.join(lead and markdown.bold(lead), rest) for lead, rest in answer(found))
    scope = (
        f"{wording.counted(len(found.results), 'configuration')} predicting "
        f"{found.dataset.target} from {accounting.rows_used(found.info)}; {splits(found)}; "
        f"{wording.where(start)}."
    )
    blocks = [
        markdown.bold(experiment.title) if within_study and experiment.title else "",
        markdown.notice(dataset_cautions(found)),
        markdown.bullets(statements),
        markdown.join(scope, selection_bias(found)),
    ]
    if found.choice:
        blocks.append(_leaderboard(found, found.choice))
    return [*blocks, experiment.description]


def _leaderboard(found: Findings, choice: Choice) -> str:
    usual = ("accuracy", "f1") if found.info.task == "classification" else ("r2", "rmse")
    other = next(metric for metric in usual if metric != found.metric)
    titles = [wording.capital(wording.metric_name(metric)) for metric in (found.metric, other)]
    scores = map(markdown.unbroken, (titles[0], "95% interval", titles[1]))
    header = ["Model", "Verdict", "Ran on", *scores, "Fit", "Predict"]
    rows = []
    for row in entries(found, choice, MOST_MODELS):
        stressed = row.result.config == choice.recommended.config
        figures = (row.score, row.interval, found.score(row.result, other), row.fit, row.predict)
        rows.append(
            [
                markdown.bold(row.label) if stressed else row.label,
                row.verdict,
                *map(markdown.unbroken, (row.ran_on, *figures)),
            ]
        )
    return markdown.table(header, rows, left=3)
