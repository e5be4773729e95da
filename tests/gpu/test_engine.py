"""Whole suites through the CuPy backend: on the GPU where there is one, else emulated."""

import re
from dataclasses import replace

import cupy
import numpy as np
import pytest

import bench
from backends.cupy_engine.engine import CupyEngine
from backends.engines import ENGINES
from backends.interface import Request, Shape
from backends.models import catalogue_entry
from bench.suite.grids import as_arguments, expand
from bench.suite.load import load_suite, shipped
from tests.emulation.engine import SOURCE

SUITE = """
data = "adult-train"
target = ["income", "age"]
features = ["education-num", "hours-per-week", "capital-gain", "marital-status", "sex"]
rows = 300
pca = [3, "none"]

[[models]]
name = "ridge"
[[models]]
name = "knn"
grid = { metric = ["minkowski", "cosine"] }
[[models]]
name = "random_forest"
grid = { n_estimators = [2, 4], max_depth = 3 }
"""
pytestmark = pytest.mark.hardware
needs_gpu = pytest.mark.skipif(not cupy.cuda.is_available(), reason="needs a real GPU")


@pytest.fixture
def suite(tmp_path, monkeypatch):
    if not cupy.cuda.is_available():
        monkeypatch.setitem(ENGINES, "cupy", SOURCE)
    monkeypatch.setitem(ENGINES, "cuml", replace(ENGINES["cuml"], package="absent"))
    (tmp_path / "small.toml").write_text(SUITE)
    return tmp_path / "small.toml"


@pytest.mark.slow
def test_a_small_suite_on_both_backends(suite, tmp_path):
    rows = bench.run(suite, backend="cpu,gpu", out=tmp_path, quiet=True)
    assert set(rows["status"]) == {"ok"}
    cpu, gpu = (bench.load(tmp_path / name) for name in ("cpu", "gpu"))
    declined = gpu["params"].str.contains("cosine")
    on_cpu = declined | (gpu["model"] == "dummy")
    assert gpu["engine"].tolist() == ["sklearn" if row else "cupy" for row in on_cpu]
    assert gpu["backend"].tolist() == ["cpu" if row else "gpu" for row in on_cpu]
    assert gpu["note"][declined].str.contains("no metric='cosine'").all()
    assert (gpu["note"].str.contains("warm start") == gpu["params"].str.contains(": 4")).all()
    ridge = gpu["model"] == "ridge"
    for metric in ("f1", "r2"):
        expected = pytest.approx(cpu[metric][ridge].tolist(), abs=1e-4, nan_ok=True)
        assert gpu[metric][ridge].tolist() == expected
    page = (tmp_path / "comparison.md").read_text("utf-8")
    assert re.search(r"\| PCA of 3 components.*\| sklearn → cupy \|.*x", page)


def test_a_pinned_engine_skips_what_it_lacks(suite, tmp_path):
    rows = bench.run(suite, backend="cupy", models="knn", target="income", out=tmp_path, quiet=True)
    assert (rows["status"] == "skipped").tolist() == rows["params"].str.contains("cosine").tolist()


@pytest.mark.parametrize("name", shipped())
def test_no_shipped_row_falls_to_the_cpu(name):
    task = "regression" if name == "housing" else "classification"
    requests = [
        Request(catalogue_entry(grid.name), task, as_arguments(params), Shape(1000, 10))
        for experiment in load_suite(name).experiments
        for grid in experiment.models
        for params in expand(grid.grid)
        if grid.name not in ("dummy", "hist_gradient_boosting")
        and not catalogue_entry(grid.name).library
        and (not grid.when or grid.when.task in (None, task))
    ]
    engine = object.__new__(CupyEngine)  # declining needs no GPU
    assert {engine.unsupported_reason(request) for request in requests} == {None}


@needs_gpu
def test_each_new_kernel_is_counted_once():
    engine, counts = CupyEngine(), []
    values, kernel = cupy.ones(3), cupy.ElementwiseKernel("T x", "T y", "y = x + 41", "counted")
    for _ in range(3):
        counts.append(engine.setup_counts().kernels)
        kernel(values)
    assert counts[0] < counts[1] == counts[2]


@needs_gpu
def test_only_a_pool_that_grows_is_counted():
    engine, counts = CupyEngine(), []
    engine.reset_peak_memory()
    cupy.get_default_memory_pool().free_all_blocks()
    for _ in range(3):
        counts.append(engine.setup_counts().allocations)
        engine.to_device(np.ones(500_000))
        engine.synchronise()
    assert counts[0] < counts[1] == counts[2]


@needs_gpu
def test_a_cuda_fault_costs_one_case_and_memory_stays_flat(suite, tmp_path):
    models = [
        {"name": "tests.gpu.faulty:Faulty", "gpu": True},
        {"name": "svm", "grid": {"C": [0.1 * n for n in range(1, 21)]}},
    ]
    options = {"models": models, "pca": "none", "target": "income", "rows": 5000}
    rows = bench.run(suite, backend="gpu", **options, out=tmp_path, quiet=True).set_index("model")
    assert rows["status"]["tests.gpu.faulty:Faulty"] == "failed"
    assert set(rows["status"]["svm"]) == {"ok"}
    assert rows["peak_gpu_bytes"]["svm"].max() < 1.5 * rows["peak_gpu_bytes"]["svm"].min()
