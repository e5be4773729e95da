"""Thread counts are an axis, and never rival models."""

from io import StringIO
from pathlib import Path
from time import monotonic
from types import SimpleNamespace

import pytest
from msgspec.structs import replace
from rich.console import Console
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import bench
from bench.errors import InputError
from bench.records.machine import usable_cores
from bench.records.schema import CUT_FOR_TIME, Fold, Usage
from bench.report.findings import findings_of
from bench.report.terminal import show_results
from bench.runner.budget import Budget
from bench.runner.search import SEARCH_SHARE, search_budget
from bench.stats.choice import Question
from bench.stats.summary import has_failures
from bench.stats.threads import model_scalings
from bench.suite.schema import Experiment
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


@pytest.mark.parametrize(
    "model",
    [
        {"name": "random_forest", "grid": {"n_jobs": -1}},
        make_pipeline(KNeighborsClassifier(n_jobs=2)),
    ],
)
def test_a_model_with_its_own_thread_count_is_refused(here, model):
    with pytest.raises(InputError, match=r"n_jobs = .*same threads at each count"):
        bench.run(write_suite(MODELS), models=[model], threads=[1, 2], **QUIET)


def test_counts_over_the_cores_take_no_share_of_the_budget():
    experiment = Experiment(data="", target="y", models=(), threads=(1, 2, 4, 8))
    dataset = SimpleNamespace(experiment=experiment, threads=2)
    budget = search_budget([dataset], Budget(monotonic() + 1e6))
    assert budget.left_s == pytest.approx(1e6 * SEARCH_SHARE / 2, rel=0.01)


def swept(folder, cases, *, cores=8):
    """`cases` has, for each count, the fields of its case on each split."""
    made = MadeUpRun(folder, threads=tuple(cases))
    start = made.records[0]
    made.records[0] = replace(start, machine=replace(start.machine, cores=cores))
    for count, splits in cases.items():
        for seed, fields in enumerate(splits):
            case = made.add("tree", threads=count, fold=Fold(seed=seed), **fields).records.pop()
            made.records.append(replace(case, config=replace(case.config, threads=count)))
    (found,) = findings_of(made.save(), Question())
    return found


def taking(seconds, waited=0.0):
    usage = Usage(cpu_us=2_000_000, own_cpu_us=1_000_000, waited_us=int(1e6 * waited))
    return {"fit_s": (seconds,), "fit_usage": (usage,), "predict_usage": (Usage(),)}


def printed(found):
    show_results(found.run, Console(file=(text := StringIO()), width=200))
    return text.getvalue()


def test_speed_up_and_efficiency_are_from_the_fewest_threads(tmp_path):
    found = swept(tmp_path, {2: [taking(6)], 4: [taking(4)], 8: [taking(3)]})
    scaling = model_scalings([found.thread_sweeps])["tree"]
    assert [scaling.speedup(n, "fit").ratio for n in (2, 4, 8)] == pytest.approx([1, 1.5, 2])
    assert [scaling.efficiency(n, "fit") for n in (2, 4, 8)] == pytest.approx([1, 0.75, 0.5])
    assert [result.config.threads for result in found.choice.ranked] == [8]
    assert "waited" not in printed(found)


def test_over_tables_it_is_the_geometric_mean_of_those_with_every_count(tmp_path):
    times = {"a": (8, 8, 8), "b": (8, 4, 2), "c": (None, 8, 1)}
    sweeps = []
    for name, each in times.items():
        cases = [[taking(s) if s else {"status": "timeout"}] for s in each]
        sweeps.append(
            swept(tmp_path / name, dict(zip((1, 2, 4), cases, strict=True))).thread_sweeps
        )
    assert model_scalings(sweeps)["tree"].speedup(4, "fit").ratio == pytest.approx(2)


def test_waiting_for_a_core_is_no_proof_that_threads_slow_a_model(tmp_path):
    found = swept(tmp_path, {1: [taking(2)], 2: [taking(4, waited=3)]})
    assert found.thread_sweeps[0].speedup(2, "fit").direction() is None
    assert "Threads waited for cores" in printed(found)


def test_a_count_that_was_cut_keeps_its_times_and_one_that_timed_out_is_named(tmp_path):
    cut, late = {"status": "skipped", "notes": (CUT_FOR_TIME,)}, {"status": "timeout"}
    text = printed(swept(tmp_path, {1: [late] * 2, 2: [taking(6), cut], 4: [taking(4)] * 2}))
    assert "2 to 4" in text and "1.50x" in text and "tree timed out on 1 thread" in text


def test_a_run_in_which_no_count_fits_fails(tmp_path):
    found = swept(tmp_path, {4: [{"status": "skipped"}]}, cores=2)
    assert has_failures(found.run) and "No model ran. Skipped 4 threads" in printed(found)
