"""A budget cuts cases, and loses nothing by it. The benchmarks check its accuracy."""

import json
from contextlib import suppress
from math import inf
from pathlib import Path
from time import monotonic, sleep
from types import SimpleNamespace

import pytest

import bench
from bench.options import Options
from bench.records.schema import CUT_FOR_TIME, Fold
from bench.records.store import load_run
from bench.report.comparison.gate import verdict
from bench.runner.budget import Budget
from bench.runner.costs import Costs
from bench.runner.fold_cache import FoldKey
from bench.runner.jobs import Job, ordered
from bench.runner.scheduler import Scheduler
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from bench.suite.load import load_suite
from bench.suite.overrides import apply_options
from tests.harness.commands import searched, write_suite
from tests.stats.made_up_runs import MadeUpRun

QUIET = {"backend": "cpu", "quiet": True}
GRID = """split.folds = 3
[[models]]
name = "tree"
grid = { max_depth = [2, 3, 4, 5, 6, 7] }
[[models]]
name = "gaussian_nb"
[[models]]
name = "svm"
"""
SCORES = ["model", "params", "status", "splits", "f1"]


@pytest.fixture
def out_of_time_after(monkeypatch):
    """Makes the budget run out once so many cases have ended, whatever the machine's speed."""

    def plant(count):
        fit_job = Scheduler._fit_job

        def counting(self, job):
            run = self.writer.run
            if sum(len(run.cases(dataset)) for dataset in run.datasets) >= count:
                self.budget.ends_at = self._stage_budget.ends_at = 0
            return fit_job(self, job)

        monkeypatch.setattr(Scheduler, "_fit_job", counting)
        monkeypatch.setattr("bench.runner.jobs.BRIEF_S", 0)
        monkeypatch.setattr("bench.runner.jobs.TINY_S", 0)

    return plant


@pytest.mark.parametrize(
    ("select", "count"),
    [
        ("", 13),
        *(
            pytest.param(select, count, marks=pytest.mark.slow)
            for select in (
                "select.race = true\n",
                "select.stages = [{ keep = 0.5, seeds = [1] }]\n",
            )
            for count in (13, 30)
        ),
    ],
)
def test_a_cut_run_answers_resumes_and_trips_no_gate(
    here, monkeypatch, out_of_time_after, select, count
):
    suite = write_suite(select + GRID)
    whole = bench.run(suite, out="whole", **QUIET)
    count = min(count, len(searched("whole")) - 4)
    out_of_time_after(count)
    cut = bench.run(suite, out="run", budget=1000, jobs=1, **QUIET)
    assert load_run(Path("run")).has_cuts and load_run(Path("run")).finished
    assert "The budget ran out" in Path("run/report.md").read_text("utf-8")
    assert len(cut) == len(whole) and cut["verdict"].str.contains("best").any()
    assert {"dummy", "tree", "gaussian_nb", "svm"} == set(cut.query("status == 'ok'")["model"])
    assert set(cut.query("status != 'ok'")["note"].str.contains(CUT_FOR_TIME)) <= {True}
    assert bench.compare("whole", "run", fail_if_worse=0).attrs["tripped"] == []
    monkeypatch.undo()
    monkeypatch.chdir(here)
    resumed = bench.run(suite, out="run", budget=2000, **QUIET)
    assert resumed[SCORES].equals(whole[SCORES]) and not load_run(Path("run")).has_cuts


def test_a_case_that_would_never_end_is_cut(here, monkeypatch):
    Path("stuck.py").write_text(
        "import time\nfrom sklearn.dummy import DummyClassifier\n"
        "class Stuck(DummyClassifier):\n    def fit(self, x, y):\n        time.sleep(3600)\n"
    )
    monkeypatch.setattr(Budget, "part", lambda self, *_: Budget(monotonic() + 1))
    rows = bench.run(write_suite('[[models]]\nname = "stuck:Stuck"'), out="run", **QUIET)
    assert rows.set_index("model").loc["stuck:Stuck", ["status", "note"]].tolist() == [
        "skipped",
        CUT_FOR_TIME,
    ]


@pytest.mark.slow
def test_a_sample_of_a_grid_grows_without_repeating_work(here):
    def depths(count):
        grid = "{ max_depth = { from = 1, to = 500 } }"
        suite = write_suite(f'[[models]]\nname = "tree"\nsample = {count}\ngrid = {grid}')
        return set(bench.run(suite, out="run", **QUIET).query("model == 'tree'")["params"])

    few, more = depths(3), depths(5)
    assert (len(few), len(more)) == (3, 5) and few < more


@pytest.mark.parametrize("budget", ["0", "-1", "soon", "inf", "nan"])
def test_a_budget_is_seconds_or_none(here, budget):
    with pytest.raises(bench.InputError, match="--budget takes seconds"):
        bench.run(budget=budget, **QUIET)


