"""Stages, final hold-outs and row-count sweeps, on data of no study."""

from pathlib import Path

import pytest

import bench
from bench.records.store import load_run
from bench.stats import summary
from bench.stats.latency import one_row
from tests.harness.commands import write_suite

SELECTION = """
[split]
seeds = [0, 1]
[select]
metric = "accuracy"
deviations = 1
stages = [{ keep = 0.3, seeds = [2, 3, 4] }]
holdout = { test = 0.25, seeds = [7, 8] }
[[models]]
name = "tree"
grid = { max_depth = { from = 1, to = 7 } }
[[models]]
name = "gaussian_nb"
learning_curve = [0.5, 1.0]
"""
SLOWING = """
import time
from sklearn.dummy import DummyClassifier

class Slowing(DummyClassifier):
    def fit(self, x, y):
        time.sleep(600 * (len(y) > 150))
        return super().fit(x, y)
"""


@pytest.fixture(scope="module")
def selected(tmp_path_factory):
    folder = tmp_path_factory.mktemp("selection")
    bench.run(write_suite(SELECTION, folder / "s.toml"), backend="cpu", out=folder, quiet=True)
    run = load_run(folder)
    return run, *run.datasets


@pytest.mark.parametrize("holdout", [7, 8])
def test_the_best_share_of_each_family_goes_on(selected, holdout):
    searched = summary.phase_results(*selected, "search", holdout)
    trees = [r for r in searched if r.config.model == "tree"]
    merit = {r.config.key: r.mean("accuracy") for r in trees if not r.stage}
    survivors = [r for r in trees if r.stage == 1]
    assert sorted(merit[r.config.key] for r in survivors) == sorted(merit.values())[-3:]
    assert {r.config.model for r in searched if r.stage == 1} == {"tree", "gaussian_nb", "dummy"}
    assert [case.fold.seed for case in survivors[0].cases] == [2, 3, 4]


@pytest.mark.parametrize("holdout", [7, 8])
def test_only_the_winner_and_the_baseline_meet_the_hold_out(selected, holdout):
    baseline, final = summary.phase_results(*selected, "final", holdout)
    assert baseline.config.model == "dummy"
    assert final.config == summary.winner(*selected, holdout).config


def test_the_search_never_sees_the_hold_out(selected):
    run, dataset = selected
    rows = {(p.fold.phase, p.train_rows, p.test_rows) for p in run.prepared(dataset)}
    curve = {("curve", 158, 135), ("curve", 315, 135)}
    assert rows == {("search", 315, 135), ("final", 450, 150), *curve}


def test_only_leaders_get_the_costly_extras(selected):
    run, dataset = selected
    details = summary.diagnostics(run, dataset)
    assert 1 <= len(details) <= 2
    best = details[summary.winner(run, dataset, 7).config.key]
    assert best.train_scores and 0.5 < best.scores["roc_auc"] < 1
    assert one_row(run, dataset, best.config)
    assert not any(c.train_scores for c in run.cases(dataset) if c.fold.phase == "search")


@pytest.mark.slow
def test_a_model_stops_growing_once_it_times_out(here):
    Path("slowing.py").write_text(SLOWING)
    options = {"rows": "100,400,800", "models": "slowing:Slowing,ridge", "timeout": 2}
    rows = bench.run("scaling", **options, backend="cpu", out="run", quiet=True)
    statuses = rows.groupby("model")["status"].agg(list)
    assert statuses["slowing:Slowing"] == ["ok", "timeout", "skipped"]
    assert statuses["ridge"] == ["ok"] * 3
    assert not summary.has_failures(load_run(Path("run")))
