"""The work that is timed apart from fits and predictions."""

from collections.abc import Iterator
from statistics import median

from bench.report.blocks import Blocks, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.report.wording import step_name
from bench.stats.steps import preparation_steps
from bench.stats.summary import grouped

_TRANSFERS = {
    "fit_transfer_s": "Training rows to the device",
    "predict_transfer_s": "Test rows there, predictions back",
}


def shared_work(found: Findings) -> Blocks:
    rows: list[list[Cell]] = []
    for (name, engine), same in grouped(_samples(found), lambda sample: sample[:2]).items():
        times = (Value("seconds", of([s for _, _, s in same])) for of in (median, max, sum))
        rows.append([name, engine, *times, Value("count", len(same))])
    if rows:
        yield "No fit or predict time includes these."
        yield Table(["Step", "Engine", "Median", "Longest", "Total", "Count"], rows, "Each step")


def _samples(found: Findings) -> Iterator[tuple[str, str, float]]:
    """The step, engine and seconds of each."""

    def at(rows: int) -> str:
        return f", {rows:,} rows" if len(found.sizes) > 1 else ""

    for step, timed in preparation_steps(found.run, found.dataset):
        yield step_name(step) + at(step.rows), timed.engine, timed.seconds
    cases = sorted((c for r in found.searched for c in r.cases), key=lambda c: c.config.rows)
    for attribute, name in _TRANSFERS.items():
        for case in cases:
            if case.backend == "gpu" and (took := getattr(case, attribute)):
                yield name + at(case.config.rows), case.engine, took
    for case in cases:
        if case.warm_up_s:
            yield "Warm-up: compilation and first calls", case.engine, case.warm_up_s
