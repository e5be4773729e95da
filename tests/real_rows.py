"""Real rows prepared with pandas and scikit-learn alone, as a reference apart from the harness."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

DATA = Path(__file__).parents[1] / "data"
COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation"),
    *("relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week"),
    *("native-country", "income"),
]


@cache
def adult_frame():
    options = {"names": COLUMNS, "skipinitialspace": True, "comment": "|"}
    parts = [pd.read_csv(DATA / name, **options) for name in ("adult.data.gz", "adult.test.gz")]
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(income=frame["income"].str.rstrip("."))


@cache
def adult(rows=None, target="income", test=0.3):
    """x_train, x_test, y_train, y_test: float32, one-hot, numbers standardised.

    A text target gives int32 codes (income has 2 classes, relationship 6, occupation 15);
    a numeric one, such as age, gives float32.
    """
    frame = adult_frame().iloc[:rows]
    y, features = frame[target], frame.drop(columns=target)
    numeric = pd.api.types.is_numeric_dtype(y)
    y = y.to_numpy(np.float32) if numeric else pd.factorize(y, sort=True)[0].astype(np.int32)
    x = np.ascontiguousarray(pd.get_dummies(features).to_numpy(np.float64))
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=test, random_state=0)
    numbers = slice(features.select_dtypes("number").shape[1])
    mean, deviation = x_train[:, numbers].mean(0), x_train[:, numbers].std(0)
    for part in (x_train, x_test):
        part[:, numbers] = (part[:, numbers] - mean) / np.where(deviation > 0, deviation, 1)
    return x_train.astype(np.float32), x_test.astype(np.float32), y_train, y_test
