"""Whatever a model or the machine does, no finished case is lost. All with real processes."""

import json
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import bench
from backends.engines import REFERENCE
from bench.measure import step
from bench.records.store import load_run
from bench.refit.predict import PredictOptions, predict
from bench.workers.local import LocalExecutor
from bench.workers.tasks import Task
from tests.harness.commands import (
    QUIET,
    ROOT,
    command,
    results,
    searched,
    start,
    unruly_suite,
    wait_for,
)

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")
RUN = ("run", "--backend", "cpu", "--out", "run", "--suite")
SCORES = ["model", "params", "status", "accuracy", "f1"]


def rerun(suite, **options):
    return bench.run(suite, backend="cpu", quiet=True, **{"out": "run", **options})


def children():
    return list(map(int, Path("children.pid").read_text().split()))


def all_ended(pids):
    statuses = (p.info["status"] for p in psutil.process_iter(["status"]) if p.pid in pids)
    return set(statuses) <= {"zombie"}


def times_recorded(folder):
    return Counter(json.dumps([c["config"], c["fold"].get("index", 0)]) for c in searched(folder))


@pytest.mark.slow
def test_a_misbehaving_model_costs_only_its_own_case(here):
    deeds = ["segfault", "killed", "exit", "garble", "hang", "print", "scribble", "hog", "nothing"]
    out, err = command(*RUN, unruly_suite(f"deed = {deeds}"), "--timeout", 3, status=1)
    rows = results("run").query("model != 'dummy'")
    rows = rows.set_index(rows["params"].map(lambda params: json.loads(params)["deed"]))
    assert rows["status"][deeds].tolist() == ["failed"] * 4 + ["timeout"] + ["ok"] * 4
    assert "Segmentation fault" in rows["note"]["segfault"]
    assert "memory" in rows["note"]["killed"]
    assert "status 7" in rows["note"]["exit"]
    assert rows["note"]["garble"] == r"RuntimeError: caf\udce9 \ud800"
    assert rows["accuracy"][deeds[5:]].nunique() == 1
    assert set(rows["engine"]) == {"unruly"}
    assert "noise" not in out + err
    assert not psutil.pid_exists(int(Path("worker.pid").read_text()))
    if sys.platform == "linux":
        assert rows["peak_host_bytes"]["hog"] > rows["peak_host_bytes"]["nothing"] + 250e6


def test_the_timeout_leaves_out_start_up(here):
    assert set(rerun(unruly_suite("depth = 2"), timeout=0.5)["status"]) == {"ok"}


@pytest.mark.slow
def test_a_folder_in_use_is_refused_and_no_process_outlives_a_killed_run(here):
    suite = unruly_suite("deed = 'breed'")
    with start(*RUN, suite) as parent:
        try:
            wait_for(Path("worker.pid").exists)
            workers = psutil.Process(parent.pid).children()
            with pytest.raises(bench.InputError, match="in use by another run"):
                rerun(suite)
        finally:
            parent.kill()
    assert workers
    wait_for(lambda: all_ended([*(worker.pid for worker in workers), *children()]), 20)


@pytest.mark.parametrize(
    ("deed", "timeout", "status", "note"),
    [
        ("abandon", 60, "failed", "exit status 9"),
        pytest.param("breed", 2, "timeout", "killed after 2 s", marks=pytest.mark.slow),
    ],
)
def test_a_lost_worker_takes_its_children_along(here, deed, timeout, status, note):
    row = rerun(unruly_suite(f"deed = '{deed}'"), timeout=timeout, jobs=1).iloc[-1]
    assert row["status"] == status and note in row["note"]
    wait_for(lambda: all_ended(children()), 20)


def test_preparation_that_hangs_is_ended(monkeypatch):
    def prepare(*_):
        yield deadline
        time.sleep(300)

    assert step.step_deadline([REFERENCE], 0.5).seconds == 30
    assert step.step_deadline([REFERENCE], 900).seconds == 4500
    monkeypatch.setattr(step, "MIN_PREPARATION_TIMEOUT_S", 0)
    deadline = step.step_deadline([REFERENCE], 0.02)
    with closing(LocalExecutor(1, 1, ())) as executor:
        ((_, ended),) = executor.run([Task(prepare, None, None)])
    assert ended.failure.status == "timeout"


def test_every_backend_s_folder_is_checked_before_the_first_sweep(here):
    shutil.copytree(ROOT / "tests/stored_runs/2", "run/auto")
    with pytest.raises(bench.InputError, match="auto holds a run with another suite"):
        bench.run(unruly_suite("depth = 2"), backend="cpu,auto", out="run", jobs=1, quiet=True)
    assert not Path("run/cpu/records.jsonl").exists()


