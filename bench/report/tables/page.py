"""The opening of a report on many tables."""

from collections.abc import Iterator

from bench.report import wording
from bench.report.blocks import Block, Blocks, Bold, Bullets, Cell, Chart, Notice, Section, Table
from bench.report.charts import CriticalDifference, Curve, LinePanel, Lines
from bench.report.sections.threads import thread_scaling
from bench.report.tables import answer
from bench.report.values import Value
from bench.report.wording import counted, listed
from bench.stats.summary import STEPS
from bench.stats.tables.friedman import PERMUTATIONS
from bench.stats.tables.ranks import ManyTables, Overall, Ranks
from bench.stats.tables.standings import TableStandings

MAX_DRAWN = 30  # models
_KEY = (
    "Rank is the mean over the tables, from 1. A win is a lead over every other model that a "
    "paired test finds real; without one, those not shown to be behind have a tie. Score is the "
    "mean on a scale from each table's baseline, 0, to its best model, 1. Fit and predict are "
    "times as a multiple of each table's fastest, as a geometric mean."
)
_HEADER = ("Table", "Target", "Metric", "First", "Notes", "Rows", "Score", "Baseline")


def across_tables(many: ManyTables) -> Blocks:
    notes = [f"Not run, {name}: {reason}" for name, reason in many.unread.items()]
    if warned := answer.warned(many):
        notes.append(f"The data of {listed(warned)} have warnings, in their own parts below.")
    yield Notice(notes)
    overall = many.overall
    yield answer.headline(overall), f"{wording.where(many.run.start)}."
    yield answer.rank_table([*overall.ranked, *overall.unranked])
    if overall.tables:
        yield _KEY
    yield from _charts(overall)
    yield Section("How models were counted", [Bullets(list(_counting(many)))])
    for ranks in many.by_task:
        blocks: list[Block] = [answer.headline(ranks), answer.rank_table(ranks.ranked)]
        yield Section(ranks.task.capitalize(), [*blocks, *_charts(ranks)], file_tag=ranks.task)
    yield Section("Threads", list(thread_scaling([table.found for table in many.tables])))
    rows = [_row(many, table) for table in many.tables]
    rows += [[name, "", "", "not run", why, "", "", ""] for name, why in many.unread.items()]
    others = listed(many.run.suite.passed_over, 30)
    passed_over = others and f"Passed over, as not tables: {others}."
    yield Section("The tables", [Table(_HEADER, rows), passed_over])


def _charts(ranks: Ranks) -> Blocks:
    if len(ranks.ranked) < 2:
        return
    over = answer.scope(ranks)
    if len(ranks.ranked) <= MAX_DRAWN:
        plot = CriticalDifference(
            {m.model + " (cut)" * m.is_understated: m.mean_rank or 0 for m in ranks.ranked},
            [(group[0].mean_rank or 0, group[-1].mean_rank or 0) for group in ranks.groups()],
            ranks.difference,
            f"Mean rank over {over}. A bar joins models that are not shown to differ",
        )
        yield Chart("ranks", f"critical-difference diagram over {over}", plot)
    yield _test(ranks)
    drawn = [m for m in ranks.ranked if m.normalised is not None and m.relative_time][:MAX_DRAWN]
    panels = [
        LinePanel(
            [Curve(m.model, [m.relative_time[step]], [m.normalised or 0]) for m in drawn],
            f"{step.capitalize()} time over the fastest's",
            "Score (0 baseline, 1 best)",
            log_x=True,
            joined=False,
        )
        for step in STEPS
    ]
    if drawn:
        yield Chart("score-time", f"score against time over {over}", Lines(panels, same_y=True))


def _test(ranks: Ranks) -> str:
    if ranks.p_value is None:
        return ""
    is_least = ranks.p_value * PERMUTATIONS < 1
    test = f"Friedman's test (p {'≤' if is_least else '='} {ranks.p_value:.2g})"
    if ranks.difference is None:
        return f"{test} does not show that the models differ, so no pair is tested."
    return (
        f"{test} shows that the models differ. By Nemenyi's, two differ if their mean ranks are "
        f"more than {ranks.difference:.2f} apart, at the 5% level for all pairs together."
    )


def _counting(many: ManyTables) -> Iterator[str]:
    ranks = many.overall
    if last := answer.ranked_last(ranks):
        yield (
            f"A model with no result on a table ({last}) shares the last places there and scores "
            "0. Its times are from the other tables."
        )
    elif ranks.ranked:
        yield "No ranked model failed, timed out or was cut on any table."
    if cut := [model.model for model in ranks.ranked if model.is_understated]:
        yield f"A cut says nothing of a model, so none is said to beat {listed(cut)}."
    if ranks.unranked:
        yield (
            "A model is ranked only if it suits every table, by its task, size and metric. That "
            f"leaves out {listed(map(_suited, ranks.unranked), 20)}. Wins are among all models."
        )
    if any(s.settings > 1 for table in ranks.tables for s in table.finished.values()):
        yield (
            "On each table a model stands for its best setting. That was picked on the test rows, "
            "which flatters a large grid, so its score is lowered by a bootstrap estimate of the "
            "luck. Its times are that setting's, not the search's."
        )
    if any(table.found.experiment.select.race for table in ranks.tables):
        yield (
            "In a race, scores and times are those of the last round that every model ran, on the "
            "same rows and splits. A table's own best may come from a later round."
        )
    if sampled := [t.found.dataset.experiment for t in answer.on_samples(ranks.tables)]:
        yield f"On {listed(sampled)} that was a sample; more time gives more rows."
    if blank := [t.found.dataset.experiment for t in ranks.tables if not t.top]:
        yield (
            f"No model is shown to beat the baseline on {listed(blank)}, which counts in the ranks "
            "and times, but not in the wins, ties and scores."
        )
    for table, reason in many.left_out.items():
        yield f"Left out {wording.dataset_name(table.found.dataset)}: {reason}."
    if many.unread:
        yield f"Left out {counted(len(many.unread), 'table')} that could not be run."


def _suited(model: Overall) -> str:
    total = model.outcomes.total()
    return f"{model.model} ({total - model.outcomes['unsuited']} of {total})"


def _row(many: ManyTables, table: TableStandings) -> list[Cell]:
    found, leader, top = table.found, table.leader, table.top
    first: Cell = Bold(top[0]) if len(top) == 1 else f"tie: {listed(top, 4)}" if top else "none"
    notes = [
        f"{model} {answer.LAST[standing.outcome]}"
        for model, standing in table.models.items()
        if standing.outcome in answer.LAST
    ]
    if leader and leader.config.rows < found.info.rows:
        notes.insert(0, f"ranked on {counted(leader.config.rows, 'row')}")
    return [
        found.dataset.experiment,
        found.dataset.target,
        wording.metric_name(found.metric),
        first,
        wording.joined("; ", many.left_out.get(table, ""), listed(notes, 4)),
        Value("count", found.info.rows),
        Value("score", leader and leader.mean(found.metric), found.metric),
        Value("score", found.choice and found.choice.baseline, found.metric),
    ]
