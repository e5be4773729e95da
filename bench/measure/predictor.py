"""A fitted estimator's final answers, as the run scores them and as `predict` gives them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.measure.trial import Trial

# Of the training rows, to compare a model's mean prediction with their mean.
MAX_CORRECTING_ROWS = 5_000


@dataclass(frozen=True)
class Predictor:
    """Nothing here is timed. Rows are the trial's own, or adapted by it."""

    trial: Trial
    estimator: Any
    positive: int | None = None
    threshold: float | None = None  # the least y_score of the positive class that predicts it

    @property
    def gives_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba")

    def predict(self, rows: Any) -> NDArray[Any]:
        if self.threshold is not None and (y_score := self.y_score(rows)) is not None:
            return self._decided(y_score)
        return self.adjusted(self.trial.predict(self.estimator, rows), None)

    def adjusted(self, predicted: NDArray[Any], y_score: NDArray[Any] | None) -> NDArray[Any]:
        """From the estimator's own predictions."""
        if self.threshold is not None and y_score is not None:
            return self._decided(y_score)
        return predicted * self._mean_ratio if self.trial.target.log_range else predicted

    def y_score(self, rows: Any) -> NDArray[np.float64] | None:
        """With a column for each class code; None if the model gives none."""
        trial, classes = self.trial, self.trial.data.trained_classes
        name = "predict_proba" if self.gives_probabilities else "decision_function"
        if classes is None or len(classes) < 2 or not hasattr(self.estimator, name):
            return None
        (x,), _ = trial.move(trial.for_predicting(rows))
        scores = trial.device.to_host(getattr(self.estimator, name)(x))
        return by_class_code(scores.reshape(rows.shape[0], -1), classes, len(trial.data.labels))

    def _decided(self, y_score: NDArray[Any]) -> NDArray[np.int32]:
        assert self.positive is not None and self.threshold is not None
        return decided(y_score, self.positive, self.threshold)

    @cached_property
    def _mean_ratio(self) -> float:
        trial, data = self.trial, self.trial.data
        rows = correcting_rows(len(data.y_train))
        predicted = trial.predict(self.estimator, trial.training_sample(rows)[1])
        return mean_ratio(data.y_train, data.weights, predicted)


def by_class_code(
    scores: NDArray[Any], trained: NDArray[np.int32], classes: int
) -> NDArray[np.float64] | None:
    """From a column for each `trained` class, or one for the second of two."""
    if scores.shape[1] == 1:
        scores = np.hstack([-scores, scores])
    if scores.shape[1] != len(trained) or np.isnan(scores).any():
        return None  # such as one for each pair of classes
    by_code = np.zeros((len(scores), classes))
    by_code[:, trained] = scores
    return by_code


def decided(y_score: NDArray[Any], positive: int, threshold: float) -> NDArray[np.int32]:
    return np.where(y_score[:, positive] >= threshold, positive, 1 - positive).astype(np.int32)


def correcting_rows(rows: int) -> NDArray[np.intp]:
    return np.arange(0, rows, -(-rows // MAX_CORRECTING_ROWS))


def mean_ratio(y: NDArray[Any], weights: NDArray[Any] | None, predicted: NDArray[Any]) -> float:
    """Undoing a logarithm gives a geometric mean, which falls short of the mean by this factor.

    `predicted` is of the `correcting_rows`.
    """
    rows = correcting_rows(len(y))
    weights = None if weights is None else weights[rows]
    return float(np.average(y[rows] / predicted, weights=weights))
