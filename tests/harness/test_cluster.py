"""A real Dask scheduler and workers on loopback, each in a folder of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest

import bench
from bench.workers.cluster import ClusterExecutor
from bench.workers.tasks import OUT_OF_TIME, Ended, Task
from tests.harness.commands import ENVIRONMENT, results, searched, start, unruly_suite, wait_for

pytestmark = pytest.mark.slow
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
FROM_A_NANNY = {"MALLOC_TRIM_THRESHOLD_": "65536", "OMP_NUM_THREADS": "1"}


@contextmanager
def started(folders, workers, threads):
    """Its address, and the processes of its scheduler and workers."""
    with ExitStack() as stack:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            environment = ENVIRONMENT | FROM_A_NANNY
            process = subprocess.Popen(command, cwd=folders.mktemp("node"), env=environment)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = folders.mktemp("scheduler") / "address.json"
        processes = [dask("scheduler", "--port", 0, "--scheduler-file", file)]
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(workers):
            processes.append(dask("worker", address, "--nthreads", threads, "--no-nanny"))
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(workers, timeout=120)
        yield address, processes


@pytest.fixture
def cluster(tmp_path_factory):
    with started(tmp_path_factory, workers=2, threads=1) as (address, (_, *workers)):
        yield address, workers


def test_workers_of_several_threads_share_the_cases_and_hide_dask_s_settings(tmp_path_factory):
    def case(_shared, seconds, _threads):
        time.sleep(seconds)
        yield os.getpid(), os.environ.keys() & FROM_A_NANNY.keys()

    with (
        started(tmp_path_factory, workers=3, threads=4) as (address, _),
        closing(ClusterExecutor(address, ())) as executor,
    ):
        shared = executor.share([1])
        list(executor.run(Task(case, shared, 0) for _ in range(6)))  # each child has now started
        events = [event for _, event in executor.run(Task(case, shared, 0.5) for _ in range(24))]
    pids, inherited = zip(*(event for event in events if isinstance(event, tuple)), strict=True)
    assert all(7 <= count <= 9 for count in Counter(pids).values())
    assert not any(inherited)


def test_a_task_that_waited_its_turn_past_the_budget_never_starts(tmp_path_factory):
    def stuck(_shared, seconds, _threads):
        yield ("started",)
        time.sleep(seconds)

    with (
        started(tmp_path_factory, workers=1, threads=1) as (address, _),
        closing(ClusterExecutor(address, ())) as executor,
    ):
        list(executor.run([Task(stuck, None, 0)]))  # its child has now started
        ends_at = time.monotonic() + 6
        tasks = [Task(stuck, None, 3600, ends_at=ends_at) for _ in range(2)]
        events = [event for _, event in executor.run(tasks)]
    assert events.count(Ended(OUT_OF_TIME)) == 2 and len(events) == 3


@pytest.mark.parametrize(
    ("lost", "how", "cause"),
    [(0, "SIGKILL", "scheduler"), (0, "SIGSTOP", "scheduler"), (1, "SIGKILL", "no Dask worker")],
)
def test_a_lost_cluster_ends_the_run_with_its_report(here, tmp_path_factory, lost, how, cause):
    suite = unruly_suite("depth = { from = 1, to = 12 }, pause = 0.3")
    with (
        started(tmp_path_factory, workers=1, threads=2) as (address, processes),
        start("run", "--suite", suite, "--out", "run", "--scheduler", address) as parent,
    ):
        try:
            wait_for(lambda: len(searched("run")) > 1, 120)
            processes[lost].send_signal(getattr(signal, how))
            _, err = parent.communicate(timeout=120)
        finally:
            parent.kill()
    assert parent.returncode == 1 and "Traceback" not in err, err
    assert cause in err.splitlines()[-1] and "--out run resumes" in err
    assert 1 < len(results("run")) < 13
    assert "interrupted" in Path("run/report.md").read_text("utf-8")


def test_a_worker_killed_midway_changes_no_score(here, cluster):
    address, workers = cluster
    suite = unruly_suite("depth = { from = 1, to = 12 }, pause = 0.1", "split = { folds = 3 }")
    with start("run", "--suite", suite, "--out", "run", "--scheduler", address) as parent:
        wait_for(lambda: len(searched("run")) > 5)
        workers[0].kill()
        assert len(searched("run")) < 39
        _, err = parent.communicate(timeout=300)
    assert parent.returncode == 0, err
    remote, local = results("run"), bench.run(suite, out="local", quiet=True)
    assert remote["f1"].tolist() == pytest.approx(local["f1"].tolist(), abs=1e-15)
    assert set(remote["device"]) == set(local["device"])
    assert set(remote["threads"]) == {1}
    assert "Dask" in Path("run/report.md").read_text("utf-8")


def test_timeouts_and_crashes_cost_one_case_there_too(here, cluster):
    address, workers = cluster
    suite = unruly_suite("deed = ['hang', 'nothing', 'segfault']")
    rows = bench.run(suite, out="run", scheduler=address, timeout=3, quiet=True)
    assert rows["status"].tolist() == ["ok", "timeout", "ok", "failed"]
    assert [worker.poll() for worker in workers] == [None, None]
