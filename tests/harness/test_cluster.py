"""A real Dask scheduler and two workers on loopback, each in a folder of its own."""

import json
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

import bench
from tests.harness.commands import ENVIRONMENT, results, searched, start, unruly_suite, wait_for

pytestmark = pytest.mark.slow
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture
def cluster(tmp_path_factory):
    with ExitStack() as stack:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            folder = tmp_path_factory.mktemp("node")
            process = subprocess.Popen(command, cwd=folder, env=ENVIRONMENT)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        file = tmp_path_factory.mktemp("scheduler") / "address.json"
        dask("scheduler", "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        workers = [dask("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(2)]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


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
