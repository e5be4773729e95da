"""XGBoost."""

import json
import re
import warnings
from collections.abc import Mapping
from typing import Any

import xgboost
from numpy.typing import NDArray

from backends.boosters.booster import Booster, OnRound
from backends.interface import Request


class _EachRound(xgboost.callback.TrainingCallback):
    def __init__(self, on_round: OnRound) -> None:
        super().__init__()
        self._on_round = on_round

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self._on_round()
        return False  # go on


class XGBoost(Booster):
    classifier, regressor = xgboost.XGBClassifier, xgboost.XGBRegressor
    early_stopping_names = ("early_stopping_rounds",)

    def ignored_parameters(self, x: Any, y: NDArray[Any]) -> list[str]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            self.estimator.set_params(verbosity=1)
            self.fit(x, y)
        unused = re.findall(r"\{(.*)\} are not used", "\n".join(str(w.message) for w in caught))
        # One of its own is also unused where another setting makes it so.
        own = type(self.estimator)().get_params()
        return [name for name in re.findall(r'"(.*?)"', "".join(unused)) if name not in own]

    def _settings(self, request: Request, params: Mapping[str, Any]) -> dict[str, Any]:
        ours = {"random_state": request.seed, "n_jobs": request.threads, "enable_categorical": True}
        return ours | dict(params) | {"device": "cuda" if self.on_gpu else "cpu"}

    def _fit(self, x: Any, y: Any, validation: Any, on_round: OnRound | None, weights: Any) -> None:
        self.estimator.callbacks = on_round and [_EachRound(on_round)]
        self.estimator.fit(
            x, y, sample_weight=weights, eval_set=validation and [validation], verbose=False
        )

    def _used_gpu(self) -> bool:
        """With no GPU it only warns, and changes this."""
        config = json.loads(self.estimator.get_booster().save_config())
        return config["learner"]["generic_param"]["device"].startswith("cuda")

    def _rounds_argument(self) -> dict[str, Any]:
        return {"iteration_range": self.rounds and (0, self.rounds)}
