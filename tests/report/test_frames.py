"""Frames of results, filtered or merged, given back to the Python interface."""

import pandas as pd
import pytest
from msgspec.structs import replace

import bench
from bench.records.store import load_run
from bench.report.frames import results_frame
from tests.stats.made_up_runs import MadeUpRun


@pytest.fixture
def frames(tmp_path):
    old = MadeUpRun(tmp_path / "old").add("dummy").add("knn").add("svm")
    new = MadeUpRun(tmp_path / "new").add("dummy").add("knn").add("svm", fit_s=(5.0,))
    return [bench.load(made.save().folder) for made in (old, new)]


@pytest.fixture
def both(tmp_path):
    cpu, gpu = MadeUpRun(tmp_path / "cpu"), MadeUpRun(tmp_path / "gpu", backend="gpu")
    cpu.add("dummy").add("knn").add("svm").save()
    gpu.add("dummy", backend="cpu", engine="sklearn").add("knn").add("svm").save()
    return results_frame([load_run(cpu.folder), load_run(gpu.folder)])


@pytest.mark.parametrize("sides", [[0], [1], [0, 1]])
def test_a_row_filtered_out_of_either_frame_is_not_compared(frames, sides):
    assert bench.compare(*frames, fail_if_slower=1.3).attrs["tripped"]
    for side in sides:
        frames[side] = frames[side].query("model != 'svm'")
    compared = bench.compare(*frames, fail_if_slower=1.3)
    assert (compared["model"].tolist(), compared.attrs["tripped"]) == (["dummy", "knn"], [])


@pytest.mark.parametrize(
    "reshaped",
    [
        lambda rows: rows.sort_values("model", ascending=False).reset_index(drop=True),
        lambda rows: rows.set_index("model").round(1),
        lambda rows: rows[["model", "f1"]].assign(mine=1),
    ],
)
def test_load_gives_the_rows_that_a_frame_has(frames, reshaped):
    rows = bench.load(reshaped(frames[0][1:]))
    assert rows.equals(frames[0][1:].reset_index(drop=True))
    assert bench.compare(rows, frames[1])["model"].tolist() == ["knn", "svm"]


def test_a_frame_of_two_backends_can_be_cut_either_way(both):
    assert bench.compare(both[both["model"] == "knn"])["model"].tolist() == ["knn"]
    compared = bench.compare(*(both[both["backend"] == name] for name in ("gpu", "cpu")))
    assert compared[["baseline", "run", "model"]].values.tolist() == [
        ["gpu", "cpu", "knn"],
        ["gpu", "cpu", "svm"],
    ]
    with pytest.raises(bench.InputError, match="rows of several runs"):
        bench.compare(both[both["model"] == "knn"], both)


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        (lambda a, b: pd.concat([a, b]), "which run it is from"),
        (lambda a, b: a.merge(b, on="model"), "which run it is from"),
        (lambda a, _: pd.concat([a, a]), "cannot be matched"),
        (lambda a, _: a.assign(model="mine"), "cannot be matched"),
        (lambda a, _: a[["f1"]][1:], "cannot be matched"),
        (lambda a, _: a[a["f1"] > 1], "no rows"),
        (lambda a, _: a["f1"], "not a Series"),
    ],
)
def test_a_frame_that_is_no_longer_a_runs_rows_is_refused(frames, spoilt, message):
    with pytest.raises(bench.InputError, match=message):
        bench.compare(spoilt(*frames), frames[1])
    with pytest.raises(bench.InputError, match=message):
        bench.load(spoilt(*frames))


def test_a_configuration_can_be_filtered_from_its_twin_in_the_logarithm(tmp_path):
    made = MadeUpRun(tmp_path / "run").add("knn")
    plain = made.records[-1]
    made.records.append(replace(plain, config=replace(plain.config, log_target=True)))
    rows = bench.load(made.save().folder)
    assert bench.load(rows[rows["log_target"]])["log_target"].tolist() == [True]
