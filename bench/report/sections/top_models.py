"""Every score of each model's best, and the diagnostics that only the top models have."""

from bench.metrics import PREDICTION_METRICS, Y_SCORE_METRICS, metrics_for
from bench.records.schema import Case
from bench.report.blocks import Blocks, Cell, Table
from bench.report.findings import Findings
from bench.report.sections.data import positive_class
from bench.report.values import Value
from bench.report.wording import metric_title
from bench.stats.latency import one_row
from bench.stats.summary import Result


def top_models(found: Findings) -> Blocks:
    if found.choice is None:
        return
    info, baseline = found.info, found.choice.dummy
    results = [*found.finalists, *filter(None, [baseline]), *found.on_fewer_rows]
    applying = metrics_for(info.task, len(info.classes))
    metrics = [m for m in applying if m in PREDICTION_METRICS or any(r.scores(m) for r in results)]
    rows: list[list[Cell]]
    rows = [[found.label(r), *(found.score(r, m) for m in metrics)] for r in results]
    yield Table(["Model", *map(metric_title, metrics)], rows, "All scores")
    yield positive_class(info)
    cells = {found.label(r): _diagnostics(found, r, case) for r, case in found.diagnosed.items()}
    if cells:
        names = next(iter(cells.values()))
        known = [name for name in names if any(row[name].raw is not None for row in cells.values())]
        rows = [[k, *(row[name] for name in known)] for k, row in cells.items()]
        yield Table(["Model", *known], rows, "Diagnostics")
        yield (
            "These diagnostics cost another pass over the data, so they come from one split of "
            "the top models."
        )


def _diagnostics(found: Findings, result: Result, case: Case) -> dict[str, Value]:
    metric = found.metric
    unsearched = [m for m in Y_SCORE_METRICS if not any(r.scores(m) for r in found.diagnosed)]
    return {
        f"Train {found.metric_name}": Value("score", case.train_scores.get(metric), metric),
        f"Test {found.metric_name}": Value("score", case.scores.get(metric), metric),
        **{metric_title(m): Value("score", case.scores.get(m), m) for m in unsearched},
        "One raw row": Value("timing", one_row(found.run, found.dataset, result.config) or None),
        "One row, without preprocessing": Value("timing", case.one_row_s or None),
        "Rows a second, in a batch": Value("rate", found.throughput(result)),
    }
