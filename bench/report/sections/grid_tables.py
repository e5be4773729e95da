"""A folded table of each model's configurations."""

from collections.abc import Callable

from bench.report import wording
from bench.report.blocks import Blocks, Cell, Folded, Link, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.stats.summary import Result, by_model

# GitHub cuts a page short at half a megabyte, which is about three times this many rows.
MAX_ROWS = 1000
MIN_ROWS = 30  # of each model


def grid_tables(found: Findings) -> Blocks:
    results = [*found.ordered, *found.unscored]
    if found.experiment.select.race:
        results.sort(key=lambda result: -result.config.rows)
    if not results:
        return
    yield (
        "Best first. Scores are means ± one standard deviation over the splits. A time is the "
        "median ± half the interquartile range, then the number of samples.",
        Link("results.csv", "results.csv"),
        "has every metric, unrounded.",
    )
    run = found.run
    total = sum(len({case.config.key for case in run.cases(dataset)}) for dataset in run.datasets)
    for model, ranked in by_model(results).items():
        limit = max(MAX_ROWS * len(ranked) // total, MIN_ROWS)
        blocks = list(_table(found, ranked[:limit]))
        if len(ranked) > limit:
            blocks.append(f"These are the best {limit:,}; results.csv has the rest.")
        count = wording.counted(len(ranked), "configuration")
        yield Folded(f"{model}: {count}, best {found.metric_name} {found.score(ranked[0])}", blocks)


def _table(found: Findings, results: list[Result]) -> Blocks:
    names = dict.fromkeys(name for result in results for name in result.config.params)
    has_logs = any(result.config.log_target for result in results)
    # The capitals keep these apart from any parameter of the same name.
    settings = [
        {name: wording.setting(r.config, name) for name in names}
        | {"PCA": str(r.config.pca or "none"), "Scale": r.config.scale}
        | {"Encoding": r.config.encoding or found.experiment.encoding}
        | {"Missing": r.config.missing or found.experiment.missing}
        | ({"Target": "log" if r.config.log_target else "as it is"} if has_logs else {})
        | {"Rows": f"{r.config.rows:,}", "Splits": str(len(r.cases))}
        | {"Ran on": wording.ran_on(r), "Threads": r.ran_on("threads")}
        for r in results
    ]
    first, measures = settings[0], _measures(found, results)
    varied = [name for name in first if any(row[name] != first[name] for row in settings)]
    if fixed := [f"{name} {value}" for name, value in first.items() if name not in varied]:
        yield f"In every row: {'; '.join(fixed)}."
    rows = [
        [*(row[name] for name in varied), *(cell(result) for cell in measures.values())]
        for row, result in zip(settings, results, strict=True)
    ]
    yield Table([*varied, *measures], rows)


def _measures(found: Findings, results: list[Result]) -> dict[str, Callable[[Result], Cell]]:
    columns: dict[str, Callable[[Result], Cell]] = {found.metric_title: found.spread}
    if any(len(result.cases) == 1 and found.interval(result) for result in results):
        columns["95% interval"] = found.bounds
    if any(result.scores(found.metric, train=True) for result in results):
        columns["On training rows"] = lambda r: found.spread(r, train=True)
    if found.info.task == "classification" and (first := found.headline_metrics[0]) != found.metric:
        columns[wording.metric_title(first)] = lambda r: found.score(r, first)
    if found.experiment.select.stages:
        columns["Stage"] = lambda r: Value("count", r.stage + 1)
    columns["Fit"] = lambda r: Value("timing", r.samples["fit"] or None)
    columns["Predict"] = lambda r: Value("timing", r.samples["predict"] or None)
    if any(result.notes for result in results):
        columns["Note"] = lambda r: wording.shortened(wording.notes(r), 160)
    return columns
