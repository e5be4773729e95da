"""Learning a two-class model's decision threshold, from a second fit within its training rows."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from bench.measure.matrices import Validation
from bench.measure.predictor import Predictor
from bench.measure.samples import fit_each
from bench.measure.trial import Trial
from bench.metrics import METRICS, Array, Outcome
from bench.records.schema import Config

CANDIDATES = 60  # evenly spaced, and as many again at quantiles
# A probability nearer to 0 or 1 than this share of the rarer class's says nothing more.
SATURATED = 0.005


def learn_thresholds(
    trial: Trial, configs: Sequence[Config], validation: Validation, metric: str, positive: int
) -> list[float | None]:
    """One for each checkpoint of the trial's path; None for a model that gives no y_score."""
    inner = trial.on(validation.matrices)
    (x, y), _ = inner.move(inner.x_train, inner.target.values)
    thresholds: list[float | None] = []
    for fitted in fit_each(inner, configs, x, y):
        predictor = Predictor(inner, fitted.estimator)
        with warnings.catch_warnings(action="ignore"):
            y_score = predictor.y_score(inner.x_test)
        if y_score is None:
            return [None] * len(configs)
        truth, is_probability = validation.truth, predictor.gives_probabilities
        outcome = Outcome(truth, truth, 2, positive, y_score, is_probability, validation.weights)
        thresholds.append(best_threshold(outcome, metric))
    return thresholds


def best_threshold(outcome: Outcome, metric: str) -> float | None:
    """The one with the best expected score; None if every row has the same y_score.

    The score on the rows themselves jumps with each rare row, so each row counts instead by its
    chance of being positive, from a logistic curve through them all.
    """
    assert outcome.y_score is not None
    scores, is_positive = outcome.y_score[:, outcome.positive], outcome.truth == outcome.positive
    if outcome.is_probability:
        edge = SATURATED * min(is_positive.mean(), 1 - is_positive.mean())
        scores = logit(scores.clip(edge, 1 - edge))
    if not 0 < np.ptp(scores) < np.inf:
        return None
    weights = np.ones(len(scores)) if outcome.weights is None else outcome.weights
    chances = _chances(scores, is_positive, weights)
    steps = np.linspace(0, 1, CANDIDATES + 2)[1:-1]
    cuts = np.union1d(np.quantile(scores, steps), scores.min() + np.ptp(scores) * steps)
    cuts = cuts[cuts > scores.min()]
    by_class = np.array([1 - chances, chances]) * weights
    flagged = (by_class @ (scores[:, None] >= cuts)).T
    confusions = (np.column_stack([by_class.sum(axis=1) - each, each]) for each in flagged)
    expected = np.array([METRICS[metric].value(Outcome.of_counts(c, 1)) for c in confusions])
    best = cuts[expected == expected.max()]  # several, where they lie between the same two rows
    middle = (best[0] + best[-1]) / 2
    return float(expit(middle) if outcome.is_probability else middle)


def _chances(scores: Array, is_positive: Array, weights: Array) -> Array:
    from sklearn.linear_model import LogisticRegression

    x = ((scores - scores.mean()) / scores.std())[:, None]
    curve = LogisticRegression(C=10).fit(x, is_positive, weights)
    if curve.coef_[0, 0] <= 0:  # the scores show no skill
        return np.full(len(x), np.average(is_positive, weights=weights))
    return curve.predict_proba(x)[:, 1]
