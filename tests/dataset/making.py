"""Small tables, and short ways to read them."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bench.dataset.build import build_table
from bench.read.sources import read_source
from bench.suite.schema import Experiment, ModelGrid

HEADER = ["id", "age", "balance", "city", "joined", "active", "churn"]
CITIES = ["Zürich", "São Paulo", "Köln", "Washington, DC"]


def customers(rows=40):
    """Rows of text under HEADER."""
    rng = np.random.default_rng(0)
    return [
        [
            str(number + 1),
            str(rng.integers(18, 80)),
            f"{rng.uniform(-2000, 90000):.2f}",
            rng.choice(CITIES).item(),
            str(np.datetime64("2020-01-01") + np.timedelta64(rng.integers(1000), "D")),
            rng.choice(["true", "false"]).item(),
            rng.choice(["yes", "no"]).item(),
        ]
        for number in range(rows)
    ]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def save(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def experiment(target="y", **settings):
    models = (ModelGrid(name="dummy"),)
    return Experiment(data="unused", target=target, models=models, name="trial", **settings)


def table_of(data, target="y", rows=None, **settings):
    source = read_source(pd.DataFrame(data) if isinstance(data, dict) else data, rows)
    return build_table(source, experiment(target, **settings), target, rows)


def with_target(**columns):
    """The columns, beside a feature `other` and a target `y` that have nothing to do with them."""
    rows = len(next(iter(columns.values())))
    rng = np.random.default_rng(1)
    y = rng.permutation(np.arange(rows) % 2)
    return pd.DataFrame({"other": rng.normal(size=rows), "y": y, **columns})


def use_of(table, name):
    return next(use for use in table.info.columns if use.name == name)


def dropped(table):
    return {step.reason: step.count for step in table.info.dropped}


def outside_file(name):
    if "FITBENCH_TEST_DATA" not in os.environ:
        pytest.skip(f"FITBENCH_TEST_DATA does not name a folder with {name}")
    return Path(os.environ["FITBENCH_TEST_DATA"]) / name
