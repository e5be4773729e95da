"""results.csv: a row for each configuration. docs/reports.md describes the columns."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from bench.metrics import RANKING_METRICS
from bench.records.run import Run
from bench.records.schema import Case, DatasetKey
from bench.report.csv_out import as_text_cell
from bench.stats import summary
from bench.stats.summary import Result

_METRICS = RANKING_METRICS
_FIRST_METRICS = ("accuracy", "precision", "recall", "f1", "r2")
_SIDE_TIMES = ("fit_transfer_s", "predict_transfer_s")
_PEAKS = ("peak_host_bytes", "peak_gpu_bytes")

COLUMNS = (
    *("experiment", "target", "model", "params", "pca", "rows"),
    *("backend", "engine", "threads", "status", "note"),
    *_FIRST_METRICS,
    *("fit_s", "predict_s"),
    *(metric for metric in _METRICS if metric not in _FIRST_METRICS),
    *(f"{metric}_sd" for metric in _METRICS),
    *(f"train_{metric}" for metric in _METRICS),
    *("roc_auc", "one_row_s", "splits", "fit_samples", "predict_samples"),
    *("scale", "layout", "device"),
    *_SIDE_TIMES,
    *_PEAKS,
    "stage",
)


def result_rows(run: Run) -> list[dict[str, Any]]:
    """Every row has every column, in order; a value that was not measured is None."""
    blank = dict.fromkeys(COLUMNS)
    rows = [row for dataset in run.datasets for row in _dataset_rows(run, dataset)]
    return [blank | row for row in (*rows, *_skipped_rows(run))]


def write_results(run: Run, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows(
            [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row.values()]
            for row in result_rows(run)
        )


def _dataset_rows(run: Run, dataset: DatasetKey) -> Iterator[dict[str, Any]]:
    details = summary.details(run, dataset)
    for result in summary.results(run, dataset):
        config = result.config
        row = {
            "experiment": dataset.experiment,
            "target": dataset.target,
            "model": config.model,
            "params": json.dumps(config.params, sort_keys=True, ensure_ascii=False),
            "pca": config.pca or "none",
            "rows": config.rows,
            "threads": max(case.threads for case in result.cases),
            "status": result.status,
            "note": "; ".join(result.notes),
            "scale": config.scale,
            "stage": result.stage + 1,
            **{name: result.ran_on(name) for name in ("backend", "engine", "layout", "device")},
        }
        # A mean over only the splits that survived would not compare with the other rows.
        if result.status == "ok":
            row |= _extras(details.get(config.key)) | _scores(result) | _costs(result)
        yield row


def _scores(result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for metric in _METRICS:
        if scores := result.scores(metric):
            cells[metric] = result.mean(metric)
            cells[f"{metric}_sd"] = result.deviation(metric) if len(scores) > 1 else None
            if (train := result.mean(metric, train=True)) is not None:
                cells[f"train_{metric}"] = train
    return cells


def _costs(result: Result) -> dict[str, Any]:
    cells: dict[str, Any] = {
        "fit_s": result.fit_s,
        "predict_s": result.predict_s,
        "splits": len(result.cases),
        "fit_samples": len(result.fit_samples),
        "predict_samples": len(result.predict_samples),
    }
    for name in _SIDE_TIMES:
        cells[name] = median(getattr(case, name) for case in result.cases)
    for name in _PEAKS:
        cells[name] = max(filter(None, (getattr(c, name) for c in result.cases)), default=None)
    return cells


def _extras(detail: Case | None) -> dict[str, Any]:
    if detail is None:
        return {}
    train = detail.train_scores
    return {
        "roc_auc": detail.scores.get("roc_auc"),
        "one_row_s": median(detail.one_row_s) if detail.one_row_s else None,
        **{f"train_{metric}": train[metric] for metric in _METRICS if metric in train},
    }


def _skipped_rows(run: Run) -> Iterator[dict[str, Any]]:
    """A row for each target and model of an experiment that could not start."""
    for experiment in run.suite.experiments:
        if experiment.name in run.skipped:
            note = run.skipped[experiment.name]
            same = {"experiment": experiment.name, "status": "skipped", "note": note}
            for target in experiment.targets:
                for model in dict.fromkeys(grid.name for grid in experiment.models):
                    yield {**same, "target": target, "model": model}
