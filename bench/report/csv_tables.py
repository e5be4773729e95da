"""The rows of each CSV file. docs/ describes their columns."""

import json
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from bench.metrics import METRICS, PREDICTION_METRICS, Y_SCORE_METRICS
from bench.records.run import Run
from bench.records.schema import Case, Config, DatasetKey
from bench.report.comparison.gate import breaches
from bench.report.wording import notes
from bench.stats import summary
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from bench.stats.comparison.compare import Comparison, Contrast
from bench.stats.comparison.gates import Gates
from bench.stats.comparison.pairs import Pair
from bench.stats.importance import permuted_splits, pooled, ranked_columns
from bench.stats.latency import one_row, p99, timings
from bench.stats.summary import STEPS, Result, ResultKey

_RELEASED = (
    *("experiment", "target", "model", "params", "pca", "rows", "backend", "engine", "threads"),
    *("status", "note", "accuracy", "precision", "recall", "f1", "r2", "fit_s", "predict_s"),
)
_PEAKS = ("peak_host_bytes", "peak_gpu_bytes")
RESULT_COLUMNS = (
    *_RELEASED,
    *(metric for metric in PREDICTION_METRICS if metric not in _RELEASED),
    *(f"{metric}_sd" for metric in METRICS),
    *(f"train_{metric}" for metric in PREDICTION_METRICS),
    *Y_SCORE_METRICS,
    *("one_row_s", "splits", "fit_samples", "predict_samples", "scale", "layout", "device"),
    *("fit_transfer_s", "predict_transfer_s", *_PEAKS, "stage", "encoding", "missing"),
    *("log_target", "threshold", "verdict"),
)


def result_rows(run: Run, question: Question = Question()) -> list[dict[str, Any]]:
    """A row for each configuration, with every column in order; None where it was not measured."""
    blank = dict.fromkeys(RESULT_COLUMNS)
    rows = [row for dataset in run.datasets for row in _dataset_rows(run, dataset, question)]
    return [blank | row for row in (*rows, *_skipped_rows(run))]


def latency_rows(run: Run) -> list[dict[str, Any]]:
    """A row for each configuration and batch size; none unless batch sizes were asked for."""
    experiments = (experiment for suite in run.suites for experiment in suite.experiments)
    if not any(experiment.batch_sizes for experiment in experiments):
        return []
    return [
        config_cells(dataset, result.config)
        | {name: result.ran_on(name) for name in ("backend", "engine")}
        | {
            "threads": max(case.threads for case in result.cases),
            "batch_size": size,
            "median_s": median(timing.seconds) if timing.seconds else None,
            "p99_s": p99(timing.seconds),
            "samples": len(timing.seconds),
            "waited": timing.waited,
            "note": timing.note,
        }
        for dataset in run.datasets
        for result in summary.results(run, dataset)
        for size, timing in timings(run, dataset, result.config, asked=True).items()
    ]


def importance_rows(run: Run) -> list[dict[str, Any]]:
    """A row for each column that was measured, the most important first."""
    permuted = (
        permuted_splits(run, dataset, splits[0].config)
        for dataset in run.datasets
        for splits in run.importances.get(dataset, {}).values()
    )
    return [
        config_cells(record.dataset, record.config)
        | {"column": each.column, "metric": record.metric, "loss": each.loss}
        | dict(zip(("loss_low", "loss_high"), each.interval or (None, None), strict=True))
        | {
            "matters": each.matters,
            "test_rows": record.found.rows,
            "permutations": record.found.permutations,
        }
        for record in map(pooled, permuted)
        for each in ranked_columns(record)
    ]


def comparison_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """A row for each configuration and later run. All have the same keys."""
    gates = comparison.gates
    return [_pair_row(each, pair, gates) for each in comparison.contrasts for pair in each.pairs]


def config_cells(dataset: DatasetKey, config: Config) -> dict[str, Any]:
    return {
        "experiment": dataset.experiment,
        "target": dataset.target,
        "model": config.model,
        "params": json.dumps(config.params, sort_keys=True, ensure_ascii=False),
        "pca": config.pca or "none",
        "scale": config.scale,
        "encoding": config.encoding or None,
        "missing": config.missing or None,
        "log_target": config.log_target,
        "rows": config.rows,
    }


