"""cuML's multinomial and complement naive Bayes, made to predict for any row."""

from typing import Any

import cupy as cp

from backends.rapids.adapters import InDoubles


class CountingNB(InDoubles):
    """Scores rows from cuML's fitted tables, by the same product as cuML.

    cuML's own predict refuses a negative value, which scikit-learn refuses only in training.
    """

    def _scores(self, x: Any) -> Any:
        return self._rows(x) @ self.model.feature_log_prob_.T

    def predict(self, x: Any) -> Any:
        scores = self._scores(x)
        return cp.get_array_module(scores).asarray(self.model.classes_)[scores.argmax(axis=1)]

    def predict_proba(self, x: Any) -> Any:
        scores = self._scores(x)
        odds = cp.get_array_module(scores).exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


class CountingNBWithPrior(CountingNB):
    def _scores(self, x: Any) -> Any:
        return super()._scores(x) + self.model.class_log_prior_
