"""The account of every column and every dropped row."""

from bench.records.schema import ColumnUse
from bench.report import accounting, markdown, wording
from bench.report.findings import Findings, grouped
from bench.report.pictures import Pictures

# Past this many columns, those that were treated alike share a row.
MOST_SINGLE_COLUMNS = 100


def section(found: Findings, pictures: Pictures) -> list[str]:
    info = found.info
    blocks = [
        markdown.join(
            f"Read {info.rows_read:,} rows of {info.source} and used {info.rows:,}.",
            accounting.task(info),
            accounting.classes(info),
        ),
        markdown.bullets(
            [
                *(f"Dropped {wording.counted(d.count, 'row')}: {d.reason}" for d in info.dropped),
                *info.notes,
            ]
        ),
        markdown.long_table(
            wording.counted(len(info.columns), "column"),
            ["Column", "Used as", "Notes"],
            _column_rows(info.columns),
            left=3,
        ),
    ]
    prepared = found.run.prepared(found.dataset)
    removed = sorted({name for shared in prepared for name in shared.correlated})
    words = (
        f"The correlation filter removed, in some or all splits: {wording.listed(removed, 100)}."
    )
    return [
        *blocks,
        words if removed else "",
        markdown.join(info.credit, f"Digest: {info.digest}."),
    ]


def _column_rows(columns: tuple[ColumnUse, ...]) -> list[list[str]]:
    rows = [
        [c.name, c.use.replace("unused", "left out"), accounting.column_facts(c)] for c in columns
    ]
    if len(rows) <= MOST_SINGLE_COLUMNS:
        return rows
    alike = grouped(rows, lambda row: (row[1], row[2]))
    return [[", ".join(row[0] for row in same), *treatment] for treatment, same in alike.items()]
