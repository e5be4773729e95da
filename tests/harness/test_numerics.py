"""Tables on which a model's arithmetic, and not the model, could decide its score."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import linear_model
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

import bench
from backends.least_squares import LinearRegressionWithCut
from bench.dataset.build import build_table
from bench.measure.trial import Trial
from bench.metrics import score
from bench.preprocess.pipeline import PrepareJob, prepare_fold
from bench.preprocess.precision import merges_values
from bench.read.sources import read_source
from bench.records.schema import Fold
from bench.runner.datasets import Dataset
from bench.suite.load import convert
from bench.workers.tasks import Keep
from tests.harness.commands import write_suite
from tests.harness.inputs import CPU, setup_of


def scored(frame, model, grid=None, **keys):
    """Its configuration and score on one split, through a run's own steps."""
    written = {"data": "x", "target": "y", "models": [{"name": model, "grid": grid or {}}]}
    experiment = convert(written | {"keep": list(frame.columns[:-1])} | keys, "test")
    dataset = Dataset(experiment, build_table(read_source(frame), experiment, "y"))
    config = next(dataset.configs(len(frame)))
    job = PrepareJob(experiment, Fold(), experiment.preprocessing(config.scale), [], CPU)
    fold = next(e.value for e in prepare_fold(dataset.table, job, 1) if isinstance(e, Keep))
    trial = Trial(fold.matrices, config, 0, setup_of(model), 1)
    fitted = trial.estimator().fit(trial.x_train, trial.target.values)
    classes = len(dataset.table.info.classes)
    scores, _ = score(fold.y_test, trial.predict(fitted, trial.x_test), classes, None)
    return config, scores["f1" if classes else "r2"]


def houses(rows=600):
    """Many categories, each with levels that only a row or two have."""
    random = np.random.default_rng(0)
    odds = 0.45 ** np.arange(9)
    frame = pd.DataFrame(
        {f"c{n}": random.choice(list("abcdefghi"), rows, p=odds / odds.sum()) for n in range(12)}
    )
    area = random.normal(size=rows).round(2)
    return frame.assign(area=area, y=200 + 50 * area + random.normal(0, 15, rows))


@pytest.mark.parametrize(("model", "grid"), [("linear", {}), ("ridge", {"alpha": 1e-7})])
def test_least_squares_with_rare_levels(model, grid):
    frame = houses()
    train, test = train_test_split(
        pd.get_dummies(frame).astype(float), test_size=0.3, random_state=0
    )
    exact = linear_model.Ridge(1e-7, solver="svd").fit(train.drop(columns="y"), train["y"])
    expected = r2_score(test["y"], exact.predict(test.drop(columns="y")))
    assert expected > 0.85
    assert scored(frame, model, grid)[1] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("model", "grid"), [("linear", {}), ("ridge", {"alpha": 1e-7})])
def test_least_squares_keeps_the_difference_of_two_near_equal_columns(model, grid):
    a, gap, noise = np.random.default_rng(0).normal(size=(3, 20_000))
    frame = pd.DataFrame({"a": a, "b": a + gap / 5_000, "y": gap + noise / 5})
    assert scored(frame, model, grid)[1] > 0.95


def test_least_squares_on_a_total_and_its_parts_survives_a_row_that_breaks_the_sum():
    parts = np.random.default_rng(0).normal(size=(500, 3))
    x = np.column_stack([parts[:, :2], parts[:, :2].sum(axis=1)]).astype(np.float32).astype(float)
    y = np.column_stack([parts.sum(axis=1), -parts.sum(axis=1)])
    predicted = LinearRegressionWithCut().fit(x, y).predict([[1.0, 1.0, 0.0]])
    assert predicted[0] == pytest.approx([2 / 3, -2 / 3], abs=0.1)


def two_columns(rows=400):
    a, b, noise = np.random.default_rng(1).normal(size=(3, rows)).round(3)
    return pd.DataFrame({"a": a, "b": b, "y": np.where(a + noise / 10 > b / 3, "p", "q")})


tree_on = partial(scored, model="tree", grid={"max_depth": 4})


@pytest.mark.parametrize("scale", ["standard", "max", "none"])
@pytest.mark.parametrize("model", ["tree", "random_forest", "gradient_boosting"])
def test_a_few_huge_values_cost_a_tree_no_split(model, scale):
    frame, grid = two_columns(), {} if model == "tree" else {"n_estimators": 10}
    frame.loc[:5, "a"] = np.geomspace(1e9, 1e12, 6)
    assert scored(frame, model, grid, scale=scale)[1] > 0.9


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    shift=st.sampled_from([0, 1, -1e3, 1e6, 1.7e9, -1e11]),
    factor=st.sampled_from([1e-20, 1e-9, 1e-3, 1, 7, 1e12, 1e40]),
    scale=st.sampled_from(["standard", "max", "none"]),
)
def test_shifting_or_rescaling_a_column_leaves_a_trees_score(shift, factor, scale):
    frame = two_columns()
    moved = frame.assign(a=(frame["a"] + shift) * factor)
    # A test row that lies between the training rows on either side of a split may change sides.
    assert tree_on(moved, scale=scale)[1] == pytest.approx(tree_on(frame)[1], abs=0.01)


def test_one_lost_split_between_common_values_is_noticed():
    spread = np.random.default_rng(0).normal(size=400) * 1e9
    assert merges_values(pd.DataFrame({"x": np.r_[[0, 1] * 200, spread]}), "standard")


def test_an_ordinary_table_keeps_the_scale_that_was_asked_for():
    assert tree_on(two_columns())[0].scale == "standard"
    assert tree_on(two_columns(), scale="none")[0].scale == "none"


def test_a_suites_svm_and_mlp_learn_a_target_in_the_thousands(here):
    frame = two_columns(300)
    frame.assign(y=250_000 + 40_000 * frame["a"]).to_csv("prices.csv", index=False)
    models = '[[models]]\nname = "svm"\n[[models]]\nname = "mlp"\n'
    suite = write_suite(models, data='data = "prices.csv"\ntarget = "y"\n')
    rows = bench.run(suite, backend="cpu", quiet=True).query("model != 'dummy'")
    assert len(rows) == 2 and (rows["r2"] > 0.9).all()
