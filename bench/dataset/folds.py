"""An experiment's folds, and the rows of each."""

import numpy as np

from bench.dataset.table import Table
from bench.errors import InputError
from bench.records.schema import Fold
from bench.splits import Rows, Splitter
from bench.suite.schema import Experiment


def search_folds(experiment: Experiment, holdout: int | None, stage: int) -> list[Fold]:
    return [
        Fold(holdout=holdout, stage=stage, seed=seed, index=index)
        for seed in experiment.seeds(stage)
        for index in range(experiment.splitter().count)
    ]


def split_rows(table: Table, experiment: Experiment, fold: Fold) -> tuple[Rows, Rows]:
    """Training and test row numbers."""
    train = test = np.arange(len(table.y))
    if fold.holdout is not None:
        train, test = _divide(table, train, experiment.splitter(final=True), fold.holdout, 0)
    if fold.phase != "final":
        train, test = _divide(table, train, experiment.splitter(), fold.seed, fold.index)
    if fold.train_share < 1:
        shuffled = np.random.default_rng(fold.seed).permutation(train)
        train = shuffled[: max(1, round(fold.train_share * len(train)))]
    return train, test


def _divide(table: Table, rows: Rows, by: Splitter, seed: int, index: int) -> tuple[Rows, Rows]:
    keys = None if table.split_keys is None else table.split_keys[rows]
    try:
        train, test = by.indices(table.y[rows], keys, seed, index)
    except ValueError as error:
        raise InputError(
            f"{len(rows):,} rows cannot be split for {table.info.dataset.target!r} ({error}); "
            "use more rows, or another [split]"
        ) from None
    return rows[train], rows[test]
