"""Writing a run's report or a comparison, and showing it in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from bench.errors import InputError
from bench.records.ownership import (
    COMPARISON,
    COMPARISON_FILES,
    REPORT,
    RESULTS,
    SUMMARY,
    check_replaceable,
    further_files_in,
    html_twin,
)
from bench.records.run import Run
from bench.report.blocks import Table
from bench.report.comparison.page import CSV, comparison_page, comparison_summary
from bench.report.csv_tables import RESULT_COLUMNS, comparison_rows, result_rows
from bench.report.files import replacing
from bench.report.further_tables import further_tables
from bench.report.page import page
from bench.report.progress import TerminalProgress
from bench.report.terminal import show_comparison, show_results
from bench.resources import new_report_folder
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison, compare_runs
from bench.stats.comparison.gates import Gates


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
    name_page("Report", page, console)


def publish_comparison(
    runs: Sequence[Run], gates: Gates, folder: Path | None, console: Console
) -> Comparison:
    comparison = compare_runs(runs, gates)
    page = write_comparison(comparison, folder or new_report_folder("comparison"))
    show_comparison(comparison, console)
    name_page("Comparison", page, console)
    return comparison


def name_page(what: str, page: Path, console: Console) -> None:
    """Prints where a page and its HTML twin are."""
    for line in f"For a browser: {html_twin(page)}", f"{what}: {page}":
        console.print(line, markup=False, soft_wrap=True)


def write_report(run: Run, question: Question = Question()) -> Path:
    """Writes the pages, their pictures and the CSV files, in place of any earlier ones."""
    rows = [list(row.values()) for row in result_rows(run, question)]
    tables = {RESULTS: Table(RESULT_COLUMNS, rows), **further_tables(run, question)}
    check_replaceable(run.folder, [REPORT, *tables])
    with replacing(run.folder) as files:
        files.superseded |= {run.folder / name for name in further_files_in(run.folder)}
        for name, table in tables.items():
            files.add_table(name, table)
    with replacing(run.folder) as files:  # apart, so that Ctrl-C while drawing leaves the table
        files.add_page(REPORT, page(run, question), prefix="plot", html=True)
    return run.folder / REPORT


def write_comparison(comparison: Comparison, folder: Path) -> Path:
    """Returns the page's path. Replaces the files of an earlier comparison, and no others."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_replaceable(folder, COMPARISON_FILES)
        with replacing(folder) as files:
            files.add_table(CSV, Table.of(comparison_rows(comparison)))
            files.add_page(COMPARISON, comparison_page(comparison), prefix="comparison", html=True)
            files.add_page(SUMMARY, comparison_summary(comparison), prefix="summary", level=3)
    except OSError as error:
        raise InputError(f"cannot write the comparison to {folder}: {error.strerror}") from None
    return folder / COMPARISON
