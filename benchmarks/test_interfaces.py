"""Each feature through the command and through Python, on small and large inputs."""

import os
from pathlib import Path

import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification

import bench
from benchmarks.processes import fitbench, size
from tests.harness.commands import results

CHEAP = {"suite": "quick", "models": "gaussian_nb,ridge"}


def made_up(folder, rows, columns, classes):
    x, y = make_classification(rows, columns, n_informative=12, n_classes=classes, random_state=0)
    frame = pd.DataFrame(x.round(4)).add_prefix("x").assign(y=[f"c{label}" for label in y])
    frame.to_csv(folder / "rows.csv", index=False)
    return {"data": folder / "rows.csv", "target": "y"}


def iris(folder):
    load_iris(as_frame=True).frame.to_csv(folder / "iris.csv", index=False)
    return {"data": folder / "iris.csv", "target": "target"}


def flights(_):
    if "FITBENCH_TEST_DATA" not in os.environ:
        pytest.skip("FITBENCH_TEST_DATA does not name a folder with flights.csv.zip")
    data = Path(os.environ["FITBENCH_TEST_DATA"], "flights.csv.zip")
    return {"data": data, "target": "origin", "rows": size("all", 500)} | CHEAP


def many_configurations(folder, number):
    suite = folder / "many.toml"
    grid = f"{{ random_state = {{ from = 1, to = {number} }} }}"
    models = f'[[models]]\nname = "tree"\ngrid = {grid}'
    suite.write_text(f'data = "{iris(folder)["data"].name}"\ntarget = "target"\n{models}')
    return {"suite": suite}


INPUTS = {
    "quick": lambda _: {"rows": size(4000, 200)},
    "150 rows": iris,
    "flights": flights,
    "100,000 rows": lambda _: {"data": "synthetic", "rows": size(10**5, 200)} | CHEAP,
    "1,000,000 rows": lambda _: {"data": "synthetic", "rows": size(10**6, 200)} | CHEAP,
    "2,000 columns": lambda folder: made_up(folder, *size((5000, 2000), (200, 20)), 2) | CHEAP,
    "50 classes": lambda folder: made_up(folder, size(20_000, 500), 20, 50) | CHEAP,
    "1,000 configurations": lambda folder: many_configurations(folder, size(1_000, 5)),
    "10,000 configurations": lambda folder: many_configurations(folder, size(10_000, 5)),
}


def by_command(options):
    flags = [part for name, value in options.items() for part in (f"--{name}", value)]
    fitbench("run", "--backend", "cpu", *flags)
    return results(options["out"])


def by_python(options):
    return bench.run(**options, backend="cpu", quiet=True)


@pytest.mark.parametrize("interface", [by_command, by_python])
@pytest.mark.parametrize("name", INPUTS)
def test_run(benchmark, tmp_path, name, interface):
    benchmark.group = "run"
    rows = benchmark.pedantic(interface, [INPUTS[name](tmp_path) | {"out": tmp_path / "run"}])
    assert set(rows["status"]) <= {"ok", "skipped"}


@pytest.fixture(scope="module", params=["150 rows", "10,000 configurations"])
def finished(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    options = INPUTS[request.param](folder) | {"out": folder / "run"}
    by_python(options)
    return options


AFTERWARDS = {
    "resume": by_command,
    "resume in Python": by_python,
    "report": lambda o: fitbench("report", o["out"]),
    "load in Python": lambda o: bench.load(o["out"]),
    "compare": lambda o: fitbench("compare", o["out"], o["out"], "--out", o["out"].parent / "c"),
    "compare in Python": lambda o: bench.compare(o["out"], o["out"]),
    "predict": lambda o: fitbench("predict", o["out"], o["out"].parent / "iris.csv"),
}


@pytest.mark.parametrize("action", AFTERWARDS)
def test_afterwards(benchmark, finished, action):
    benchmark.group = "afterwards"
    assert len(benchmark.pedantic(AFTERWARDS[action], [finished]))


@pytest.mark.parametrize("argument", ["--help", "list"])
def test_start_up(benchmark, argument):
    benchmark.group = "start-up"
    assert "suite" in benchmark.pedantic(fitbench, [argument], rounds=5).lower()
