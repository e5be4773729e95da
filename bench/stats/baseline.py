"""A result against the best that ignores the features, on the same test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np

from bench.metrics import METRICS, Metric, Outcome
from bench.metrics.variance import dof_of, variance_of
from bench.records.run import Run
from bench.stats.summary import Result
from bench.stats.uncertainty import ALPHA, outcome_of, over_splits, overlap_of


@dataclass(frozen=True)
class AgainstBaseline:
    score: float  # the baseline's mean over the splits
    beaten: bool


def against_baseline(run: Run, result: Result, name: str, tries: int = 1) -> AgainstBaseline | None:
    """None if the run kept too little to tell. `result` was the best of `tries` on these rows."""
    metric, cases = METRICS[name], [case for case in result.cases if name in case.scores]
    outcomes = [outcome for case in cases if (outcome := outcome_of(run, case, name))]
    if not cases or len(outcomes) < len(cases):
        return None
    blind: Sequence[Outcome | None] = [None] * len(outcomes)
    if constant := metric.baseline.constant:
        # One constant for all the splits: each small split's own would be far too good. But a
        # target drifts from one period to the next, and just knowing its level is no skill.
        pooled = None if run.experiment(cases[0].dataset).split.time_column else _pooled(outcomes)
        blind = [_answering(o, metric, constant(pooled or o)) for o in outcomes]
        scores = [float(metric.value(outcome) or 0) for outcome in blind if outcome]
    else:
        scores = [1 / int(np.count_nonzero(outcome.counts[1])) for outcome in outcomes]
    leads = [metric.sign * (c.scores[name] - s) for c, s in zip(cases, scores, strict=True)]
    variance = fmean(
        _variance(metric, ours, theirs) + lead**2 / ours.rows  # about 0, as in McNemar's test
        for ours, theirs, lead in zip(outcomes, blind, leads, strict=True)
    )
    if outcomes[0].confusion is not None and metric.needs == "predicted":
        # A rare class that is all found by luck shows no spread, so take what luck would give.
        variance = max(variance, _variance_by_chance(metric, outcomes[0], blind[0]))

    def is_shown(leads: Sequence[float], variance: float) -> bool:
        lead = over_splits(leads, variance, overlap_of(run, cases[0]), dof_of(outcomes[0]))
        # Bonferroni's correction, on one side of a 95% interval.
        return lead is not None and lead.value > 1e-12 and lead.p_value * tries <= ALPHA / 2

    beaten = is_shown(leads, variance)
    if beaten and metric.needs == "y_score":
        # For the same reason, its order must beat a random one, whose spread is known.
        areas = [area - 0.5 for area in result.scores("roc_auc")]
        beaten = bool(areas) and is_shown(areas, _variance_of_random_area(outcomes[0]))
    return AgainstBaseline(fmean(scores), beaten)


def _answering(outcome: Outcome, metric: Metric, answer: Any) -> Outcome:
    """The same rows, with that prediction or y_score for each."""
    every = np.broadcast_to(answer, (len(outcome.truth), *np.shape(answer)))
    if metric.needs == "y_score":
        return replace(outcome, y_score=every, is_probability=True)
    return replace(outcome, predicted=every)


def _pooled(outcomes: Sequence[Outcome]) -> Outcome:
    """The true values of all the splits' test rows."""

    def joined(name: str) -> Any:
        parts = [getattr(outcome, name) for outcome in outcomes]
        return None if parts[0] is None else np.concatenate(parts)

    truth, first = joined("truth"), outcomes[0]
    pooled = Outcome(truth, truth, first.classes, first.positive)
    return replace(pooled, weights=joined("weights"), repeats=joined("repeats"))


def _variance(metric: Metric, ours: Outcome, theirs: Outcome | None) -> float:
    """Of the lead. Guessing scores the same on any rows, so it has no outcome."""
    return variance_of(metric.influences(ours) - (metric.influences(theirs) if theirs else 0), ours)


def _variance_by_chance(metric: Metric, ours: Outcome, theirs: Outcome | None) -> float:
    """Of the lead, had the same predictions been dealt to the rows at random."""
    _, actual, predicted = ours.counts
    dealt = Outcome.of_counts(np.outer(actual, predicted) / actual.sum(), ours.positive)
    blind = theirs and _answering(dealt, metric, theirs.predicted[0])
    return _variance(metric, dealt, blind)


def _variance_of_random_area(outcome: Outcome) -> float:
    """Of ROC AUC: Mann and Whitney's for each class. One class's area follows from the others'."""
    sizes = np.bincount(outcome.truth)
    sizes, rows = sizes[sizes > 0], len(outcome.truth)
    each = (rows + 1) / (12 * sizes * np.maximum(rows - sizes, 1))
    inflation = 1 if outcome.weights is None else np.square(outcome.weights).mean()
    return float(inflation * each.mean() / max(len(sizes) - 1, 1))
