"""A user can repeat any split with scikit-learn alone."""

from itertools import pairwise

import numpy as np
import pytest
from msgspec.structs import replace
from sklearn.model_selection import KFold, ShuffleSplit, StratifiedKFold, train_test_split

from bench.dataset.folds import search_folds, split_rows
from bench.errors import InputError
from bench.records.schema import Fold
from bench.splits import Split
from bench.suite.schema import Holdout, Select
from tests.dataset.making import experiment, table_of

ROWS = np.arange(203)
SEEDS = (0, 109)


def table(y, **columns):
    return table_of({"x": np.random.default_rng(0).normal(size=len(y)), "y": y, **columns})


@pytest.fixture(scope="module")
def classes():
    return table(np.random.default_rng(1).choice(list("abc"), len(ROWS), p=[0.7, 0.2, 0.1]))


@pytest.fixture(scope="module")
def numbers():
    return table(np.random.default_rng(1).normal(size=len(ROWS)))


def as_lists(splits):
    return [[part.tolist() for part in split] for split in splits]


def ours(table, holdout=None, **split):
    select = Select(holdout=None if holdout is None else Holdout(test=0.25, seeds=(holdout,)))
    trial = experiment(split=Split(**{"seeds": SEEDS, **split}), select=select)
    return as_lists(split_rows(table, trial, fold) for fold in search_folds(trial, holdout, 0))


@pytest.mark.parametrize("stratify", [True, False])
@pytest.mark.parametrize("test", [None, 0.2])
def test_a_test_share_is_train_test_split(classes, stratify, test):
    options = {"test_size": test or 0.3, "stratify": classes.y if stratify else None}
    expected = (train_test_split(ROWS, random_state=seed, **options) for seed in SEEDS)
    assert ours(classes, test=test, stratify=stratify) == as_lists(expected)


@pytest.mark.parametrize(
    ("target", "stratify", "kind"),
    [("classes", True, StratifiedKFold), ("classes", False, KFold), ("numbers", True, KFold)],
)
def test_folds_are_shuffled_k_folds(request, target, stratify, kind):
    table = request.getfixturevalue(target)
    splitters = (kind(4, shuffle=True, random_state=seed) for seed in SEEDS)
    expected = (split for splitter in splitters for split in splitter.split(ROWS, table.y))
    assert ours(table, folds=4, stratify=stratify) == as_lists(expected)


def test_a_search_shuffles_only_the_rows_outside_its_hold_out(numbers):
    rest, held = train_test_split(ROWS, test_size=0.25, random_state=42)
    inner = ShuffleSplit(3, test_size=0.2, random_state=5).split(rest)
    expected = as_lists((rest[train], rest[test]) for train, test in inner)
    assert ours(numbers, holdout=42, test=0.2, shuffles=3, seeds=(5,)) == expected
    trial = experiment(select=Select(holdout=Holdout(test=0.25)))
    final = split_rows(numbers, trial, Fold(phase="final", holdout=42, seed=42))
    assert as_lists([final]) == as_lists([(rest, held)])


@pytest.mark.parametrize(("split", "rare"), [({"test": 0.5}, 1), ({"folds": 4}, 3)])
@pytest.mark.parametrize("stratify", [True, False])
def test_a_class_too_rare_to_share_stays_in_training(split, rare, stratify):
    rows = table(["rare"] * rare + ["a", "b"] * 20)
    for train, test in ours(rows, stratify=stratify, **split):
        assert set(range(rare)) <= set(train)
        assert sorted(train + test) == list(range(rare + 40))


def test_a_split_column_is_followed():
    columns = {
        "x": np.arange(12.0) % 5,
        "y": ["a", "b"] * 6,
        "part": ["test", "train", "train"] * 4,
    }
    given = table_of(columns, split=Split(column="part"))
    assert ours(given, column="part") == [[[1, 2, 4, 5, 7, 8, 10, 11], [0, 3, 6, 9]]] * len(SEEDS)


def test_a_split_column_must_name_both_sides():
    columns = {"x": np.arange(12.0) % 5, "y": ["a", "b"] * 6, "part": ["train"] * 12}
    with pytest.raises(InputError, match="marks no row as 'test'"):
        ours(table_of(columns, split=Split(column="part")), column="part")


def test_a_learning_curve_grows_within_the_training_rows_and_keeps_the_test_rows(classes):
    whole = Fold(seed=3)
    folds = [replace(whole, phase="curve", train_share=share) for share in (0.001, 0.1, 0.5)]
    splits = as_lists(split_rows(classes, experiment(), fold) for fold in (*folds, whole))
    assert [len(train) for train, _ in splits] == [1, 14, 71, 142]
    for (fewer, test), (more, same_test) in pairwise(splits):
        assert set(fewer) < set(more)
        assert test == same_test


def test_too_few_rows_is_a_clear_error():
    with pytest.raises(InputError, match=r"6 rows cannot be split for 'y'.*use more rows"):
        ours(table(["a", "b"] * 3), folds=5)
