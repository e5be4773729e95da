"""Each study runs as a quick try, and on a GPU leaves nothing but the baseline to the CPU."""

import pytest

from backends.interface import Request, Shape
from backends.models import catalogue_entry
from bench.suite.grids import as_arguments, expand
from bench.suite.load import load_suite
from tests.dataset.making import outside_file
from tests.harness.commands import command, results
from tests.studies.figures import STUDIES


@pytest.mark.parametrize("study", STUDIES)
def test_the_cupy_engine_takes_every_setting(study, monkeypatch):
    pytest.importorskip("cupy")
    from backends.cupy_engine import engine

    monkeypatch.setattr(engine.CupyEngine, "__init__", lambda _: None)  # declining needs no GPU
    task = "regression" if study == "housing" else "classification"
    for experiment in load_suite(study).experiments:
        shape = Shape(2000, 100, 2, sparse=experiment.data == "news")
        for grid in experiment.models:
            for params in expand(grid.grid):
                request = Request(catalogue_entry(grid.name), task, as_arguments(params), shape)
                assert engine.CupyEngine().unsupported_reason(request) is None


@pytest.mark.slow
@pytest.mark.parametrize("study", STUDIES)
def test_a_sample_of_rows_is_a_quick_try(study, tmp_path):
    data = ["--data", outside_file("news4.csv.gz")] if study == "bayes-trees" else []
    command("run", "--suite", study, "--rows", 100, "--backend", "cpu", "--out", tmp_path, *data)
    rows = results(tmp_path)
    assert set(rows["experiment"]) == {part.name for part in load_suite(study).experiments}
    assert (set(rows["status"]), set(rows["rows"])) == ({"ok"}, {100})
