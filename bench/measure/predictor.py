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
        scores = trial.device.to_host(getattr(self.estimator, name)(x)).reshape(rows.shape[0], -1)
        if scores.shape[1] == 1:
            scores = np.hstack([-scores, scores])
        if scores.shape[1] != len(classes) or np.isnan(scores).any():
            return None  # such as one for each pair of classes
        by_code = np.zeros((len(scores), len(trial.data.labels)))
        by_code[:, classes] = scores
        return by_code

    def _decided(self, y_score: NDArray[Any]) -> NDArray[np.int32]:
        assert self.positive is not None and self.threshold is not None
        is_positive = y_score[:, self.positive] >= self.threshold
        return np.where(is_positive, self.positive, 1 - self.positive).astype(np.int32)

    @cached_property
    def _mean_ratio(self) -> float:
        """Undoing a logarithm gives a geometric mean, which falls short of the mean."""
        trial, data = self.trial, self.trial.data
        rows = np.arange(len(data.y_train))[:: -(-len(data.y_train) // MAX_CORRECTING_ROWS)]
        predicted = trial.predict(self.estimator, trial.training_sample(rows)[1])
        weights = None if data.weights is None else data.weights[rows]
        return float(np.average(data.y_train[rows] / predicted, weights=weights))
