"""Thread counts are an axis, and never rival models."""

from pathlib import Path

import pytest
from msgspec.structs import replace

import bench
from bench.records.machine import usable_cores
from bench.report.findings import findings_of
from bench.stats.choice import Question
from tests.harness.commands import command, write_suite
from tests.stats.made_up_runs import MadeUpRun

QUIET = {"backend": "cpu", "quiet": True}
SPY = """from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info
class Spy(DummyClassifier):
    def fit(self, x, y):
        with open("seen.txt", "a") as file:
            print(max(pool["num_threads"] for pool in threadpool_info()), file=file)
        return super().fit(x, y)
"""
MODELS = """diagnostics = false
[[models]]
name = "random_forest"
grid = { n_estimators = 5, max_depth = [1, 6] }
"""
needs_two_cores = pytest.mark.skipif(usable_cores() < 2, reason="it needs two cores")


@needs_two_cores
def test_each_count_is_a_row_and_only_one_is_ranked(here):
    Path("spy.py").write_text(SPY)
    suite, over = write_suite(MODELS + '[[models]]\nname = "spy:Spy"'), usable_cores() + 1
    out, _ = command("run", "--suite", suite, "--threads", f"{over},1,2", "--out", "run")
    assert "Models are ranked on 2 threads" in out and "1 to 2" in out
    rows = bench.load("run").query("model != 'dummy'")
    assert rows.groupby(["threads", "status"]).size().to_dict() == {
        (1, "ok"): 3,
        (2, "ok"): 3,
        (over, "skipped"): 3,
    }
    assert rows.query("status == 'skipped'")["note"].str.contains("usable cores").all()
    assert set(rows.dropna(subset="verdict")["threads"]) == {2}
    history = bench.history("run").query("model != 'dummy'")
    assert (sorted(history.threads), history.series.nunique()) == (sorted(rows.threads), 6)
    assert set(Path("seen.txt").read_text().split()) == {"1", "2"}
    assert "(plot-threads.png)" in Path("run/report.md").read_text("utf-8")
    assert len(bench.load(bench.load("run").query("threads == 2"))) == 3


@pytest.mark.slow
@needs_two_cores
def test_compare_pairs_equal_counts_or_else_the_ranked_ones(here):
    for threads in "1", "2", "1,2":
        bench.run(write_suite(MODELS), threads=threads, out=threads, **QUIET)

    def paired(*runs):
        rows = bench.compare(*runs).query("model != 'dummy' and status_before == status_after")
        return sorted(rows["threads_before"] + rows["threads_after"])

    assert paired("1", "2") == ["12", "12"]
    assert paired("1", "1,2") == ["11", "11"]
    assert paired("1,2", "1,2") == ["11", "11", "22", "22"]


def test_speed_up_and_efficiency_are_from_the_fewest_threads(tmp_path):
    made = MadeUpRun(tmp_path, threads=(2, 4, 8))
    made.records[0] = replace(made.records[0], machine=replace(made.records[0].machine, cores=8))
    for count, seconds in (2, 6.0), (4, 4.0), (8, 3.0):
        case = made.add("tree", fit_s=(seconds,), threads=count).records.pop()
        made.records.append(replace(case, config=replace(case.config, threads=count)))
    (found,) = findings_of(made.save(), Question())
    (sweep,) = found.thread_sweeps
    assert [sweep.speedup(count, "fit").ratio for count in (2, 4, 8)] == [1, 1.5, 2]
    assert [sweep.efficiency(count, "fit") for count in (2, 4, 8)] == [1, 0.75, 0.5]
    assert [result.config.threads for result in found.choice.ranked] == [8]
