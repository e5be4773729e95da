"""Stored runs of every format version still work. Never edit one; add to them.

`1` is stored.toml. `1-resumed` is houses.toml, interrupted and resumed, and `2` is that suite too.
`predicted/` holds what the release that wrote version 1 predicted from them.
"""

import json
import shutil
from pathlib import Path

import msgspec
import pandas as pd
import pytest
from typer.testing import CliRunner

import bench
from bench.cli import app
from bench.dataset import selection
from bench.read.columns import read_as
from bench.records.identity import same_data
from bench.records.schema import FORMAT_VERSION, DatasetKey
from bench.records.store import Predictions, load_run
from tests.dataset.retyping import RETYPINGS, numbers_become_categories

STORED = Path(__file__).with_name("stored_runs")
SUITES = {"1": "stored.toml", "1-resumed": "houses.toml", "2": "houses.toml"}
NEW_ROWS = {"income": "people.csv", "price": "houses.csv", "sold": "houses.csv"}
SOLD = DatasetKey(experiment="houses", target="sold")
each_run = pytest.mark.parametrize("name", SUITES)
each_houses_run = pytest.mark.parametrize("name", ["1-resumed", "2"])


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "runs"))


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """The folder of a new run of each suite."""
    folders = {suite: tmp_path_factory.mktemp("fresh") for suite in set(SUITES.values())}
    for suite, folder in folders.items():
        sweep(STORED / suite, folder)
    return folders


def sweep(suite, out, **options):
    bench.run(suite, backend="cpu", jobs=1, out=out, quiet=True, **options)
    return load_run(Path(out))


