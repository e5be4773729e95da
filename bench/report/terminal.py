"""What a run prints: its data before the sweep, and its answer after."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from bench.records.run import Run
from bench.records.schema import ColumnUse, DatasetInfo
from bench.report import accounting, wording
from bench.report.answer import answer
from bench.report.cautions import dataset_cautions, outcomes, run_cautions
from bench.report.findings import Findings, findings_of, grouped
from bench.report.leaderboard import entries
from bench.report.markdown import one_line
from bench.stats.choice import Choice, Question

MOST_NAMES = 24  # on one line of columns; the report has them all
MOST_MODELS = 8
MOST_MODELS_IN_A_STUDY = 3


def show_table(info: DatasetInfo, console: Console) -> None:
    """The task, and what became of every column and dropped row."""
    _say(console, f"Data: {accounting.rows_used(info)}", "bold")
    lines = [accounting.task(info), accounting.classes(info)]
    lines += [f"Dropped {wording.counted(d.count, 'row')}: {d.reason}" for d in info.dropped]
    for use, columns in grouped(info.columns, lambda column: column.use).items():
        if use != "target" or columns[0].note:
            lines += _column_lines(use, columns)
    for line in filter(None, [*lines, *info.notes]):
        _say(console, line, indent=2)
    _warn(console, info.warnings)


def show_results(run: Run, console: Console, question: Question = Question()) -> None:
    """Each problem's answer with a short leaderboard, then what qualifies the whole run."""
    datasets = findings_of(run, question)
    study = len(datasets) > 1
    for found in datasets:
        console.print()
        if study:
            _say(console, wording.dataset_name(found.dataset), "bold underline")
        if found.choice:
            most = MOST_MODELS_IN_A_STUDY if study else MOST_MODELS
            console.print(_leaderboard(found, found.choice, most))
        for lead, rest in answer(found):
            parts = [Text(one_line(lead), "bold"), Text(one_line(rest))]
            console.print(Text(" ").join(filter(None, parts)))
        _warn(console, dataset_cautions(found))
        if outcomes(found):
            _show_reasons(console, found)
    _warn(console, run_cautions(run))


def _column_lines(use: str, columns: list[ColumnUse]) -> list[str]:
    if use == "unused":
        reasons = grouped(columns, lambda column: column.note)
        lines = [
            f"Left out {wording.listed((c.name for c in same), MOST_NAMES)}: {reason}"
            for reason, same in reasons.items()
        ]
        hidden = sum(map(len, list(reasons.values())[MOST_NAMES:]))
        return [*lines[:MOST_NAMES], f"Left out {hidden:,} more; see the report" if hidden else ""]
    # Where the line is cut short, the columns with something to say come first.
    if len(columns) > MOST_NAMES:
        columns = sorted(columns, key=lambda column: (not column.note, not column.missing))
    names = (
        f"{column.name} ({facts})" if (facts := accounting.column_facts(column)) else column.name
        for column in columns
    )
    return [f"As {use} ({len(columns):,}): {wording.listed(names, MOST_NAMES)}"]


def _leaderboard(found: Findings, choice: Choice, most_models: int) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.add_column("Model", overflow="fold")
    for title in (wording.capital(found.metric_name), "Fit", "Predict"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("Ran on", no_wrap=True)
    table.add_column("Verdict")
    for row in entries(found, choice, most_models):
        cells = (row.label, row.score, row.fit, row.predict, row.ran_on, row.verdict)
        style = "bold" if row.result.config == choice.recommended.config else None
        table.add_row(*(Text(one_line(cell)) for cell in cells), style=style)
    return table


def _show_reasons(console: Console, found: Findings) -> None:
    unfinished = (result for result in found.results if result.status != "ok")
    kinds = grouped(unfinished, lambda result: (result.status, result.config.model))
    for (status, model), same in list(kinds.items())[:MOST_MODELS]:
        reason = wording.shortened("; ".join(same[0].notes), 200)
        _say(console, f"{status}: {model} ({len(same):,}): {reason}", "dim")
    if len(kinds) > MOST_MODELS:
        _say(console, f"In all, {outcomes(found)}; the report has each reason.", "dim")


def _warn(console: Console, warnings: Iterable[str]) -> None:
    for warning in warnings:
        _say(console, f"Note: {warning}", "yellow")


def _say(console: Console, line: str, style: str = "", *, indent: int = 0) -> None:
    text = Text(one_line(line), style)
    console.print(Padding.indent(text, indent) if indent else text)
