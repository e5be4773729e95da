"""Writing a run's report or a comparison, and showing it in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from bench.errors import InputError
from bench.records.run import Run
from bench.report.blocks import Table
from bench.report.comparison.page import CSV, comparison_page, comparison_summary
from bench.report.csv_out import write_csv
from bench.report.csv_tables import RESULT_COLUMNS, comparison_rows, result_rows
from bench.report.markdown import write_markdown
from bench.report.page import page
from bench.report.progress import TerminalProgress
from bench.report.terminal import show_comparison, show_results
from bench.resources import new_report_folder
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison, compare_runs
from bench.stats.comparison.gates import Gates

REPORT = "report.md"
RESULTS = "results.csv"
COMPARISON = "comparison.md"
SUMMARY = "summary.md"


def publish_runs(runs: Sequence[Run], console: Console, progress: TerminalProgress) -> None:
    """The runs of one command, and their comparison if there are several."""
    for run in runs:
        publish_run(run, console)
        if run.start.fallback:
            progress.no_gpu(run.start.fallback)
    if len(runs) > 1 and runs[-1].finished:
        publish_comparison(runs, Gates(), runs[0].folder.parent, console)


def publish_run(run: Run, console: Console, question: Question = Question()) -> None:
    page = write_report(run, question)
    show_results(run, console, question)
    console.print(f"Report: {page}", markup=False, soft_wrap=True)


def publish_comparison(
    runs: Sequence[Run], gates: Gates, folder: Path | None, console: Console
) -> Comparison:
    comparison = compare_runs(runs, gates)
    page = write_comparison(comparison, folder or new_report_folder("comparison"))
    show_comparison(comparison, console)
    console.print(f"Comparison: {page}", markup=False, soft_wrap=True)
    return comparison


def write_report(run: Run, question: Question = Question()) -> Path:
    """Writes report.md, its pictures and results.csv, in place of any earlier ones."""
    rows = [list(row.values()) for row in result_rows(run)]
    _write_table(Table(RESULT_COLUMNS, rows), run.folder / RESULTS)
    write_markdown(page(run, question), run.folder / REPORT)
    return run.folder / REPORT


def write_comparison(comparison: Comparison, folder: Path) -> Path:
    """Returns the page's path. Replaces the files of an earlier comparison, and no others."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _write_table(Table.of(comparison_rows(comparison)), folder / CSV)
        write_markdown(comparison_summary(comparison), folder / SUMMARY, prefix="summary", level=3)
        write_markdown(comparison_page(comparison), folder / COMPARISON, prefix="comparison")
    except OSError as error:
        raise InputError(f"cannot write the comparison to {folder}: {error.strerror}") from None
    return folder / COMPARISON


def _write_table(table: Table, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_csv(table, file)