@pytest.mark.slow
def test_ctrl_c_writes_the_partial_report_and_the_run_resumes(here):
    suite = unruly_suite("depth = [1, 2, 3, 4, 5, 6], pause = 0.3")
    # Tests started in the background would pass on an ignored SIGINT.
    with start(
        *RUN, suite, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as parent:
        wait_for(lambda: searched("run"))
        parent.send_signal(signal.SIGINT)
        _, err = parent.communicate()
    assert (parent.returncode, "Traceback" in err) == (130, False)
    assert "nterrupted" in Path("run/report.md").read_text("utf-8")
    assert 0 < len(results("run")) < 7
    with pytest.raises(bench.InputError, match="cut short"):
        predict(load_run(Path("run")), "new.csv", PredictOptions(), QUIET)
    assert rerun(suite)["status"].tolist() == ["ok"] * 7
    assert set(times_recorded("run").values()) == {1}


def test_resuming_retries_failures_ignores_a_torn_line_and_runs_only_new_cases(here):
    first = rerun(unruly_suite("deed = ['nothing', 'flaky'], depth = 2"))
    assert sorted(first["status"]) == ["failed", "ok", "ok"]
    for name in ("records.jsonl", "predictions.jsonl"):
        with Path("run", name).open("ab") as file:
            file.write(b'{"record":"case","prob')
    Path("mended").touch()
    second = rerun(unruly_suite("deed = ['nothing', 'flaky'], depth = [2, 3]"))
    assert second["status"].tolist() == ["ok"] * 5
    assert sorted(times_recorded("run").values()) == [1, 1, 1, 1, 2]
    assert set(first.dropna(subset="fit_s")["fit_s"]) < set(second["fit_s"])


@pytest.mark.slow
def test_unlike_runs_are_never_mixed(here):
    suite = unruly_suite("depth = 2")
    rerun(suite)
    records = Path("run/records.jsonl")
    stored = records.read_text("utf-8")

    def refused(cause, content=stored, **options):
        records.write_text(content, "utf-8")
        with pytest.raises(bench.InputError, match=cause):
            rerun(**{"suite": suite, "jobs": 1, **options})
        assert records.read_text("utf-8") == content

    refused("other data", rows=500)
    refused("another suite", suite="quick")
    refused("another version of numpy", stored.replace('"numpy":"', '"numpy":"0.'))
    refused("other hardware", stored.replace('"cpu":"', '"cpu":"Old '))
    refused("another setting of split", suite=unruly_suite("depth = 2", "split = { test = 0.5 }"))
    Path("unruly.py").write_text(Path("unruly.py").read_text() + "# edited\n")
    refused("another version of unruly:Unruly", suite=unruly_suite("depth = 2"))


@pytest.mark.slow
def test_a_full_disk_loses_nothing(here):
    import resource

    def fill_at_150_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, 150_000))

    suite = unruly_suite("depth = { from = 1, to = 300 }")
    arguments = (*RUN, suite, "--data", "boston", "--target", "PTRATIO", "--task", "classification")
    _, err = command(*arguments, status=1, preexec_fn=fill_at_150_kb)
    assert "resumes" in err
    assert 0 < len(searched("run")) < 301
    command(*arguments)
    assert list(times_recorded("run").values()) == [1] * 301


@pytest.mark.slow
def test_twenty_kills_end_in_the_scores_of_an_unbroken_run(here):
    forest = '[[models]]\nname = "random_forest"\ngrid = { n_estimators = [5, 10, 20] }'
    suite = unruly_suite(
        "depth = { from = 1, to = 40 }, pause = 0.05", f"split = {{ folds = 4 }}\n{forest}"
    )
    chance = random.Random(0)
    for _ in range(20):
        before = len(searched("run"))
        with start(*RUN, suite) as parent:
            if chance.random() < 0.7:
                wait_for(lambda before=before: len(searched("run")) > before)
            time.sleep(
                chance.uniform(0, 0.25) if len(searched("run")) > before else chance.random() * 2
            )
            assert parent.poll() is None
            parent.kill()
    assert rerun(suite)[SCORES].equals(rerun(suite, out="unbroken")[SCORES])
    # A ladder's lower rungs are recorded a second time when a repeat adds to their samples.
    assert {n for case, n in times_recorded("run").items() if "forest" not in case} == {1}
