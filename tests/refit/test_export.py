"""What `export` writes, and the Python calls that refit."""

import ast
import io
import json
import pickle
import runpy
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from typer.testing import CliRunner

import bench
from bench.cli import app
from bench.records.machine import usable_cores
from bench.refit import predict
from bench.refit.bundle import bundled_source
from bench.refit.code import Writer
from bench.refit.folder import write_files
from tests.harness.conftest import here  # noqa: F401
from tests.harness.test_parity import plant  # noqa: F401
from tests.refit.making import ODD_LABEL, ODD_NAME, elsewhere, run

RNG = np.random.default_rng(0)
X = pd.DataFrame({"x": RNG.normal(size=90).round(3), "town": RNG.choice(["Ely", "Rye"], 90)})
IS_HIGH = (X["x"] + (X["town"] == "Ely") > 0.5).rename("y")
TABLE = X.assign(y=IS_HIGH.map({True: 10, False: 2}))
REBUILT = """
import os
table = {table}
answer = [joblib.load("out/model.joblib").predict(table)]
os.remove("out/model.joblib")
train("out")
again = pickle.loads(pickle.dumps(joblib.load("out/model.joblib")))
answer.append(again.predict(table))
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    TABLE.to_csv(folder / "train.csv", index=False)
    run(folder, data=folder / "train.csv", target="y", models="logistic,svm,tree")
    return folder / "run"


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_it_is_a_scikit_learn_estimator(trained):
    model = bench.fitted_model(trained, row=2, quiet=True)
    assert is_classifier(model) and model.classes_.tolist() == [2, 10]
    assert model.feature_names_in_.tolist() == ["x", "town"]
    chances = model.predict_proba(TABLE)
    assert (model.classes_[chances.argmax(axis=1)] == model.predict(X)).all()
    np.testing.assert_array_equal(model.predict(X.to_numpy()), model.predict(X))
    with pytest.raises(NotFittedError):
        clone(model).predict(X)
    np.testing.assert_array_equal(clone(model).fit(X, TABLE["y"]).predict_proba(X), chances)
    weak = clone(model).set_params(estimator__C=1e-6).fit(X, TABLE["y"])
    assert np.ptp(weak.predict_proba(X)[:, 0]) < 0.01
    copy = pickle.loads(pickle.dumps(model))
    assert cross_val_score(copy, X, TABLE["y"], cv=2, scoring="roc_auc").min() > 0.9
    with pytest.raises(ValueError, match="y has 7, which is not among"):
        clone(model).fit(X, TABLE["y"].replace(2, 7))
    with pytest.raises(ValueError, match="lacks the column 'town'"):
        copy.predict(X[["x"]])
    with pytest.warns(UserWarning, match="not seen in training"):
        copy.predict(X[:1].assign(town="Hull"))


def test_probabilities_follow_the_label(trained):
    file = trained.parent / "train.csv"
    written = pd.read_csv(
        io.StringIO(command("predict", trained, file, "--proba", "--row", 2).stdout)
    )
    assert written.columns.tolist() == ["y", "proba_2", "proba_10"]
    assert (written["y"] == np.where(written["proba_10"] > 0.5, 10, 2)).all()
    given = bench.predict(bench.load(trained).iloc[1], X[::-1], proba=True, quiet=True)
    pd.testing.assert_frame_equal(given, written[::-1])


def test_a_model_with_no_probabilities_names_one_before_reading_anything(trained):
    rows = bench.load(trained)
    svm = rows.index[rows["model"] == "svm"][0] + 1
    with pytest.raises(bench.InputError, match=r"svm gives no prob.* use --row") as refusal:
        bench.predict(trained, "absent.csv", row=svm, proba=True, data="absent.csv")
    named = int(str(refusal.value).split()[-1])
    assert rows["model"][named - 1] in ("logistic", "tree")
    assert not hasattr(bench.fitted_model(trained, row=svm, quiet=True), "predict_proba")


def test_export_replaces_only_its_own_unchanged_files(trained, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for row in (2, 2):
        assert "model.joblib" in command("export", trained, "--out", tmp_path, "--row", row).stdout
    assert "estimator = LogisticRegression(" in (tmp_path / "train.py").read_text()
    (tmp_path / "train.py").write_text("# edited")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(bench.InputError, match=r"already has a train\.py"):
        bench.export(trained, tmp_path)
    with pytest.raises(bench.InputError, match="is a file"):
        bench.export(trained, tmp_path / "notes.txt")
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failure_leaves_the_folder_as_it_was(tmp_path):
    files = {"a": b"2", "no/such/folder": b""}
    with pytest.raises(bench.InputError, match="cannot write"):
        write_files(tmp_path / "new" / "out", files)
    assert not list(tmp_path.iterdir())
    write_files(tmp_path, {"a": b"1", "b": b"1"})
    with pytest.raises(bench.InputError, match="cannot write"):
        write_files(tmp_path, files)
    assert (tmp_path / "a").read_bytes() == b"1" and len(list(tmp_path.iterdir())) == 3
    write_files(tmp_path, {"a": b"2"})
    assert not (tmp_path / "b").exists()


def titled(path, table):
    path.write_text("Survey of 2024,,\n\n" + table.to_csv(index=False), "utf-8")


def with_gap(path, table):
    path.write_text(
        table[:9].to_csv(index=False) + ",,\n" + table[9:].to_csv(index=False, header=False)
    )


FILES = {
    "titled.csv": (titled, "pd.read_csv('titled.csv', skiprows=2)", ["None", "high"]),
    "bare.csv": (
        lambda p, t: t.to_csv(p, index=False, header=False),
        "pd.read_csv('bare.csv', header=None)",
        [False, True],
    ),
    "gap.csv": (with_gap, "pd.read_csv('gap.csv').dropna()", [0.5, 1.5]),
    "indexed.tsv": (
        lambda p, t: t.to_csv(p, sep="\t"),
        "pd.read_csv('indexed.tsv', sep='\\t')",
        [-1, 1],
    ),
    "book.xlsx": (
        lambda p, t: t.to_excel(p, index=False),
        "pd.read_excel('book.xlsx')",
        [False, True],
    ),
    "typed.parquet": (lambda p, t: t.to_parquet(p), "pd.read_parquet('typed.parquet')", ["1", "2"]),
}


@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.slow) for name in FILES])
def test_each_form_of_file_is_rebuilt_and_keeps_its_labels_type(tmp_path, name):
    save, reading, labels = FILES[name]
    save(tmp_path / name, X.assign(y=IS_HIGH.map(dict(zip((False, True), labels, strict=True)))))
    results = run(tmp_path, data=tmp_path / name, target="3" if name == "bare.csv" else "y")
    bench.export(results, tmp_path / "out", row=2, quiet=True)
    assert (tmp_path / "out/training_rows.parquet").exists() == (name == "gap.csv")
    for predicted in elsewhere(REBUILT.format(table=reading), tmp_path):
        assert repr(predicted.tolist()) == repr([labels[high] for high in IS_HIGH])


@pytest.mark.slow
def test_a_frame_and_an_estimator_object(tmp_path, capsys):
    def own():
        columns = (OneHotEncoder(), ["town"]), (FunctionTransformer(lambda x: 9 * x), ["x"])
        return make_pipeline(make_column_transformer(*columns), LogisticRegression())

    table, estimator = X.assign(y=IS_HIGH), own()
    results = run(tmp_path, data=table, target="y", models=[estimator])
    row = results.index[results["model"] != "dummy"][0] + 1
    with pytest.raises(bench.InputError, match="estimator="):
        bench.fitted_model(tmp_path / "run", row=row, data=table)
    with pytest.raises(bench.InputError, match="data="):
        bench.fitted_model(tmp_path / "run", row=row, estimator=estimator)
    with pytest.raises(bench.InputError, match=r"in the run, not LogisticRegression\(\)"):
        bench.fitted_model(tmp_path / "run", row=row, data=table, estimator=LogisticRegression())
    expected = bench.predict(tmp_path / "run", X, row=row, data=table, estimator=estimator)["y"]
    assert expected.dtype == bool and (expected == IS_HIGH).mean() > 0.9

    bench.export(results, tmp_path / "out", row=row)
    assert "a copy of the training rows" in capsys.readouterr().err
    code = REBUILT.format(table="pd.read_parquet('out/training_rows.parquet')")
    for predicted in elsewhere(code, tmp_path):
        np.testing.assert_array_equal(predicted, expected)


@pytest.mark.slow
def test_a_model_from_a_gpu_is_refitted_and_scored_on_the_cpu(plant, monkeypatch):  # noqa: F811
    plant(cupy={})
    TABLE.assign(y=RNG.choice(2, 90)).to_csv("train.csv", index=False)
    suite = 'models = [{ name = "random_forest", grid = { n_estimators = 3 } }]'
    options = {"data": "train.csv", "target": "y", "folds": 2, "seed": 5}  # planted ones use seed 0
    gpu, cpu = (run(".", suite, backend=b, out=b, **options).iloc[1] for b in ("gpu", "cpu"))
    assert gpu["engine"] == "cupy" and gpu["f1"] != cpu["f1"]
    fits = Path("fits").read_text()
    told = command("export", "gpu", "--out", "out", "--row", 2).stderr
    assert "chosen on cupy (GPU), and is refitted on sklearn (CPU)" in told
    assert f"is {cpu['f1']:.4g}; it was {gpu['f1']:.4g} on cupy" in told
    assert Path("fits").read_text() == fits
    exported = joblib.load("out/model.joblib").predict_proba(X)
    on_cpu, on_gpu = (
        bench.predict("gpu", X, row=2, proba=True, backend=b).iloc[:, 1:] for b in ("cpu", None)
    )
    assert np.array_equal(exported, on_cpu) and not np.array_equal(exported, on_gpu)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Two targets, in a file in the user's home whose cells pandas takes for missing."""
    home, row = tmp_path_factory.mktemp("home"), np.arange(90)
    TABLE.assign(
        town=X["town"].mask(row < 4, "NA"),  # only in rows that have no target
        shed=np.where(IS_HIGH, "None", np.where(row % 5, "Wood", "?")),
        y=TABLE["y"].astype(str).mask(row < 4, ""),
        z=row % 2,
    ).to_csv(home / "train.csv", index=False, sep=";")
    suite = 'models = [{ name = "logistic" }, { name = "knn" }]'
    run(home, suite, data=home / "train.csv", target=["y", "z"])
    return home


