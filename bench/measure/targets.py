"""The training target as an estimator gets it, and the way back from its predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bench.measure.matrices import Matrices

# Further from zero than this many deviations, as timestamps are, float32 loses a target's detail.
FAR_OFFSET = 100
# How far past the training targets a logarithm may be predicted. One wild row would ruin a score.
LOG_MARGIN = 1.0


@dataclass(frozen=True)
class FitTarget:
    values: NDArray[Any]
    codes: NDArray[np.int32] | None = None  # the data set's code of each class that it holds
    mean: float = 0
    scale: float = 1
    notes: tuple[str, ...] = ()
    log_range: tuple[float, float] | None = None  # of predictions, if the values are logarithms

    def restore(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """As the data set's own codes or values."""
        if self.codes is None:
            if not np.isfinite(predicted).all():
                raise ValueError("it predicted values that are not finite")
            values = predicted.astype(float) * self.scale + self.mean if self.notes else predicted
            return np.exp(values.astype(float).clip(*self.log_range)) if self.log_range else values
        numbers = predicted.astype(np.intp)
        if (numbers != predicted).any() or numbers.min() < 0 or numbers.max() >= len(self.codes):
            raise ValueError("it predicted values that are not classes; is it a regressor?")
        return self.codes[numbers]

    def numbered(self, weights: Mapping[str, Any], labels: Sequence[str]) -> dict[int, Any]:
        """Class weights by label, keyed instead by the numbers that the estimator sees."""
        held = () if self.codes is None else self.codes
        return {number: weights.get(labels[code], 1) for number, code in enumerate(held)}


def target_of(
    data: Matrices, standardise: bool, dtype: DTypeLike, *, log: bool = False
) -> FitTarget:
    if data.trained_classes is not None:
        return FitTarget(data.y_train, data.trained_classes)
    return regression_target(data.y_train, standardise, dtype, log=log)


def regression_target(
    y: NDArray[Any], standardise: bool, dtype: DTypeLike, *, log: bool
) -> FitTarget:
    if not log:
        return _numbers(y, standardise, dtype)
    y = np.log(y)
    log_range = float(y.min()) - LOG_MARGIN, float(y.max()) + LOG_MARGIN
    return replace(_numbers(y, standardise, dtype), log_range=log_range)


def _numbers(y: NDArray[Any], standardise: bool, dtype: DTypeLike) -> FitTarget:
    mean, deviation = float(y.mean()), float(y.std()) or 1.0
    if standardise:
        values = ((y - mean) / deviation).astype(dtype)
        return FitTarget(values, None, mean, deviation, ("fitted on the standardised target",))
    if abs(mean) > FAR_OFFSET * deviation:
        return FitTarget((y - mean).astype(dtype), None, mean, 1, ("fitted on the centred target",))
    return FitTarget(y.astype(dtype))
