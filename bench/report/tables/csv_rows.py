"""The rows of ranks.csv and ranks-by-table.csv. docs/tables.md describes their columns."""

from collections.abc import Iterator
from typing import Any

from bench.records.ownership import RANKS, RANKS_BY_TABLE
from bench.records.run import Run
from bench.report import wording
from bench.report.blocks import Table
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.summary import STEPS
from bench.stats.tables.ranks import ManyTables, many_tables

_OUTCOMES = ("ok", "failed", "timeout", "cut", "skipped", "over limit", "unsuited")
_BY_TABLE = (
    *("suite", "experiment", "target", "task", "model", "outcome", "rank", "verdict", "metric"),
    *("score", "corrected_score", "normalised_score", "fit_s", "predict_s", "rows", "splits"),
    *("settings", "configuration", "note"),
)


def rank_tables(run: Run, question: Question = Question()) -> dict[str, Table]:
    """By file name; empty unless the run has many tables."""
    every, blank = _many_tables(run, question), dict.fromkeys(_BY_TABLE)
    tables = {
        RANKS: Table.of(row for many in every for row in _rank_rows(many)),
        RANKS_BY_TABLE: Table.of(blank | row for many in every for row in _table_rows(many)),
    }
    return tables if every else {}


def _many_tables(run: Run, question: Question) -> list[ManyTables]:
    keys = (dataset for dataset in run.datasets if run.experiment(dataset).table_of)
    return many_tables([Analysis(run, dataset, question) for dataset in keys])


def _rank_rows(many: ManyTables) -> Iterator[dict[str, Any]]:
    for ranks in many.overall, *many.by_task:
        for model in *ranks.ranked, *ranks.unranked:
            yield {
                "suite": many.name,
                "task": ranks.task or "all",
                "model": model.model,
                "mean_rank": model.mean_rank,
                "wins": model.wins,
                "ties": model.ties,
                "normalised_score": model.normalised,
                **{f"relative_{step}": model.relative_time.get(step) for step in STEPS},
                "better_than": "; ".join(m.model for m in ranks.ranked if ranks.beats(model, m)),
                "friedman_p": ranks.p_value,
                "critical_difference": ranks.difference,
                "tables": len(ranks.tables),
                **{name.replace(" ", "_"): model.outcomes[name] for name in _OUTCOMES},
            }


def _table_rows(many: ManyTables) -> Iterator[dict[str, Any]]:
    for table in many.tables:
        found = table.found
        for model, standing in table.models.items():
            row = {
                "suite": many.name,
                "experiment": found.dataset.experiment,
                "target": found.dataset.target,
                "task": found.info.task,
                "model": model,
                "outcome": standing.outcome,
                "rank": many.overall.rank(table, model),
                "verdict": standing.verdict,
                "metric": found.metric,
                "normalised_score": standing.normalised,
                "note": many.left_out.get(table),
            }
            if result := standing.result:
                row |= {
                    "score": result.mean(found.metric),
                    "corrected_score": found.ranking.sign * standing.score,
                    **{f"{step}_s": result.seconds.get(step) for step in STEPS},
                    "rows": result.config.rows,
                    "splits": len(result.cases),
                    "settings": standing.settings,
                    "configuration": wording.label(result.config),
                }
            yield row
    for name, reason in many.unread.items():
        yield {"suite": many.name, "experiment": name, "outcome": "not run", "note": reason}
