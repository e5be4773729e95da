"""The built-in data sets."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from bench.errors import DataUnavailableError
from bench.read.limits import BYTES_PER_TYPED_CELL, require_cells
from bench.read.source import Source, from_arrow, from_frame
from bench.resources import folder

ADULT_COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation"),
    *("relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week"),
    *("native-country", "income"),
]
NEWS_GROUPS = ["comp.graphics", "rec.sport.baseball", "sci.electronics", "talk.religion.misc"]
SYNTHETIC_ROWS = 100_000
SYNTHETIC_COLUMNS = 64


def load(name: str, rows: int | None) -> Source:
    if name == "synthetic":
        return synthetic(rows or SYNTHETIC_ROWS)
    if name == "news":
        return news()
    if name == "adult":
        return from_arrow(pa.concat_tables([_adult("adult.data"), _adult("adult.test")]), name)
    if name == "adult-train":
        return from_arrow(_adult("adult.data"), name)
    file = {"mushroom": "mushroom.csv.gz", "boston": "boston.csv"}[name]
    return from_arrow(csv.read_csv(folder("data") / file), name)


def _adult(file: str) -> pa.Table:
    text = gzip.decompress((folder("data") / f"{file}.gz").read_bytes())
    # The test file opens with a comment, and ends each label with a dot.
    options = csv.ReadOptions(column_names=ADULT_COLUMNS, skip_rows=int(text.startswith(b"|")))
    table = csv.read_csv(pa.py_buffer(text), options)
    return table.drop_columns("income").append_column("income", pc.utf8_rtrim(table["income"], "."))


def synthetic(rows: int) -> Source:
    """Normal columns; the label is a noisy, non-linear function of the first 16.

    Each column has its own random stream, so a smaller set is the start of a larger one.
    """
    require_cells(rows, SYNTHETIC_COLUMNS, f"synthetic data of {rows:,} rows", BYTES_PER_TYPED_CELL)

    def draw(stream: int) -> np.ndarray:
        return np.random.default_rng(stream).standard_normal(rows)

    with ThreadPoolExecutor() as pool:
        *x, noise = pool.map(draw, range(SYNTHETIC_COLUMNS + 1))
    linear = x[0] + 0.8 * x[1] - 0.6 * x[2] + 0.4 * (x[3] - x[4]) + 0.2 * (x[5] + x[6] - x[7])
    curved = 1.5 * (np.abs(x[8]) - np.abs(x[9])) + np.sin(2 * x[10]) + 0.5 * (x[11] ** 2 - 1)
    joint = x[0] * x[12] + np.sign(x[1]) * x[13] + 0.5 * x[14] * x[15]
    label = (linear + curved + joint + 0.5 * noise > 0).astype(np.float64)
    columns = {f"x{number:02}": column for number, column in enumerate(x, 1)}
    return Source("synthetic", {**columns, "label": label}, rows)


def news(download: bool = True) -> Source:
    """Four newsgroups, without headers, footers and quotes, in scikit-learn's own split."""
    from sklearn.datasets import fetch_20newsgroups

    parts = []
    for split in ("train", "test"):
        try:
            posts = fetch_20newsgroups(
                subset=split,
                categories=NEWS_GROUPS,
                remove=("headers", "footers", "quotes"),
                download_if_missing=download,
                n_retries=1,
            )
        except OSError as error:
            raise DataUnavailableError(
                f"the news data could not be downloaded ({error}); "
                "give --data a file with the columns split, group and text"
            ) from None
        groups = np.array(posts.target_names)[posts.target]
        parts.append(pd.DataFrame({"split": split, "group": groups, "text": posts.data}))
    return from_frame(pd.concat(parts), "news")
