"""Writing a run's report into its folder."""

from pathlib import Path

from bench.records.run import Run
from bench.report.page import page
from bench.report.pictures import Pictures, linked_from
from bench.report.results_table import write_results
from bench.stats.choice import Question

REPORT = "report.md"
RESULTS = "results.csv"


def write_report(run: Run, question: Question = Question()) -> Path:
    """Writes report.md, its pictures and results.csv, in place of any earlier ones."""
    path, pictures = run.folder / REPORT, Pictures(run.folder)
    earlier = linked_from(path)
    write_results(run, run.folder / RESULTS)
    path.write_text(page(run, question, pictures) + "\n", encoding="utf-8", newline="\n")
    for name in earlier - pictures.names:
        (run.folder / name).unlink(missing_ok=True)
    return path
