"""Warm starts, equal settings and sliced PCA give exactly the predictions of separate fits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backends.models import MODELS
from bench.measure.fit import FitJob, run_fit
from bench.measure.layout import arrange, for_predicting
from bench.measure.trial import ModelSetup
from bench.records.schema import Case, Config, Fold
from bench.records.store import StoredArray
from bench.runner.warm_starts import warm_start_paths
from bench.suite.grids import expand
from tests.harness.inputs import CPU, adult_inputs


def some(*values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=3, unique_by=repr)


GRIDS = {
    "random_forest": {"n_estimators": some(1, 3, 4, 8), "max_features": some(1, 1.0, "sqrt")},
    "gradient_boosting": {"n_estimators": some(1, 3, 4, 8), "subsample": some(0.4, 1.0)},
    "svm": {
        "kernel": some("linear", "rbf", "poly"),
        "gamma": some(0.01, 0.1),
        "degree": some(2, 3),
    },
}


def configs_of(model, grid):
    return [Config(model=model, params=p, pca=None, scale="standard", rows=1) for p in expand(grid)]


def paths(configs, task):
    return warm_start_paths(configs, MODELS[configs[0].model], task)


def swept(inputs, configs, task, seed):
    events = [
        event
        for path in paths(configs, task)
        for event in run_fit(
            inputs, FitJob(path, Fold(seed=seed), ModelSetup(MODELS[configs[0].model], CPU), 60), 1
        )
    ]
    arrays = {e.key: e.array() for e in events if isinstance(e, StoredArray)}
    cases = [e for e in events if isinstance(e, Case)]
    return [(case, arrays[case.arrays["predicted"]]) for case in cases]


@pytest.mark.parametrize("model", GRIDS)
@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.data(), st.sampled_from(["income", "relationship", "age"]), st.integers(0, 99))
def test_predictions_equal_separate_fits(model, data, target, seed):
    inputs, grid = adult_inputs(target), data.draw(st.fixed_dictionaries(GRIDS[model]))
    task = "classification" if inputs.matrices.labels else "regression"
    if model == "random_forest" and inputs.matrices.labels:
        grid["criterion"] = data.draw(some("gini", "entropy", "log_loss"))
    configs = configs_of(model, grid)
    outcomes = swept(inputs, configs, task, seed)
    assert sorted(case.config.key for case, _ in outcomes) == sorted(c.key for c in configs)
    for case, predicted in outcomes:
        seeded = {} if model == "svm" else {"random_state": seed}
        alone = MODELS[model].template(task)(**case.config.params, **seeded)
        train, test = inputs.matrices.encoded
        alone.fit(arrange(train, case.layout), inputs.matrices.y_train)
        expected = alone.predict(arrange(test, for_predicting(case.layout)))
        np.testing.assert_array_equal(predicted, expected)


def test_the_plan_shares_what_is_equal_and_marks_it():
    grid = {"n_estimators": [6, 2, 4], "criterion": ["gini", "entropy", "log_loss"]}
    configs = configs_of("random_forest", grid)
    plan = paths(configs, "classification")
    assert [[len(checkpoint) for checkpoint in path] for path in plan] == [[1, 1, 1], [2, 2, 2]]
    *_, (first, _), (equivalent, _) = swept(adult_inputs(), configs, "classification", 0)
    assert equivalent.fit_s == first.fit_s
    assert equivalent.notes == (*first.notes, "equal to criterion=entropy, whose samples these are")


def test_depths_and_early_stopping_are_never_shared():
    stopping = {"n_estimators": [5, 9], "n_iter_no_change": 2}
    for model, grid in (("tree", {"max_depth": [2, 4]}), ("gradient_boosting", stopping)):
        assert len(paths(configs_of(model, grid), "classification")) == 2


@pytest.mark.parametrize("size", [1, 2, 7])
def test_a_slice_of_pca_is_the_smaller_fit(size):
    pairs = zip(
        adult_inputs(pca=(30,)).matrices.components,
        adult_inputs(pca=(size,)).matrices.components,
        strict=True,
    )
    for sliced, separate in pairs:
        np.testing.assert_array_equal(sliced[:, :size], separate)


@pytest.mark.skipif(
    "alpha" not in MODELS["logistic"].defaults("classification"),
    reason="before scikit-learn 1.10",
)
def test_logistics_alpha_is_the_inverse_of_c():
    grids = ({"C": [1.0, 4.0]}, {"alpha": 0.25}, {})
    plan = paths(configs_of("logistic", grids), "classification")
    assert [[c.params for c in path[0]] for path in plan] == [
        [{"C": 1.0}, {}],
        [{"C": 4.0}, {"alpha": 0.25}],
    ]