def _dataset_rows(run: Run, dataset: DatasetKey, question: Question) -> Iterator[dict[str, Any]]:
    diagnostics, found = summary.diagnostics(run, dataset), Analysis(run, dataset, question)
    verdicts = _verdicts(found)
    for result in (*found.results, *found.other_thread_counts):
        row = config_cells(dataset, result.config) | {
            "threads": max(case.threads for case in result.cases),
            "status": result.status,
            "note": notes(result),
            "stage": result.stage + 1,
            "verdict": verdicts.get(result.key),
            **{name: result.ran_on(name) for name in ("backend", "engine", "layout", "device")},
        }
        # A mean over only the splits that survived would not compare with the other rows.
        if result.status == "ok":
            if case := diagnostics.get(result.config.key):
                row |= _diagnostic_cells(case)
            if samples := one_row(run, dataset, result.config):
                row["one_row_s"] = median(samples)
            row |= _measured_cells(result)
        yield row


def _verdicts(found: Analysis) -> dict[ResultKey, str]:
    if not (choice := found.choice):
        return {}
    verdicts = {result.key: "tied" for result in choice.tied} | {choice.best.key: "best"}
    if advised := found.recommended:
        verdicts[advised.key] = "best and recommended" if advised is choice.best else "recommended"
    return verdicts | {result.key: "baseline" for result in found.ordered if result.is_baseline}


def _diagnostic_cells(case: Case) -> dict[str, Any]:
    return {
        "one_row_s": median(case.one_row_s) if case.one_row_s else None,
        **{metric: case.scores.get(metric) for metric in Y_SCORE_METRICS},
        **{f"train_{metric}": case.train_scores.get(metric) for metric in PREDICTION_METRICS},
    }


def _measured_cells(result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {"splits": len(result.cases), "threshold": result.threshold}
    for metric in METRICS:
        if scores := result.scores(metric):
            cells[metric] = result.mean(metric)
            cells[f"{metric}_sd"] = result.deviation(metric) if len(scores) > 1 else None
            if (train := result.mean(metric, train=True)) is not None:
                cells[f"train_{metric}"] = train
    for step in STEPS:
        cells[f"{step}_s"] = result.seconds.get(step)
        cells[f"{step}_samples"] = len(result.samples[step])
        cells[f"{step}_transfer_s"] = result.transfer_s(step)
    for name in _PEAKS:
        cells[name] = max(filter(None, (getattr(c, name) for c in result.cases)), default=None)
    return cells


def _skipped_rows(run: Run) -> Iterator[dict[str, Any]]:
    """A row for each target and model of an experiment that could not start."""
    for experiment in run.suite.experiments:
        if experiment.name in run.skipped:
            note = run.skipped[experiment.name]
            same = {"experiment": experiment.name, "status": "skipped", "note": note}
            for target in experiment.targets:
                for model in dict.fromkeys(grid.name for grid in experiment.models):
                    yield {**same, "target": target, "model": model}


def _pair_row(each: Contrast, pair: Pair, gates: Gates) -> dict[str, Any]:
    row: dict[str, Any] = {"baseline": each.names[0], "run": each.names[1]}
    row |= config_cells(pair.dataset, pair.config)

    def both(name: str, read: Callable[..., Any], *arguments: str, absent: Any = None) -> None:
        for when, result in ("before", pair.before), ("after", pair.after):
            row[f"{name}_{when}"] = read(result, *arguments) if result else absent

    both("status", lambda result: result.status, absent="missing")
    for fact in "backend", "engine", "threads":
        both(fact, Result.ran_on, fact)
    for step in STEPS:
        both(f"{step}_s", lambda result, step: result.seconds.get(step), step)
        for suffix, transfer in ("", False), ("_with_transfer", True):
            speedup, name = pair.claimed(step, transfer=transfer), f"{step}_speedup{suffix}"
            figures = (speedup.ratio, *speedup.interval) if speedup else (None, None, None)
            row[name], row[f"{name}_low"], row[f"{name}_high"] = figures
        row[f"{step}_speedup_of"] = pair.speedups[step].basis if step in pair.speedups else None
        row[f"{step}_verdict"] = plain.verdict if (plain := pair.claimed(step)) else None
        both(f"{step}_transfer_s", Result.transfer_s, step)
        both(f"{step}_samples", lambda result, step: len(result.samples[step]), step)
    for metric in METRICS:
        both(metric, Result.mean, metric)
        row[f"{metric}_change"] = pair.change(metric)
    row["identical_predictions"] = pair.agreement
    row["tripped"] = "; ".join(breaches(gates, pair))
    both("note", notes, absent="")
    return row
