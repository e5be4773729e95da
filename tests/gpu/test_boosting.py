"""Gradient boosting against scikit-learn's; its ladders and launches."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

from backends.cupy_engine.trees import GradientBoostingClassifier, GradientBoostingRegressor, plan
from tests.gpu.awkward_tables import cost
from tests.gpu.test_tree import fitted, predicted
from tests.real_rows import adult


@pytest.mark.parametrize("target", ["income", "relationship", "age"])
def test_repeats_scikit_learns_arithmetic(device, target):
    """On the training rows, where splits that tie cannot differ."""
    x, _, y, _ = adult(1500, target)
    x = np.round(x, 1)  # few enough values for a bin each
    settings = {"n_estimators": 6, "learning_rate": 0.3, "min_samples_leaf": 10}
    kind = GradientBoostingRegressor if target == "age" else GradientBoostingClassifier
    y = y * 20_000 if target == "age" else y * 2  # large values; absent classes
    ours = fitted(device, kind, x, y, **settings)
    theirs = getattr(ensemble, kind.__name__)(random_state=0, **settings).fit(x, y)
    np.testing.assert_allclose(predicted(device, ours, x), theirs.predict(x), rtol=1e-6)
    if target != "age":
        shares = ours.predict_proba(device.put(x)).get()
        np.testing.assert_allclose(shares[:, ::2], theirs.predict_proba(x), atol=1e-6)
        assert not shares[:, 1::2].any()


def test_subsampling_scores_within_scikit_learns_spread(device):
    x, x_test, y, y_test = adult(4000, test=0.7)
    settings = {"n_estimators": 25, "subsample": 0.4, "max_features": 0.5}
    scores = [
        ensemble.GradientBoostingClassifier(random_state=seed, **settings)
        .fit(x, y)
        .score(x_test, y_test)
        for seed in range(8)
    ]
    ours = [
        fitted(device, GradientBoostingClassifier, x, y, random_state=seed, **settings)
        for seed in range(4)
    ]
    accuracy = np.mean([predicted(device, model, x_test) == y_test for model in ours])
    assert abs(accuracy - np.mean(scores)) <= np.ptp(scores) / 2


def test_a_round_sees_exactly_its_share_of_the_rows(device):
    x = np.arange(301, dtype=np.float32)[:, None]
    settings = {"n_estimators": 1, "subsample": 0.4, "max_depth": None}
    model = fitted(device, GradientBoostingRegressor, x, x[:, 0].copy(), **settings)
    assert len(np.unique(predicted(device, model, x))) == 120


@pytest.mark.parametrize(("seed", "target"), list(enumerate(["income", "race", "age"])))
def test_a_ladder_predicts_as_separate_fits_do(device, monkeypatch, seed, target):
    x, x_test, y, _ = device.put(*adult(900, target))
    kind = GradientBoostingRegressor if target == "age" else GradientBoostingClassifier
    output = getattr(kind, "predict_proba", kind.predict)
    settings = {"random_state": seed, "subsample": 0.7, "max_features": "sqrt"}
    ladder = kind(warm_start=True, **settings)
    for rounds in np.cumsum(np.random.default_rng(seed).integers(1, 4, 3)):
        expected = output(kind(n_estimators=rounds, **settings).fit(x, y), x_test).get()
        ladder.set_params(n_estimators=rounds).fit(x, y)
        np.testing.assert_array_equal(output(ladder, x_test).get(), expected)
    monkeypatch.setattr(plan, "MAX_ARRAY_BYTES", 7000)  # a workspace for each round
    batched = kind(n_estimators=rounds, **settings).fit(x, y)
    np.testing.assert_array_equal(output(batched, x_test).get(), expected)


def test_one_class_is_refused(device):
    with pytest.raises(ValueError, match="number of classes must be at least 2"):
        fitted(device, GradientBoostingClassifier, np.eye(3), np.ones(3, np.int32))


@pytest.mark.parametrize(("rounds", "target"), [(1, "income"), (5, "income"), (5, "race")])
def test_rounds_need_no_sync_and_classes_no_launches(emulator, rounds, target):
    x, x_test, y, _ = emulator.put(*adult(900, target))
    model = GradientBoostingClassifier(n_estimators=rounds)
    assert cost(emulator, model.fit, x, y) == (4 + 4 * rounds, 18, 3)
    assert cost(emulator, model.predict, x_test) == (2, 2, 0)


LONG_TAILS = {
    "pareto": lambda random, shape: random.pareto(1.5, shape),
    "log-normal": lambda random, shape: random.lognormal(0, 2, shape),
}


@pytest.mark.slow
@pytest.mark.parametrize("tail", LONG_TAILS)
def test_long_tails_cost_under_half_a_point(device, tail):
    """On average: a few extreme test rows move any one score by about that much."""
    settings, gaps = {"n_estimators": 10, "learning_rate": 0.5}, []
    for seed in range(3):
        random = np.random.default_rng(seed)
        x = LONG_TAILS[tail](random, (100_000, 2)).astype(np.float32)
        y = (x @ [1, 0.7] + random.normal(0, 0.1, len(x))).astype(np.float32)
        x, x_test, y, y_test = train_test_split(x, y, train_size=0.5, shuffle=False)
        ours = fitted(device, GradientBoostingRegressor, x, y, **settings)
        theirs = ensemble.GradientBoostingRegressor(random_state=0, **settings).fit(x, y)
        score = r2_score(y_test, predicted(device, ours, x_test))
        gaps.append(score - theirs.score(x_test, y_test))
    assert np.mean(gaps) > -0.005
