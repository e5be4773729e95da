"""What a worker inherits from its surroundings, and what it counts as a case's own."""

import ctypes
import os
import platform
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pytest

from bench.errors import WorkersLostError
from bench.measure.usage import peak_memory, reset_peak_memory, usage_so_far
from bench.workers import threads
from bench.workers.local import LocalExecutor
from bench.workers.tasks import Task

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's accounts")
BURN = "import time\nend = time.process_time() + 0.2\nwhile time.process_time() < end: pass"


def in_a_worker(*functions, preload=()):
    """What each returns."""

    def call(_shared, function, _threads):
        yield [function()]

    with closing(LocalExecutor(1, 1, preload)) as executor:
        events = [event for _, event in executor.run(Task(call, None, f) for f in functions)]
    assert not any(ended.failure for ended in events[1::2]), events
    return [value for (value,) in events[::2]]


def test_accelerators_and_dask_s_allocator_setting_are_not_inherited(monkeypatch):
    names = "CUML_ACCEL_ENABLED", "MALLOC_TRIM_THRESHOLD_", "MINE"
    for name in names:
        monkeypatch.setenv(name, "1")
    (seen,) = in_a_worker(lambda: list(map(os.getenv, names)))
    assert seen == ["0", None, "1"]


@pytest.mark.parametrize(
    ("given", "spins"),
    [({}, "10000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "active"}, None)],
)
def test_openmp_spins_briefly_unless_the_user_has_chosen(monkeypatch, given, spins):
    for name in "GOMP_SPINCOUNT", "OMP_WAIT_POLICY":
        monkeypatch.delenv(name, raising=False)
    for name, value in given.items():
        monkeypatch.setenv(name, value)
    assert in_a_worker(lambda: os.getenv("GOMP_SPINCOUNT")) == [spins]


def test_an_accelerator_that_a_model_turns_on_does_not_reach_the_next_case():
    def accelerate():
        sys.modules["cudf.pandas"] = SimpleNamespace(LOADED=True)

    assert in_a_worker(accelerate, lambda: "cudf.pandas" in sys.modules) == [None, False]


def test_an_accelerator_that_cannot_be_kept_out_is_refused(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys, types\nsys.modules['cuml.accel'] = types.SimpleNamespace(enabled=lambda: True)"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(WorkersLostError, match=r"cuml\.accel is turned on as Python starts"):
        in_a_worker(int, preload=["sklearn"])


@pytest.mark.parametrize(
    ("macos", "variables", "calls"),
    [("", {}, []), ("14.6", {"VECLIB_MAXIMUM_THREADS": "1"}, []), ("15.1", {}, [1, 0])],
)
def test_accelerate_is_held_to_one_thread(monkeypatch, macos, variables, calls):
    made = []
    monkeypatch.setenv("OMP_WAIT_POLICY", "passive")
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), ""))
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(BLASSetThreading=made.append))
    monkeypatch.setattr(threads, "_thread_pools", lambda _: SimpleNamespace(limit=dict))
    threads.limit_threads(1)
    threads.limit_threads(4)
    assert (threads.thread_variables(), made) == (variables, calls)


@linux
@pytest.mark.parametrize("method", ["fork", pytest.param("forkserver", marks=pytest.mark.slow)])
def test_processor_time_counts_each_child_once_whether_alive_or_ended(method):
    def totals():
        seconds = [usage_so_far().cpu_us / 1e6]
        with ProcessPoolExecutor(1, get_context(method)) as pool:
            pool.submit(time.sleep, 0).result()
            for step in (
                lambda: None,
                lambda: pool.submit(exec, BURN).result(),
                pool.shutdown,
                lambda: subprocess.run([sys.executable, "-Sc", BURN], check=True),
            ):
                step()
                seconds.append(usage_so_far().cpu_us / 1e6)
        return np.diff(seconds)[1:]

    ((alive, reaped, ended),) = in_a_worker(totals)
    assert 0.2 <= alive < 0.39
    assert -0.03 < reaped < 0.19
    assert ended >= 0.2


@linux
def test_peak_memory_is_what_the_case_added():
    def case(blocks):
        def peak():
            reset_peak_memory()
            # Small blocks come from the heap, which the last one keeps from shrinking.
            *_, sys.kept = [np.ones(10_000) for _ in range(blocks + 1)]
            return peak_memory() / 1e6

        return peak

    large, trivial, again = in_a_worker(case(1000), case(0), case(1000))
    assert 70 < large < 100 and trivial < 5 and 70 < again < 100
