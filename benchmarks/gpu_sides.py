"""Who takes part: our engine, scikit-learn, and the peers that are installed."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier

from backends import registry
from backends.interface import Engine, Request
from benchmarks.gpu_jobs import SKLEARN, XGBOOST, Job

try:
    import xgboost
except ModuleNotFoundError:  # a peer to time, never a dependency
    xgboost = None

OURS = "CuPy engine"
# XGBoost has no forest of unlimited depth on a GPU, nor one that draws rows with replacement.
XGBOOST_FOREST = {"max_depth": 20, "subsample": 0.632, "learning_rate": 1}


@dataclass(frozen=True)
class Side:
    name: str
    engine: Engine  # moves the arrays, and waits for the device
    make: Callable[[Request], Any]
    takes: Callable[[Job], bool]
    layout: Callable[[Request], str] = lambda _: "C"


def _of_engine(name, engine, takes=lambda job: True):
    def willing(job):
        return takes(job) and engine.declines(job.request()) is None

    return Side(name, engine, engine.estimator, willing, engine.layout)


def _boosts(job):
    return job.model == "gradient_boosting"


def _histogram_boosting(request):
    params = dict(request.params)
    return HistGradientBoostingClassifier(
        max_iter=params.pop("n_estimators"),
        min_samples_leaf=1,
        early_stopping=False,
        random_state=request.seed,
        **params,
    )


class Xgboost:
    """Through its native, fastest interface. Binning is part of the fit, as ours is."""

    def __init__(self, request, device):
        self.device, params = device, dict(request.params)
        self.rounds = params.pop("n_estimators")
        if request.name == "random_forest":
            columns = request.shape.columns
            share = (math.isqrt(columns) + 0.5) / columns
            params |= {"num_parallel_tree": self.rounds, "colsample_bynode": share}
            # Squared error makes a leaf the share of its rows in the class, as in a forest.
            params |= {**XGBOOST_FOREST, "objective": "reg:squarederror", "reg_lambda": 0}
            self.rounds = 1
        common = {"device": device, "tree_method": "hist", "seed": request.seed}
        self.params = {"objective": "binary:logistic", **common, **params}

    def fit(self, x, y):
        self.booster = xgboost.train(self.params, xgboost.QuantileDMatrix(x, y), self.rounds)
        used = json.loads(self.booster.save_config())["learner"]["generic_param"]["device"]
        if not used.startswith(self.device):  # it falls back with only a warning
            raise RuntimeError(f"XGBoost ran on {used}, not {self.device}")
        return self

    def predict(self, x):
        return self.booster.inplace_predict(x) > 0.5


def sides(ours, *, on_gpu, cpu_baselines):
    """Ours comes first. With no real GPU, XGBoost runs on the CPU and cuML not at all."""
    cpu = registry.load(registry.SOURCES["sklearn"])
    found = [Side(OURS, ours, ours.estimator, lambda _: True, ours.layout)]
    if on_gpu and find_spec("cuml"):
        found.append(_of_engine("cuML", registry.load(registry.SOURCES["cuml"])))
    if xgboost:
        engine, device = (ours, "cuda") if on_gpu else (cpu, "cpu")
        found += [
            Side(XGBOOST, engine, lambda request: Xgboost(request, device), _boosts),
            Side(
                f"XGBoost's forest (depth {XGBOOST_FOREST['max_depth']})",
                engine,
                lambda request: Xgboost(request, device),
                lambda job: (job.model, job.data) == ("random_forest", "adult"),
            ),
        ]
    if cpu_baselines:
        found += [
            _of_engine(SKLEARN, cpu, lambda job: any(t.against == SKLEARN for t in job.targets)),
            Side("HistGradientBoosting (CPU)", cpu, _histogram_boosting, _boosts),
        ]
    return found
