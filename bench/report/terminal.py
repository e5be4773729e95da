"""What is printed: a run's data before the sweep, its answer after, and a comparison."""

from collections.abc import Iterator, Mapping, Sequence
from io import StringIO

from rich.console import Console

from bench.records.run import Run
from bench.records.schema import DatasetInfo
from bench.report import wording
from bench.report.answer import answer
from bench.report.blocks import Block, Bullets, Notice, Section, Text
from bench.report.comparison import gate, tables
from bench.report.comparison.answer import answer as comparison_answer
from bench.report.comparison.answer import short_answer
from bench.report.comparison.engines import engine_answer
from bench.report.console import print_blocks
from bench.report.findings import Findings, findings_of
from bench.report.leaderboard import leaderboard, top_results
from bench.report.names import with_short_names
from bench.report.sections.data import data_summary
from bench.report.sections.latency import latency_summary
from bench.report.sections.threads import thread_summary
from bench.report.tables import screen
from bench.report.warnings import dataset_warnings, outcomes, run_warnings
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison
from bench.stats.summary import grouped
from bench.stats.tables.ranks import ManyTables, many_tables
from bench.suite.schema import Suite

MAX_MODELS = 8
MAX_MODELS_IN_A_STUDY = 3
MAX_TRIPPED = 50
SCREEN_LINES = 22  # of 24, less the report's path and the prompt
_COLUMNS = ("model", "score", "fit", "predict", "ran_on", "verdict")


def show_table(info: DatasetInfo, console: Console) -> None:
    """Prints the task, and what became of every column and dropped row."""
    print_blocks([data_summary(info), Notice(info.warnings)], console)


def show_tables(
    infos: Sequence[DatasetInfo], suite: Suite, unread: Mapping[str, str], console: Console
) -> None:
    """Prints a few lines for all of many tables."""
    print_blocks(screen.before(infos, suite, unread), console)


def show_results(run: Run, console: Console, question: Question = Question()) -> None:
    """Prints each data set's answer with a short leaderboard, then the run's warnings."""
    study, datasets = len(run.datasets) > 1, findings_of(run, question)
    every, warnings = many_tables(datasets), Notice(run_warnings(run))
    ranked = {many.name for many in every}
    for found in (found for found in datasets if found.experiment.table_of not in ranked):
        top = top_results(found, MAX_MODELS_IN_A_STUDY if study else MAX_MODELS)
        blocks: list[Block] = [leaderboard(found, top, _COLUMNS), *latency_summary(found, top)]
        blocks += [*thread_summary([found], len(top)), *answer(found)]
        blocks += [Notice(dataset_warnings(found)), *(Text(r, "quiet") for r in _reasons(found))]
        title = wording.dataset_name(found.dataset) if study else ""
        models = (result.config.model for result in found.results)
        print_blocks(with_short_names([Section(title, blocks)], models), console)
    for many in every:
        title = many.name if every[1:] else ""
        print_blocks(_one_screen(many, title, SCREEN_LINES - _height([warnings])), console)
    print_blocks([warnings], console)


def _one_screen(many: ManyTables, title: str, lines: int) -> list[Block]:
    """With as many models as fit."""
    for count in range(min(len(many.overall.ranked), lines), -1, -1):
        section = Section(title, screen.after(many, count))
        blocks = with_short_names([section], many.tables[0].models)
        if count <= MAX_MODELS_IN_A_STUDY or _height(blocks) <= lines:
            break
    return blocks


def _height(blocks: Sequence[Block]) -> int:
    print_blocks(blocks, Console(file=(text := StringIO()), width=80, force_jupyter=False))
    return text.getvalue().count("\n")


def show_comparison(comparison: Comparison, console: Console) -> None:
    """Prints the evidence first and the verdict last, where it stays on the screen."""
    blocks = _engines(comparison) if comparison.engines else _changes(comparison)
    models = (pair.config.model for each in comparison.contrasts for pair in each.pairs)
    print_blocks(with_short_names(blocks, models), console, wrap=False)
    # These keep their full names, for a search of a CI log.
    named = wording.first_few(
        gate.tripped_lines(comparison), MAX_TRIPPED, ", named in comparison.md"
    )
    verdict: list[Block] = [
        gate.doubts(comparison),
        gate.verdict(comparison),
        Bullets(named, "bad"),
    ]
    print_blocks(verdict, console, wrap=False)


def _engines(comparison: Comparison) -> Iterator[Block]:
    """Little follows the table, so that it stays on the screen too."""
    yield Section("", engine_answer(comparison, brief=True))
    words = comparison_answer if len(comparison.contrasts) == 1 else short_answer
    yield Section("", [block for each in comparison.contrasts for block in words(each)])


def _changes(comparison: Comparison) -> Iterator[Block]:
    for each in comparison.contrasts:
        for table in tables.differing(each), tables.by_model(each, intervals=False):
            if table.rows:
                yield Section("", [table])
        yield Section("", comparison_answer(each))


def _reasons(found: Findings) -> Iterator[str]:
    unfinished = (result for result in found.results if result.status != "ok" and not result.is_cut)
    kinds = grouped(unfinished, lambda result: (result.status, result.config.model))
    for (status, model), same in list(kinds.items())[:MAX_MODELS]:
        reason = wording.shortened(wording.notes(same[0]), 200)
        yield f"{status}: {model} ({len(same):,}): {reason}"
    if len(kinds) > MAX_MODELS:
        yield f"In all, {outcomes(found)}; the report has each reason."
