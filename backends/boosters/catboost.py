"""CatBoost."""

from collections.abc import Mapping
from typing import Any

import catboost
import pandas as pd

from backends.boosters.booster import Booster, OnRound
from backends.interface import Request

# Of the free memory. Its default takes nearly all, which another engine's pool may then want.
GPU_MEMORY_SHARE = 0.5
_LOUDNESS = ("verbose", "silent", "logging_level")


class _EachRound:
    def __init__(self, on_round: OnRound) -> None:
        self._on_round = on_round

    def after_iteration(self, info: Any) -> bool:
        self._on_round()
        return True  # go on


def _categories(x: Any) -> list[str] | None:
    return list(x.select_dtypes("category")) if isinstance(x, pd.DataFrame) else None


class CatBoost(Booster):
    classifier, regressor = catboost.CatBoostClassifier, catboost.CatBoostRegressor
    early_stopping_names = ("early_stopping_rounds", "od_wait", "od_pval", "use_best_model")

    def _settings(self, request: Request, params: Mapping[str, Any]) -> dict[str, Any]:
        self._threads = params.get("thread_count", request.threads)
        ours: dict[str, Any] = {"random_state": request.seed, "thread_count": request.threads}
        if self.on_gpu:
            ours |= {"task_type": "GPU", "devices": "0", "gpu_ram_part": GPU_MEMORY_SHARE}
        given = {
            name: list(value) if isinstance(value, tuple) else value  # some refuse a tuple
            for name, value in params.items()
            if name not in _LOUDNESS
        }
        return ours | given | {"logging_level": "Silent", "allow_writing_files": False}

    def _fit(self, x: Any, y: Any, validation: Any, on_round: OnRound | None, weights: Any) -> None:
        callbacks = on_round and [_EachRound(on_round)]
        self.estimator.fit(
            x, y, _categories(x), sample_weight=weights, eval_set=validation, callbacks=callbacks
        )

    def standalone(self, x: Any) -> Any:
        if categories := _categories(x):
            self.estimator.set_params(cat_features=categories)
        return super().standalone(x)

    def _used_gpu(self) -> bool:
        return self.estimator.get_all_params()["task_type"] == "GPU"

    def _rounds_argument(self) -> dict[str, Any]:
        rounds = min(self.rounds or 0, self.estimator.tree_count_)
        return {"ntree_end": rounds, "thread_count": self._threads}