def command(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def predict(name, target):
    return command("predict", name, NEW_ROWS[target], "--target", target)


def assert_predicts_as_then(name):
    for key in load_run(Path(name)).datasets:
        result = predict(name, key.target)
        Path("now.csv").write_text(result.stdout)
        then = pd.read_csv(f"predicted/{key.target}.csv")
        pd.testing.assert_frame_equal(pd.read_csv("now.csv"), then)
        assert result.stderr.startswith("Using the ") and result.stderr.count("\n") == 1


def change_a_cell():
    houses = pd.read_csv("houses.csv", dtype=str)
    houses.loc[0, "area"] = str(float(houses.loc[0, "area"]) + 0.1)
    houses.to_csv("houses.csv", index=False)


def test_every_version_is_stored():
    versions = {load_run(Path(name)).start.format_version for name in SUITES}
    assert versions == set(range(1, FORMAT_VERSION + 1))


@each_run
def test_it_reports_the_results_that_it_gave_then(name):
    then = pd.read_csv(f"{name}/results.csv")
    assert command("report", name).exit_code == 0
    assert "tree" in Path(name, "report.md").read_text("utf-8")
    pd.testing.assert_frame_equal(pd.read_csv(f"{name}/results.csv")[then.columns], then)


@each_run
def test_its_predictions_give_its_scores(name):
    run, predictions = load_run(Path(name)), Predictions(Path(name))
    for key, info in run.datasets.items():
        cases = [c for c in run.cases(key) if c.status == "ok"]
        assert {c.fold.phase for c in cases if not c.arrays} <= {"curve", "diagnostics"}
        for case in (case for case in cases if case.arrays):
            predicted, truth = (predictions.array(case, name) for name in ("predicted", "truth"))
            if info.classes:
                assert (predicted == truth).mean() == case.scores["accuracy"]
            else:
                assert abs(predicted - truth).mean() == pytest.approx(case.scores["mae"])


@each_run
def test_it_pairs_with_a_new_run_row_for_row(name, fresh):
    rows = bench.compare(name, fresh[SUITES[name]])
    assert len(rows) == len(pd.read_csv(f"{name}/results.csv"))
    assert rows["status_before"].tolist() == rows["status_after"].tolist()
    assert set(rows.loc[rows["status_before"] == "ok", "identical_predictions"]) == {1}


@each_run
def test_it_predicts_what_it_predicted_then(name):
    assert_predicts_as_then(name)


@each_run
def test_it_resumes_without_repeating_a_case(name, fresh):
    here, path = load_run(fresh[SUITES[name]]).start, Path(name, "records.jsonl")
    then = bench.load(name)
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    # As if it had been made on this machine, and killed part of the way through.
    platform = {"machine": msgspec.to_builtins(here.machine), "versions": here.versions}
    kept = [r | platform if r["record"] == "start" else r for r in records[: len(records) // 2]]
    path.write_text("".join(json.dumps(record) + "\n" for record in kept))
    before, after = load_run(Path(name)), sweep(SUITES[name], name)
    assert after.finished and not before.finished
    assert {start.run_id for start in after.starts} == {before.start.run_id}
    done = [(k, c) for k in before.datasets for c in before.cases(k) if c.fold.phase == "search"]
    assert done and all(after.case(key, c.config, c.fold) == c for key, c in done)
    scores = ["model", "params", "status", "f1", "r2"]
    pd.testing.assert_frame_equal(bench.load(name)[scores], then[scores])
    assert_predicts_as_then(name)


@each_houses_run
@pytest.mark.parametrize("retype", RETYPINGS)
def test_new_type_inference_changes_no_prediction(name, retype, monkeypatch):
    retype(monkeypatch)
    assert_predicts_as_then(name)


@pytest.mark.parametrize("retype", RETYPINGS)
@pytest.mark.slow
def test_new_type_inference_gives_the_same_data_and_names_the_column(retype, monkeypatch):
    retype(monkeypatch)
    new = sweep("houses.toml", "new", models="tree")
    for name in "1-resumed", "2":
        old = load_run(Path(name))
        assert same_data(old, SOLD, old, SOLD) == {}
        assert same_data(old, SOLD, new, SOLD) == RETYPINGS[retype]
        bench.compare(name, "new", out="comparison")
        (column,) = RETYPINGS[retype]
        page = Path("comparison", "comparison.md").read_text("utf-8")
        assert f"type of {column}" in page.replace("\\", "")


@each_houses_run
def test_a_changed_file_is_other_data(name):
    change_a_cell()
    with pytest.raises(bench.InputError, match=r"houses\.csv is not the data"):
        predict(name, "sold")
    new = sweep("houses.toml", "new", models="dummy")
    assert same_data(load_run(Path(name)), SOLD, new, SOLD) is None


def test_retyping_does_not_excuse_a_change_that_the_records_show(monkeypatch):
    numbers_become_categories(monkeypatch)
    Path("houses.csv").write_text(Path("houses.csv").read_text().replace("Cedar", "Elm"))
    new = sweep("houses.toml", "new", models="dummy")
    assert [same_data(load_run(Path(n)), SOLD, new, SOLD) for n in ("1-resumed", "2")] == [None] * 2


@pytest.mark.parametrize("option", [{"drop": "garden"}, {"types": "rooms=category"}])
def test_the_same_file_with_other_columns_is_other_data(option):
    new = sweep("houses.toml", "new", models="dummy", **option)
    assert [same_data(load_run(Path(n)), SOLD, new, SOLD) for n in ("1-resumed", "2")] == [None] * 2


def test_a_file_that_is_now_parsed_differently_is_known_by_its_hash(monkeypatch):
    def parse_differently(kind, *arguments):
        column = read_as(kind, *arguments)
        if kind == "boolean":
            column.values[0] = 1 - column.values[0]
        return column

    monkeypatch.setattr(selection, "read_as", parse_differently)
    result = predict("2", "sold")
    assert result.exit_code == 0 and "now read differently" in result.stderr
    with pytest.raises(bench.InputError, match="is not the data"):
        predict("1-resumed", "sold")  # version 1 has no hash


@each_run
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace(b'"format_version":', b'"format_version":9'), "upgrade"),
        (lambda text: text.replace(b'"status":"ok"', b'"status":7', 1), r"damaged at line \d+"),
        (lambda text: text.replace(b'"dtype":', b'"later_key":', 1), "needs a newer fitbench"),
        (lambda text: text.replace(b"\n{", b"\n\xff\x00", 1), "damaged at line 2"),
        (lambda text: text.partition(b"\n")[2], "damaged at line 1"),
        (lambda text: text[:50], "no whole record"),
    ],
)
def test_a_damaged_or_newer_run_gets_a_clear_error(name, damage, message):
    records = Path(name, "records.jsonl")
    records.write_bytes(damage(records.read_bytes()))
    with pytest.raises(bench.InputError, match=message):
        bench.load(name)


def test_a_folder_of_runs_points_to_them():
    with pytest.raises(bench.InputError, match=r"is not a run.*did you mean"):
        bench.load(".")
