"""The leaderboard, for the page and the terminal alike."""

from collections.abc import Sequence
from dataclasses import replace

from bench.report import wording
from bench.report.blocks import Bold, Cell, Table
from bench.report.findings import Findings
from bench.report.timed_rows import timed_rows
from bench.report.values import Value
from bench.stats.choice import Choice
from bench.stats.summary import Result

# With few models, the next best configurations fill the board to this many rows.
MIN_ROWS = 5
_APART = "*"  # beside a score that does not compare with the best's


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


def leaderboard(found: Findings, results: Sequence[Result], columns: Sequence[str]) -> Table:
    """A row for each result. `columns` are keys of `_cells`."""
    if found.choice is None:
        return Table([], [])
    rows = (_cells(found, found.choice, result) for result in results)
    table = Table.of(dict(row[column] for column in columns) for row in rows)
    return replace(table, note=_note(found, found.choice, results))


def _note(found: Findings, choice: Choice, results: Sequence[Result]) -> str:
    rows, words = timed_rows(found.run, choice.best), []
    if rows:
        words.append(f"Times are to fit on {rows['fit']} and to predict {rows['predict']}.")
    if any(_dropped(choice, result) for result in results):
        words.append(
            f"{_APART} Dropped early and scored on fewer rows or splits, so its scores do not "
            "compare with the best's, even if they look better."
        )
    if any(result.config.rows < choice.best.config.rows for result in results):
        words.append("Its times are for fewer rows too.")
    return " ".join(words)


def _cells(found: Findings, choice: Choice, result: Result) -> dict[str, tuple[str, Cell]]:
    """Each column's title and cell."""
    label, unbroken = found.label(result, sized=not found.experiment.select.race), wording.unbroken
    other = next(metric for metric in found.headline_metrics if metric != found.metric)
    star = _APART if _dropped(choice, result) else ""
    return {
        "model": ("Model", Bold(label) if result is found.recommended else label),
        "verdict": ("Verdict", _verdict(found, choice, result)),
        "ran_on": (unbroken("Ran on"), unbroken(wording.ran_on(result))),
        "score": (unbroken(found.metric_title), (star, found.score(result))),
        "interval": (unbroken("95% interval"), found.bounds(result)),
        "other": (unbroken(wording.metric_title(other)), (star, found.score(result, other))),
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
    words.append("baseline" if result is choice.dummy else _dropped(choice, result))
    return wording.joined(", ", *words)


def _dropped(choice: Choice, result: Result) -> str:
    """How far it went, if it did not go as far as the best."""
    if result is choice.dummy:
        return ""
    if result.stage < choice.best.stage:
        return f"out after stage {result.stage + 1}"
    if result.config.rows < choice.best.config.rows:
        return "on " + wording.unbroken(wording.counted(result.config.rows, "row"))
    if result.reach < choice.best.reach:
        return "on " + wording.unbroken(wording.counted(len(result.cases), "split"))
    return ""
