"""An experiment's folds, and the rows of each."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from bench.dataset.table import Table
from bench.errors import InputError
from bench.records.schema import Fold
from bench.splits import CHECK_FOLDS, Clusters, Rows, Split
from bench.suite.schema import Experiment


def search_folds(experiment: Experiment, holdout: int | None, stage: int) -> list[Fold]:
    return [
        Fold(holdout=holdout, stage=stage, seed=seed, index=index)
        for seed in experiment.seeds(stage)
        for index in range(experiment.splitter().count)
    ]


def check_folds(experiment: Experiment) -> list[Fold]:
    """The few folds on which the best model is scored by `check_group` and by `check_time`."""
    split = experiment.split
    first = Fold(holdout=experiment.holdout_seeds[0], seed=split.seeds[0])
    return [
        replace(first, phase=phase, index=index)
        for phase in split.checks
        for index in range(min(split.for_phase(phase).splitter.count, CHECK_FOLDS))
    ]


def split_rows(table: Table, experiment: Experiment, fold: Fold) -> tuple[Rows, Rows]:
    """Training and test row numbers."""
    train = test = np.arange(len(table.y))
    split, holdout = _split(table, experiment, fold), experiment.select.holdout
    if fold.holdout is not None and holdout:
        outer = (table.info.split or experiment.split).for_holdout(holdout.test)
        train, test = _divide(table, train, outer, fold.holdout, 0)
    if fold.phase != "final":
        train, test = _divide(table, train, split, fold.seed, fold.index)
    if fold.train_share < 1:
        order = split.splitter.curve_order(len(train), _keys(table, train), fold.seed)
        train = train[order[: max(1, round(fold.train_share * len(train)))]]
    return train, test


def test_clusters(table: Table, experiment: Experiment, fold: Fold, test: Rows) -> Clusters | None:
    """A number from 0 for each test row, shared by dependent rows; None for a plain split."""
    return _split(table, experiment, fold).splitter.clusters(_keys(table, test))


def validation_rows(
    table: Table, experiment: Experiment, fold: Fold, train: Rows, share: float
) -> tuple[Rows, Rows] | None:
    """Positions in `train` to fit on and to validate on; None unless the target varies in both."""
    inner = replace(_split(table, experiment, fold).for_holdout(share), stratify=True)
    y = table.y[train]
    try:
        sides = inner.splitter.indices(y, _keys(table, train), fold.seed, 0)
    except ValueError:
        return None
    return sides if all(np.ptp(y[side]) > 0 for side in sides) else None


def _split(table: Table, experiment: Experiment, fold: Fold) -> Split:
    return (table.info.split or experiment.split).for_phase(fold.phase)


def _keys(table: Table, rows: Rows) -> Any:
    return None if table.split_keys is None else table.split_keys[rows]


def _divide(table: Table, rows: Rows, by: Split, seed: int, index: int) -> tuple[Rows, Rows]:
    try:
        train, test = by.splitter.indices(table.y[rows], _keys(table, rows), seed, index)
    except ValueError as error:
        options = {"--group none": by.group_key, "--time none": by.time_key}
        remedies = "".join(f"{option}, " for option, key in options.items() if key)
        raise InputError(
            f"{len(rows):,} rows cannot be split for {table.info.dataset.target!r} ({error}); "
            f"use more rows, {remedies}or another [split]"
        ) from None
    return rows[train], rows[test]
