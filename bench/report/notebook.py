"""What a notebook shows: a run, a comparison or a history, as one output and once in a cell."""

import weakref
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from io import StringIO
from pathlib import Path
from typing import Any

import pandas as pd
from rich.console import Console

from bench.records.ownership import REPORT
from bench.records.run import Run
from bench.records.schema import DatasetInfo
from bench.report import wording
from bench.report.blocks import Block, Blocks, Chart, Folded, Notice, Section, Text
from bench.report.comparison import charts
from bench.report.comparison.page import comparison_summary
from bench.report.console import print_blocks
from bench.report.findings import findings_of
from bench.report.history import charts as history_charts
from bench.report.history.answer import answer as history_answer
from bench.report.history.labels import track_names
from bench.report.history.page import MAX_CHARTED_TRACKS
from bench.report.html import fragment
from bench.report.leaderboard import top_results
from bench.report.names import with_short_names
from bench.report.sections.data import data_summary
from bench.report.sections.frontier import speed_against_score
from bench.report.sections.latency import latency_summary
from bench.report.sections.opening import MAX_MODELS, opening, overview
from bench.report.sections.unfinished import unfinished
from bench.report.tables.page import across_tables
from bench.report.warnings import outcomes, run_warnings
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison, compare_runs
from bench.stats.comparison.gates import Gates
from bench.stats.history.history import History
from bench.stats.tables.ranks import many_tables

TEXT_WIDTH = 120


def runs_view(runs: Sequence[Run], question: Question = Question()) -> "View":
    """The runs of one call, and their comparison if there are several."""
    # The working folder may have changed by the time that they are shown.
    anchored = [replace(run, folder=run.folder.absolute()) for run in runs]
    return View(lambda: _runs(anchored, question))


def comparison_view(comparison: Comparison) -> "View":
    return View(lambda: _comparison(comparison))


def history_view(history: History) -> "View":
    return View(lambda: _history(history))


def _history(history: History) -> Blocks:
    blocks = list(history_answer(history))
    tracks = [(track, name) for track, name in track_names(history).items() if track.runs[1:]]
    for track, name in tracks[:MAX_CHARTED_TRACKS]:
        plots = list(history_charts.overview(history, track))
        blocks += [Folded(name, plots)] if tracks[1:] else plots
    models = (series.config.model for track in history.tracks for series in track.series)
    yield from with_short_names(blocks, models)


def _runs(runs: Sequence[Run], question: Question) -> Blocks:
    for run in runs:
        models = (c.config.model for dataset in run.datasets for c in run.cases(dataset))
        blocks = with_short_names(_run(run, question), set(models))
        if (page := run.folder / REPORT).is_file():
            page = page.relative_to(Path.cwd()) if page.is_relative_to(Path.cwd()) else page
            blocks.append(Text(f"Report: {page}", "quiet"))
        yield from blocks if len(runs) == 1 else [Section(run.start.requested_backend, blocks)]
    if len(runs) > 1 and runs[-1].finished:
        yield from _comparison(compare_runs(runs, Gates()))


def _comparison(comparison: Comparison) -> Blocks:
    summary, contrasts = comparison_summary(comparison), comparison.contrasts
    plots = [plot for n, each in enumerate(contrasts) for plot in charts.by_model(each, str(n))]
    models = (pair.config.model for each in contrasts for pair in each.pairs)
    yield from with_short_names([Section(summary.title, [*summary.blocks, *plots])], models)


def _run(run: Run, question: Question) -> Blocks:
    yield Notice(run_warnings(run))
    datasets = findings_of(run, question)
    for many in (every := many_tables(datasets)):
        parts = [
            Folded(part.title, part.blocks) if isinstance(part, Section) else part
            for part in across_tables(many)
        ]
        yield Section(many.name if every[1:] else "", parts)
    ranked = {many.name for many in every}
    datasets = [found for found in datasets if found.experiment.table_of not in ranked]
    if len(datasets) > 1 or not (datasets or every):
        yield from overview(datasets)
    for found in datasets:
        ended = outcomes(found)
        blocks = [
            *opening(found, within_study=len(datasets) > 1),
            *latency_summary(found, top_results(found, MAX_MODELS)),
            *(block for block in speed_against_score(found) if isinstance(block, Chart)),
            _data(found.info),
            Folded(wording.capital(ended), list(unfinished(found))) if ended else "",
        ]
        name = wording.dataset_name(found.dataset)
        yield from blocks if len(datasets) == 1 else [Folded(name, blocks)]


def _data(info: DatasetInfo) -> Folded:
    """What was left out shows even while it is folded."""
    folded = data_summary(info)
    names = wording.listed((column.name for column in info.columns if column.use == "unused"), 4)
    return replace(
        folded, summary=wording.joined("; ", folded.summary, names and f"left out {names}")
    )


class View:
    """Blocks that are made and rendered only if they are shown."""

    def __init__(self, blocks: Callable[[], Blocks]) -> None:
        self._blocks = blocks
        self._shown_in: object = None
        self._hint = ""

    def show(self) -> None:
        """Unless this cell has shown it already, as one that ends in `bench.run(...)` has."""
        cell = import_module("IPython").get_ipython().parent_header.get("msg_id")
        if cell is None or cell != self._shown_in:
            self._shown_in = cell
            display(self.forms, raw=True)

    def stand_for(self, frame: pd.DataFrame) -> None:
        """Show this in place of that one frame, for as long as it is unchanged.

        It stays a plain DataFrame, so its slices, copies and pickles know nothing of this.
        """
        original, reference = frame.copy(), weakref.ref(frame)
        size = f"{wording.counted(len(frame), 'row')} and {frame.shape[1]} columns"
        self._hint = f"This is a DataFrame of {size}; .head() or a filter shows them."

        def show() -> None:
            now: Any = reference()
            if now.equals(original):
                self.show()
            else:
                display(now.copy(deep=False))

        object.__setattr__(frame, "_ipython_display_", show)

    @cached_property
    def forms(self) -> dict[str, str]:
        blocks: list[Block] = [*self._blocks(), Text(self._hint, "quiet")]
        text = StringIO()
        plain = Console(file=text, width=TEXT_WIDTH, force_jupyter=False, color_system=None)
        print_blocks(blocks, plain)
        return {"text/html": fragment(blocks), "text/plain": text.getvalue().strip()}


def display(shown: object, **options: Any) -> Any:
    """IPython's, which is there only in a notebook."""
    return import_module("IPython.display").display(shown, **options)