@pytest.mark.filterwarnings("ignore:in the column")
def test_cells_that_pandas_takes_for_missing_change_no_prediction(awkward):
    file, folder = awkward / "train.csv", awkward / "run"
    expected = bench.predict(folder, file, row=3, proba=True, quiet=True).iloc[:, 1:]
    model, frame = bench.fitted_model(folder, row=3, quiet=True), pd.read_csv(file, sep=";")
    np.testing.assert_array_equal(model.predict_proba(frame), expected)


def test_a_row_of_another_data_set_is_refused(awkward):
    with pytest.raises(bench.InputError, match=r"row 2 is of --experiment \S+ --target y"):
        bench.fitted_model(awkward / "run", row=2, target="z")


def test_an_export_names_no_home_and_says_what_it_holds(awkward, tmp_path, monkeypatch, capsys):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(awkward))
    bench.export(awkward / "run", tmp_path, row=2)
    told = capsys.readouterr().err
    assert "holds training rows" in told and '.predict(pd.read_csv(FILE, sep=";"))' in told
    assert not any(str(awkward).encode() in path.read_bytes() for path in tmp_path.iterdir())

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "argv", ["train.py"])
    try:
        rebuilt = runpy.run_path(str(tmp_path / "train.py"), run_name="__main__")["model"]
        assert rebuilt.estimator_.n_samples_fit_ == 86
        sys.argv.append("moved.csv")
        with pytest.raises(SystemExit, match=r"moved\.csv is not there"):
            runpy.run_path(str(tmp_path / "train.py"), run_name="__main__")
    finally:
        del sys.modules["columns"], sys.modules["table_model"]


