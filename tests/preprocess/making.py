"""Awkward typed rows, and a short way to prepare them."""

from types import SimpleNamespace

import numpy as np
import pandas as pd

from bench.preprocess.pipeline import PrepareJob, prepare
from bench.records.schema import DatasetInfo, DatasetKey, Fold
from tests.harness.inputs import CPU
from tests.tables.making import experiment

NUMBERS = ["wide", "gappy", "constant", "follower"]
CATEGORIES = ["colour", "patchy", "single", "rare"]
INFO = DatasetInfo(
    dataset=DatasetKey(experiment="trial", target="y"),
    source="made up",
    digest="",
    task="classification",
    task_reason="",
    rows_read=0,
    rows=0,
    columns=(),
    classes=("no", "yes"),
)


def awkward_rows(rng, rows):
    """Gaps, constants, a close correlation, and levels so rare that most samples lack some."""

    def with_gaps(values):
        return pd.Series(values).mask(rng.random(rows) < 0.2)

    wide = rng.normal(5e3, 1e4, rows)
    columns = {
        "wide": wide,
        "colour": rng.choice(["red", "green", "blue"], rows, p=[0.6, 0.3, 0.1]),
        "gappy": with_gaps(rng.integers(-9, 4, rows).astype(float)),
        "patchy": with_gaps(rng.choice(list("abcd"), rows)),
        "constant": np.full(rows, 0.1),
        "single": np.full(rows, "only"),
        "follower": -wide / 1e4 + rng.normal(0, 0.1, rows),
        "rare": np.char.mod("r%02d", np.minimum(rng.geometric(0.05, rows), 99)),
    }
    return pd.DataFrame(columns).astype(dict.fromkeys(CATEGORIES, "category"))


def awkward_split(seed):
    """Training and test rows of one table, whose columns so declare levels of either part."""
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(30, 120))
    frame = awkward_rows(rng, rows + 40)
    return frame[:rows], frame[rows:]


def prepared(train, test, pca=(), y=None, **settings):
    trial = experiment(**{"dtype": "float64", **settings})
    y = np.arange(len(train)) % 2 if y is None else y
    job = PrepareJob(trial, Fold(), trial.preprocessing(), pca, CPU)
    fold = prepare(INFO, train, test, y, np.zeros(len(test), int), job)
    names = list(fold.pipeline[:-1].get_feature_names_out())
    return SimpleNamespace(
        **vars(fold.matrices), record=fold.record, pipeline=fold.pipeline, names=names
    )
