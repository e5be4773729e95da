"""XGBoost on the GPU, as a plug-in model for two classes."""

import json

import cupy as cp
import xgboost


class XGBoost:
    """Through its native interface, from rows on the GPU, which is its fastest way.

    A plug-in is given host arrays, so its times include the transfer.
    """

    def __init__(self, n_estimators=100, max_depth=3, learning_rate=0.1):
        self.rounds = n_estimators
        self.params = {"max_depth": max_depth, "learning_rate": learning_rate}

    def fit(self, x, y):
        params = {**self.params, "objective": "binary:logistic", "device": "cuda"}
        rows = xgboost.QuantileDMatrix(cp.asarray(x), cp.asarray(y))
        self.booster = xgboost.train(params, rows, self.rounds)
        used = json.loads(self.booster.save_config())["learner"]["generic_param"]["device"]
        if not used.startswith("cuda"):  # it falls back with only a warning
            raise RuntimeError(f"XGBoost ran on {used}")
        return self

    def predict(self, x):
        return (self.booster.inplace_predict(cp.asarray(x)) > 0.5).astype(cp.int32)
