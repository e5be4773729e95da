import numpy as np
import pytest

from bench.errors import InputError
from bench.records.schema import DatasetKey, Fold
from bench.report.comparison import answer, tables
from bench.report.csv_tables import comparison_rows
from bench.splits import Split
from bench.stats.comparison.changes import mean_speedup
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.report.pages import markdown, visible
from tests.stats.made_up_runs import TRUTH, MadeUpRun, mistaken


@pytest.fixture
def cpu(tmp_path):
    return MadeUpRun(tmp_path / "cpu")


@pytest.fixture
def gpu(tmp_path):
    return MadeUpRun(tmp_path / "gpu", backend="gpu")


def compare(*made, **options):
    return compare_runs([each.save(**options) for each in made], Gates())


def words(comparison):
    (each,) = comparison.contrasts
    return visible(markdown(answer.answer(each)))


def test_speed_ups_stand_beside_scores_and_agreement(cpu, gpu):
    cpu.add("knn", fit_s=(8.0, 7.9, 8.1))
    gpu.add("knn", mistaken(TRUTH, range(4)), predict_s=(0.4,), fit_transfer_s=1.0)
    comparison = compare(cpu, gpu)
    (row,) = comparison_rows(comparison)
    assert (row["fit_speedup"], row["fit_speedup_with_transfer"]) == (8, 4)
    assert row["fit_speedup_low"] < 8 < row["fit_speedup_high"]
    assert (row["fit_verdict"], row["predict_verdict"]) == ("faster", "slower")
    assert (row["accuracy_change"], row["identical_predictions"]) == pytest.approx((-0.02, 0.98))
    assert "fits 4.00x faster and predicts 4.00x slower" in words(comparison)
    assert (
        comparison_rows(compare(MadeUpRun(cpu.folder / "bare").add("knn"), gpu, predictions=False))[
            0
        ]["identical_predictions"]
        is None
    )


def test_rounding_does_not_make_predicted_numbers_differ(tmp_path):
    truth = np.linspace(0, 1e6, 200)
    exact = MadeUpRun(tmp_path / "a", classes=0).add("ridge", truth, truth)
    rounded = (truth + 1e4 * (np.arange(200) < 10)).astype("f4")
    near = MadeUpRun(tmp_path / "b", classes=0).add("ridge", rounded, truth)
    assert comparison_rows(compare(exact, near))[0]["identical_predictions"] == 0.95


def test_the_mean_leaves_out_equivalents_the_dummy_and_rows_on_the_cpu(cpu, gpu):
    for criterion in "entropy", "log_loss":
        cpu.add("tree", params={"criterion": criterion}, fit_s=(9.0,))
        gpu.add("tree", params={"criterion": criterion})
    cpu.add("knn", fit_s=(4.0,)).add("mlp", fit_s=(50.0,)).add("dummy", fit_s=(70.0,))
    gpu.add("knn").add("mlp", backend="cpu", engine="sklearn").add("dummy")
    comparison = compare(cpu, gpu)
    assert mean_speedup(comparison.contrasts[0].averaged, "fit").ratio == pytest.approx(6)
    (mlp,) = (row for row in comparison_rows(comparison) if row["model"] == "mlp")
    assert (mlp["fit_speedup"], mlp["fit_verdict"], mlp["fit_s_before"]) == (None, None, 50)


def test_a_run_that_fell_back_claims_no_speed_up(cpu, tmp_path):
    fallen = MadeUpRun(
        tmp_path / "gpu", start={"requested_backend": "gpu", "fallback": "no driver"}
    )
    comparison = compare(cpu.add("knn", fit_s=(2.0,)), fallen.add("knn"))
    assert "asked for the GPU but ran on the CPU (no driver)" in words(comparison)
    assert "no speed-up is claimed" in words(comparison)
    assert "2.00x" not in words(comparison)


@pytest.mark.parametrize("gpu_first", [False, True])
def test_the_gpu_wins_from_a_measured_size(cpu, gpu, gpu_first):
    cpu_seconds = {
        "knn": [0.1, 5.0, 50.0],
        "ridge": [5.0, 5.0, 0.1],
        "tree": [5.0, 1.05, 5.0],
        "svm": [0.1, "timeout", "skipped"],
    }
    for model, outcomes in cpu_seconds.items():
        for rows, outcome in zip((10, 100, 1000), outcomes, strict=True):
            case = {"status": outcome} if isinstance(outcome, str) else {"fit_s": (outcome,)}
            cpu.add(model, rows=rows, **case)
            gpu.add(model, rows=rows)
    comparison = compare(gpu, cpu) if gpu_first else compare(cpu, gpu)
    found = {c.smallest.config.model: c.wins_from for c in comparison.contrasts[0].crossovers}
    assert found == {"knn": 100, "ridge": None, "tree": 1000, "svm": 100}
    assert "from 100 rows for knn and svm" in words(comparison)


