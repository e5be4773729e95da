import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

import bench
from tests.harness.commands import ENVIRONMENT, command, results, write_suite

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


def test_a_script_needs_no_main_guard(here):
    Path("script.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "script.py"], env=ENVIRONMENT, capture_output=True)
    assert done.stdout.split() == [b"started", b"True"], done.stderr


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
