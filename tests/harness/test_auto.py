"""The default for a user's own table, on tables whose right answer is known."""

import json
from importlib.util import find_spec
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, r2_score

import bench
from backends.models import MODELS
from bench.records.store import load_run
from tests.harness.commands import command

QUIET = {"backend": "cpu", "quiet": True, "budget": "none"}
SCORES = ["model", "params", "pca", "rows", "splits", "status", "f1", "roc_auc", "threshold"]


def rare_events(rows, seed=0):
    """One in twenty is a fraud, and no row is more likely one than not."""
    rng = np.random.default_rng(seed)
    x = pd.DataFrame(rng.normal(size=(rows, 3)).round(3), columns=["a", "b", "c"])
    chance = 0.45 / (1 + np.exp(-3 * (x["a"] - 1.4)))
    return x.assign(fraud=np.where(rng.random(rows) < chance, "yes", "no"))


def advised(rows):
    return rows[rows["verdict"].fillna("").str.contains("recommended")]


def predicted(run, frame, *options):
    frame.to_csv("new.csv", index=False)
    out, err = command("predict", run, "new.csv", *options)
    return pd.read_csv(StringIO(out)).iloc[:, 0], err


@pytest.mark.slow
def test_every_family_is_measured_and_the_rare_class_is_found(here):
    rare_events(2500).to_csv("events.csv", index=False)
    out, _ = command(
        "run", "--data", "events.csv", "--target", "fraud", "--out", "run", "--budget", "none"
    )
    rows, words = bench.load("run"), " ".join(out.split())
    ok = rows[rows["status"] == "ok"]
    assert set(ok["model"]) == {name for name, model in MODELS.items() if not model.load_failure()}
    assert ok.query("model == 'svm'")["rows"].min() < 2500
    (pick,) = advised(rows).itertuples()
    assert (pick.rows, pick.splits) == (2500, 5)
    assert "Split: 5 folds" in words and f"of {pick.threshold:.3g}, a threshold" in words
    assert "## The race" in Path("run/report.md").read_text("utf-8")
    new = rare_events(4000, seed=1)
    labels, err = predicted("run", new)
    assert f"Using the recommended model: {pick.model}" in err
    assert f1_score(new["fraud"], labels, pos_label="yes") > 0.3  # 0 at a threshold of a half


@pytest.mark.slow
def test_a_shuffled_file_gets_the_same_scores(here):
    frame, options = rare_events(2400), {"target": "fraud", "models": "logistic,tree,knn", **QUIET}
    first = bench.run(data=frame, out="a", **options)
    second = bench.run(data=frame.sample(frac=1, random_state=0), out="b", **options)
    pd.testing.assert_frame_equal(first[SCORES], second[SCORES])
    other = bench.run(data=frame, out="c", seed=1, folds=3, metric="log_loss", **options)
    assert other["splits"].max() == 3 and not other["f1"].equals(first["f1"])
    finalists = other.query("splits == 3")
    assert "best" in finalists.loc[finalists["log_loss"].idxmin(), "verdict"]


def test_a_threshold_is_learnt_without_the_test_rows(here):
    def thresholds(frame, out):
        Path("suite.toml").write_text(
            'data = "adult"\ntarget = "fraud"\nthreshold = true\nsplit.column = "side"\n'
            '[[models]]\nname = "logistic"\n[[models]]\nname = "svm"'
        )
        rows = bench.run("suite.toml", data=frame, out=out, **QUIET).query("model != 'dummy'")
        return rows["threshold"].tolist(), rows["f1"].tolist()

    frame = rare_events(900).assign(side=["train", "train", "test"] * 300)
    other = frame.mask(frame["side"] == "test", rare_events(900, seed=1).assign(side="test"))
    (first, scores), (second, other_scores) = thresholds(frame, "a"), thresholds(other, "b")
    assert first == second and not np.isnan(first).any() and scores != other_scores


@pytest.mark.slow
def test_a_skewed_target_is_tried_in_its_logarithm(here):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(4000, 2)), columns=["a", "b"])
    x["price"] = np.exp(5 + 0.6 * x["a"] + 0.4 * x["b"] + rng.normal(0, 0.4, 4000))
    x[:1000].to_csv("prices.csv", index=False)
    rows = bench.run(data="prices.csv", target="price", models="ridge", out="run", **QUIET)
    assert advised(rows)["log_target"].tolist() == [True]
    prices, err = predicted("run", x[1000:], "--best")
    assert "Using the best model: ridge (alpha=3, log target)" in err
    assert prices.mean() == pytest.approx(x["price"][1000:].mean(), rel=0.03)  # else 8% short
    assert r2_score(x["price"][1000:], prices) > 0.6


