"""`MODEL PARAMS ROWS THREADS`: fits a model on Adult as its own manual would, with no fitbench."""

import json
import sys
from pkgutil import resolve_name
from statistics import median
from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from tests.real_rows import adult_frame

name, params, rows, threads = sys.argv[1], json.loads(sys.argv[2]), *map(int, sys.argv[3:])
path, settings = {
    "hist_gradient_boosting": ("sklearn.ensemble:HistGradientBoostingClassifier", {}),
    "extra_trees": ("sklearn.ensemble:ExtraTreesClassifier", {"n_jobs": threads}),
    "xgboost": ("xgboost:XGBClassifier", {"n_jobs": threads, "enable_categorical": True}),
    "lightgbm": ("lightgbm:LGBMClassifier", {"n_jobs": threads, "verbose": -1}),
    "catboost": (
        "catboost:CatBoostClassifier",
        {"thread_count": threads, "verbose": False, "allow_writing_files": False},
    ),
}[name]

frame = adult_frame().replace("?", np.nan)
frame = frame.iloc[np.sort(np.random.default_rng(0).choice(len(frame), rows, replace=False))]
x, y = frame.drop(columns="income"), (frame["income"] == ">50K").astype(int).to_numpy()
train, test, y_train, y_test = train_test_split(x, y, test_size=0.3, random_state=0, stratify=y)
words = list(x.select_dtypes(exclude="number"))
for column in words:
    levels = pd.Index(sorted(train[column].dropna().unique()))
    has_missing = train[column].hasnans
    for part in (train, test):
        codes = levels.get_indexer(part[column])
        if name == "extra_trees":  # missing follows the levels, and then what training lacks
            unknown = len(levels) + (has_missing & part[column].notna())
            part[column] = np.where(codes < 0, unknown, codes)
        elif name == "catboost":
            part[column] = pd.Categorical(codes)
        else:
            part[column] = pd.Categorical.from_codes(codes, range(len(levels)))
if name == "extra_trees":
    train, test = (np.ascontiguousarray(part, np.float32) for part in (train, test))

kind, seconds = resolve_name(path), []
threadpool_limits(threads)
for _ in range(4):
    model, began = kind(random_state=0, **settings, **params), perf_counter()
    model.fit(train, y_train, **({"cat_features": words} if name == "catboost" else {}))
    seconds.append(perf_counter() - began)
f1 = f1_score(y_test, model.predict(test), average="macro")
print(json.dumps({"fit_s": median(seconds[1:]), "f1": f1}))
