"""What the three libraries' scikit-learn estimators need alike from the harness."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import _safe_indexing
from sklearn.utils.metaestimators import available_if

from backends.interface import Request

# Of the training rows, as in scikit-learn's own boosting.
VALIDATION_SHARE = 0.1
OnRound: TypeAlias = Callable[[], None]


class Booster(ABC):
    """The library's own estimator with its own defaults, seeded, silent and writing no file."""

    classifier: ClassVar[type]
    regressor: ClassVar[type]
    early_stopping_names: ClassVar[tuple[str, ...]]

    def __init__(self, request: Request, on_gpu: bool = False) -> None:
        self.on_gpu, self.seed, self.has_classes = on_gpu, request.seed, bool(request.shape.classes)
        params = request.model.changed_settings(request.task, request.params)
        params |= request.model.our_settings(request)
        self.stops_early = any(params.get(name) for name in self.early_stopping_names)
        kind = self.classifier if self.has_classes else self.regressor
        self.estimator = kind(**self._settings(request, params))
        self.rounds: int | None = None  # that it predicts with; None for all

    def fit(
        self,
        x: Any,
        y: NDArray[Any],
        on_round: OnRound | None = None,
        sample_weight: NDArray[Any] | None = None,
    ) -> Self:
        validation = None
        if self.stops_early:
            x, y, sample_weight, validation = _held_out(
                x, y, sample_weight, self.has_classes, self.seed
            )
        self._fit(x, y, validation, on_round, sample_weight)
        if self.on_gpu and not self._used_gpu():
            raise RuntimeError("the library did not use the GPU; is it a CPU-only build?")
        return self

    def standalone(self, x: Any) -> Any:
        """An unfitted estimator that fits rows like `x` as this does, without the harness."""
        return EarlyStopping(self.estimator, self.seed) if self.stops_early else self.estimator

    def first_rounds(self, rounds: int) -> Self:
        """The model as it was after that many."""
        earlier = copy(self)
        earlier.rounds = rounds
        return earlier

    def predict(self, x: Any) -> NDArray[Any]:
        return self.estimator.predict(x, **self._rounds_argument())

    def predict_proba(self, x: Any) -> NDArray[Any]:
        return self.estimator.predict_proba(x, **self._rounds_argument())

    def ignored_parameters(self, x: Any, y: NDArray[Any]) -> list[str]:
        """Fits, and gives the names that the library passed over without an error."""
        self.fit(x, y)
        return []

    def _used_gpu(self) -> bool:
        return False

    @abstractmethod
    def _settings(self, request: Request, params: Mapping[str, Any]) -> dict[str, Any]: ...

    @abstractmethod
    def _fit(
        self, x: Any, y: Any, validation: Any, on_round: OnRound | None, weights: Any
    ) -> None: ...

    @abstractmethod
    def _rounds_argument(self) -> dict[str, Any]: ...


class EarlyStopping(BaseEstimator):
    """Fits a booster, which watches its score on a tenth of the rows that it is given."""

    def __init__(self, booster: Any, seed: int = 0) -> None:
        self.booster, self.seed = booster, seed

    def fit(self, x: Any, y: NDArray[Any], sample_weight: NDArray[Any] | None = None) -> Self:
        has_classes = hasattr(self.booster, "predict_proba")
        x, y, weights, validation = _held_out(x, y, sample_weight, has_classes, self.seed)
        is_xgboost = hasattr(self.booster, "get_xgb_params")  # it alone prints each round
        quiet = {"verbose": False} if is_xgboost else {}
        self.booster.fit(x, y, sample_weight=weights, eval_set=[validation], **quiet)
        return self

    def predict(self, x: Any) -> NDArray[Any]:
        return self.booster.predict(x)

    @available_if(lambda self: hasattr(self.booster, "predict_proba"))
    def predict_proba(self, x: Any) -> NDArray[Any]:
        return self.booster.predict_proba(x)


def _held_out(
    x: Any, y: NDArray[Any], weights: NDArray[Any] | None, has_classes: bool, seed: int
) -> tuple[Any, NDArray[Any], NDArray[Any] | None, tuple[Any, NDArray[Any]]]:
    """What is left to fit, then a share of each class, which always keeps a row for training."""
    order = np.random.default_rng(seed).permutation(len(y))
    may_leave = np.ones(len(y), bool)
    if has_classes:
        order = order[np.argsort(y[order], kind="stable")]
        may_leave[np.unique(y[order], return_index=True)[1]] = False
    held = np.zeros(len(y), bool)
    held[order[may_leave][:: round(1 / VALIDATION_SHARE)]] = True
    weights = None if weights is None else weights[~held]
    return _safe_indexing(x, ~held), y[~held], weights, (_safe_indexing(x, held), y[held])
