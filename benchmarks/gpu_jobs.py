"""The work that is timed, and the speed-up that is aimed for on an H100 against 16 cores."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import joblib
import numpy as np

from backends import catalogue
from backends.interface import Request, Shape
from bench.tables.datasets import synthetic
from tests.real_rows import adult

CORES = joblib.cpu_count()
SKLEARN, XGBOOST = "scikit-learn", "XGBoost"
ADULT_ROWS, ADULT_TEST_ROWS = 34_189, 14_653
MILLION, MILLION_TEST_ROWS = 1_000_000, 200_000
# Those of the census study: Adult's numbers without fnlwgt.
CENSUS_NUMBERS = (0, 2, 3, 4, 5)


@dataclass(frozen=True)
class Target:
    ratio: float
    phase: str = "fit"
    against: str = SKLEARN


@dataclass(frozen=True)
class Job:
    title: str
    model: str
    data: str  # "adult" or "million"
    targets: tuple[Target, ...]
    params: Mapping[str, Any] = field(default_factory=dict)
    rows: int = ADULT_ROWS
    test_rows: int = ADULT_TEST_ROWS
    label: str = "income"
    columns: tuple[int, ...] | None = None
    # Rows, test rows or settings cut on every side, so that scikit-learn takes about 10 s or less.
    cuts: Mapping[str, int] = field(default_factory=dict)

    @property
    def id(self):
        return f"{self.title.lower().replace(',', '').replace(' ', '_')}-{self.data}"

    def size(self, name):
        return self.params[name] if name in self.params else getattr(self, name)

    def resized(self, sizes):
        rows = {name: size for name, size in sizes.items() if name in ("rows", "test_rows")}
        settings = {name: size for name, size in sizes.items() if name not in rows}
        return replace(self, params={**self.params, **settings}, **rows)

    def brief(self, rows, test_rows):
        """The same code paths, in next to no time."""
        sizes = {"rows": min(rows, self.rows), "test_rows": min(test_rows, self.test_rows)}
        return self.resized({**sizes, **catalogue.entry(self.model).brief})

    def arrays(self):
        """x_train, x_test, y_train, y_test"""
        whole = adult(target=self.label) if self.data == "adult" else _synthetic(self.rows > 10_000)
        counts = (self.rows, self.test_rows) * 2
        x, x_test, y, y_test = (part[:count] for part, count in zip(whole, counts, strict=True))
        if self.columns:
            x, x_test = x[:, self.columns], x_test[:, self.columns]
        return x, x_test, y, y_test

    def request(self):
        x, _, y, _ = self.arrays()
        classes = 0 if self.model in catalogue.STEPS else int(y.max()) + 1
        shape = Shape(*x.shape, classes, density=np.count_nonzero(x[:1000]) / x[:1000].size)
        params = {**self.params, "n_jobs": CORES} if self.model == "dbscan" else self.params
        return Request(self.model, "classification", params, shape, threads=CORES)


@cache
def _synthetic(whole):
    rows, test_rows = (MILLION, MILLION_TEST_ROWS) if whole else (10_000, 2_000)
    *columns, label = synthetic(rows + test_rows).columns.values()
    x, y = np.ascontiguousarray(np.array(columns, np.float32).T), label.astype(np.int32)
    return x[:rows], x[rows:], y[:rows], y[rows:]


def _adult(title, model, *targets, **more):
    return Job(title, model, "adult", targets, **more)


def _million(title, model, *targets, **more):
    sizes = {"rows": MILLION, "test_rows": MILLION_TEST_ROWS}
    return Job(title, model, "million", targets, **sizes | more)


_TREES = {"n_estimators": 100}
_BOOSTING = {**_TREES, "max_depth": 3, "learning_rate": 0.1}
_SVM = {"test_rows": 3_000, "cuts": {"rows": 25_000}}  # only the fit has a target
_PCA = {"n_components": 30}
# tol=0 makes every side take all its steps, and a fixed number of epochs does so for the MLP.
_MIXTURE = {"n_components": 19, "max_iter": 50, "tol": 0.0}

JOBS = (
    _adult("forest", "random_forest", Target(20), Target(10, "predict"), params=_TREES),
    _million(
        "forest",
        "random_forest",
        Target(100),
        Target(20, "predict"),
        params=_TREES,
        cuts={"rows": 500_000, "n_estimators": 16},
    ),
    _adult("tree", "tree", Target(10)),
    _million("tree", "tree", Target(100), cuts={"rows": 100_000}),
    _adult(
        "boosting", "gradient_boosting", Target(50), Target(2, against=XGBOOST), params=_BOOSTING
    ),
    _million("boosting", "gradient_boosting", Target(1, against=XGBOOST), params=_BOOSTING),
    _adult("SVM, two classes", "svm", Target(200), **_SVM),
    _adult("SVM, six classes", "svm", Target(100), label="relationship", **_SVM),
    _adult("kNN", "knn", Target(40, "predict")),
    _million("kNN", "knn", Target(80, "predict"), cuts={"test_rows": 10_000}),
    _adult("logistic", "logistic", Target(10)),
    _million("logistic", "logistic", Target(50)),
    _adult("MLP", "mlp", Target(5), params={"max_iter": 30}),
    _million("MLP", "mlp", Target(5), params={"max_iter": 10}, cuts={"max_iter": 2}),
    _adult(
        "DBSCAN",
        "dbscan",
        Target(50),
        params={"eps": 1.571, "min_samples": 20},
        columns=CENSUS_NUMBERS,
        cuts={"rows": 20_000},
    ),
    _adult(
        "Gaussian mixture", "gaussian_mixture", Target(10), params=_MIXTURE, columns=CENSUS_NUMBERS
    ),
    _adult("PCA", "pca", Target(1), params=_PCA),
    _million("PCA", "pca", Target(20), params=_PCA),
    _adult("linear", "linear", Target(1)),
    _million("linear", "linear", Target(20)),
    _adult("naive Bayes", "gaussian_nb", Target(1)),
    _million("naive Bayes", "gaussian_nb", Target(20)),
)
