import numpy as np
import pytest

from bench.errors import InputError
from bench.records.schema import Fold
from bench.report.comparison.gate import doubts, tripped_lines
from bench.report.csv_tables import comparison_rows
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.stats.made_up_runs import TRUTH, MadeUpRun, mistaken

SLOWER = Gates(slower=1.3)


@pytest.fixture
def runs(tmp_path):
    return MadeUpRun(tmp_path / "old").add("knn"), MadeUpRun(tmp_path / "new").add("knn")


def compare(runs, gates):
    return compare_runs([made.save(predictions=False) for made in runs], gates)


@pytest.mark.parametrize(
    ("before", "after", "verdict", "trips"),
    [
        ((1.0,), (2.0,), "slower", True),
        ((1.0, 1.01, 0.99, 1.02, 1.0), (2.0, 2.02), "slower", True),
        ((1.0, 1.01, 0.99), (1.5, 1.49, 1.51), "slower", True),
        ((1.0, 1.01, 0.99), (1.28, 1.27, 1.29), "slower", False),
        ((2.0, 2.1), (1.0,), "faster", False),
        ((1.0, 1.01, 0.99), (1.0, 1.02, 9.0), "same", False),
        ((1.0, 0.6, 1.7), (1.5, 0.8, 2.4), "inconclusive", False),
        ((1e-4,) * 5, (9e-4,) * 5, "inconclusive", False),
        ((0.0,), (0.0,), "same", False),
    ],
)
def test_verdicts_and_the_time_gate(runs, before, after, verdict, trips):
    runs[0].add("svm", fit_s=before)
    runs[1].add("svm", fit_s=after)
    comparison = compare(runs, SLOWER)
    assert comparison_rows(comparison)[1]["fit_verdict"] == verdict
    assert [line.split()[0] for line in tripped_lines(comparison)] == ["svm"] * trips


def test_a_slow_down_lost_in_noise_is_named_but_does_not_trip(runs):
    runs[0].add("svm", fit_s=(1.0, 0.6, 1.7))
    runs[1].add("svm", fit_s=(1.5, 0.8, 2.4))
    assert "within the noise: svm" in doubts(compare(runs, SLOWER)).content


def noisy(folder, rng, slowed=()):
    """Noise shared by the run, noise shared by a case's samples, and bursts on single samples."""
    made, pace = MadeUpRun(folder), rng.lognormal(0, 0.05)
    for index in range(12):
        model = f"model{index % 6}"
        usual = 0.01 * 2**index * pace * (2 if model in slowed else 1)
        bursts = 1 + (rng.random((2, 5)) < 0.05) * rng.random((2, 5))
        fit, predict = (
            usual * rng.lognormal(0, 0.05, (2, 1)) * rng.lognormal(0, 0.05, (2, 5)) * bursts
        )
        made.add(
            model, params={"n": index}, fit_s=tuple(fit.tolist()), predict_s=tuple(predict.tolist())
        )
    return made


def test_simulated_noise_seldom_trips_and_hides_no_doubling(tmp_path):
    rng, alarms, caught = np.random.default_rng(0), 0, 0
    for _ in range(60):
        base = noisy(tmp_path / "base", rng)
        alarms += bool(compare([base, noisy(tmp_path / "same", rng)], SLOWER).tripped)
        tripped = compare([base, noisy(tmp_path / "slow", rng, ["model3"])], SLOWER).tripped
        caught += any(pair.config.model == "model3" for _, pair in tripped)
    assert alarms <= 3
    assert caught >= 57


def test_slowing_every_model_is_not_taken_for_drift(tmp_path):
    rng, every = np.random.default_rng(0), [f"model{index}" for index in range(6)]
    runs = noisy(tmp_path / "base", rng), noisy(tmp_path / "slow", rng, every)
    assert len(compare(runs, SLOWER).tripped) == 12


@pytest.mark.parametrize(
    ("wrong", "limit", "trips"), [(4, 0.01, True), (2, 0.01, False), (0, 0, False), (2, 0, True)]
)
def test_the_score_gate(runs, wrong, limit, trips):
    runs[0].add("svm")
    runs[1].add("svm", mistaken(TRUTH, range(wrong)))
    tripped = tripped_lines(compare(runs, Gates(worse=limit)))
    assert [line.startswith("svm is worse in macro F1") for line in tripped] == [True] * trips
    assert not compare(runs[::-1], Gates(worse=limit)).tripped


@pytest.mark.parametrize(
    ("cases", "reason"),
    [
        ([], "is missing"),
        ([{}], "is missing 1 of its 2 splits"),
        ([{"status": "failed", "notes": ("MemoryError",)}], "failed (MemoryError)"),
        ([{}, {"status": "timeout", "fold": Fold(index=1)}], "timed out"),
        ([{"status": "skipped"}], "was skipped"),
        (
            [{}, {"fold": Fold(index=1)}, {"status": "failed", "fold": Fold(phase="final")}],
            "failed",
        ),
    ],
)
def test_a_case_that_no_longer_passes_trips_either_gate(runs, cases, reason):
    runs[0].add("svm").add("svm", fold=Fold(index=1)).add("svm", fold=Fold(phase="final"))
    for case in cases:
        runs[1].add("svm", **case)
    for gates in SLOWER, Gates(worse=0.01):
        assert tripped_lines(compare(runs, gates)) == [f"svm passed before and now {reason}"]
        assert not compare(runs[::-1], gates).tripped
    assert not compare(runs, Gates()).tripped


@pytest.mark.parametrize("limits", [{"slower": 0.3}, {"slower": float("nan")}, {"worse": -0.01}])
def test_a_senseless_limit_is_refused(limits):
    with pytest.raises(InputError, match="--fail-if"):
        Gates(**limits)