def test_quiet_prints_no_note(trained, capsys):
    new = X[:1].assign(town="Hull")
    bench.predict(trained, new, row=2, quiet=True)
    assert capsys.readouterr() == ("", "")
    bench.predict(trained, new, row=2)
    assert "not seen in training" in capsys.readouterr().err


def test_a_late_failure_leaves_no_output(trained, monkeypatch):
    answers = [np.zeros(10, int)]  # for the first batch only
    monkeypatch.setattr(predict, "BATCH_CELLS", 20)
    monkeypatch.setattr(LogisticRegression, "predict", lambda *_: answers.pop())
    result = command("predict", trained, trained.parent / "train.csv", "--row", 2)
    assert not answers
    assert "cannot predict these rows" in str(result.exception) and result.stdout == ""


@pytest.mark.slow
@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_a_row_keeps_its_count_of_threads(tmp_path):
    suite = 'models = [{ name = "random_forest", grid = { n_estimators = 2 } }]'
    results = run(tmp_path, suite, data=TABLE, target="y", threads=[1, 2])
    for _, row in results[1:].iterrows():
        assert (bench.fitted_model(row, quiet=True).estimator.n_jobs or 1) == row["threads"]


def test_text_stays_text_in_code():
    value = {ODD_NAME: [ODD_LABEL, "'", '"', "\u2028\r\0", json.dumps("é")] * 3, "a": (1,)}
    assert ast.literal_eval(Writer().line("", value)) == value


def test_the_code_that_travels_imports_only_the_usual_libraries():
    nodes = ast.walk(ast.parse(bundled_source()))
    imports = (node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom))
    modules = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
    usual = {"numpy", "pandas", "pyarrow", "scipy", "sklearn", "threadpoolctl"}
    assert modules - sys.stdlib_module_names == usual
