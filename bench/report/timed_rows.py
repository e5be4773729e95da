"""How many rows a time is for."""

from statistics import median_low

from bench.records.run import Run
from bench.report.wording import counted
from bench.stats.summary import STEPS, Result, Step


def timed_rows(run: Run, result: Result) -> dict[Step, str]:
    """`300 rows` for each step, with `about` if the splits differ. Empty if it is not recorded."""
    folds = {case.fold for case in result.cases}
    prepared = run.prepared(result.cases[0].dataset)
    sizes = {
        p.fold: (p.train_rows, p.test_rows)
        for p in prepared
        if p.rows == result.config.rows and p.fold in folds
    }
    return {
        # Folds that divide the rows equally still differ by one.
        step: ("about " if max(rows) - min(rows) > 1 else "") + counted(median_low(rows), "row")
        for step, rows in zip(STEPS, zip(*sizes.values(), strict=True), strict=False)
    }
