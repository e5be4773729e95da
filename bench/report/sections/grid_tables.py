"""A folded table of each model's configurations."""

from collections.abc import Callable

from bench.report import markdown, wording
from bench.report.findings import Findings, by_model, ran_on
from bench.report.pictures import Pictures
from bench.stats.summary import Result

# GitHub cuts a page short at half a megabyte, which is about three times this many rows.
MOST_ROWS = 1000
LEAST_ROWS = 30  # of each model

Columns = dict[str, Callable[[Result], str]]


def section(found: Findings, pictures: Pictures) -> list[str]:
    families = by_model(found.ranking.order(found.results))
    if not families:
        return []
    run = found.run
    total = sum(len({case.config.key for case in run.cases(dataset)}) for dataset in run.datasets)
    legend = markdown.join(
        "Best first. Scores are means ± one standard deviation over the splits. A time is the "
        "median ± half the interquartile range, then the number of samples. "
        "Every metric, unrounded, is in",
        markdown.Markup(f"{markdown.link('results.csv', 'results.csv')}."),
    )
    return [legend, *(_table(found, model, same, total) for model, same in families.items())]


def _table(found: Findings, model: str, ranked: list[Result], total: int) -> str:
    most = max(MOST_ROWS * len(ranked) // total, LEAST_ROWS)
    shown = ranked[:most]
    settings = {name: [cell(r) for r in shown] for name, cell in _settings(shown).items()}
    varied = {name: cells for name, cells in settings.items() if len(set(cells)) > 1}
    fixed = [f"{name} {cells[0]}" for name, cells in settings.items() if name not in varied]
    measures = _measures(found, shown)
    header = [*varied, *measures]
    rows = [
        [
            *(cells[place] for cells in varied.values()),
            *(cell(result) for cell in measures.values()),
        ]
        for place, result in enumerate(shown)
    ]
    count = wording.counted(len(ranked), "configuration")
    return markdown.folded(
        f"{model}: {count}, best {found.metric_name} {found.score(ranked[0])}",
        f"In every row: {'; '.join(fixed)}." if fixed else "",
        markdown.table(header, rows, left=len(varied)),
        f"These are the best {most:,}; results.csv has the rest." if len(ranked) > most else "",
    )


def _settings(results: list[Result]) -> Columns:
    def parameter(name: str) -> Callable[[Result], str]:
        return lambda r: wording.value(r.config.params.get(name, "default"))

    names = dict.fromkeys(name for result in results for name in result.config.params)
    columns = {name: parameter(name) for name in names}
    # The capitals keep these apart from any parameter of the same name.
    return columns | {
        "PCA": lambda r: str(r.config.pca or "none"),
        "Scale": lambda r: r.config.scale,
        "Rows": lambda r: f"{r.config.rows:,}",
        "Splits": lambda r: str(len(r.cases)),
        "Ran on": ran_on,
        "Threads": lambda r: r.ran_on("threads"),
    }


def _measures(found: Findings, results: list[Result]) -> Columns:
    unbroken = markdown.unbroken
    columns: Columns = {
        wording.capital(found.metric_name): lambda r: unbroken(found.spread_score(r))
    }
    if any(len(result.cases) == 1 and found.interval(result) for result in results):
        columns["95% interval"] = lambda r: unbroken(
            wording.score_range(found.interval(r), found.metric)
        )
    if any(result.scores(found.metric, train=True) for result in results):
        columns["On training rows"] = lambda r: unbroken(found.spread_score(r, train=True))
    if found.info.task == "classification" and found.metric != "accuracy":
        columns["Accuracy"] = lambda r: found.score(r, "accuracy")
    if found.experiment.select.stages:
        columns["Stage"] = lambda r: str(r.stage + 1)
    columns["Fit"] = lambda r: unbroken(wording.timing(r.fit_samples))
    columns["Predict"] = lambda r: unbroken(wording.timing(r.predict_samples))
    if any(result.notes for result in results):
        columns["Note"] = lambda r: wording.shortened("; ".join(r.notes), 160)
    return columns
