"""The account of every column and every dropped row."""

from collections.abc import Iterator

from bench.report import accounting
from bench.report.blocks import Block, Bullets, Table
from bench.report.findings import Findings
from bench.report.wording import counted, listed
from bench.stats.summary import grouped

# Past this many columns, those that were treated alike share a row.
MAX_SINGLE_COLUMNS = 100


def data(found: Findings) -> Iterator[Block]:
    info = found.info
    read = f"Read {info.rows_read:,} rows of {info.source} and used {info.rows:,}."
    yield read, accounting.task(info), accounting.classes(info)
    yield Bullets([*accounting.dropped(info), *info.notes])
    rows = [
        (column.name, column.use.replace("unused", "left out"), accounting.column_facts(column))
        for column in info.columns
    ]
    if len(rows) > MAX_SINGLE_COLUMNS:
        alike = grouped(rows, lambda row: row[1:])
        rows = [(", ".join(row[0] for row in same), *use) for use, same in alike.items()]
    yield Table(["Column", "Used as", "Notes"], rows, counted(len(info.columns), "column"))
    if removed := sorted(
        {name for p in found.run.prepared(found.dataset) for name in p.correlated}
    ):
        yield f"The correlation filter removed, in some or all splits: {listed(removed, 100)}."
    yield info.credit, f"Digest: {info.digest}."
