import numpy as np
import pytest

from bench.errors import InputError
from bench.splits import Split
from tests.dataset.making import dropped, table_of, with_target


def target_of(cells, **settings):
    return table_of(with_target(y=cells), **settings)


@pytest.mark.parametrize(
    ("cells", "classes", "codes"),
    [
        (["1", "1", "1.0", "0", " 0"], ("0", "1"), [1, 1, 1, 0, 0]),
        ([1.0, 0.0, -0.0], ("0", "1"), [1, 0, 0]),
        (["Yes", "Yes", " yes", "Y", "No"], ("No", "Yes"), [1, 1, 1, 1, 0]),
        (["cat", "cat", "Cat ", "Dog"], ("Dog", "cat"), [1, 1, 1, 0]),
        (["<=50K", ">50K", ">50K.", "<=50K."], ("<=50K", ">50K"), [0, 1, 1, 0]),
        (["10", "9", "-1"], ("-1", "9", "10"), [2, 1, 0]),
        (["10", "9", "other"], ("9", "10", "other"), [1, 0, 2]),
        (["01", "02"], ("01", "02"), [0, 1]),
        ([True, False], ("False", "True"), [1, 0]),
        (["Mild", "None", "=SUM(A1)"], ("=SUM(A1)", "Mild", "None"), [1, 2, 0]),
        (["1", "2", "None"], ("1", "2", "None"), [0, 1, 2]),
        (["1.1", "1.10", "1.2"], ("1.1", "1.10", "1.2"), [0, 1, 2]),
        (["1", "01"], ("01", "1"), [1, 0]),
        (["1 day", "1 week"], ("1 day", "1 week"), [0, 1]),
        ([10**18 + 1, 10**18], (str(10**18), str(10**18 + 1)), [1, 0]),
        ([-1, 0, 1, 99], ("-1", "0", "1", "99"), [0, 1, 2, 3]),
        ([0.5, 1.5], ("0.5", "1.5"), [0, 1]),
    ],
)
def test_classes_keep_their_labels_and_gain_no_duplicates(cells, classes, codes):
    table = target_of(cells * 5)
    assert (table.info.classes, table.y.tolist()) == (classes, codes * 5)
    assert table.y.dtype == np.int32
    assert table.info.class_counts == tuple(np.bincount(codes) * 5)


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b", "", "?"],
        ["yes", "no", "NA", None],
        ["0", "1", "NA", "None"],
        [0, 1, None, np.inf],
    ],
)
def test_blank_targets_are_dropped_and_counted(cells):
    table = target_of(cells * 5)
    assert dropped(table) == {"the target is blank": 10}
    assert (len(table.info.classes), table.info.rows, table.info.rows_read) == (2, 10, 20)
    assert table.origin[:4].tolist() == [0, 1, 4, 5]


def test_a_class_spelt_na_stays_with_a_warning():
    info = target_of(["EU", "NA", "AS"] * 5).info
    assert info.classes == ("AS", "EU", "NA")
    assert "'NA' (5 rows) counts as a class" in info.warnings[0]


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        ([1, 2, 3] * 10, "classification"),
        ([1.5, 2.5, 3.5] * 10, "regression"),
        ([*range(30)] * 10, "regression"),
        ([120, 340, 150, 900, 410, 120], "regression"),
        ([*map(str, np.arange(30) / 7), "oops"], "regression"),
    ],
)
def test_the_task_is_inferred(cells, task):
    table = target_of(cells)
    assert table.info.task == task
    assert table.info.task_reason.startswith("the target")
    assert table.y.dtype == (np.float64 if task == "regression" else np.int32)


def test_the_task_can_be_overridden():
    assert target_of([3, 5, 9] * 5, task="regression").y.tolist() == [3, 5, 9] * 5
    assert len(target_of([*range(30)] * 3, task="classification").info.classes) == 30


@pytest.mark.parametrize(
    ("cells", "wanted", "positive"),
    [
        (["yes", "yes", "no"], None, "yes"),
        ([1, 1, -1], None, "1"),
        (["stay", "stay", "leave"], None, "leave"),
        (["stay", "stay", "leave"], " Stay", "stay"),
        (["1", "0"], "0.0", "0"),
    ],
)
def test_the_positive_class(cells, wanted, positive):
    info = target_of(cells * 4, positive=wanted).info
    assert info.classes[info.positive] == positive


def test_rare_classes_stay_and_are_reported():
    cells = ["a", "b"] * 10 + ["lone"] + ["few"] * 3
    assert target_of(cells).info.notes[0].endswith("kept in training: 'lone' (1).")
    table = target_of(cells, split=Split(folds=5))
    assert "'few' (3), 'lone' (1)" in table.info.notes[0]
    assert table.info.rows == len(cells)


@pytest.mark.parametrize(
    ("cells", "settings", "cause"),
    [
        (["a", "a", ""] * 3, {}, "only one class, 'a'"),
        (["Yes", "yes"] * 3, {}, "only one class"),
        ([2.5] * 6, {"task": "regression"}, "only one value, 2.5"),
        (["", "?"] * 3, {}, "no rows.*6: the target is blank"),
        ([np.nan] * 6, {}, "no rows"),
        (["a", "b"] * 3, {"task": "regression"}, "regression needs numbers"),
        (["stay", "leave"] * 3, {"positive": "leaf"}, "did you mean 'leave'"),
        (["a", "b", "c"] * 3, {"positive": "a"}, "needs two classes"),
        (["2024-01-31", "2024-02-01"] * 3, {}, "holds dates"),
        ([f"n{n}" for n in range(50)], {}, "50 classes in 50 rows"),
        ([*range(1001)] * 2, {"task": "classification"}, "1,001 classes, and the limit is 1,000"),
    ],
)
def test_a_target_that_cannot_be_learnt_is_refused(cells, settings, cause):
    with pytest.raises(InputError, match=cause):
        target_of(cells, **settings)
