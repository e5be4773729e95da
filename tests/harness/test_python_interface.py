import inspect
import pickle
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import bench
from bench import cli
from bench.api.inputs import inputs_of
from bench.options import Options
from bench.records.store import load_run
from bench.runner.resolve import resolve_suite
from tests.harness.commands import ENVIRONMENT, command, results, write_suite
from tests.stats.made_up_runs import MadeUpRun

SCRIPT = """
import bench
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB

class Mine(GaussianNB):
    pass

print("started")
frame = load_wine(as_frame=True).frame
rows = bench.run(data=frame, target="target", models=[Mine], pca="none", out="run", quiet=True)
print(rows.set_index("model")["accuracy"]["__main__:Mine"] > 0.9)
"""


def iris():
    data = load_iris(as_frame=True)
    return data.data.assign(species=data.target_names[data.target])


def test_a_frame_and_estimator_objects(here):
    suite = write_suite('scale = "none"\nsplit = { folds = 3 }\n[[models]]\nname = "tree"')
    boosting = HistGradientBoostingClassifier(max_iter=5)
    models = ["tree", boosting, {"name": SVC(kernel="poly"), "grid": {"C": np.array([0.01, 1])}}]
    options = {"data": iris(), "target": "species", "models": models, "backend": "cpu"}
    first = bench.run(suite, **options, out="a", quiet=True)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    x, y = load_iris(return_X_y=True)
    expected = [
        cross_val_score(model, x.astype(np.float32), y, cv=folds).mean()
        for model in (boosting, SVC(kernel="poly", C=0.01), SVC(kernel="poly"))
    ]
    assert first["accuracy"][:3].tolist() == pytest.approx(expected)
    assert not hasattr(boosting, "classes_")
    assert bench.load("a").equals(first)
    compared = bench.compare(first, "a", fail_if_worse=0.01)
    assert (len(compared), compared.attrs["tripped"]) == (len(first), [])


def test_the_command_the_options_and_the_keywords_are_in_step():
    def defaults(function):
        return {name: p.default for name, p in inspect.signature(function).parameters.items()}

    keywords = defaults(bench.run)
    for only_in_python in ("X", "y", "quiet", "misspelt"):
        del keywords[only_in_python]
    assert keywords == defaults(cli.run) == {each.name: each.default for each in fields(Options)}
    assert defaults(bench.render) == defaults(cli.report) | {"quiet": False}
    with pytest.raises(bench.InputError, match="unknown option 'modles'; did you mean 'models'"):
        bench.run(modles="tree")


def test_a_dict_is_the_suite_that_its_file_would_be(here):
    iris().to_csv("iris.csv", index=False)
    text = 'split = { folds = 2 }\n[[models]]\nname = "tree"\ngrid = { max_depth = [1, 2] }'
    suite = {
        "data": Path("iris.csv"),
        "target": "species",
        "split": {"folds": np.int64(2)},
        "models": [{"name": "tree", "grid": {"max_depth": range(1, 3)}}],
    }
    file = write_suite(text, data='data = "iris.csv"\ntarget = "species"\n')
    assert resolve_suite(Options(suite=suite)).suite == resolve_suite(Options(suite=file)).suite


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ({}, "in the suite: .*missing required field `data`"),
        ({"data": "adult", "target": "income", "modles": []}, "did you mean 'models'"),
        ({"data": "adult", "target": "income", "models": [object()]}, "no fit and predict"),
        ({"data": "adult", "target": "income", "title": object()}, "title cannot hold"),
        (pd.DataFrame({"a": [1]}), "not a DataFrame; pass a table as data="),
    ],
)
def test_a_bad_suite_from_python_is_refused(suite, message):
    with pytest.raises(bench.InputError, match=message):
        resolve_suite(Options(suite=suite))


def test_the_inputs_follow_the_results_and_are_never_written(here):
    data, model = iris().assign(**{"petal width (cm)": lambda rows: rows.index + 0.123}), SVC(C=2)
    suite = {"data": data, "target": "species", "models": {"mine": model}, "diagnostics": False}
    rows = bench.run(suite, out="run", backend="cpu", jobs=1, quiet=True)
    del data["species"]
    model.set_params(C=3)
    name = load_run(Path("run")).model_name("mine")
    for made in (rows, rows[:1].copy(), pd.concat([rows[:1], rows[1:]]), bench.load(rows)):
        assert inputs_of(made).data is inputs_of(rows).data
        assert (inputs_of(made).data.shape, inputs_of(made).estimators[name].C) == ((150, 5), 2)
    plain = bench.load("run")
    assert (type(rows), rows.attrs) == (pd.DataFrame, plain.attrs)
    assert (inputs_of(plain).data, inputs_of("run").estimators) == (None, {})
    assert b"bench.api" not in (pickled := pickle.dumps(rows))
    assert b"petal" not in pickled
    assert rows.drop(columns="pca").to_parquet() == plain.drop(columns="pca").to_parquet()


