"""Which of the user's columns the chosen model needs."""

from bench.records.ownership import IMPORTANCES
from bench.records.schema import ENOUGH_TEST_ROWS, Importances
from bench.report.blocks import Blocks, Bold, Cell, Link, Table
from bench.report.findings import Findings
from bench.report.sections.errors import HOW_TO_ASK
from bench.report.values import Value
from bench.report.wording import counted, listed, metric_name
from bench.stats.importance import TIME_SHARE, Importance, permuted_splits, pooled, ranked_columns

MAX_ROWS = 16


def importances(found: Findings) -> Blocks:
    records = found.run.importances.get(found.dataset, {})
    results = [result for result in (found.chosen, *found.ordered) if result]
    if (result := next((r for r in results if r.config.key in records), None)) is None:
        if found.run.has_cuts and found.experiment.diagnostics and found.experiment.permutations:
            yield "The budget left no time for this. A larger --budget with the same --out adds it."
        return
    splits, label = permuted_splits(found.run, found.dataset, result.config), found.label(result)
    record = pooled(splits)
    if found.chosen and result.key != found.chosen.key:
        yield (
            f"Importances were not measured for {found.label(found.chosen)}, since that needs a "
            "fit. These are for the model that the run itself chose."
        )
    if not (columns := ranked_columns(record)):
        yield f"No column was measured for {label}.", _more(record)
        return
    rows, times = record.found.rows, f"{round(record.found.permutations, 1):g}"
    names = listed(each.column for each in columns if each.matters)
    verdict = f"Shown to matter to {label}: {names}." if names else ""
    yield Bold(verdict or f"On {rows:,} test rows, no column is shown to matter to {label}.")
    header = ["Column", f"Loss in {metric_name(record.metric)}", "95% interval", "Matters"]
    yield Table(header, [_row(each, record.metric) for each in columns[:MAX_ROWS]])
    some = f"{rows:,} of " if rows < record.test_rows else ""
    whose = "one split's" if len(splits) == 1 else f"{len(splits)} folds'"
    yield (
        "The loss is how much worse the score gets when a column's values are shuffled among "
        f"{some}{whose} {record.test_rows:,} test rows, "
        f"{'once' if times == '1' else f'{times} times'}.",
        "The intervals hold for all the columns together. A column that is not shown to matter may "
        "still do so, and columns that say the same thing hide each other.",
        (Link(IMPORTANCES, IMPORTANCES), f"has all {len(columns):,} rows.")
        if len(columns) > MAX_ROWS
        else "",
        f"Only {len(columns):,} of the {counted(record.column_count, 'column')} were measured: "
        "categories and text first, then the numbers that the predictions follow most closely."
        if len(columns) < record.column_count
        else "",
        "" if record.is_whole and not _has_more_folds(found, splits) else _more(record),
    )


def _row(each: Importance, metric: str) -> list[Cell]:
    figures = Value("score", each.loss, metric), Value("interval", each.interval, metric)
    return [each.column, *figures, "yes" if each.matters else "not shown"]


def _has_more_folds(found: Findings, splits: list[Importances]) -> bool:
    is_few = sum(each.test_rows for each in splits) < ENOUGH_TEST_ROWS
    return is_few and not splits[0].asked and len(splits) < (found.experiment.split.folds or 1)


def _more(record: Importances) -> str:
    if record.asked:
        return "The time ran out; a larger --budget or --timeout with the same --out gives more."
    return f"That is what {TIME_SHARE:.0%} of the run's time buys; for more, {HOW_TO_ASK}."
