"""The first screen: a data set's warnings, answer and leaderboard, or a study's overview."""

from collections.abc import Sequence

from bench.report import wording
from bench.report.answer import answer, selection_bias, splits
from bench.report.blocks import Blocks, Bold, Bullets, Cell, Notice, Table
from bench.report.findings import Findings
from bench.report.leaderboard import leaderboard, top_results
from bench.report.sections.data import rows_used
from bench.report.values import Value
from bench.report.warnings import dataset_warnings, outcomes

MAX_MODELS = 15
_COLUMNS = ("model", "score", "verdict", "interval", "other", "fit", "predict", "ran_on")
_HEADER = ("Data set", "Best", "Recommended", "Notes", "Metric", "Best score")


def opening(found: Findings, *, within_study: bool) -> Blocks:
    if within_study:
        yield Bold(found.experiment.title)
    yield Notice(dataset_warnings(found))
    yield Bullets(list(answer(found)))
    is_raced = found.experiment.select.race
    configs = len({r.config.unsized if is_raced else r.config.key for r in found.results})
    scope = (
        f"{wording.counted(configs, 'configuration')} predicting "
        f"{found.dataset.target} from {rows_used(found.info)}; {splits(found)}; "
        f"{wording.where(found.run.start)}."
    )
    yield scope, selection_bias(found)
    yield leaderboard(found, top_results(found, MAX_MODELS), _COLUMNS)
    yield found.experiment.description


def overview(datasets: Sequence[Findings]) -> Blocks:
    if not datasets:
        yield "No data was read, so there are no results."
        return
    warned: dict[str, list[str]] = {}
    for found in datasets:
        for warning in found.info.warnings:
            warned.setdefault(warning, []).append(wording.dataset_name(found.dataset))
    yield Notice([f"{wording.listed(names)}: {warning}" for warning, names in warned.items()])
    yield f"{len(datasets)} data sets; {wording.where(datasets[0].run.start)}. Details follow."
    yield Table([*_HEADER, "Baseline", "Rows"], list(map(_row, datasets)))


def _row(found: Findings) -> list[Cell]:
    choice, name, notes = found.choice, wording.dataset_name(found.dataset), [outcomes(found)]
    rows = Value("count", found.info.rows), "(sample)" if found.info.sampled_from else ""
    if choice is None:
        return [name, "no answer", "", *notes, "", "", "", rows]
    if found.in_doubt:
        notes.append("not shown to be better than the baseline")
    if final := found.finals.get(found.experiment.holdout_seeds[0]):
        notes.append(f"final hold-out {found.score(final)}")
    advised = "the best" if choice.recommended is choice.best else found.label(choice.recommended)
    return [
        name,
        found.label(choice.best),
        advised if found.recommended else "none" if found.in_doubt else "unknown",
        wording.joined("; ", *notes),
        found.metric_name,
        found.score(choice.best),
        Value("score", choice.baseline, found.metric),
        rows,
    ]
