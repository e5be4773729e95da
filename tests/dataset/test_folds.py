"""Grouped and time splits keep their promises in every phase."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.model_selection import TimeSeriesSplit

from bench.dataset import folds
from bench.dataset.table import sample
from bench.errors import InputError
from bench.records.schema import Fold
from bench.splits import Split
from bench.suite.schema import Holdout, Select
from tests.dataset.making import experiment, table_of, use_of

HOLDOUT = Select(holdout=Holdout(test=0.25, seeds=(7,)))


def visits(seed=0, rows=600, people=60, days=50):
    rng = np.random.default_rng(seed)
    who = (people * rng.random(rows) ** 1.5).astype(int)
    when = np.datetime64("2021-01-01") + rng.integers(days, size=rows)
    y = rng.choice(list("abc"), rows, p=[0.6, 0.3, 0.1])
    return pd.DataFrame({"who": who, "when": when.astype(str), "x": rng.normal(size=rows), "y": y})


def splits(frame, select=Select(), rows=None, **keys):  # noqa: B008
    """The frame's training and test rows in each fold of the search."""
    settings = {"split": Split(**keys), "select": select}
    table, trial = table_of(frame, rows=rows, **settings), experiment(**settings)
    each = folds.search_folds(trial, trial.holdout_seeds[0], 0)
    return [sides(frame, table, trial, fold) for fold in each]


def sides(frame, table, trial, fold):
    return [frame.iloc[table.origin[rows]] for rows in folds.split_rows(table, trial, fold)]


def assert_apart(train, test, keys):
    assert len(train) and len(test)
    assert not set(train.index) & set(test.index)
    if "group" in keys:
        assert not set(train.who) & set(test.who)
    if "time" in keys:
        assert train.when.max() < test.when.min()


KINDS = [{"group": "WHO"}, {"time": "when"}, {"group": "who", "time": "when"}]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [{"folds": 4}, {"test": 0.2}])
@pytest.mark.parametrize("keys", KINDS)
def test_no_subject_is_on_both_sides_and_no_training_row_is_later(keys, size, seed):
    frame, settings = visits(seed), {"split": Split(**keys, **size, seeds=(seed,))}
    table, trial = table_of(frame, **settings), experiment(**settings, select=HOLDOUT)
    for rows in (table, sample(table, 300)):
        _, held = sides(frame, rows, trial, final := Fold(phase="final", holdout=7))
        search = folds.search_folds(trial, 7, 0)
        for fold in (final, *search, replace(search[0], phase="curve", train_share=0.4)):
            train, test = sides(frame, rows, trial, fold)
            assert_apart(train, test, keys)
            if fold != final:
                assert_apart(pd.concat([train, test]), held, keys)
            positions = folds.split_rows(rows, trial, fold)[0]
            inner = folds.validation_rows(rows, trial, fold, positions, 0.3)
            assert_apart(*(train.iloc[side] for side in inner), keys)


def test_grouped_folds_test_each_row_once_and_share_out_a_rare_class():
    frame = visits(rows=2000, people=200).assign(y=lambda f: np.where(f.who % 20, "no", "yes"))
    first, second = (splits(frame, group="who", folds=5, seeds=(seed,)) for seed in (0, 1))
    assert sorted(pd.concat(test for _, test in first).index) == list(frame.index)
    assert [test[test.y == "yes"].who.nunique() for _, test in first] == [2] * 5
    assert all(320 < len(test) < 480 for _, test in first)
    assert not any(set(first[0][1].who) == set(test.who) for _, test in second)


def test_grouped_shuffles_differ_and_hold_out_about_their_share():
    tests = [test for _, test in splits(visits(people=150), group="who", test=0.25, shuffles=3)]
    assert len({frozenset(test.who) for test in tests}) == 3
    assert all(120 < len(test) < 180 for test in tests)


def test_time_folds_are_scikit_learns_with_the_latest_first():
    frame = visits(rows=200).assign(when=np.arange(200))
    expected = [[*map(list, each)] for each in TimeSeriesSplit(5, test_size=20).split(frame)]
    newest_first = splits(frame[::-1], time="when", folds=5)
    assert [[sorted(side.index) for side in each] for each in newest_first] == expected[::-1]


def test_each_window_has_a_time_however_unequal_they_are():
    frame = visits(rows=400).assign(when=[1] * 20 + [2] * 20 + [3] * 10 + [4] * 350)
    assert [set(test.when) for _, test in splits(frame, time="when", folds=3)] == [{4}, {3}, {2}]


@pytest.mark.parametrize(
    ("time", "columns"),
    [
        ("year, month", lambda d: {"year": d.year, "month": d.month}),
        ("year,month", lambda d: {"year": d.year, "month": d.month_name()}),
        ("period", lambda d: {"period": d.strftime("%b %Y")}),
        ("period", lambda d: {"period": d.to_period("Q").astype(str)}),
    ],
)
def test_a_time_may_be_in_parts_or_in_words(time, columns):
    frame = visits(days=2000)
    frame = frame.assign(**columns(pd.DatetimeIndex(frame.when)))
    for train, test in splits(frame, time=time, folds=3):
        assert_apart(train, test, ["time"])


def test_a_row_with_no_group_is_alone_and_one_with_no_time_is_on_neither_side():
    frame = visits().astype({"who": float})
    frame.loc[:99, ["who", "when"]] = None
    assert all(10 <= test.who.isna().sum() <= 30 for _, test in splits(frame, group="who", folds=5))
    ((train, test),) = splits(frame, time="when")
    assert sorted([*train.index, *test.index]) == list(range(100, 600))
    assert "(100) are on neither side" in table_of(frame, split=Split(time="when")).info.notes[0]