@pytest.mark.parametrize("select", ["race = true", "stages = [{ keep = 1, seeds = [1] }]"])
@pytest.mark.slow
def test_all_of_a_search_leaves_time_for_the_final_hold_out(here, monkeypatch, select):
    """By this clock, the search takes all that it is given once a few cases have ended."""
    now, fit_job, left_s = [monotonic()], Scheduler._fit_job, []

    def slow(self, job):
        if job.fold.phase == "final":
            left_s.append(self.budget.left_s)
        elif job.fold.phase == "search" and job.fold.index + job.fold.stage:
            now[0] = max(now[0], self._stage_budget.ends_at)
        return fit_job(self, job)

    monkeypatch.setattr(Scheduler, "_fit_job", slow)
    monkeypatch.setattr("bench.runner.budget.monotonic", lambda: now[0])
    suite = f"split.folds = 2\n[select]\nholdout.test = 0.2\n{select}\n[[models]]\nname = 'tree'"
    bench.run(write_suite(suite), out="run", budget=10_000, **QUIET)
    assert min(left_s) == pytest.approx(1_500, rel=0.05)


def test_the_leader_of_a_round_starts_before_its_cheaper_rivals():
    key, config = FoldKey(None, 100, Fold(), None), SimpleNamespace(pca=None)
    setup = SimpleNamespace(model=SimpleNamespace(name="svm"))
    costs = enumerate([90, 9, 8, 7, 6])
    jobs = [Job(key, Fold(), [[config]], setup, seconds, False, rank) for rank, seconds in costs]
    jobs[0].setup = SimpleNamespace(model=SimpleNamespace(name="mlp"))
    assert ordered(jobs, 1, inf, by_rank=False)[0] is not jobs[0]
    assert ordered(jobs, 1, inf, by_rank=True)[0] is jobs[0]


def test_a_suite_with_no_model_for_the_data_is_refused(here):
    suite = write_suite('[[models]]\nname = "svm"\nwhen.max_rows = 100')
    with pytest.raises(bench.InputError, match=r"no entry of .* with 600 rows"):
        bench.run(suite, **QUIET)


def test_a_large_grid_that_is_cut_is_tried_all_over_beside_every_other_model(
    here, monkeypatch, out_of_time_after
):
    monkeypatch.setattr("bench.runner.scheduler.PLANNED_AT_ONCE", 200)
    out_of_time_after(12)
    monkeypatch.setattr("bench.runner.jobs.TINY_S", 1)
    monkeypatch.setattr(Costs, "seconds", lambda *_: 0.9)  # so that a cut is foreseen
    grid = "{ max_depth = { from = 1, to = 20 }, min_samples_leaf = { from = 1, to = 15 } }"
    suite = write_suite(f'[[models]]\nname = "tree"\ngrid = {grid}\n[[models]]\nname = "ridge"')
    rows = bench.run(suite, out="run", budget=200, jobs=1, **QUIET)
    ok = rows.query("status == 'ok'")
    assert len(rows) == 302 and len(ok) < 20 and set(ok["model"]) == {"dummy", "ridge", "tree"}
    assert len({json.loads(params).get("max_depth") for params in ok["params"]}) > 5


def test_a_named_model_keeps_its_settings_for_each_task_or_has_one_for_both():
    options = Options(models="ridge,logistic,hist_gradient_boosting")
    (experiment,) = apply_options(load_suite("auto"), options, set(), {}).experiments
    tasks = {(grid.name, grid.when.task) for grid in experiment.models}
    assert {("ridge", "regression"), ("ridge", "classification"), ("logistic", None)} <= tasks
    assert not any(grid.when.without for grid in experiment.models)


@pytest.mark.parametrize("step", ["resolve.read_source", "run.make_datasets"])
def test_reading_that_would_never_end_is_stopped_and_writes_nothing(here, monkeypatch, step):
    def endless(*_):
        while True:
            with suppress(Exception):
                sleep(0.01)

    monkeypatch.setattr(f"bench.runner.{step}", endless)
    monkeypatch.setattr("bench.runner.time_limit.MIN_LIMIT_S", 0.2)
    with pytest.raises(bench.InputError, match="budget ran out while the data"):
        bench.run(write_suite(GRID), out="run", budget=0.01, **QUIET)
    assert not Path("run").exists()


def test_a_gate_does_not_pass_on_runs_that_finished_no_model(tmp_path):
    cut = {"status": "skipped", "notes": (CUT_FOR_TIME,)}
    runs = [MadeUpRun(tmp_path / name).add("dummy").add("tree", **cut).save() for name in "ab"]
    assert "Gate not tested" in verdict(compare_runs(runs, Gates(slower=1.3))).content.text
