"""The training target as an estimator gets it, and the way back from its predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from bench.measure.matrices import Matrices

# Further from zero than this many deviations, as timestamps are, float32 loses a target's detail.
FAR_OFFSET = 100


@dataclass(frozen=True)
class Target:
    values: NDArray[Any]
    codes: NDArray[np.int32] | None = None  # the data set's code of each class that it holds
    mean: float = 0
    scale: float = 1
    notes: tuple[str, ...] = ()

    def restore(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """As the data set's own codes or values."""
        if self.codes is None:
            if not np.isfinite(predicted).all():
                raise ValueError("it predicted values that are not finite")
            return predicted.astype(float) * self.scale + self.mean if self.notes else predicted
        numbers = predicted.astype(np.intp)
        if (numbers != predicted).any() or numbers.min() < 0 or numbers.max() >= len(self.codes):
            raise ValueError("it predicted values that are not classes; is it a regressor?")
        return self.codes[numbers]

    def numbered(self, weights: Mapping[str, Any], labels: Sequence[str]) -> dict[int, Any]:
        """Class weights by label, keyed instead by the numbers that the estimator sees."""
        held = () if self.codes is None else self.codes
        return {number: weights.get(labels[code], 1) for number, code in enumerate(held)}


def target_of(data: Matrices, standardise: bool, dtype: DTypeLike) -> Target:
    y = data.y_train
    if data.trained_classes is not None:
        return Target(y, data.trained_classes)
    mean, deviation = float(y.mean()), float(y.std()) or 1.0
    if standardise:
        values = ((y - mean) / deviation).astype(dtype)
        return Target(values, None, mean, deviation, ("fitted on the standardised target",))
    if abs(mean) > FAR_OFFSET * deviation:
        return Target((y - mean).astype(dtype), None, mean, 1, ("fitted on the centred target",))
    return Target(y.astype(dtype))
