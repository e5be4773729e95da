"""The leaderboard, for the page and the terminal alike."""

from collections.abc import Iterable, Sequence

from bench.report import wording
from bench.report.blocks import Bold, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.stats.choice import Choice
from bench.stats.summary import Result

# With few models, the next best configurations fill the board to this many rows.
MIN_ROWS = 5


def top_results(found: Findings, max_models: int) -> list[Result]:
    """Each model's best, with the recommended configuration and the baseline; best first.

    Then come the models that a race scored only on a sample.
    """
    choice = found.choice
    if choice is None:
        return []
    bests = [family[0] for family in found.families.values()][:max_models]
    shown = {choice.best, *bests, choice.recommended}
    for result in choice.ranked:
        if len(shown) < MIN_ROWS and not found.on_fewer_rows:
            shown.add(result)
    ordered = [result for result in choice.ranked if result in shown or result is choice.dummy]
    ordered += [result for result in choice.over_budget if result is choice.dummy]
    if found.experiment.select.race:
        ordered += found.on_fewer_rows[: max_models - len(bests)]
        ordered.sort(key=lambda result: result.is_baseline)
    return ordered


def leaderboard(found: Findings, results: Iterable[Result], columns: Sequence[str]) -> Table:
    """A row for each result. `columns` are keys of `_cells`."""
    if found.choice is None:
        return Table([], [])
    rows = (_cells(found, found.choice, result) for result in results)
    return Table.of(dict(row[column] for column in columns) for row in rows)


def _cells(found: Findings, choice: Choice, result: Result) -> dict[str, tuple[str, Cell]]:
    """Each column's title and cell."""
    label, unbroken = found.label(result, sized=not found.experiment.select.race), wording.unbroken
    other = next(metric for metric in found.headline_metrics if metric != found.metric)
    return {
        "model": ("Model", Bold(label) if result is found.recommended else label),
        "verdict": ("Verdict", _verdict(found, choice, result)),
        "ran_on": (unbroken("Ran on"), unbroken(wording.ran_on(result))),
        "score": (unbroken(found.metric_title), found.score(result)),
        "interval": (unbroken("95% interval"), found.bounds(result)),
        "other": (unbroken(wording.metric_title(other)), found.score(result, other)),
        "fit": ("Fit", Value("seconds", result.seconds.get("fit"))),
        "predict": ("Predict", Value("seconds", result.seconds.get("predict"))),
    }


def _verdict(found: Findings, choice: Choice, result: Result) -> str:
    words = []
    if result is choice.best:
        words.append("best")
    elif result is found.recommended:
        words.append("recommended")
    elif result in choice.tied:
        words.append("tied")
    elif result in choice.inconclusive:
        words.append("inconclusive")
    if result is choice.dummy:
        words.append("baseline")
    elif result.stage < choice.best.stage:
        words.append(f"out after stage {result.stage + 1}")
    elif result.config.rows < choice.best.config.rows:
        words.append(wording.unbroken(wording.counted(result.config.rows, "row")))
    elif result.reach < choice.best.reach:
        words.append(wording.unbroken(wording.counted(len(result.cases), "split")))
    return ", ".join(words)
