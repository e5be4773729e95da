"""`history` on made-up and stored runs: what it says, writes and leaves out."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

import bench
from bench.records.schema import Fold, Machine, Usage
from bench.report.console import print_blocks
from bench.report.history.answer import answer
from bench.stats.history.history import History
from bench.suite.schema import Select
from tests.harness.commands import ROOT, command
from tests.stats.made_up_runs import TRUTH, MadeUpRun, mistaken

MODELS = ("knn", "svm", "tree")


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def make(count=12, case=lambda number, model: {}, run=lambda number: {}, models=MODELS):
    """Runs in runs/. `case` may give `slower`, or None for a model that is absent."""
    rng = np.random.default_rng(0)
    for number in range(count):
        made = MadeUpRun(Path("runs", f"run{number}"), **run(number))
        for model in models:
            if (fields := case(number, model)) is not None:
                fit, predict = rng.lognormal(0, 0.02, 2).tolist()
                times = {"fit_s": (fit * fields.pop("slower", 1),), "predict_s": (predict / 10,)}
                made.add(model, **times | fields)
        made.save(predictions=False)


def slower(at, *models):
    return lambda number, model: {"slower": 1.5} if number >= at and model in models else {}


def said(*given):
    console = Console(width=200)
    with console.capture() as captured:
        print_blocks(answer(History([Path(p) for p in given or ["runs"]])), console, wrap=False)
    return captured.get()


def changes(*given, **options):
    found = bench.history(*given or ["runs"], **options).attrs["changes"]
    return [(each["kind"], each["run"], each["model"], each["measure"]) for each in found]


def test_the_command_names_the_step_and_what_changed_there():
    def run(number):
        versions = {"numpy": "2.1" if number >= 7 else "2.0"}
        return {"start": {"commit": f"{number:x}" * 40, "versions": versions}}

    make(case=slower(7, "svm"), run=run)
    out, _ = command("history", *sorted(Path("runs").iterdir()), "--out", "out")
    page = Path("out/history.md").read_text("utf-8")
    for opening in out, page.split("\n## ")[0]:
        assert "run7 at 7777777:" in opening
        assert "svm fit 1.5" in opening
        assert "commits 6666666..7777777, numpy 2.0 → 2.1" in opening
    assert {p.name for p in Path("out").glob("*.png")} == {"history-models.png", "history-svm.png"}
    table = pd.read_csv("out/history.csv")
    assert list(table.run.unique()) == [f"run{number}" for number in range(12)]
    (step,) = table[table.fit_change == "step"].itertuples()
    assert (step.run, step.model) == ("run7", "svm")
    assert step.fit_change_size == pytest.approx(1.5, rel=0.05)
    frame = bench.history("runs")
    assert list(frame) == list(table)
    assert list(frame.fit_s) == pytest.approx(list(table.fit_s))


def test_a_step_in_every_model_is_said_once():
    make(case=slower(6, *MODELS))
    assert "1 step:\n- run6: every model: fit 1.5" in said()
    assert said().count("slower") == 1


def test_a_step_in_score():
    worse = {"predicted": mistaken(TRUTH, slice(4))}
    make(case=lambda number, model: dict(worse) if number >= 4 and model == "knn" else {})
    assert changes() == [("step", "run4", "knn", "score")]
    assert "F1 worse by 0.0200 (1.0000 → 0.9800)" in said()


def test_a_larger_error_is_worse():
    truth = np.arange(200.0)
    make(
        case=lambda number, model: {"predicted": truth + 1 + (number >= 5), "truth": truth},
        run=lambda number: {"classes": 0, "select": Select(metric="mae")},
        models=["ridge"],
    )
    assert "run5: ridge MAE worse by 1 (1 → 2)" in said()


def test_the_last_run_is_not_yet_confirmed():
    make(case=slower(11, "svm"))
    assert "No step in any time or score.\nNot yet confirmed:\n- run11: svm fit" in said()


@pytest.mark.parametrize(
    ("run", "case"),
    [
        ({"start": {"machine": Machine(cpu="Other", cores=2, memory_bytes=1, system="")}}, {}),
        ({"data": "other rows"}, {}),
        ({"backend": "gpu"}, {}),
        ({}, {"threads": 2}),
        ({}, {"engine": "sklearnex"}),
    ],
)
def test_other_hardware_data_engines_and_threads_are_separate_series(run, case):
    make(
        case=lambda number, model: case | {"slower": 3} if number >= 6 else {},
        run=lambda number: run if number >= 6 else {},
    )
    frame = bench.history("runs")
    assert frame.attrs["changes"] == []
    assert len(frame[["setup", "series"]].drop_duplicates()) == 2 * len(MODELS)


def test_a_frames_changes_are_shared_with_its_slices_and_can_be_stored():
    make(case=slower(6, "svm"))
    frame = bench.history("runs")
    (change,) = frame.attrs["changes"]
    assert pd.concat([frame[:2], frame[2:]]).attrs["changes"][0] is change
    frame.to_parquet("history.parquet")
    assert pd.read_parquet("history.parquet").attrs["changes"] == [change]


def test_waiting_for_a_core_is_no_step():
    waited = {"slower": 2, "fit_usage": (Usage(10**6, 10**6, 10**6),)}
    make(case=lambda number, model: dict(waited) if number >= 6 else {})
    assert changes() == []


@pytest.mark.parametrize(("waited_us", "steps"), [(0, 1), (10**6, 0)])
def test_on_a_busy_machine_a_short_call_must_change_by_more(waited_us, steps):
    def case(number, model):
        if model == "svm":
            return {"fit_s": (0.0006 if number >= 6 else 0.0004,)}
        return {"fit_s": (1 + waited_us / 1e6,), "fit_usage": (Usage(10**6, 10**6, waited_us),)}

    make(case=case)
    assert len(changes()) == steps


def test_the_page_names_the_models_that_go_by_cpu_time():
    def case(number, model):
        own_cpu_us = 10**5 if model == "svm" else 10**6
        return {"fit_s": (2,), "fit_usage": (Usage(10**6, own_cpu_us, 10**6),)}

    make(2, case=case)
    bench.history("runs", out="out")
    (line,) = [x for x in Path("out/history.md").read_text("utf-8").splitlines() if "By CPU" in x]
    assert "svm" in line and "knn" not in line


def test_an_old_commit_that_was_measured_late_takes_its_place():
    def git(*arguments):
        identity = "-c", "user.name=a", "-c", "user.email=a@example.com"
        return subprocess.check_output(["git", *identity, *arguments], text=True)

    git("init", "-q")
    for number in range(3):
        git("commit", "-q", "--allow-empty", "-m", str(number))
    new, middle, old = git("rev-list", "HEAD").split()
    commits = [new, old, "f" * 40, middle]
    make(4, run=lambda number: {"start": {"commit": commits[number]}})
    assert History([Path("runs")]).names == ["run1", "run2", "run3", "run0"]


def test_runs_go_by_their_start_unless_told_otherwise():
    make(3, run=lambda number: {"start": {"started": f"2026-01-0{9 - number}T00:00:00Z"}})
    assert list(bench.history("runs").run.unique()) == ["run2", "run1", "run0"]
    assert list(bench.history("runs", keep_order=True).run.unique()) == ["run0", "run1", "run2"]


def test_copies_damage_and_strays_are_left_out_and_named():
    make(case=slower(6, "svm"))
    shutil.copytree("runs/run3", "runs/run3-copy")
    with Path("runs/run9/records.jsonl").open("a") as file:
        file.write("{nonsense\n")
    Path("notes.txt").write_text("mine")
    frame = bench.history("runs", "runs/run2", "notes.txt")
    assert frame.run.nunique() == 11
    copy, damaged, stray = frame.attrs["left_out"]
    assert "run3-copy is a copy of" in copy and "run9" in damaged and "holds no run" in stray
    assert "run6: svm fit" in said() and "is damaged at line" in said()


def test_models_that_come_go_and_fail_and_a_run_that_was_interrupted():
    def case(number, model):
        if model == "tree":
            return {"status": "failed", "notes": ("broken",)} if number >= 9 else {}
        return None if (model == "knn") == (number < 6) else {}

    make(case=case)
    records = Path("runs/run4/records.jsonl")
    records.write_bytes(records.read_bytes()[:-400])
    frame = bench.history("runs", out="out")
    assert frame[frame.status == "failed"].fit_s.isna().all()
    page = Path("out/history.md").read_text("utf-8")
    for words in "No step", "tree has failed since run9", "count: run4.", "knn from run6":
        assert words in page


def test_a_score_on_fewer_splits_is_not_a_step():
    for number in range(12):
        made = MadeUpRun(Path("runs", f"run{number}")).add("tree")
        if number < 6:
            made.add("tree", mistaken(TRUTH, slice(50)), fold=Fold(seed=1))
        made.save()
    assert changes() == []


def test_stored_runs_of_every_format():
    frame = bench.history(ROOT / "tests/stored_runs")
    assert set(frame.run) == {"1", "1-resumed", "2"}
    stored = bench.load(ROOT / "tests/stored_runs/1")
    assert sorted(frame[frame.run == "1"].fit_s.dropna()) == sorted(stored.fit_s.dropna())


def test_frames_stand_for_their_runs():
    make(3)
    first = bench.load("runs/run0")
    frame = bench.history(first[first.model != "svm"], "runs/run1", bench.load("runs/run2"))
    assert (frame.run.nunique(), set(frame.model)) == (3, {"knn", "tree"})


def test_a_history_replaces_its_own_files_and_never_a_users():
    make(1)
    bench.history("runs", out="runs")
    bench.history("runs", out="runs")
    for name in "history.md", "history.csv":
        Path(name).write_text("mine")
        with pytest.raises(bench.InputError, match=f"already has a {name}"):
            bench.history("runs", out=".")
        assert Path(name).read_text() == "mine"
        Path(name).unlink()


@pytest.mark.parametrize(
    ("given", "words"),
    [([], "needs runs"), (["absent"], "does not exist"), (["."], "holds no run"), ([3], "int")],
)
def test_bad_input(given, words):
    with pytest.raises(bench.InputError, match=words):
        bench.history(*given)
