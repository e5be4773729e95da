"""Every score of each model's best, and the extras that are measured for the leaders alone."""

from statistics import median

from bench.records.schema import Case
from bench.report import accounting, markdown, wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.stats import summary

_METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "precision", "recall", "f1"),
    "regression": ("r2", "rmse", "mae"),
}
_POSITIVE = ("positive_precision", "positive_recall", "positive_f1")


def section(found: Findings, pictures: Pictures) -> list[str]:
    if found.choice is None:
        return []
    return [*_scores(found), *_extras(found)]


def _scores(found: Findings) -> list[str]:
    info, choice = found.info, found.choice
    metrics = [*_METRICS[info.task], *(_POSITIVE if info.positive is not None else ())]
    baseline = [choice.baseline] if choice and choice.baseline else []
    rows = [
        [found.label(result), *(found.score(result, metric) for metric in metrics)]
        for result in (*found.finalists, *baseline)
    ]
    header = ["Model", *(wording.capital(wording.metric_name(metric)) for metric in metrics)]
    return [markdown.long_table("All scores", header, rows), accounting.positive_class(info)]


def _extras(found: Findings) -> list[str]:
    details = summary.details(found.run, found.dataset)
    leaders = [r for r in found.ranking.order(found.results) if r.config.key in details]
    if not leaders:
        return []
    cells = [_extra_cells(found, result, details[result.config.key]) for result in leaders]
    names = [name for name in cells[0] if any(row[name] != wording.ABSENT for row in cells)]
    rows = [[row[name] for name in names] for row in cells]
    return [
        markdown.long_table("Extras", names, rows),
        "These extras cost another pass over the data, so they come from one split of the leaders.",
    ]


def _extra_cells(found: Findings, result: summary.Result, detail: Case) -> dict[str, str]:
    metric, name = found.metric, found.metric_name
    return {
        "Model": found.label(result),
        f"Train {name}": wording.score(detail.train_scores.get(metric), metric),
        f"Test {name}": wording.score(detail.scores.get(metric), metric),
        "ROC AUC": wording.score(detail.scores.get("roc_auc")),
        "One row": markdown.unbroken(wording.timing(detail.one_row_s)),
        "Rows a second, in a batch": _throughput(found, result),
    }


def _throughput(found: Findings, result: summary.Result) -> str:
    prepared = found.run.prepared(found.dataset)
    test_rows = {(shared.fold, shared.rows): shared.test_rows for shared in prepared}
    rates = [
        test_rows[case.fold, case.config.rows] / sample
        for case in result.cases
        for sample in case.predict_s
        if sample > 0 and (case.fold, case.config.rows) in test_rows
    ]
    return f"{float(f'{median(rates):.3g}'):,.0f}" if rates else wording.ABSENT
