"""Writing a run's report, or a comparison, into a folder."""

from pathlib import Path

from bench.errors import InputError
from bench.records.run import Run
from bench.report.blocks import Table
from bench.report.comparison.page import CSV, comparison_page, comparison_summary
from bench.report.csv_out import write_csv
from bench.report.csv_tables import RESULT_COLUMNS, comparison_rows, result_rows
from bench.report.markdown import write_markdown
from bench.report.page import page
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison

REPORT = "report.md"
RESULTS = "results.csv"
COMPARISON = "comparison.md"
SUMMARY = "summary.md"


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
