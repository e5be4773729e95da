"""Writing a run's report or a comparison, and showing it in the terminal."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from rich.console import Console

from bench.errors import InputError
from bench.records.run import Run
from bench.report.terminal import show_comparison, show_results
from bench.report.write import write_comparison, write_report
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison, compare_runs
from bench.stats.comparison.gates import Gates


def publish_run(run: Run, console: Console, question: Question = Question()) -> None:
    page = write_report(run, question)
    show_results(run, console, question)
    console.print(f"Report: {page}", markup=False, soft_wrap=True)


def publish_comparison(
    runs: Sequence[Run], gates: Gates, folder: Path | None, console: Console
) -> Comparison:
    comparison = compare_runs(runs, gates)
    page = write_comparison(comparison, folder or new_folder("comparison"))
    show_comparison(comparison, console)
    console.print(f"Comparison: {page}", markup=False, soft_wrap=True)
    return comparison


def new_folder(name: str) -> Path:
    """A new, empty one under reports/."""
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in count(1):
        folder = Path("reports", stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        except OSError as error:
            raise InputError(f"cannot write to {folder}: {error.strerror}; use --out") from None
        break
    return folder
