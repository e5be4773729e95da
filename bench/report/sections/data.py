"""What became of every column and dropped row: in full, and as the terminal's summary."""

from bench.records.schema import ColumnUse, DatasetInfo
from bench.report.blocks import Blocks, Bullets, Folded, Table
from bench.report.findings import Findings
from bench.report.wording import bracketed, counted, joined, listed
from bench.stats.summary import grouped

# Past this many columns, those that were treated alike share a row.
MAX_SINGLE_COLUMNS = 100
MAX_NAMES = 24  # on one line of the summary


def data(found: Findings) -> Blocks:
    info = found.info
    read = f"Read {info.rows_read:,} rows of {info.source} and used {info.rows:,}."
    yield read, _task(info), _classes(info)
    yield Bullets([*_dropped(info), *info.notes])
    rows = [
        (column.name, column.use.replace("unused", "left out"), _column_facts(column))
        for column in info.columns
    ]
    if len(rows) > MAX_SINGLE_COLUMNS:
        alike = grouped(rows, lambda row: row[1:])
        rows = [(", ".join(row[0] for row in same), *use) for use, same in alike.items()]
    yield Table(["Column", "Used as", "Notes"], rows, counted(len(info.columns), "column"))
    prepared = found.run.prepared(found.dataset)
    if removed := sorted({name for fold in prepared for name in fold.correlated}):
        yield f"The correlation filter removed, in some or all splits: {listed(removed, 100)}."
    yield info.credit, f"Digest: {info.digest}."


def data_summary(info: DatasetInfo) -> Folded:
    lines = [_task(info), _classes(info), *_dropped(info)]
    for use, columns in grouped(info.columns, lambda column: column.use).items():
        if use != "target" or columns[0].note:
            lines += _column_lines(use, columns)
    return Folded(f"Data: {rows_used(info)}", [*lines, *info.notes])


def _column_lines(use: str, columns: list[ColumnUse]) -> list[str]:
    if use == "unused":
        reasons = grouped(columns, lambda column: column.note)
        lines = [
            f"Left out {listed((c.name for c in same), MAX_NAMES)}: {reason}"
            for reason, same in reasons.items()
        ]
        hidden = sum(map(len, list(reasons.values())[MAX_NAMES:]))
        return [*lines[:MAX_NAMES], f"Left out {hidden:,} more; see the report" if hidden else ""]
    # Where the line is cut short, the columns with something to say come first.
    if len(columns) > MAX_NAMES:
        columns = sorted(columns, key=lambda column: (not column.note, not column.missing))
    names = (bracketed(column.name, _column_facts(column)) for column in columns)
    return [f"As {use} ({len(columns):,}): {listed(names, MAX_NAMES)}"]


def rows_used(info: DatasetInfo) -> str:
    rows = counted(info.rows, "row")
    if info.sampled_from:
        return f"a random sample of {rows} of the {info.sampled_from:,} in {info.source}"
    return f"{rows} of {info.source}"


def _dropped(info: DatasetInfo) -> list[str]:
    return [f"Dropped {counted(rows.count, 'row')}: {rows.reason}" for rows in info.dropped]


def _task(info: DatasetInfo) -> str:
    return f"Predicting {info.dataset.target} is {info.task}: {info.task_reason.rstrip('.')}."


def _classes(info: DatasetInfo) -> str:
    if not info.classes:
        return ""
    pairs = zip(info.classes, info.class_counts, strict=False)
    names = listed((f"{name} ({count:,})" for name, count in pairs), 20)
    count = counted(len(info.classes), "class", "classes")
    return joined(" ", f"{count}: {names}.", positive_class(info))


def positive_class(info: DatasetInfo) -> str:
    return "" if info.positive is None else f"The positive class is {info.classes[info.positive]}."


def _column_facts(column: ColumnUse) -> str:
    levels = "" if column.levels is None else counted(column.levels, "level")
    missing = f"{column.missing:,} missing" if column.missing else ""
    return joined("; ", levels, missing, column.note)
