"""What an estimator is given as its target."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

import bench
from bench.records.store import load_run
from bench.stats import summary
from tests.harness.commands import write_suite

X = np.random.default_rng(0).normal(size=300)


def run(y, folder, models):
    frame = pd.DataFrame({"x": X, "y": y})
    options = {"models": models, "pca": "none", "backend": "cpu", "jobs": 1}
    rows = bench.run("quick", data=frame, target="y", **options, out=folder, quiet=True)
    return rows.set_index("model")


def test_a_timestamp_keeps_its_detail_and_the_svm_gets_a_standard_target(tmp_path):
    y = 1.7e9 + 30 * X
    rows = run(y, tmp_path, ["linear", {"name": "svm", "grid": {}}])
    assert rows["r2"]["linear"] > 0.999999
    assert "centred" in rows["note"]["linear"]
    train, test, y_train, y_test = train_test_split(X[:, None], y, test_size=0.3, random_state=0)
    scaler = StandardScaler().fit(train)
    svm = TransformedTargetRegressor(SVR(), transformer=StandardScaler())
    expected = svm.fit(scaler.transform(train), y_train).score(scaler.transform(test), y_test)
    assert rows["r2"]["svm"] == pytest.approx(expected, abs=1e-3)


def test_class_weights_go_by_label(tmp_path):
    y = np.random.default_rng(1).choice([1, 2], len(X))
    rows = run(
        y, tmp_path, [{"name": "logistic", "grid": {"class_weight": [{1: 1000}, {2: 1000}]}}]
    )
    assert rows["positive_recall"]["logistic"].tolist() == [0, 1]


def test_a_trees_picture_is_in_the_targets_own_units(tmp_path):
    suite = write_suite('plots = ["tree"]\nmodels = [{ name = "tree" }]', tmp_path / "s.toml")
    frame = pd.DataFrame({"x": X, "y": 1.7e9 + 30 * X})
    bench.run(suite, data=frame, target="y", backend="cpu", out=tmp_path, quiet=True)
    stored = load_run(tmp_path)
    (detail,) = summary.diagnostics(stored, *stored.datasets).values()
    assert detail.tree.value[0] == pytest.approx(1.7e9, abs=30)
