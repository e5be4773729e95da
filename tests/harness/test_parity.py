"""A GPU engine that is wrong, faults or hangs never gives a row, nor fails a run."""

import json
import os
from io import StringIO
from pathlib import Path
from typing import get_args
from unittest.mock import patch

import pytest
from rich.console import Console

import bench
from backends import models as catalogue
from backends.engines import ENGINES, REFERENCE, load_engine
from bench.doctor import examine
from bench.parity import models, verify
from bench.parity.check import Check, TargetKind
from bench.records.store import load_run
from bench.refit import predict
from bench.runner import platform, scheduler
from bench.stats.summary import has_failures
from tests.harness import planted
from tests.harness.commands import QUIET, write_suite
from tests.real_rows import adult_frame

DATA = 'data = "adult-train"\ntarget = "income"\nrows = 3200\ndiagnostics = false\n'
# Those that some GPU engine has.
RANDOMISED = [
    name
    for name, model in catalogue.MODELS.items()
    if model.randomised
    and name != "hist_gradient_boosting"
    and (not model.library or (model.has_gpu_code and not model.load_failure()))
]
slow = pytest.mark.slow
MODELS = '[[models]]\nname = "ridge"\n[[models]]\nname = "gaussian_nb"\n'


@pytest.fixture
def plant(here, monkeypatch):
    """Plants faults in the engines that it is given, which become this machine's GPU engines."""

    def plant(**faults):
        monkeypatch.setenv("PLANTED", json.dumps(faults))
        for name in planted.ENGINES.keys() - faults.keys():
            ENGINES.pop(name, None)

    monkeypatch.setenv("XDG_CACHE_HOME", str(here / "cache"))
    monkeypatch.setenv("PLANTED_LOG", str(here / "fits"))
    # Their order is their preference, and monkeypatch would put a deleted one back last.
    with patch.dict(ENGINES, {**planted.ENGINES, REFERENCE.name: REFERENCE}, clear=True):
        yield plant
    load_engine.cache_clear()


def run(suite=MODELS, backend="gpu", jobs=1, **options):
    path = write_suite(suite, data=DATA)
    rows = bench.run(path, backend=backend, jobs=jobs, quiet=True, **options)
    return rows.fillna({"note": ""}).set_index("model")


def checked_models():
    """Those fitted on the check's sample since the last call."""
    fits = [line.split() for line in Path("fits").read_text().splitlines()]
    Path("fits").unlink()
    return {model for _, model, rows in fits if int(rows) < planted.LATER_ROWS}


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("wrong", "disagrees with scikit-learn"),
        pytest.param("raise", "cudaErrorIllegalAddress", marks=slow),
        pytest.param("crash", "Segmentation fault", marks=slow),
        pytest.param("hang", "it hung", marks=slow),
    ],
)
def test_a_model_that_fails_its_check_goes_to_the_next_engine(plant, monkeypatch, fault, reason):
    if fault == "hang":
        monkeypatch.setattr(verify, "TIMEOUT_S", 15)
    plant(cuml={"ridge": fault}, cupy={})
    rows = run(jobs=2)
    assert set(rows["status"]) == {"ok"}
    assert rows["engine"][["ridge", "gaussian_nb"]].tolist() == ["cupy", "cuml"]
    assert "ridge on cuml" in rows["note"]["ridge"] and reason in rows["note"]["ridge"]
    assert rows["note"]["gaussian_nb"] == ""


def test_a_wrong_model_is_scored_on_the_cpu_or_if_pinned_fails(plant):
    plant(cupy={"ridge": "wrong"})
    rows, on_cpu = run(out="gpu"), run(backend="cpu")
    assert rows.loc["ridge", ["backend", "engine"]].tolist() == ["cpu", "sklearn"]
    assert rows["accuracy"].tolist() == on_cpu["accuracy"].tolist()
    assert not has_failures(load_run(Path("gpu")))

    pinned = run(backend="cupy", out="pinned")
    assert pinned["status"][["ridge", "gaussian_nb"]].tolist() == ["failed", "ok"]
    assert "disagrees with scikit-learn" in pinned["note"]["ridge"]
    assert has_failures(load_run(Path("pinned")))

    row, new = rows.index.get_loc("ridge") + 1, adult_frame().head(200)
    gpu, cpu = (
        predict.predict(
            load_run(Path("gpu")), new, predict.PredictOptions(row=row, backend=backend), QUIET
        )
        for backend in (None, "cpu")
    )
    assert gpu.equals(cpu)


@pytest.mark.parametrize("model", RANDOMISED)
@pytest.mark.parametrize("target", get_args(TargetKind))
def test_a_wrong_randomised_model_is_caught_by_its_score(plant, model, target):
    plant(cupy={model: "wrong"})
    assert models.check_model(planted.ENGINES["cupy"], Check(model, target)).outcome == "disagrees"


@slow
@pytest.mark.parametrize("model", RANDOMISED)
@pytest.mark.parametrize("target", get_args(TargetKind))
def test_other_random_numbers_are_no_disagreement(plant, monkeypatch, model, target):
    plant(cupy={})
    for seed in range(1, int(os.environ.get("FITBENCH_SEEDS", 3)) + 1):
        monkeypatch.setenv("PLANTED_SEED", str(seed))
        verdict = models.check_model(planted.ENGINES["cupy"], Check(model, target))
        assert verdict.outcome == "agrees", verdict


