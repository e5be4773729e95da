"""What the Python interface adds to a run: joining X and y, keeping them, drawing the answer."""

import numpy as np
import pytest

import bench
from bench.api.arrays import with_arrays
from bench.api.inputs import Inputs, with_inputs
from bench.options import Options
from bench.records.store import load_run
from bench.report.notebook import runs_view
from benchmarks.processes import size


@pytest.fixture(scope="module")
def arrays():
    x = np.random.default_rng(0).random((size(10**6, 200), 20))
    return x, x[:, 0] > 0.5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("notebook") / "run"
    bench.run(rows=size(4000, 200), models=size(None, "tree"), backend="cpu", out=out, quiet=True)
    return out


def test_joining_x_and_y(benchmark, arrays):
    options = benchmark.pedantic(with_arrays, [Options(), *arrays], rounds=3)
    assert options.data.shape[1] == 21


@pytest.mark.parametrize("keeps_data", [False, True])
def test_filtering_results(benchmark, arrays, folder, keeps_data):
    benchmark.group = "filtering results"
    rows = bench.load(folder)
    if keeps_data:
        with_inputs(rows, Inputs(with_arrays(Options(), *arrays).data))
    assert len(benchmark.pedantic(lambda: rows[rows["status"] == "ok"], rounds=50))


def test_drawing_the_answer(benchmark, folder):
    run = load_run(folder)
    assert "<img" in benchmark.pedantic(lambda: runs_view([run]).forms, rounds=3)["text/html"]
