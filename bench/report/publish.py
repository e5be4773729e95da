"""Writing a run's report or a comparison, and showing it in the terminal."""

from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from bench.records.run import Run
from bench.report.progress import TerminalProgress
from bench.report.terminal import show_comparison, show_results
from bench.report.write import write_comparison, write_report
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
    console.print(f"Report: {page}", markup=False, soft_wrap=True)


def publish_comparison(
    runs: Sequence[Run], gates: Gates, folder: Path | None, console: Console
) -> Comparison:
    comparison = compare_runs(runs, gates)
    page = write_comparison(comparison, folder or new_report_folder("comparison"))
    show_comparison(comparison, console)
    console.print(f"Comparison: {page}", markup=False, soft_wrap=True)
    return comparison
