"""Decision trees against scikit-learn, and against a search of every split."""

import numpy as np
import pytest
from scipy.special import xlogy
from sklearn import tree as reference
from sklearn.metrics import r2_score

from backends.cupy_engine.trees import DecisionTreeClassifier, DecisionTreeRegressor, plan
from tests.real_rows import DATA, adult


def fitted(device, kind, x, y, **settings):
    return kind(**{"random_state": 0, **settings}).fit(*device.put(x, y))


def predicted(device, model, x):
    return model.predict(device.put(x)).get()


def impurity_times_rows(y, criterion):
    if criterion == "squared_error":
        return y.astype(float).var() * len(y)
    shares = np.bincount(y) / len(y)
    return len(y) * (1 - shares @ shares if criterion == "gini" else -xlogy(shares, shares).sum())


def assert_every_split_is_the_best(tree, x, y, criterion, min_leaf, node=0):
    def cost(goes_left):
        return sum(impurity_times_rows(y[side], criterion) for side in (goes_left, ~goes_left))

    assert tree.n_node_samples[node] == len(y)
    if criterion == "squared_error":
        np.testing.assert_allclose(tree.value[node, 0], y.mean(dtype=float), rtol=1e-7)
    else:
        shares = np.bincount(y, minlength=tree.value.shape[2]) / len(y)
        np.testing.assert_allclose(tree.value[node, 0], shares, rtol=1e-7)
    cuts = [column <= value for column in x.T for value in np.unique(column)]
    costs = [cost(left) for left in cuts if min_leaf <= left.sum() <= len(y) - min_leaf]
    if tree.children_left[node] == -1:
        assert not costs or len(np.unique(y)) == 1
        return
    column = x[:, tree.feature[node]].astype(float)
    left = column <= tree.threshold[node]
    assert cost(left) <= min(costs) + 1e-6 * impurity_times_rows(y, criterion)
    assert tree.threshold[node] == pytest.approx((column[left].max() + column[~left].min()) / 2)
    for child, side in ((tree.children_left, left), (tree.children_right, ~left)):
        assert_every_split_is_the_best(tree, x[side], y[side], criterion, min_leaf, child[node])


@pytest.mark.parametrize(
    ("criterion", "min_leaf"),
    [("gini", 1), ("entropy", 7), ("squared_error", 1), ("squared_error", 20)],
)
def test_every_split_is_the_best_there_is(device, criterion, min_leaf):
    """On a constant column, duplicate rows, an absent class and large targets close together."""
    random = np.random.default_rng(0)
    x = (random.integers(0, [1, 2, 3, 7, 12], (701, 5)) * 0.37 - 1).astype(np.float32)
    signal = x[:, 3] * x[:, 4] + x[:, 1] + random.normal(size=len(x))
    if criterion == "squared_error":
        kind, y = DecisionTreeRegressor, (1e6 + signal).astype(np.float32)
    else:
        kind, y = DecisionTreeClassifier, np.int32([0, 1, 3])[np.digitize(signal, [-1, 1])]
    model = fitted(device, kind, x, y, criterion=criterion, min_samples_leaf=min_leaf)
    assert_every_split_is_the_best(model.tree_, x, y, criterion, min_leaf)


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("income", {"max_depth": 4}),
        ("income", {"criterion": "log_loss", "min_impurity_decrease": 0.004}),
        ("income", {"min_samples_split": 0.1, "class_weight": "balanced"}),
        ("occupation", {"min_samples_leaf": 0.02}),
        ("age", {"min_impurity_decrease": 1.5}),
    ],
)
def test_agrees_with_scikit_learn(device, target, settings):
    x, x_test, y, _ = adult(2500, target)
    x, x_test = (np.round(part, 1) for part in (x, x_test))  # few enough values for a bin each
    kind = DecisionTreeRegressor if target == "age" else DecisionTreeClassifier
    ours = fitted(device, kind, x, y, **settings)
    theirs = getattr(reference, kind.__name__)(random_state=0, **settings).fit(x, y)
    assert np.isclose(predicted(device, ours, x_test), theirs.predict(x_test)).mean() >= 0.99
    assert ours.tree_.node_count == theirs.tree_.node_count


