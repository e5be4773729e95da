"""LightGBM."""

import re
from collections.abc import Mapping
from contextlib import redirect_stdout
from io import StringIO
from typing import Any

import lightgbm
from numpy.typing import NDArray

from backends.boosters.booster import Booster, OnRound
from backends.interface import Request


class LightGBM(Booster):
    classifier, regressor = lightgbm.LGBMClassifier, lightgbm.LGBMRegressor
    early_stopping_names = ("early_stopping_rounds",)

    def ignored_parameters(self, x: Any, y: NDArray[Any]) -> list[str]:
        with redirect_stdout(StringIO()) as log:
            self.estimator.set_params(verbosity=0)
            self.fit(x, y)
        return re.findall(r"Unknown parameter: (\S+)", log.getvalue())

    def _settings(self, request: Request, params: Mapping[str, Any]) -> dict[str, Any]:
        return {"random_state": request.seed, "n_jobs": request.threads, "verbosity": -1, **params}

    def _fit(self, x: Any, y: Any, validation: Any, on_round: OnRound | None, weights: Any) -> None:
        callbacks = [lambda _: on_round()] if on_round else None
        self.estimator.fit(
            x, y, sample_weight=weights, eval_set=validation and [validation], callbacks=callbacks
        )

    def _rounds_argument(self) -> dict[str, Any]:
        return {"num_iteration": self.rounds}
