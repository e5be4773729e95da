"""A table's task, rows and columns in plain text, for the page and the terminal alike."""

from bench.records.schema import ColumnUse, DatasetInfo
from bench.report.wording import counted, joined, listed


def rows_used(info: DatasetInfo) -> str:
    rows = counted(info.rows, "row")
    if info.sampled_from:
        return f"a random sample of {rows} of the {info.sampled_from:,} in {info.source}"
    return f"{rows} of {info.source}"


def dropped(info: DatasetInfo) -> list[str]:
    return [f"Dropped {counted(rows.count, 'row')}: {rows.reason}" for rows in info.dropped]


def task(info: DatasetInfo) -> str:
    return f"Predicting {info.dataset.target} is {info.task}: {info.task_reason.rstrip('.')}."


def classes(info: DatasetInfo) -> str:
    if not info.classes:
        return ""
    pairs = zip(info.classes, info.class_counts, strict=False)
    names = listed((f"{name} ({count:,})" for name, count in pairs), 20)
    count = counted(len(info.classes), "class", "classes")
    return joined(" ", f"{count}: {names}.", positive_class(info))


def positive_class(info: DatasetInfo) -> str:
    return "" if info.positive is None else f"The positive class is {info.classes[info.positive]}."


def column_facts(column: ColumnUse) -> str:
    levels = "" if column.levels is None else counted(column.levels, "level")
    missing = f"{column.missing:,} missing" if column.missing else ""
    return joined("; ", levels, missing, column.note)