@pytest.mark.slow
def test_weights_count_in_fits_scores_and_predictions(here):
    """The few heavy rows rise with x, and the many light ones fall."""
    rng = np.random.default_rng(0)
    x, is_heavy = rng.normal(size=600), np.arange(600) % 4 == 0
    y = np.where(is_heavy, x, -x) + rng.normal(0, 0.1, 600)
    pd.DataFrame({"x": x, "w": np.where(is_heavy, 3000, 10), "y": y}).to_csv("w.csv", index=False)
    options = {"data": "w.csv", "target": "y", **QUIET}
    weighing = ["ridge", "tree", *filter(find_spec, ["xgboost", "lightgbm", "catboost"])]
    entries = [
        {"name": name, "grid": {"n_estimators": 30, "learning_rate": 0.3}} for name in weighing[2:]
    ]
    # A small leaf may hold no heavy row.
    entries.append({"name": "tree", "grid": {"min_samples_leaf": 30}})
    rows = bench.run(weight="w", out="run", models=["ridge", "knn", *entries], folds=2, **options)
    best = rows.groupby("model").agg({"r2": "max", "note": "first"})
    assert (best["r2"][weighing] > 0.4).all() and best["r2"]["knn"] < 0
    assert "takes no weights" in best["note"]["knn"]
    assert predicted("run", pd.DataFrame({"x": [2.0]}))[0][0] == pytest.approx(2, abs=0.15)


@pytest.mark.slow
def test_subjects_that_repeat_earn_no_recommendation(here):
    rng = np.random.default_rng(0)
    patients = pd.DataFrame(rng.normal(size=(60, 3)), columns=["age", "height", "weight"])
    patients = patients.assign(patient_id=range(60), relapse=rng.choice(["no", "yes"], 60))
    visits = patients.loc[patients.index.repeat(10)].assign(pulse=rng.normal(size=600))
    visits.to_csv("visits.csv", index=False)
    options = {"data": "visits.csv", "target": "relapse", "models": "tree,knn", **QUIET}
    honest = bench.run(out="run", **options)
    assert honest["f1"].max() < 0.7 and advised(honest).empty
    assert "each patient_id on one side" in Path("run/report.md").read_text("utf-8").replace(
        "\\", ""
    )
    assert "best model, though none is recommended" in predicted("run", visits)[1]
    assert bench.run(out="mixed", group="none", **options)["f1"].max() > 0.8


@pytest.mark.slow
def test_a_date_that_matters_gives_a_second_headline_figure(here):
    rng = np.random.default_rng(0)
    days = pd.DataFrame({"day": pd.date_range("2020", periods=900), "x": rng.normal(size=900)})
    days = days.assign(price=rng.normal(size=900).cumsum()).sample(frac=1, random_state=0)
    bench.run(data=days, target="price", models="extra_trees,ridge", out="run", **QUIET)
    page = Path("run/report.md").read_text("utf-8")
    assert "Tested on later rows by day, it scores -" in page.replace("\\", "")
    (dataset,) = (run := load_run(Path("run"))).datasets
    assert {case.fold.phase for case in run.cases(dataset)} >= {"by_time"}


@pytest.mark.parametrize(("noise", "longest"), [(0, 150), (5, 40)])
@pytest.mark.slow
def test_a_race_tries_many_more_rounds_only_where_more_rounds_did_no_harm(here, noise, longest):
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "c"])
    x["y"] = x["a"] + x["b"] * x["c"] + noise * rng.normal(size=400)
    x.to_csv("rows.csv", index=False)
    Path("race.toml").write_text(
        'data = "rows.csv"\ntarget = "y"\nselect.race = true\ndiagnostics = false\n[[models]]\n'
        'name = "gradient_boosting"\ngrid = { n_estimators = [3, 40, 150], learning_rate = 0.7 }'
    )
    rows = bench.run("race.toml", **QUIET).query("model != 'dummy'")
    assert max(json.loads(params)["n_estimators"] for params in rows["params"]) == longest
