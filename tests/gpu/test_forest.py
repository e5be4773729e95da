"""Random forests: accuracy, sampling, ladders, launches and memory."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.metrics import r2_score

from backends.cupy_engine.trees import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    grove,
    plan,
)
from tests.gpu.awkward_tables import cost
from tests.gpu.test_tree import fitted, predicted
from tests.real_rows import adult


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("income", {}),
        ("income", {"class_weight": "balanced", "min_samples_leaf": 8, "criterion": "entropy"}),
        ("relationship", {"bootstrap": False, "max_features": "log2", "max_depth": 8}),
        ("age", {"max_samples": 0.5, "max_features": 0.3, "min_samples_leaf": 5}),
    ],
)
def test_scores_within_scikit_learns_spread(device, target, settings):
    x, x_test, y, y_test = adult(4000, target, 0.75)
    kind = RandomForestRegressor if target == "age" else RandomForestClassifier
    score = r2_score if target == "age" else lambda truth, guess: (truth == guess).mean()
    settings = {"n_estimators": 20, **settings}
    theirs = [
        getattr(ensemble, kind.__name__)(random_state=seed, **settings).fit(x, y)
        for seed in range(8)
    ]
    ours = fitted(device, kind, x, y, **settings)
    scores = [forest.score(x_test, y_test) for forest in theirs]
    assert abs(score(y_test, predicted(device, ours, x_test)) - np.mean(scores)) <= np.ptp(scores)


def test_one_tree_on_a_bootstrap_holds_about_two_thirds_of_the_rows(device):
    x = np.arange(500, dtype=np.float32)[:, None]
    model = fitted(device, RandomForestRegressor, x, x[:, 0].copy(), n_estimators=1)
    assert len(np.unique(predicted(device, model, x))) / 500 == pytest.approx(
        1 - 1 / np.e, abs=0.04
    )


def test_min_samples_leaf_counts_rows_and_not_draws(device):
    x = (np.arange(1000, dtype=np.float32) // 5)[:, None]
    settings = {"n_estimators": 1, "max_samples": 20_000, "min_samples_leaf": 100}
    model = fitted(device, RandomForestRegressor, x, x[:, 0].copy(), **settings)
    sizes = np.unique(predicted(device, model, x), return_counts=True)[1]
    assert 100 <= sizes.min() <= sizes.max() < 200


@pytest.mark.parametrize("kind", [RandomForestClassifier, RandomForestRegressor])
def test_histograms_of_heavy_rows_split_as_the_exact_search_does(device, monkeypatch, kind):
    """A row weighs about 100, so that its share of a sum of targets overflows 32 bits."""
    random = np.random.default_rng(0)
    x = random.integers(0, [2, 9, 40, 200, 3], (500, 5)).astype(np.float32)
    y = (x / x.max(0)).sum(1) + random.normal(0, 0.3, 500)
    y = y.astype(np.int32 if kind is RandomForestClassifier else np.float32)
    settings = {"n_estimators": 2, "max_samples": 50_000, "max_depth": 4, "min_samples_leaf": 9}
    exact = predicted(device, fitted(device, kind, x, y, max_features=None, **settings), x)
    monkeypatch.setattr(plan, "EXACT_TABLE_ROWS", 0)
    monkeypatch.setattr(plan, "MIN_CHUNK_ROWS", 64)
    binned = predicted(device, fitted(device, kind, x, y, max_features=None, **settings), x)
    np.testing.assert_array_equal(binned, exact)


def test_balanced_bootstraps_draw_the_classes_present_equally(device):
    x, y = np.zeros((1000, 1), np.float32), np.repeat(np.int32([3, 0, 1]), [900, 90, 10])
    model = fitted(device, RandomForestClassifier, x, y, n_estimators=20, class_weight="balanced")
    shares = model.predict_proba(device.put(x[:1])).get()
    np.testing.assert_allclose(shares, [[1 / 3, 1 / 3, 0, 1 / 3]], atol=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_ladder_predicts_as_separate_fits_do(device, seed):
    target, kind = [("income", RandomForestClassifier), ("age", RandomForestRegressor)][seed % 2]
    x, x_test, y, _ = device.put(*adult(900, target))
    settings = {"random_state": seed, "max_depth": 7, "max_features": "sqrt"}
    ladder = kind(warm_start=True, **settings)
    for trees in np.cumsum(np.random.default_rng(seed).integers(1, 4, 3)):
        ladder.set_params(n_estimators=trees).fit(x, y)
        alone = kind(n_estimators=trees, **settings).fit(x, y)
        np.testing.assert_array_equal(ladder.predict(x_test).get(), alone.predict(x_test).get())
    other = kind(n_estimators=trees, **settings | {"random_state": 99}).fit(x, y)
    assert (other.predict(x_test).get() != alone.predict(x_test).get()).any()


def test_a_warm_start_refuses_fewer_trees_or_other_rows(device):
    x, _, y, _ = device.put(*adult(100))
    model = RandomForestClassifier(n_estimators=2, warm_start=True).fit(x, y)
    with pytest.raises(ValueError, match="arrays of the previous fit"):
        model.fit(x.copy(), y)
    with pytest.raises(ValueError, match="at least the 2 grown"):
        model.set_params(n_estimators=1).fit(x, y)


@pytest.mark.parametrize("trees", [1, 30])
def test_launches_do_not_grow_with_the_trees(emulator, trees):
    x, x_test, y, _ = emulator.put(*adult(900))
    model = RandomForestClassifier(n_estimators=trees, max_depth=5, warm_start=True)
    assert cost(emulator, model.fit, x, y) == (11, 17, 3)
    assert cost(emulator, model.predict, x_test) == (2, 2, 0)
    model.set_params(n_estimators=2 * trees)
    assert cost(emulator, model.fit, x, y)[0] == 8  # no binning


def test_little_memory_means_batches_and_the_same_forest(emulator, monkeypatch):
    x, x_test, y, _ = emulator.put(*adult(900))
    model = RandomForestClassifier(n_estimators=19, max_depth=6, random_state=0)
    launches = cost(emulator, model.fit, x, y)[0]
    expected = model.predict_proba(x_test).get()
    emulator.counters.free_bytes = 900_000
    monkeypatch.setattr(grove, "MAX_LEAVES", 200)
    assert cost(emulator, model.fit, x, y)[0] > 2 * launches
    np.testing.assert_array_equal(model.predict_proba(x_test).get(), expected)
    monkeypatch.setattr(plan, "MIN_CHUNK_ROWS", 33)  # room for many histograms
    with pytest.raises(MemoryError, match="growing one tree on 630 rows"):
        model.set_params(max_features=None).fit(x, y)


@pytest.mark.parametrize("target", ["income", "age"])
@pytest.mark.slow
def test_extra_trees_score_within_scikit_learns_spread(device, target):
    x, x_test, y, y_test = adult(2000, target, 0.75)
    kind = ExtraTreesRegressor if target == "age" else ExtraTreesClassifier
    score = r2_score if target == "age" else lambda truth, guess: (truth == guess).mean()
    settings = {"n_estimators": 20, "min_samples_leaf": 3}
    theirs = (getattr(ensemble, kind.__name__)(random_state=n, **settings) for n in range(8))
    scores = [forest.fit(x, y).score(x_test, y_test) for forest in theirs]
    ours = predicted(device, fitted(device, kind, x, y, **settings), x_test)
    assert abs(score(y_test, ours) - np.mean(scores)) <= np.ptp(scores)


def test_extra_trees_cut_at_random_and_use_every_row(device):
    x = np.arange(200, dtype=np.float32)[:, None]
    y = x[:, 0].copy()
    whole = fitted(device, ExtraTreesRegressor, x, y, n_estimators=3)
    assert predicted(device, whole, x) == pytest.approx(y, abs=1e-3)
    stumps = fitted(device, ExtraTreesRegressor, x, y, n_estimators=10, max_depth=1)
    assert len(np.unique(predicted(device, stumps, x))) > 5


def test_extra_trees_learn_from_missing_values(device):
    x = np.random.default_rng(0).normal(size=(600, 3)).astype(np.float32)
    y = (np.arange(600) % 3 == 0).astype(np.int32)
    x[y == 1, 0], x[:, 2] = np.nan, np.nan
    model = fitted(device, ExtraTreesClassifier, x[:400], y[:400], n_estimators=10)
    assert (predicted(device, model, x[400:]) == y[400:]).mean() > 0.98