@pytest.mark.parametrize("settings", [{}, {"splitter": "random"}, {"max_features": 2}])
def test_full_trees_are_the_size_and_as_accurate_as_scikit_learns(device, settings):
    """Drawing 2 of about 100 one-hot columns reaches pure leaves only by drawing on."""
    x, x_test, y, y_test = adult(1500)
    ours = fitted(device, DecisionTreeClassifier, x, y, **settings)
    theirs = [
        reference.DecisionTreeClassifier(random_state=seed, **settings).fit(x, y)
        for seed in range(30)
    ]
    assert (predicted(device, ours, x) == y).all()
    sizes = [tree.tree_.node_count for tree in theirs]
    assert min(sizes) <= ours.tree_.node_count <= max(sizes)
    worst = min(tree.score(x_test, y_test) for tree in theirs)
    assert (predicted(device, ours, x_test) == y_test).mean() >= worst


def test_a_small_table_gives_scikit_learns_very_tree(device):
    table = np.loadtxt(DATA / "boston.csv", delimiter=",", skiprows=1, dtype=np.float32)
    x, y = table[:, :3].copy(), table[:, 3] * 21_000
    settings = {"max_depth": 4, "min_samples_leaf": 5}
    ours = fitted(device, DecisionTreeRegressor, x, y, **settings).tree_
    theirs = reference.DecisionTreeRegressor(**settings).fit(x, y).tree_
    for name in ("children_left", "children_right", "feature", "n_node_samples"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
    np.testing.assert_allclose(ours.threshold, theirs.threshold, rtol=2e-7)
    np.testing.assert_allclose(ours.value, theirs.value, rtol=1e-7)


def test_an_outlier_costs_the_other_targets_no_precision(device):
    x = (np.arange(1000, dtype=np.float32) % 200)[:, None]
    y = np.where(x[:, 0] == 199, 1e15, np.sin(x[:, 0]) * 1e-3).astype(np.float32)
    model = fitted(device, DecisionTreeRegressor, x, y)
    np.testing.assert_array_equal(predicted(device, model, x), y)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_a_gain_that_float32_cannot_tell_from_the_rest_still_wins(device, criterion, seed):
    """Every third row is of one class, so no cut gains a millionth of the node's impurity."""
    random, rows = np.random.default_rng(seed), np.arange(75_000)
    steps = np.sort(random.integers(0, len(rows), (4, 250)))  # more cuts than a block has threads
    x = np.column_stack([np.searchsorted(column, rows) for column in steps]).astype(np.float32)
    y = (np.arange(len(x)) % 3 == 0).astype(np.int32)
    settings = {"max_depth": 1, "min_samples_leaf": 5000, "criterion": criterion}
    ours = fitted(device, DecisionTreeClassifier, x, y, **settings).tree_
    theirs = reference.DecisionTreeClassifier(**settings).fit(x, y).tree_
    assert ours.n_node_samples.tolist() == theirs.n_node_samples.tolist()


def test_features_that_part_the_rows_alike_tie_in_either_direction(device):
    x, y = np.float32([[0, 1], [1, 0]]), np.float32([0.1, 0.73])
    roots = [fitted(device, DecisionTreeRegressor, x, y, random_state=seed) for seed in range(12)]
    assert {model.tree_.feature[0] for model in roots} == {0, 1}


@pytest.mark.parametrize("constant_columns", [0, 20])  # these fill the first group of features
def test_rows_that_share_a_bin_are_still_told_apart(device, constant_columns):
    x = np.pad(np.arange(9001, dtype=np.float32)[:, None], ((0, 0), (constant_columns, 0)))
    y = np.arange(9001, dtype=np.int32) // 10 % 2
    assert (predicted(device, fitted(device, DecisionTreeClassifier, x, y), x) == y).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_long_tail_beyond_the_sampled_rows_is_not_one_bin(device, sign):
    x = sign * np.random.default_rng(0).lognormal(0, 2, (60_000, 1)).astype(np.float32)
    y = x[:, 0].copy()
    model = fitted(device, DecisionTreeRegressor, x, y, max_depth=4)
    theirs = reference.DecisionTreeRegressor(max_depth=4).fit(x, y).score(x, y)
    assert r2_score(y, predicted(device, model, x)) >= theirs - 0.005


def test_neighbouring_and_extreme_floats_are_told_apart(device):
    one, info = np.float32(1), np.finfo(np.float32)
    sizes = [info.tiny, 1e-20, np.nextafter(one, 0), one, np.nextafter(one, 2), info.max]
    x = np.tile(np.float32([0, *sizes, *np.negative(sizes)]), 50)[:, None]
    y = np.arange(len(x), dtype=np.int32) % 13
    assert (predicted(device, fitted(device, DecisionTreeClassifier, x, y), x) == y).all()


@pytest.mark.parametrize("classes", [46, 60])  # 46 take the most shared memory
def test_more_classes_than_leave_room_for_every_bin(device, classes):
    x = np.random.default_rng(0).uniform(size=(1500, 1)).astype(np.float32)
    x[:, 0] = np.arange(1500) % 256 / 256 if classes == 46 else x[:, 0]
    y = (x[:, 0] * classes).astype(np.int32)
    model = fitted(device, DecisionTreeClassifier, x, y)
    assert (predicted(device, model, x) == y).all()
    assert model.predict_proba(device.put(x[:1])).get().tolist() == [np.eye(classes)[y[0]].tolist()]


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_the_one_telling_column_of_a_wide_table_is_found(device, splitter):
    x = np.random.default_rng(0).integers(0, 2, (600, 1101)).astype(np.float32)
    y = x[:, -1].astype(np.int32)
    tree = fitted(device, DecisionTreeClassifier, x, y, splitter=splitter).tree_
    assert tree.feature.tolist() == [1100, -2, -2]


@pytest.mark.parametrize("rows", [1, 600])
def test_rows_that_cannot_be_split_make_one_leaf(device, rows):
    x, y = np.ones((rows, 40)), (np.arange(rows, dtype=np.int32) % 3 < 2).astype(np.int32)
    model = fitted(device, DecisionTreeClassifier, x, y, max_features=1)
    assert (model.tree_.node_count, predicted(device, model, x[:1]).tolist()) == (1, [1])


@pytest.mark.parametrize(
    ("settings", "cell", "target", "message"),
    [
        ({}, np.nan, 0, "features hold NaN"),
        ({}, -np.inf, 0, "features hold NaN"),
        ({}, 0, np.inf, "target holds NaN"),
        ({"max_depth": 0}, 0, 0, "max_depth must be"),
        ({"min_samples_split": 1}, 0, 0, "min_samples_split must be"),
        ({"min_samples_leaf": 1.5}, 0, 0, "min_samples_leaf must be"),
        ({"max_features": "half"}, 0, 0, "max_features must be"),
        ({"criterion": "gini"}, 0, 0, "criterion must be"),
    ],
)
def test_bad_input_is_refused_by_name(device, settings, cell, target, message):
    x, y = np.float32([[1], [cell]]), np.float32([1, target])
    with pytest.raises(ValueError, match=message):
        fitted(device, DecisionTreeRegressor, x, y, **settings)


def test_too_many_classes_are_refused(device):
    y = np.arange(1000, dtype=np.int32)
    with pytest.raises(ValueError, match="up to 784 classes"):
        fitted(device, DecisionTreeClassifier, y[:, None].astype(np.float32), y)


@pytest.mark.parametrize("max_features", [12, None])  # with all of them, siblings subtract
@pytest.mark.parametrize("target", ["relationship", "age"])
@pytest.mark.parametrize(
    "limits",
    [
        {"MIN_CHUNK_ROWS": 40, "MIN_PIECE_ROWS": 1024, "GROUP": 5, "USUAL_WORDS": 1},
        {"MAX_STORE_BYTES": 1, "MIN_PIECE_ROWS": 33, "GROUP": 32},
    ],
)
def test_how_the_work_is_cut_up_does_not_change_the_tree(
    device, monkeypatch, target, max_features, limits
):
    x, _, y, _ = adult(1600, target)
    kind = DecisionTreeRegressor if target == "age" else DecisionTreeClassifier
    usual = fitted(device, kind, x, y, max_features=max_features, max_depth=9).tree_
    for name, value in limits.items():
        monkeypatch.setattr(plan, name, value)
    other = fitted(device, kind, x, y, max_features=max_features, max_depth=9).tree_
    np.testing.assert_equal(vars(other), vars(usual))
