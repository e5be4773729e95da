"""A budget cuts cases, and loses nothing by it. The benchmarks check its accuracy."""

from pathlib import Path
from time import monotonic

import pytest

import bench
from bench.records.schema import CUT_FOR_TIME
from bench.records.store import load_run
from bench.runner.budget import Budget
from bench.runner.scheduler import Scheduler
from tests.harness.commands import searched, write_suite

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
