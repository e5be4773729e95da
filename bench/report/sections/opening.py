"""A data set's first screen: warnings, the answer and the leaderboard."""

from collections.abc import Iterator

from bench.report import accounting, wording
from bench.report.answer import answer, selection_bias
from bench.report.blocks import Block, Bold, Bullets, Notice
from bench.report.findings import Findings
from bench.report.leaderboard import leaderboard, top_results
from bench.report.sections.method import splits
from bench.report.warnings import dataset_warnings

MAX_MODELS = 15
_COLUMNS = ("model", "verdict", "ran_on", "score", "interval", "other", "fit", "predict")


def opening(found: Findings, *, within_study: bool) -> Iterator[Block]:
    if within_study:
        yield Bold(found.experiment.title)
    yield Notice(dataset_warnings(found))
    yield Bullets(list(answer(found)))
    scope = (
        f"{wording.counted(len(found.results), 'configuration')} predicting "
        f"{found.dataset.target} from {accounting.rows_used(found.info)}; {splits(found)}; "
        f"{wording.where(found.run.start)}."
    )
    yield scope, selection_bias(found)
    yield leaderboard(found, top_results(found, MAX_MODELS), _COLUMNS)
    yield found.experiment.description