def test_copies_stay_together_and_join_their_groups():
    frame = visits(rows=300, people=150)
    frame = pd.concat([frame, frame[:30].assign(who=lambda f: f.who + 1000)], ignore_index=True)
    for train, test in splits(frame, group="who", copies=True, folds=5):
        assert not set(train.x) & set(test.x)
        assert_apart(train, test, ["group"])


def test_a_learning_curve_adds_whole_subjects_or_older_rows():
    frame, shares = visits(), [Fold(phase="curve", train_share=s) for s in (0.2, 0.5, 1)]

    def curve(split):
        table, trial = table_of(frame, split=split), experiment(split=split)
        return [sides(frame, table, trial, fold)[0] for fold in shares]

    for fewer, more in pairwise(curve(Split(group="who"))):
        assert len(set(fewer.who) & set(more.drop(fewer.index).who)) <= 1
    for fewer, more in pairwise(curve(Split(time="when"))):
        assert more.drop(fewer.index).when.max() <= fewer.when.min()


def test_a_check_adds_its_column_to_the_split():
    frame, split = visits(), Split(folds=5, check_group="who", check_time="when")
    table, trial = table_of(frame, split=split), experiment(split=split)
    checks = folds.check_folds(trial)
    assert [fold.phase for fold in checks] == ["by_group"] * 3 + ["by_time"] * 3
    for fold in checks:
        assert_apart(*sides(frame, table, trial, fold), [fold.phase.removeprefix("by_")])
    plain = splits(frame, folds=5)[0]
    assert sides(frame, table, trial, Fold())[1].equals(plain[1])
    assert folds.check_folds(experiment(split=Split(check_time="none"))) == []


@pytest.mark.parametrize("keys", [{}, *KINDS[:2]])
def test_clusters_are_subjects_or_consecutive_times(keys):
    frame, trial = visits(days=200), experiment(split=Split(**keys))
    table = table_of(frame, split=trial.split)
    _, test = folds.split_rows(table, trial, Fold())
    clusters, rows = folds.test_clusters(table, trial, Fold(), test), frame.iloc[test]
    if not keys:
        assert clusters is None
    elif "group" in keys:
        assert clusters.tolist() == pd.factorize(rows.who, sort=True)[0].tolist()
    else:
        blocks = rows.when.groupby(clusters)
        assert list(blocks.groups) == list(range(10))
        assert (blocks.max().to_numpy()[:-1] < blocks.min().to_numpy()[1:]).all()


def test_validation_is_stratified_or_declined():
    table, trial = table_of(visits()), experiment()
    fit, validation = folds.validation_rows(table, trial, Fold(), np.arange(600), 0.25)
    assert np.abs(np.bincount(table.y[fit]) / 3 - np.bincount(table.y[validation])).max() < 1.5
    assert folds.validation_rows(table, trial, Fold(), np.flatnonzero(table.y == 0), 0.25) is None


def test_the_group_is_no_feature_unless_it_is_kept_and_the_time_stays_one():
    split = Split(group="who", time="when")
    table = table_of(visits(), split=split)
    assert [use_of(table, name).use for name in ("who", "when")] == ["split", "date"]
    assert "who" in table_of(visits(), split=split, keep=("who",)).features


def test_each_kind_has_its_own_scheme_and_words():
    kinds = [{}, *KINDS, {"copies": True}, {"sort_rows": True}]
    each = [Split(**keys, **size).splitter for keys in kinds for size in ({}, {"folds": 5})]
    assert len({splitter.scheme for splitter in each}) == len(each)
    assert each[3].description == "5 folds, each WHO on one side"
    assert Split(group="none", time="None").splitter.scheme == each[0].scheme
    assert [splitter.overlap for splitter in each[3:6]] == [0.25, None, pytest.approx(1 / 7)]


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        ({"who": [1, 2, 3] * 200}, {"group": "who", "folds": 5}, "in 3 groups, and 5 folds need 5"),
        ({"when": 2020}, {"time": "when"}, "1 different time.*--time none"),
        ({"when": ["early", "late"] * 300}, {"time": "when"}, "dates or numbers, but has 'early'"),
        ({"when": range(600), "y": ["a"] * 500 + ["b"] * 100}, {"time": "when"}, "only one class"),
        ({}, {"group": "whom"}, "unknown group column 'whom'"),
        ({}, {"group": "y"}, "both the target and the group column"),
        ({}, {"time": "y"}, "both the target and the time column"),
        ({}, {"time": "when", "shuffles": 2}, "does not go with time"),
        ({}, {"column": "when", "group": "who"}, "takes no groups"),
    ],
)
def test_what_cannot_be_split_is_a_clear_error(change, keys, message):
    with pytest.raises(InputError, match=message):
        splits(visits().assign(**change), **keys)


def test_options_overrule_a_suites_split():
    split = Split(test=0.2, shuffles=3, seeds=(4, 9), copies=True, check_time="a")
    assert split.with_options(None, None, None, None) == split
    assert split.with_options(3, 1, "none", "b") == Split(
        folds=3, seeds=(1, 6), group="none", time="b"
    )
    assert split.with_options(time="b").splitter.count == 1
    assert Split(column="part").with_options(folds=2, group="a") == Split(folds=2, group="a")
    for nonsense in ({"folds": 1}, {"folds": 2.5}, {"seed": -1}, {"seed": True}, {"group": " "}):
        with pytest.raises(InputError, match=f"--{next(iter(nonsense))} takes"):
            split.with_options(**nonsense)
    with pytest.raises(InputError, match="--time needs --folds"):
        Split(column="part").with_options(time="a")