@pytest.mark.parametrize(
    ("other", "model", "message"),
    [
        ({"data": "edited"}, "knn", "different data"),
        (
            {"data": "edited", "dataset": DatasetKey(experiment="x", target="label")},
            "knn",
            "different data",
        ),
        (
            {"dataset": DatasetKey(experiment="trial", target="age")},
            "knn",
            "no data set and target in",
        ),
        ({}, "svm", "no configuration in common"),
    ],
)
def test_refuses_runs_that_cannot_be_compared(cpu, tmp_path, other, model, message):
    with pytest.raises(InputError, match=f"cannot compare cpu with b: .*{message}"):
        compare(cpu.add("knn"), MadeUpRun(tmp_path / "b", **other).add(model))


def test_the_dummy_alone_is_no_comparison(cpu, gpu):
    with pytest.raises(InputError, match="only the dummy in common"):
        compare(cpu.add("dummy").add("knn"), gpu.add("dummy").add("svm"))
    assert "Only the dummy finished" in words(compare(cpu, gpu.add("knn", status="failed")))


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((1.0, 1.01, 0.99), (1.0, 1.02, 0.98), "fits about as fast and predicts about as fast"),
        ((1.0, 0.6, 1.7), (1.5, 0.8, 2.4), "slower than cpu. To find out, run both again with"),
        ((1e-4,) * 5, (9e-4,) * 5, "slower than cpu. To find out, run both on more rows"),
        ((1e-4,), (1.1e-4,), "cannot tell"),
    ],
)
def test_about_as_fast_needs_evidence(cpu, tmp_path, before, after, expected):
    cpu.add("knn", fit_s=before, predict_s=before)
    said = words(compare(cpu, MadeUpRun(tmp_path / "b").add("knn", fit_s=after, predict_s=after)))
    assert expected in said
    assert ("cannot tell" in said) != ("about as fast" in said)


def test_one_step_may_be_clear_and_the_other_not(cpu, tmp_path):
    said = words(compare(cpu.add("knn"), MadeUpRun(tmp_path / "b").add("knn", fit_s=(0.2,))))
    assert "b fits 5.00x faster on average. The timings cannot tell whether it predicts" in said


def test_a_renamed_suite_still_matches(cpu, tmp_path):
    renamed = MadeUpRun(tmp_path / "b", dataset=DatasetKey(experiment="new", target="label"))
    assert (
        comparison_rows(compare(cpu.add("knn"), renamed.add("knn")))[0]["identical_predictions"]
        == 1
    )


def test_lists_what_differs_and_what_only_one_has(cpu, tmp_path):
    other = MadeUpRun(tmp_path / "b", split=Split(test=0.5), start={"versions": {"numpy": "2.4"}})
    comparison = compare(cpu.add("knn").add("svm"), other.add("knn", threads=8).add("mlp"))
    assert {what: after for what, _, after in tables.differing(comparison.contrasts[0]).rows} == {
        "numpy version": "2.4",
        "splits": "1 split with 50% held out, seeds [0]",
        "threads of knn": "8",
    }
    assert "The splits differ" in words(comparison)
    assert "1 only in cpu and 1 only in b" in words(comparison)
    assert comparison_rows(comparison)[0]["identical_predictions"] is None


def test_with_more_seeds_only_the_shared_splits_are_compared(cpu, tmp_path):
    more = MadeUpRun(tmp_path / "b", split=Split(seeds=(0, 1))).add("knn")
    comparison = compare(cpu.add("knn"), more.add("knn", TRUTH * 0, fold=Fold(seed=1)))
    assert comparison_rows(comparison)[0]["f1_change"] == 0
    assert "only the splits that both runs have" in words(comparison)


def test_a_search_is_compared_at_the_last_stage_that_both_reached(cpu, gpu):
    cpu.add("knn").add("knn", TRUTH * 0, fold=Fold(stage=1))
    assert comparison_rows(compare(cpu, gpu.add("knn")))[0]["f1_change"] == 0


def test_each_later_run_is_set_against_the_first(tmp_path):
    made = [MadeUpRun(tmp_path / f"day{n}" / "run").add("knn", fit_s=(8 / n,)) for n in (1, 2, 4)]
    found = [
        (row["baseline"], row["run"], row["fit_speedup"]) for row in comparison_rows(compare(*made))
    ]
    assert found == [("day1/run", "day2/run", 2), ("day1/run", "day4/run", 4)]
    assert compare(made[0], made[0]).contrasts[0].names == ("run (1)", "run (2)")
    with pytest.raises(InputError, match="two or more"):
        compare(made[0])
