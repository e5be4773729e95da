"""Histogram boosting, extra trees and the boosters, each beside a plain script on its library."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

import bench
from backends.interface import Request, Shape
from backends.models import MODELS
from bench.records.store import load_run
from bench.refit.predict import PredictOptions, predict
from tests.harness.commands import QUIET, write_suite
from tests.real_rows import adult_frame

BOOSTERS = ["xgboost", "lightgbm", "catboost"]
pytestmark = pytest.mark.skipif(
    not all(map(find_spec, BOOSTERS)), reason="it needs the boosters extra"
)
PLAIN = {
    "hist_gradient_boosting": ("sklearn.ensemble:HistGradientBoostingClassifier", {}),
    "xgboost": ("xgboost:XGBClassifier", {"enable_categorical": True, "n_jobs": 1}),
    "lightgbm": ("lightgbm:LGBMClassifier", {"verbose": -1, "n_jobs": 1}),
    "catboost": (
        "catboost:CatBoostClassifier",
        {"verbose": False, "allow_writing_files": False, "thread_count": 1},
    ),
}
GRIDS = {
    "hist_gradient_boosting": [{"max_iter": [4, 12], "max_features": [1.0, 0.5]}],
    "xgboost": [
        {"n_estimators": [4, 12], "subsample": 0.7},
        {"n_estimators": [4, 12], "booster": "dart", "rate_drop": 0.5},
    ],
    "lightgbm": [
        {"num_iterations": [8, 20], "colsample_bytree": 0.5},
        {"n_estimators": [8, 20], "boosting": "dart"},
    ],
    "catboost": [
        {"iterations": [4, 12, 200, 210], "learning_rate": 0.3, "depth": 2},
        {"iterations": [4, 12]},
    ],
}
SHARED = {"hist_gradient_boosting": 2, "xgboost": 1, "lightgbm": 1, "catboost": 2}


def run(frame, models, out, **options):
    options = {"backend": "cpu", "jobs": 1, "quiet": True, "target": "y", **options}
    rows = bench.run("quick", data=frame, models=models, out=out, **options)
    return rows[rows["model"] != "dummy"]


@pytest.fixture(scope="module")
def adult(tmp_path_factory):
    """Numbers and categories with missing values; no level is so rare that training lacks it."""
    frame = adult_frame().head(900).replace("?", np.nan).rename(columns={"income": "y"})
    frame = frame[["age", "capital-gain", "relationship", "sex", "workclass", "y"]]
    frame = frame[~frame["workclass"].isin(["Without-pay", "Never-worked"])].reset_index(drop=True)
    frame["age"] = frame["age"].where(frame.index % 7 > 0)
    folder = tmp_path_factory.mktemp("boosters")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        rows = run(frame, [{"name": name, "grid": grid} for name, grid in GRIDS.items()], "run")
    return frame, rows, folder


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", GRIDS)
def test_each_row_is_a_plain_scripts_separate_fit(adult, name):
    frame, rows, _ = adult
    x, y = frame.drop(columns="y"), (frame["y"] == ">50K").astype(int)
    words = list(x.select_dtypes(exclude="number"))
    if name == "catboost":
        x = x.fillna(dict.fromkeys(words, "?"))
    x = x.astype(dict.fromkeys(words, "category"))
    train, test, y_train, y_test = train_test_split(x, y, test_size=0.3, random_state=0, stratify=y)
    path, quiet = PLAIN[name]
    ours = rows[rows["model"] == name]
    for row in ours.itertuples():
        model = resolve_name(path)(random_state=0, **quiet, **json.loads(row.params))
        model.fit(train, y_train, **({"cat_features": words} if name == "catboost" else {}))
        assert row.f1 == pytest.approx(f1_score(y_test, model.predict(test), average="macro")), row
    assert ours["note"].str.contains("rounds of one fit|warm start").sum() == SHARED[name]


def test_a_row_names_its_library_and_its_input_and_nothing_else_is_written(adult):
    _, rows, folder = adult
    assert set(rows["engine"]) == {"sklearn", *BOOSTERS}
    assert set(rows["pca"]) == {"none"}
    assert rows["note"].str.contains("its own categories, its own missing values, no scaling").all()
    assert os.listdir(folder) == ["run"]
    assert load_run(folder / "run").versions.keys() >= set(BOOSTERS)


def test_a_checkpoint_of_one_fit_takes_less_time_than_the_whole(adult):
    rows = adult[1].query("model == 'xgboost' and params.str.contains('subsample')")
    times = {json.loads(row.params)["n_estimators"]: row.fit_s for row in rows.itertuples()}
    assert 0 < times[4] < times[12]


def awkward(rows, seed):
    """Thousands of levels, names that the libraries refuse, and a class of one row."""
    random = np.random.default_rng(seed)
    shop = np.minimum(random.zipf(1.15, rows), random.integers(5, 9_000, rows))
    size = np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows))
    frame = pd.DataFrame({'shop [<"é">]': [f"店 {n}" for n in shop], "a,b:{": size})
    frame["once"] = np.where(frame.index == 5, 1.5, np.where(frame.index == 6, 2.5, np.nan))
    frame["y"] = np.where(np.isnan(size) ^ np.isin(shop, [1, 3]), "yes", "no")
    frame.loc[0, "y"] = "maybe"
    return frame


FEW_ROUNDS = [
    {"name": "hist_gradient_boosting", "grid": {"max_iter": 15}, "pca": ["none"]},
    {"name": "extra_trees", "grid": {"n_estimators": 15}, "pca": ["none"]},
    *({"name": name, "grid": {"n_estimators": 25, "learning_rate": 0.3}} for name in BOOSTERS),
]


@pytest.mark.slow
def test_rare_unseen_and_countless_levels(here):
    frame, new = awkward(15_000, 0), awkward(500, 1).drop(index=0)
    assert frame.iloc[:, 0].nunique() > 2_000
    rows = run(frame, FEW_ROUNDS, "run", types={"once": "number"})
    assert len(rows) == 5 and (rows["accuracy"] > 0.97).all(), rows[["model", "note", "accuracy"]]
    assert "reg_lambda=1.0, since" in rows.set_index("model").loc["lightgbm", "note"]
    for row in rows.index:
        options = PredictOptions(row=row + 1, data=frame)
        predicted = predict(load_run(Path("run")), new, options, QUIET)["y"]
        assert (predicted.to_numpy() == new["y"].to_numpy()).mean() > 0.97


def test_fewer_bins_than_levels(here):
    frame = adult_frame().head(300).rename(columns={"income": "y"})
    rows = run(frame, [{"name": "hist_gradient_boosting", "grid": {"max_bins": [3, 255]}}], "run")
    assert rows["status"].tolist() == ["ok", "ok"]


@pytest.mark.slow
def test_text_and_a_numeric_target(here):
    random = np.random.default_rng(0)
    words = random.choice([f"w{n}x" for n in range(30)], (400, 8))
    frame = pd.DataFrame({"note": list(map(" ".join, words)), "size": random.normal(size=400)})
    frame["y"] = (words == "w3x").any(axis=1) * 10 + frame["size"]
    frame.loc[::9, "size"] = np.nan
    rows = run(frame, FEW_ROUNDS, "run")
    assert len(rows) == 5 and (rows["r2"] > 0.8).all(), rows[["model", "note", "r2"]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", BOOSTERS)
def test_early_stopping_holds_back_a_tenth_of_the_training_rows(name, monkeypatch):
    x = np.random.default_rng(0).normal(size=(301, 2))
    y = np.r_[2, np.arange(300) % 2]  # noise, and a class of one row
    params = {"n_estimators": 300, "learning_rate": 0.5, "early_stopping_rounds": 3}
    request = Request(MODELS[name], "classification", params, Shape(301, 2, 3))
    booster, seen, rounds = MODELS[name].template("classification")(request), [], []
    fit = booster._fit
    monkeypatch.setattr(booster, "_fit", lambda *given: (seen.extend(given), fit(*given)))
    booster.fit(x, y, lambda: rounds.append(1))
    fitted, labels, (held, _), *_ = seen
    assert (len(fitted), len(held), set(labels)) == (271, 30, {0, 1, 2})
    assert sorted([*fitted[:, 0], *held[:, 0]]) == sorted(x[:, 0])
    assert 3 < len(rounds) < 50


@pytest.mark.parametrize(
    ("name", "grid", "message"),
    [
        ("xgboost", "max_dept = 3", "'max_dept' of xgboost; did you mean 'max_depth'"),
        ("xgboost", "class_weight = 'balanced'", "'class_weight' of xgboost"),
        ("lightgbm", "num_leafs = 3", "'num_leafs' of lightgbm; did you mean 'num_leaves'"),
        *(
            pytest.param(*each, marks=pytest.mark.slow)
            for each in [
                ("xgboost", "max_depth = [3, -2]", "xgboost refuses {'max_depth': -2}"),
                ("xgboost", "device = 'cuda'", "follows --backend"),
                ("lightgbm", "max_features = 0.5", "'max_features' of lightgbm"),
                ("catboost", "class_weight = 'balanced'", "did you mean 'class_weights'"),
                ("catboost", "auto_class_weights = 'yes'", "catboost refuses"),
                ("lightgbm", "num_leaves = 0", "lightgbm refuses"),
                ("lightgbm", "n_estimators = 0.5", "a whole number from 1"),
                ("catboost", "dept = 3", "'dept' of catboost; did you mean 'depth'"),
                ("catboost", "depth = 30", "Maximum tree depth is 16"),
                ("catboost", "task_type = 'GPU'", "follows --backend"),
            ]
        ),
    ],
)
def test_a_wrong_parameter_is_refused_before_any_work(here, name, grid, message):
    suite = write_suite(f'[[models]]\nname = "{name}"\ngrid = {{ {grid} }}')
    with pytest.raises(bench.InputError, match=message):
        bench.run(suite, backend="cpu", jobs=1, out="run", quiet=True)
    assert not Path("run").exists()


@pytest.mark.slow
def test_settings_that_refer_to_the_real_columns_or_classes_reach_the_fit(here):
    x = np.random.default_rng(0).normal(size=(200, 5))
    frame = pd.DataFrame(x, columns=list("abcde")).assign(y=np.where(x[:, 4] > 0, "up", "down"))
    against = [0, 0, 0, 0, -1]
    grids = [
        ("xgboost", {"monotone_constraints": [against]}),
        ("lightgbm", {"mc": [against], "class_weight": {"up": 2}}),
        ("catboost", {"monotone_constraints": [against], "class_weights": [[1, 2]]}),
    ]
    models = [{"name": name, "grid": grid | {"n_estimators": 10}} for name, grid in grids]
    rows = run(frame, models, "run")
    assert (rows["status"] == "ok").all() and (rows["accuracy"] < 0.75).all(), rows["note"]


def test_a_library_that_will_not_load_is_a_skipped_row_with_the_remedy(here):
    Path("broken").mkdir()
    Path("broken/lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open it')")
    sys.path.insert(0, str(here / "broken"))
    suite = write_suite('[[models]]\nname = "lightgbm"\ngrid = { num_leaves = 4 }')
    row = bench.run(suite, backend="cpu", jobs=1, quiet=True).query("model != 'dummy'").iloc[0]
    assert row["status"] == "skipped"
    assert "lightgbm does not load (libgomp" in row["note"] and "libgomp1" in row["note"]


def test_a_missing_library_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert MODELS["xgboost"].load_failure().startswith("xgboost is not installed (pip install")
