"""Timing batches of raw rows: the sampling rule, and whole runs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bench
from backends.engines import REFERENCE, load_engine
from bench.errors import InputError
from bench.measure.clock import Clock
from bench.measure.latency import Batches, time_batches
from bench.measure.raw_rows import preprocessing_for
from bench.records.machine import usable_cores
from bench.records.store import load_run
from bench.report.publish import write_report
from bench.stats import summary
from bench.stats.curves import answers_of
from tests.harness.commands import write_suite
from tests.harness.inputs import adult_inputs


def sampled(batches, each_s):
    seen, now = [], [0.0]

    def answer(rows):
        seen.append(rows["x"].tolist())
        now[0] += each_s

    clock, frame = Clock(lambda: None, lambda: now[0]), pd.DataFrame({"x": range(100)})
    return time_batches(answer, frame, batches, load_engine(REFERENCE), clock)[0], seen


@pytest.mark.parametrize(("each_s", "count"), [(0.005, 200), (0.02, 5), (0.9, 3), (9, 1)])
def test_many_samples_are_taken_only_if_all_of_them_fit(each_s, count):
    samples, seen = sampled(Batches(1, 200, 2), each_s)
    assert samples == pytest.approx([each_s] * count) and len(seen) == count + 1


def test_each_batch_has_other_rows_even_past_the_test_rows():
    seen = sampled(Batches(10, 9, 1), 0)[1]
    assert sorted(np.ravel(seen)) == list(range(100))
    seen = sampled(Batches(250, 5, 1), 0)[1]
    assert {len(rows) for rows in seen} == {250} and len(set(map(tuple, seen))) == 6


@pytest.mark.parametrize("pca", [None, 2, 8])
def test_raw_rows_give_the_matrix_that_was_scored(pca):
    fold = adult_inputs(pca=(2, 8))
    scored = fold.matrices.components[1][:, :pca] if pca else fold.matrices.encoded[1]
    preprocessing, frame = preprocessing_for(fold.pipeline, pca), fold.raw_rows.frame()
    np.testing.assert_allclose(preprocessing.transform(frame), scored, atol=1e-6)
    singly = [preprocessing.transform(frame[row : row + 1]) for row in range(len(frame))]
    np.testing.assert_allclose(np.vstack(singly), scored, atol=1e-6)


@pytest.mark.slow
def test_adding_sizes_to_a_run_measures_only_what_is_missing(here):
    suite = write_suite('permutations = 0\n[[models]]\nname = "tree"\n')
    options = {"backend": "cpu", "out": "run", "quiet": True, "jobs": 1}
    first = bench.run(suite, **options).set_index("model")
    assert first["one_row_s"]["tree"] > 0 and not Path("run/latency.csv").exists()
    one = bench.run(suite, batch_sizes=1, **options).attrs["latency"]
    last = bench.run(suite, batch_sizes=[1, 10**13], **options)
    timed = last.attrs["latency"]
    assert [row for row in timed if row["batch_size"] == 1] == one
    assert list(last["one_row_s"]) == [row["median_s"] for row in one]
    assert list(last["fit_s"]) == list(first["fit_s"])
    too_large = pd.read_csv("run/latency.csv").query("batch_size > 1")
    assert list(too_large["model"]) == ["dummy", "tree"]
    assert too_large["note"].str.contains("GB").all() and too_large["median_s"].isna().all()
    lines = Path("run/records.jsonl").read_text("utf-8")
    bench.run(suite, batch_sizes=1, **options)
    added = Path("run/records.jsonl").read_text("utf-8").removeprefix(lines)
    assert '"record":"case"' not in added and load_run(Path("run")).finished


def test_a_model_that_a_limit_chooses_has_its_curves(here):
    suite = write_suite('[[models]]\nname = "tree"\n[[models]]\nname = "logistic"\n')
    options = {"backend": "cpu", "out": "run", "quiet": True, "jobs": 1, "permutations": 0}
    bench.run(suite, batch_sizes=10**13, **options)
    run = load_run(Path("run"))
    (dataset,) = run.datasets
    assert all(answers_of(run, result) for result in summary.results(run, dataset))


@pytest.mark.slow
def test_each_count_of_threads_has_its_latency(here):
    if usable_cores() < 2:
        pytest.skip("it needs two cores")
    suite = write_suite('permutations = 0\n[[models]]\nname = "tree"\n')
    options = {"backend": "cpu", "out": "run", "quiet": True, "jobs": 1}
    timed = bench.run(suite, batch_sizes=1, threads=[1, 2], **options).attrs["latency"]
    assert sorted(row["threads"] for row in timed if row["model"] == "tree") == [1, 2]
    assert "Those are on 2 threads. At each count:" in Path("run/report.md").read_text("utf-8")


@pytest.mark.slow
def test_a_users_own_latency_file_is_kept_and_a_stale_one_of_ours_is_not(here):
    suite = write_suite('permutations = 0\n[[models]]\nname = "tree"\n')
    options = {"backend": "cpu", "out": "run", "quiet": True, "jobs": 1}
    Path("run").mkdir()
    for name in "latency", "importances":
        Path(f"run/{name}.csv").write_text("mine\n", "utf-8")
    bench.run(suite, **options)
    Path("run/ranks.csv").write_text("suite,task,model,mean_rank,wins\n", "utf-8")
    write_report(load_run(Path("run")))
    assert not Path("run/ranks.csv").exists()
    for name, asked in ("latency", {"batch_sizes": 1}), ("importances", {"permutations": 1}):
        with pytest.raises(InputError, match=f"already has a {name}.csv"):
            bench.run(suite, **asked, **options)
        assert Path(f"run/{name}.csv").read_text("utf-8") == "mine\n"
    assert len(load_run(Path("run")).starts) == 1
