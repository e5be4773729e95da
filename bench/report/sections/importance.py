"""Which of the user's columns the chosen model needs."""

from bench.records.schema import Importances
from bench.report.blocks import Blocks, Bold, Cell, Table
from bench.report.findings import Findings
from bench.report.sections.errors import HOW_TO_ASK
from bench.report.values import Value
from bench.report.wording import counted, listed, metric_name
from bench.stats.importance import TIME_SHARE, Importance, ranked_columns

MAX_ROWS = 16


def importances(found: Findings) -> Blocks:
    records = found.run.importances.get(found.dataset, {})
    results = [result for result in (found.chosen, *found.ordered) if result]
    if (result := next((r for r in results if r.config.key in records), None)) is None:
        if found.run.has_cuts and found.experiment.diagnostics and found.experiment.permutations:
            yield "The budget left no time for this. A larger --budget with the same --out adds it."
        return
    record, label = records[result.config.key], found.label(result)
    if not (columns := ranked_columns(record)):
        yield f"No column was measured for {label}.", _more(record)
        return
    names = listed(each.column for each in columns if each.matters)
    verdict = f"Shown to matter to {label}: {names}." if names else ""
    yield (
        Bold(
            verdict
            or f"On {record.found.rows:,} test rows, no column is shown to matter to {label}."
        ),
        "" if result is found.chosen else "That is the run's own choice, not this question's.",
    )
    header = ["Column", f"Loss in {metric_name(record.metric)}", "95% interval", "Matters"]
    yield Table(header, [_row(each, record.metric) for each in columns[:MAX_ROWS]])
    rows, times = record.found.rows, f"{round(record.found.permutations, 1):g}"
    some = f"{rows:,} of " if rows < record.test_rows else ""
    yield (
        "The loss is how much worse the score gets when a column's values are shuffled among "
        f"{some}one split's {record.test_rows:,} test rows, "
        f"{'once' if times == '1' else f'{times} times'}.",
        "The intervals hold for all the columns together. A column that is not shown to matter may "
        "still do so, and columns that say the same thing hide each other.",
        f"importances.csv has all {len(columns):,} rows." if len(columns) > MAX_ROWS else "",
        f"Only {len(columns):,} of the {counted(record.column_count, 'column')} were measured: "
        "categories and text first, then the numbers that the predictions follow most closely."
        if len(columns) < record.column_count
        else "",
        "" if record.is_whole else _more(record),
    )


def _row(each: Importance, metric: str) -> list[Cell]:
    figures = Value("score", each.loss, metric), Value("interval", each.interval, metric)
    return [each.column, *figures, "yes" if each.matters else "not shown"]


def _more(record: Importances) -> str:
    if record.asked:
        return "The time ran out; a larger --budget or --timeout with the same --out gives more."
    return f"That is what {TIME_SHARE:.0%} of the run's time buys; for more, {HOW_TO_ASK}."
