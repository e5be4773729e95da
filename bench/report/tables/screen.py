"""Many tables in the terminal: a few lines before the sweep, and one screen after it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from bench.records.schema import DatasetInfo
from bench.report.blocks import Block, Bold, Notice, Text
from bench.report.sections.threads import thread_counts
from bench.report.tables import answer
from bench.report.values import number
from bench.report.wording import counted, first_few, joined, listed, shortened
from bench.stats.tables.ranks import ManyTables, Ranks
from bench.suite.schema import Suite

MAX_NAMES = 3
LINE = 73  # of a note, on a screen of 80 columns
_KEY = "Score runs from the baseline, 0, to the best, 1; times are over the fastest."


def before(infos: Sequence[DatasetInfo], suite: Suite, unread: Mapping[str, str]) -> list[Block]:
    tasks, rows = Counter(info.task for info in infos), [info.rows for info in infos]
    kinds = listed(f"{count} {task}" for task, count in sorted(tasks.items()))
    sizes = " to ".join(f"{size:,}" for size in sorted({min(rows), max(rows)}))
    budget = min((e.budget for e in suite.experiments if not isinstance(e.budget, str)), default=0)
    others = listed(suite.passed_over, MAX_NAMES + 2)
    warnings = [f"{info.dataset.experiment}: {text}" for info in infos for text in info.warnings]
    return [
        (Bold(f"Data: {counted(len(infos), 'table')}"), f"({kinds}) of {sizes} rows."),
        f"At most {number(budget)} s for them all; --budget changes that." if budget else "",
        others and f"Passed over, as not tables: {others}",
        Notice(first_few([f"Not run, {n}: {why}" for n, why in unread.items()], MAX_NAMES)),
        Notice(first_few(warnings, MAX_NAMES, " in the report")),
    ]


def after(many: ManyTables, models: int) -> list[Block]:
    """With that many models in its table."""
    ranks = many.overall
    shown, hidden = ranks.ranked[:models], len(ranks.ranked[models:])
    blocks: list[Block] = [answer.headline(ranks, MAX_NAMES), answer.rank_table(shown)]
    blocks.append(Text(f"and {hidden:,} more" if hidden else "", "quiet"))
    blocks.append(Text(_KEY if shown else "", "quiet"))
    blocks += map(_task_line, many.by_task)
    return [
        *blocks,
        *_counting(ranks),
        thread_counts(many.tables[0].found),
        Notice(list(_notes(many))),
    ]


def _task_line(ranks: Ranks) -> str:
    firsts = (f"{m.model} {m.mean_rank:.2f}" for m in ranks.ranked[:2])
    return f"Over {answer.scope(ranks)}: {', '.join(firsts)}" if len(ranks.ranked) > 1 else ""


def _counting(ranks: Ranks) -> Iterator[str]:
    if last := answer.ranked_last(ranks):
        yield f"Ranked last where they have no result: {last}."
    if unranked := [model.model for model in ranks.unranked]:
        yield f"Not ranked, as they suit only some tables: {listed(unranked, MAX_NAMES)}."


def _notes(many: ManyTables) -> Iterator[str]:
    sampled = len(list(answer.on_samples(many.overall.tables)))
    left_out = [table.found.dataset.experiment for table in many.left_out]
    lines = (
        f"Ranked on a sample in {counted(sampled, 'table')}, for lack of time." if sampled else "",
        _named("Left out of the ranks", left_out),
        _named("Warnings about the data", answer.warned(many)),
    )
    yield from filter(None, lines)
    if len(many.unread) == 1:
        yield from (shortened(f"Not run, {n}: {why}", 2 * LINE) for n, why in many.unread.items())
    elif many.unread:
        yield _named(f"{len(many.unread)} tables were not run", list(many.unread))


def _named(what: str, tables: Sequence[str]) -> str:
    names = listed((shortened(name, 16) for name in tables), MAX_NAMES)
    return joined(": ", what, f"{names}.") if tables else ""
