"""The ranks over many tables, in words and as a table, for the page and the terminal alike."""

from collections import Counter
from collections.abc import Iterator, Sequence

from bench.report.blocks import Bold, Cell, Inline, Table
from bench.report.values import Value
from bench.report.wording import counted, joined, listed
from bench.stats.summary import STEPS
from bench.stats.tables.friedman import MIN_TABLES
from bench.stats.tables.ranks import ManyTables, Overall, Ranks
from bench.stats.tables.standings import TableStandings

# Those that rank last, as a table's cell and a sentence spell them.
LAST = {
    "failed": "failed",
    "timeout": "timed out",
    "cut": "cut",
    "skipped": "skipped",
    "over limit": "over the limit",
}


def scope(ranks: Ranks) -> str:
    return counted(len(ranks.tables), joined(" ", ranks.task, "table"))


def headline(ranks: Ranks, names: int = 8) -> Inline:
    if not ranks.tables:
        return Bold("No answer."), "No model has a result on any table, within any limits on time."
    if len(ranks.ranked) < 2:
        return Bold(f"No ranks over {scope(ranks)}."), "Fewer than two models suit them all."
    first = ranks.ranked[0]
    leaders = [model.model for model in ranks.ranked if model.mean_rank == first.mean_rank]
    lead = f"Best mean rank over {scope(ranks)}: {listed(leaders, names)}, {first.mean_rank:.2f}."
    return Bold(lead), _evidence(ranks, first, names)


def _evidence(ranks: Ranks, first: Overall, names: int) -> str:
    if ranks.p_value is None:
        return f"That may be luck: a test takes at least {MIN_TABLES} tables."
    beaten = [model.model for model in ranks.ranked if ranks.beats(first, model)]
    if not beaten:
        return "It is not shown to be better than any other."
    rest = [model.model for model in ranks.ranked[1:] if model.model not in beaten]
    if not rest:
        return "It is shown to be better than every other."
    if len(beaten) < len(rest):
        return f"It is shown to be better only than {listed(beaten, names)}."
    return f"It is shown to be better than all but {listed(rest, names)}."


def rank_table(models: Sequence[Overall]) -> Table:
    has_gaps = any(map(_no_result, models))
    return Table.of(
        _row(model) | ({"No result": _no_result(model)} if has_gaps else {}) for model in models
    )


def _row(model: Overall) -> dict[str, Cell]:
    return {
        "Model": model.model,
        "Rank": Value("mean", model.mean_rank),
        "Wins": Value("count", model.wins),
        "Ties": Value("count", model.ties),
        "Score": Value("mean", model.normalised),
        **{step.capitalize(): Value("ratio", model.relative_time.get(step)) for step in STEPS},
    }


def _no_result(model: Overall) -> str:
    words = LAST | {"unsuited": "unsuited"}
    return ", ".join(f"{n} {word}" for key, word in words.items() if (n := model.outcomes[key]))


def ranked_last(ranks: Ranks) -> str:
    """`2 failed and 1 cut`, over the ranked models and the tables."""
    counts = sum((model.outcomes for model in ranks.ranked), Counter[str]())
    return listed(f"{counts[key]:,} {word}" for key, word in LAST.items() if counts[key])


def on_samples(tables: Sequence[TableStandings]) -> Iterator[TableStandings]:
    """Those whose models were compared on fewer rows than it has."""
    return (t for t in tables if t.leader and t.leader.config.rows < t.found.info.rows)


def warned(many: ManyTables) -> list[str]:
    """The tables whose data have a warning, such as of a leak."""
    return [t.found.dataset.experiment for t in many.tables if t.found.info.warnings]