def test_a_verdict_is_remembered_until_a_version_changes(plant, monkeypatch):
    plant(cupy={"ridge": "wrong"})
    run()
    assert checked_models() == {"ridge", "gaussian_nb"}
    assert "disagrees" in run(models="ridge,lasso")["note"]["ridge"]
    assert checked_models() == {"lasso"}
    plant(cupy={})
    monkeypatch.setenv("PLANTED_DRIVER", "2")
    assert run(models="ridge")["engine"]["ridge"] == "cupy"
    assert checked_models() == {"ridge"}


@slow
def test_a_gpu_that_was_full_is_checked_again(plant):
    plant(cupy={"ridge": "full"})
    assert "Out of memory" in run(models="ridge")["note"]["ridge"]
    plant(cupy={})
    assert run(models="ridge")["engine"]["ridge"] == "cupy"


@slow
def test_a_cache_that_cannot_be_written_costs_only_time(plant, monkeypatch):
    plant(cupy={"ridge": "wrong"})
    Path("cache").write_text("a file, where the folder would be")
    assert run()["engine"][["ridge", "gaussian_nb"]].tolist() == ["sklearn", "cupy"]


@slow
def test_doctor_names_what_disagrees_and_replaces_the_verdicts(plant):
    plant(cupy={"ridge": "wrong", "pca": "wrong"})
    out = StringIO()
    assert not examine(Console(file=out, width=200))
    wrong = {line.split()[0].rstrip(",") for line in out.getvalue().splitlines() if "DISAG" in line}
    assert wrong == {"ridge", "pca"}
    plant(cupy={})
    assert examine(Console(quiet=True))
    checked_models()
    assert run()["engine"]["ridge"] == "cupy"
    assert checked_models() == set()


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("full", "Out of memory"),
        pytest.param("crash", "Segmentation fault", marks=slow),
        pytest.param("hang", "timed out", marks=slow),
    ],
)
def test_a_model_that_fails_only_at_full_size_falls_back_too(plant, fault, reason):
    plant(cupy={"ridge": f"{fault}-later"})
    rows = run(timeout=3 if fault == "hang" else None)
    assert rows.loc["ridge", ["status", "engine"]].tolist() == ["ok", "sklearn"]
    assert reason in rows["note"]["ridge"]
    assert rows["engine"]["gaussian_nb"] == "cupy"


def test_a_pinned_model_that_fails_at_full_size_is_a_failed_row(plant):
    plant(cupy={"ridge": "raise-later"})
    assert run(backend="cupy").loc["ridge", ["status", "engine"]].tolist() == ["failed", "cupy"]


@slow
@pytest.mark.parametrize("fault", ["crash", "hang"])
def test_an_engine_that_will_not_start_again_after_a_fault_is_given_up(plant, monkeypatch, fault):
    monkeypatch.setattr(scheduler, "PROBE_TIMEOUT_S", 5)
    plant(cupy={"ridge": "crash-later", "restart": fault})
    rows = run()
    assert set(rows["status"]) == {"ok"} and set(rows["engine"]) == {"sklearn"}
    assert "cupy engine stopped working" in rows["note"]["gaussian_nb"]


@slow
def test_a_step_that_falls_back_does_not_start_its_failed_engine(plant):
    plant(cupy={"pca": "crash-later", "restart": "crash"})
    assert set(run(pca=4)["status"]) == {"ok"}


def test_a_forest_that_fails_while_growing_keeps_its_smaller_sizes(plant):
    plant(cupy={"random_forest": "raise-when-grown-later"})
    rows = run('[[models]]\nname = "random_forest"\ngrid = { n_estimators = [2, 4, 6] }')
    assert rows["engine"]["random_forest"].tolist() == ["cupy", "sklearn", "sklearn"]
    assert set(rows["status"]) == {"ok"}


@slow
@pytest.mark.parametrize(
    "faults",
    [
        {"pca": "wrong", "dbscan": "wrong", "gaussian_mixture": "raise", "encoding": "wrong"},
        {"pca": "full-later", "dbscan": "crash-later"},
    ],
)
def test_a_preparation_step_falls_back_to_the_same_result(plant, faults):
    plant(cupy=faults)
    suite = f'pca = [4]\nmissing = "mixture"\nmixture_components = 2\n{MODELS}'
    suite += "[clean]\noutliers = { eps = 1.2, min_samples = 5 }"
    rows, on_cpu = run(suite, out="gpu"), run(suite, backend="cpu")
    assert rows["accuracy"].tolist() == on_cpu["accuracy"].tolist()
    assert rows["engine"]["ridge"] == "cupy"
    assert "on cupy" in rows["note"]["ridge"]
    assert "Another engine took over" in Path("gpu/report.md").read_text("utf-8")


@slow
@pytest.mark.parametrize("fault", ["unavailable", "crash", "hang"])
def test_an_engine_that_fails_its_probe_leaves_the_other(plant, monkeypatch, fault):
    if fault == "hang":
        monkeypatch.setattr(platform, "PROBE_TIMEOUT_S", 5)
    plant(cuml={"probe": fault}, cupy={})
    assert run(models="ridge")["engine"]["ridge"] == "cupy"
