"""What the chosen model's curves and importances cost, their error rates, and one row's cost."""

import json
from statistics import median
from time import perf_counter

import numpy as np
import pytest

from bench.records.store import load_run
from bench.report.findings import findings_of
from bench.report.markdown import Markdown
from bench.report.sections.errors import errors
from bench.report.sections.importance import importances
from bench.stats.choice import Question
from bench.stats.importance import TIME_SHARE, permuted_splits, pooled, ranked_columns
from benchmarks.processes import TINY, fitbench, size
from tests.harness.test_importance import cross_fitted, overfitted, permuted

TRIALS = size(400, 3)
CPU = ("--backend", "cpu", *size((), ("--rows", 300, "--models", "logistic")))


@pytest.mark.parametrize("suite", ["quick", "auto"])
def test_share_of_a_suites_time(benchmark, tmp_path, suite):
    began = perf_counter()
    benchmark.pedantic(fitbench, ("run", "--suite", suite, *CPU, "--out", tmp_path / "run"))
    whole_s, run = perf_counter() - began, load_run(tmp_path / "run")
    (found,) = findings_of(run, Question())
    record = pooled(permuted_splits(run, found.dataset, found.chosen.config))
    for _ in range(2):  # a report has loaded Matplotlib by then
        began = perf_counter()
        for block in (*errors(found), *importances(found)):
            Markdown(tmp_path).render(block)
    drawing_s = perf_counter() - began
    benchmark.extra_info["share"] = share = (record.seconds + drawing_s) / whole_s
    print(
        f"\n{suite}: {record.seconds:.3f} s for {len(record.found.columns)} columns of "
        f"{record.found.rows} rows and {drawing_s:.3f} s to draw, of {whole_s:.1f} s: {share:.1%}"
    )
    assert TINY or (share <= TIME_SHARE and len(record.found.columns) == record.column_count)


def test_one_raw_row_of_the_dummy(benchmark, tmp_path):
    """Which is our preprocessing alone."""
    options = ("--backend", "cpu", "--models", "dummy", "--batch-sizes", 1, "--out", tmp_path)
    benchmark.pedantic(fitbench, ("run", "--suite", "quick", *options))
    records = map(json.loads, (tmp_path / "records.jsonl").read_text("utf-8").splitlines())
    samples = [record["seconds"] for record in records if record["record"] == "latency"][-1]
    print(f"\none raw row of Adult: {median(samples) * 1e3:.2f} ms")


@pytest.mark.parametrize(
    ("metric", "rows", "groups"),
    [
        *((metric, 200, 0) for metric in ("f1", "roc_auc", "log_loss", "r2")),
        ("f1", 50, 0),
        ("r2", 200, 25),
    ],
)
def test_error_rates(metric, rows, groups):
    rng = np.random.default_rng(1)
    made = (overfitted(rng, metric, rows, groups=groups) for _ in range(TRIALS))
    records = [permuted(*each, metric) for each in made]
    shown = [{each.column for each in ranked_columns(r) if each.matters} for r in records]
    false = np.mean([bool(names - {"c0"}) for names in shown])
    real = [next(c for c in each.found.columns if c.name == "c0") for each in records]
    ratio = np.mean([c.stderr for c in real]) / np.std([c.loss for c in real], ddof=1)
    print(
        f"\n{metric}, {rows} rows, {groups} groups: noise shown {false:.1%}, the signal "
        f"{np.mean(['c0' in names for names in shown]):.1%}; standard error over spread {ratio:.2f}"
    )
    assert TINY or false <= 0.05


def test_error_rates_over_folds():
    rng = np.random.default_rng(1)
    trials = [cross_fitted(rng) for _ in range(TRIALS)]
    for folds in 1, 5:
        ranked = (ranked_columns(pooled(each[:folds])) for each in trials)
        shown = [{each.column for each in columns if each.matters} for columns in ranked]
        false = np.mean([bool(names - {"c0"}) for names in shown])
        real = np.mean(["c0" in names for names in shown])
        print(f"\n{folds} of 5 folds of 150 rows: noise shown {false:.1%}, the signal {real:.1%}")
        assert TINY or false <= 0.05
