"""A table's task, rows and columns in plain text, for the page and the terminal alike."""

from bench.records.schema import ColumnUse, DatasetInfo
from bench.report.wording import counted, listed


def rows_used(info: DatasetInfo) -> str:
    rows = counted(info.rows, "row")
    sample = (
        f"a random sample of {rows} of the {info.sampled_from:,} in" if info.sampled_from else ""
    )
    return f"{sample or rows + ' of'} {info.source}"


def task(info: DatasetInfo) -> str:
    return f"Predicting {info.dataset.target} is {info.task}: {info.task_reason.rstrip('.')}."


def classes(info: DatasetInfo) -> str:
    if not info.classes:
        return ""
    pairs = zip(info.classes, info.class_counts, strict=False)
    names = listed((f"{name} ({count:,})" for name, count in pairs), 20)
    positive = "" if info.positive is None else f" {positive_class(info)}"
    return f"{counted(len(info.classes), 'class', 'classes')}: {names}.{positive}"


def positive_class(info: DatasetInfo) -> str:
    return "" if info.positive is None else f"The positive class is {info.classes[info.positive]}."


def column_facts(column: ColumnUse) -> str:
    levels = "" if column.levels is None else counted(column.levels, "level")
    missing = f"{column.missing:,} missing" if column.missing else ""
    return "; ".join(filter(None, [levels, missing, column.note]))
