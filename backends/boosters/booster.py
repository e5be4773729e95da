"""What the three libraries' scikit-learn estimators need alike from the harness."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import _safe_indexing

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
            held = self._validation_rows(y)
            validation = _safe_indexing(x, held), y[held]
            x, y = _safe_indexing(x, ~held), y[~held]
            sample_weight = None if sample_weight is None else sample_weight[~held]
        self._fit(x, y, validation, on_round, sample_weight)
        if self.on_gpu and not self._used_gpu():
            raise RuntimeError("the library did not use the GPU; is it a CPU-only build?")
        return self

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

    def _validation_rows(self, y: NDArray[Any]) -> NDArray[np.bool_]:
        """A share of each class, which always keeps a row for training."""
        order = np.random.default_rng(self.seed).permutation(len(y))
        may_leave = np.ones(len(y), bool)
        if self.has_classes:
            order = order[np.argsort(y[order], kind="stable")]
            may_leave[np.unique(y[order], return_index=True)[1]] = False
        held = np.zeros(len(y), bool)
        held[order[may_leave][:: round(1 / VALIDATION_SHARE)]] = True
        return held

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
