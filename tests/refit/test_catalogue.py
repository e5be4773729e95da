"""Every model, on every kind of column: the run, `predict`, model.joblib and train.py agree."""

import numpy as np
import pandas as pd
import pytest

import bench
from backends.models import MODELS
from bench.records.machine import usable_cores
from bench.records.store import load_run
from bench.refit.choice import listed_results
from bench.refit.fitting import Refit
from bench.refit.on_cpu import cpu_scores
from bench.refit.stored import training_data
from bench.runner.platform import find_platform
from bench.workers.inline import InlineExecutor
from tests.refit.making import CSV, elsewhere, messy, run

FEW = "grid = { n_estimators = 5 }"
SETTINGS = {
    **dict.fromkeys(("random_forest", "extra_trees", "gradient_boosting"), FEW),
    **dict.fromkeys(("xgboost", "lightgbm", "catboost"), FEW),
    **dict.fromkeys(("multinomial_nb", "complement_nb"), 'scale = "rank"'),
    "hist_gradient_boosting": "grid = { max_iter = 5, max_bins = 20 }",
    "mlp": "grid = { max_iter = 10, hidden_layer_sizes = [[8]] }",
    "lasso": "grid = { alpha = 0.01 }",
}
EARLY = "grid = { n_estimators = 20, early_stopping_rounds = 2, learning_rate = 0.9 }"
INSTALLED = [name for name, model in MODELS.items() if not model.load_failure()]
REGRESSORS = [name for name in INSTALLED if MODELS[name].regressor]
HOLDOUT = "[select.holdout]\nseeds = [3]\n"


def entries(names, settings=""):
    return "".join(f'[[models]]\nname = "{n}"\n{settings or SETTINGS.get(n, "")}\n' for n in names)


CLASSES = f'threshold = true\nweight = "weight"\nmixture_components = 2\n{HOLDOUT}'
INPUTS = (
    entries(["logistic"], 'pca = [3]\nmissing = "mixture"')
    + entries(["svm"], 'missing = "drop"\ngrid = { class_weight = { yes = 3 } }')
    + entries(["hist_gradient_boosting"])
)
BOOSTERS = entries([name for name in INSTALLED if MODELS[name].library], EARLY)
LOGARITHM = "log_target = true\n[clean]\nmultiply_target = 2\nz_score = 5\n"


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


SUITES = {
    "inputs": ("churn", CLASSES + INPUTS),
    "logarithm": slow("bill", LOGARITHM + entries(["svm"])),
    "classes": slow("churn", CLASSES + entries(INSTALLED) + BOOSTERS),
    "numbers": slow("bill", 'weight = "weight"\n' + entries(REGRESSORS) + BOOSTERS),
    "logarithms": slow("bill", LOGARITHM + entries(["linear", "hist_gradient_boosting"])),
    "text": slow("city", entries(INSTALLED) + entries(["knn"], "pca = [4]")),
}
ANSWERS = """
def answers(folder):
    model = joblib.load(f"{folder}/model.joblib")
    return model.predict(new), hasattr(model, "predict_proba") and model.predict_proba(new)

new = pd.read_csv("new.csv", sep=";", encoding="cp1252")
answer = []
for folder in FOLDERS:
    model = joblib.load(f"{folder}/model.joblib")
    alone = [model.predict(new.iloc[[row]][model.feature_names_in_])[0] for row in range(2)]
    exported = answers(folder)
    __import__("os").remove(f"{folder}/model.joblib")
    train(folder)
    answer.append((exported, answers(folder), np.array(alone)))
"""


def assert_same(found, expected):
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-5)  # float32, in batches of any size
    else:
        assert list(found) == list(expected)


@pytest.mark.parametrize(("target", "suite"), SUITES.values(), ids=SUITES)
def test_they_agree(tmp_path, target, suite):
    messy(text=target == "city").to_csv(tmp_path / "train.csv", index=False, **CSV)
    messy(40, 1, text=True).to_csv(tmp_path / "new.csv", index=False, **CSV)
    drop = [name for name in ("churn", "bill") if name != target]
    results = run(tmp_path, suite, data=tmp_path / "train.csv", target=target, drop=drop)
    assert set(results["status"]) == {"ok"}, results[["model", "note"]]
    assert results["log_target"].any() if "log_target" in suite else True
    rows, stored = range(1, len(results) + 1), load_run(tmp_path / "run")
    folders = [str(bench.export(results, tmp_path / str(n), row=n, quiet=True)) for n in rows]
    assert not list(tmp_path.glob("*/*.parquet"))
    answers = elsewhere(ANSWERS.replace("FOLDERS", repr(folders)), tmp_path)
    platform = find_platform("cpu", InlineExecutor(usable_cores()))
    data = training_data(stored, *stored.datasets, None, platform, print)

    for row, result, (exported, rebuilt, alone) in zip(
        rows, listed_results(stored), answers, strict=True
    ):
        print(result.config)
        proba = exported[1] is not False
        predicted = bench.predict(results, tmp_path / "new.csv", row=row, proba=proba, quiet=True)
        np.testing.assert_array_equal(exported[0], predicted[target])
        np.testing.assert_array_equal(rebuilt[0], exported[0])
        np.testing.assert_array_equal(rebuilt[1], exported[1])
        assert_same(alone, exported[0][:2])
        if proba:
            np.testing.assert_array_equal(exported[1], predicted.iloc[:, 1:])
        # On the run's own split, it is the model that the run scored.
        refit = Refit(data, result.config, MODELS[result.config.model], platform)
        scores, (case,) = cpu_scores(refit, result.cases[0]), result.cases
        assert scores == pytest.approx({name: case.scores[name] for name in scores}, rel=1e-6)

    # From the cells of some rows, it makes the features that the run made of them.
    some = np.arange(0, len(data.dataset.table.y), 3)
    features = refit.unfitted(0, None).read(*refit.fit_arguments(some))[0]
    expected = data.dataset.table.features.take(some).reset_index(drop=True)
    pd.testing.assert_frame_equal(features, expected, check_categorical=False)