def test_a_dicts_tables_may_be_frames_or_paths_and_each_is_refitted(here):
    iris = load_iris(as_frame=True).frame
    iris.to_csv("file.csv", index=False)
    tables = [Path("file.csv"), iris.assign(target=iris.target + 10), {"data": iris, "name": "a"}]
    suite = {"tables": tables, "target": "target", "models": ["tree"], "diagnostics": False}
    found = bench.run(suite, backend="cpu", jobs=1, out="run", quiet=True)
    for name, label in {"file": 0, "table 2": 10, "a": 0}.items():
        model = bench.fitted_model(found, experiment=name, quiet=True)
        assert model.predict(iris[:1]).tolist() == [label]
    assert found[:1].attrs["ranks"][0] is found.attrs["ranks"][0]  # a copy would slow each step
    with pytest.raises(bench.InputError, match="table 1 has no data"):
        bench.run({"tables": [{"target": "y"}]})


def test_a_run_on_arrays_predicts_arrays(here, capsys):
    x, y = load_iris(return_X_y=True)
    x = np.c_[np.ones(150), x]  # a column that the run leaves out
    model = make_pipeline(StandardScaler(), SVC(C=0.05)).fit(x, y)
    suite = {"models": [model], "scale": "none", "diagnostics": False}
    groups = np.arange(150) // 2
    rows = bench.run(suite, X=x, y=y, group=groups, backend="cpu", jobs=1, quiet=True)
    expected = model.predict(x).tolist()
    model.set_params(svc__C=100)
    assert bench.predict(rows, x, quiet=True)["target"].tolist() == expected
    assert bench.fitted_model(rows, quiet=True).predict(x).tolist() == expected
    assert capsys.readouterr() == ("", "")


def test_render_asks_a_stored_run_another_question(tmp_path, capsys):
    folder = MadeUpRun(tmp_path / "run").add("knn").add("svm", fit_s=(5.0,)).save().folder
    page = bench.render(bench.load(folder), rank_by="accuracy", max_fit=2)
    assert page == folder / "report.md"
    for text in (page.read_text("utf-8"), capsys.readouterr().out):
        assert "Budget: 2" in text
        assert "Accuracy" in text
    bench.render(folder, quiet=True)
    assert ("Budget" in page.read_text("utf-8"), capsys.readouterr().out) == (False, "")


@pytest.mark.slow
def test_a_script_needs_no_main_guard(here):
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], env=ENVIRONMENT, capture_output=True)
    assert done.stdout.split() == [b"started", b"True"], done.stderr


@pytest.mark.slow
def test_own_file_from_run_to_predictions(here):
    frame = iris().replace({"setosa": "=SUM(A1)"})
    frame.to_csv("flowers.csv", index_label="id")
    own = ("--data", "flowers.csv", "--target", "Species", "--models", "logistic,unruly:Unruly")
    command("run", "--suite", "quick", *own, "--out", "run", "--backend", "cpu")
    rows = results("run")
    assert set(rows["status"][rows["pca"] == "8"]) == {"skipped"}
    assert set(rows["status"][rows["pca"] != "8"]) == {"ok"}
    assert str(here) not in Path("run/records.jsonl").read_text("utf-8")

    frame.iloc[[140, 0, 60], 3::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    out, _ = command("predict", "run", "new.csv")
    assert out.split() == ["species", "virginica", "'=SUM(A1)", "versicolor"]

    Path("unruly.py").write_text("open('imported', 'w')")
    command("report", "run")
    command("compare", "run", "run", "--out", "comparison")
    assert not Path("imported").exists()

    frame[1:].to_csv("flowers.csv", index_label="id")
    assert "not the data" in command("predict", "run", "new.csv", status=2)[1]


@pytest.mark.slow
def test_an_svm_that_would_take_hours_is_skipped_unless_named(here):
    suite = write_suite('timeout = 1\n[[models]]\nname = "svm"')
    chance = np.random.default_rng(0)
    noise = pd.DataFrame({"x": chance.random(72_000), "y": chance.choice(["a", "b"], 72_000)})
    options = {"data": noise, "target": "y", "backend": "cpu", "quiet": True}
    skipped = bench.run(suite, **options, out="a").set_index("model").loc["svm"]
    assert (skipped["status"], "--models svm" in skipped["note"]) == ("skipped", True)
    assert bench.run(suite, **options, out="b", models="svm")["status"].tolist() == [
        "ok",
        "timeout",
    ]
