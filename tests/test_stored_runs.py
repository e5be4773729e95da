"""A run of every format version opens, whole. Never edit those in stored_runs/; add to them."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import bench
from bench.records.schema import FORMAT_VERSION
from bench.records.store import Predictions, load_run
from bench.report.write import write_report

STORED = Path(__file__).with_name("stored_runs")


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def stored(request, tmp_path):
    return Path(shutil.copytree(STORED / str(request.param), tmp_path / "run"))


def test_it_gives_the_results_that_it_gave_then(stored):
    then, run = pd.read_csv(stored / "results.csv"), load_run(stored)
    assert "tree" in write_report(run).read_text("utf-8")
    pd.testing.assert_frame_equal(pd.read_csv(stored / "results.csv")[then.columns], then)
    assert len(bench.compare(stored, stored)) == len(then)


def test_its_predictions_give_its_scores(stored):
    run, predictions = load_run(stored), Predictions(stored)
    (dataset,) = run.datasets
    cases = [c for c in run.cases(dataset) if c.status == "ok" and c.fold.phase != "diagnostics"]
    found = [(predictions.predicted(c) == predictions.truth(c)).mean() for c in cases]
    assert found == [case.scores["accuracy"] for case in cases] != []


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(b'"format_version":', b'"format_version":9'), "upgrade"),
        (lambda text: text.replace(b'"status":"ok"', b'"status":7', 1), r"damaged at line \d+"),
        (lambda text: text.replace(b'{"record":"table"', b"\xff\x00", 1), "damaged at line 2"),
        (lambda text: text.partition(b"\n")[2], "damaged at line 1"),
        (lambda text: text[:50], "no whole record"),
    ],
)
def test_a_damaged_or_newer_run_gets_a_clear_error(stored, damage, message):
    records = stored / "records.jsonl"
    records.write_bytes(damage(records.read_bytes()))
    with pytest.raises(bench.InputError, match=message):
        bench.load(stored)


def test_a_folder_of_runs_points_to_them(stored):
    with pytest.raises(bench.InputError, match=r"is not a run.*did you mean"):
        bench.load(stored.parent)
