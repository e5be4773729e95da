"""The peer: `python grid_search.py SUITE` sweeps a suite's grids with GridSearchCV, on Adult.

It reads the same rows, encodes them to dense input and uses the same folds and four metrics.
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from backends.models import MODELS
from tests.real_rows import adult_frame


def main(path):
    suite = tomllib.loads(Path(path).read_text())
    frame = adult_frame().replace("?", np.nan)
    if rows := suite.get("rows"):
        frame = frame.iloc[np.sort(np.random.default_rng(0).choice(len(frame), rows, False))]
    x, y = frame.drop(columns="income"), pd.factorize(frame["income"], sort=True)[0]
    dummies = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    numbers = ("numbers", StandardScaler(), list(x.select_dtypes("number")))
    steps = [("encode", ColumnTransformer([numbers], remainder=dummies))]
    projections = ["passthrough" if n == "none" else PCA(n) for n in suite.get("pca", ["none"])]
    grids = []
    for model in suite["models"]:
        estimator = MODELS[model["name"]].template("classification")()
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=0)
        grid = {f"model__{name}": values for name, values in model.get("grid", {}).items()}
        grids.append({"pca": projections, "model": [estimator], **grid})
    search = GridSearchCV(
        Pipeline([*steps, ("pca", "passthrough"), ("model", estimator)]),
        grids,
        scoring=["accuracy", "precision_macro", "recall_macro", "f1_macro"],
        refit="f1_macro",
        cv=StratifiedKFold(suite["split"]["folds"], shuffle=True, random_state=0),
        n_jobs=-1,
    )
    print(search.fit(x, y).best_score_)


if __name__ == "__main__":
    main(sys.argv[1])
