"""Which rows train and which test. The splitters are scikit-learn's own."""

from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bench.errors import InputError
from bench.runs.records import Fold
from bench.suite.schema import Experiment, Split
from bench.tables.table import Table

Rows: TypeAlias = NDArray[np.intp]
DEFAULT_TEST_SHARE = 0.3


def search_folds(experiment: Experiment, holdout: int | None, stage: int) -> list[Fold]:
    split = experiment.split
    return [
        Fold(holdout=holdout, stage=stage, seed=seed, index=index)
        for seed in experiment.seeds(stage)
        for index in range(split.folds_a_seed)
    ]


def split_rows(table: Table, experiment: Experiment, fold: Fold) -> tuple[Rows, Rows]:
    """Training and test row numbers."""
    split, holdout = experiment.split, experiment.select.holdout
    if table.is_test is not None:
        train, test = np.flatnonzero(~table.is_test), np.flatnonzero(table.is_test)
    else:
        train = test = np.arange(len(table.y))
        if holdout and fold.holdout is not None:
            outer = Split(test=holdout.test, stratify=split.stratify)
            train, test = _divide(table, train, outer, fold.holdout, 0)
        if fold.phase != "final":
            train, test = _divide(table, train, split, fold.seed, fold.index)
    if not len(train) or not len(test):
        raise InputError(f"the split leaves {len(train)} training and {len(test)} test rows")
    if fold.train_share < 1:
        shuffled = np.random.default_rng(fold.seed).permutation(train)
        train = shuffled[: max(1, round(fold.train_share * len(train)))]
    return train, test


def _divide(table: Table, rows: Rows, split: Split, seed: int, index: int) -> tuple[Rows, Rows]:
    labels = table.y[rows]
    too_few = np.zeros(len(rows), bool)
    if table.info.classes:
        too_few = np.bincount(labels)[labels] < (split.folds or 2)
    shared, labels = rows[~too_few], labels[~too_few]
    splitter = _splitter(split, seed, stratify=split.stratify and bool(table.info.classes))
    try:
        train, test = next(islice(splitter.split(shared, labels), index, None))
    except ValueError as error:
        raise InputError(
            f"{len(rows):,} rows cannot be split for {table.info.problem.target!r} ({error}); "
            "use more rows, or another [split]"
        ) from None
    return np.concatenate([shared[train], rows[too_few]]), shared[test]


def _splitter(split: Split, seed: int, *, stratify: bool) -> Any:
    from sklearn import model_selection as ms

    if split.folds:
        kind = ms.StratifiedKFold if stratify else ms.KFold
        return kind(split.folds, shuffle=True, random_state=seed)
    # The first of these is the split that train_test_split makes.
    kind = ms.StratifiedShuffleSplit if stratify else ms.ShuffleSplit
    return kind(split.shuffles or 1, test_size=split.test or DEFAULT_TEST_SHARE, random_state=seed)
