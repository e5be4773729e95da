"""The CSV files that only some runs have. A frame of results has their rows in its `attrs`."""

from collections.abc import Sequence
from typing import Any

from bench.records.ownership import FURTHER_FILES, IMPORTANCES, LATENCY
from bench.records.run import Run
from bench.report.blocks import Table
from bench.report.csv_tables import importance_rows, latency_rows
from bench.report.tables.csv_rows import rank_tables
from bench.stats.choice import Question


def further_tables(run: Run, question: Question) -> dict[str, Table]:
    """Those that have rows, by file name."""
    tables = {LATENCY: Table.of(latency_rows(run)), IMPORTANCES: Table.of(importance_rows(run))}
    return {name: each for name, each in (tables | rank_tables(run, question)).items() if each.rows}


def frame_attributes(runs: Sequence[Run]) -> dict[str, list[dict[str, Any]]]:
    """The rows of every such file: `ranks_by_table` has those of ranks-by-table.csv."""
    rows: dict[str, list[dict[str, Any]]] = {name: [] for name in FURTHER_FILES}
    for run in runs:
        for name, table in further_tables(run, Question()).items():
            rows[name] += (dict(zip(table.header, row, strict=True)) for row in table.rows)
    return {name.removesuffix(".csv").replace("-", "_"): each for name, each in rows.items()}
