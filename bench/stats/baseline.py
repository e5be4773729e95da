"""A result against the best that ignores the features, on the same test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from bench.metrics import METRICS, Metric, Outcome
from bench.records.run import Run
from bench.stats.summary import Result
from bench.stats.uncertainty import ALPHA, outcome_of, over_splits, overlap_of, variance_of


@dataclass(frozen=True)
class AgainstBaseline:
    score: float  # the baseline's mean over the splits
    beaten: bool


def against_baseline(run: Run, result: Result, name: str, tries: int = 1) -> AgainstBaseline | None:
    """None if the run kept too little to tell. `result` was the best of `tries` on these rows."""
    metric, cases = METRICS[name], [case for case in result.cases if name in case.scores]
    outcomes = [outcome for case in cases if (outcome := outcome_of(run, case))]
    if not metric.baseline or not cases or len(outcomes) < len(cases):
        return None
    blind: Sequence[Outcome | None] = [None] * len(outcomes)
    if metric.baseline.constant:
        # One constant for all the splits: each small split's own would be far too good.
        constant = metric.baseline.constant(_pooled(outcomes))
        blind = [replace(o, predicted=np.full(len(o.truth), constant)) for o in outcomes]
        scores = [float(metric.value(outcome) or 0) for outcome in blind if outcome]
    else:
        scores = [1 / int(np.count_nonzero(outcome.counts[1])) for outcome in outcomes]
    leads = [metric.sign * (c.scores[name] - s) for c, s in zip(cases, scores, strict=True)]
    variance = fmean(
        _variance(metric, ours, theirs) + lead**2 / _rows(ours)  # about 0, as in McNemar's test
        for ours, theirs, lead in zip(outcomes, blind, leads, strict=True)
    )
    if outcomes[0].confusion is not None:
        # A rare class that is all found by luck shows no spread, so take what luck would give.
        variance = max(variance, _variance_by_chance(metric, outcomes[0], blind[0]))
    lead = over_splits(leads, variance, overlap_of(run, cases[0]))
    # Bonferroni's correction, on one side of a 95% interval.
    beaten = lead is not None and lead.value > 1e-12 and lead.p_value * tries <= ALPHA / 2
    return AgainstBaseline(fmean(scores), beaten)


def _rows(outcome: Outcome) -> float:
    return len(outcome.truth) if outcome.repeats is None else float(outcome.repeats.sum())


def _pooled(outcomes: Sequence[Outcome]) -> Outcome:
    """The test rows of all the splits."""
    truth = np.concatenate([outcome.truth for outcome in outcomes])
    repeats = [outcome.repeats for outcome in outcomes if outcome.repeats is not None]
    pooled = replace(outcomes[0], truth=truth, predicted=truth)
    return replace(pooled, repeats=np.concatenate(repeats)) if repeats else pooled


def _variance(metric: Metric, ours: Outcome, theirs: Outcome | None) -> float:
    """Of the lead. Guessing scores the same on any rows, so it has no outcome."""
    return variance_of(metric.influences(ours) - (metric.influences(theirs) if theirs else 0), ours)


def _variance_by_chance(metric: Metric, ours: Outcome, theirs: Outcome | None) -> float:
    """Of the lead, had the same predictions been dealt to the rows at random."""
    _, actual, predicted = ours.counts
    dealt = Outcome.of_counts(np.outer(actual, predicted) / actual.sum(), ours.positive)
    blind = theirs and replace(dealt, predicted=np.full(len(dealt.truth), theirs.predicted[0]))
    return _variance(metric, dealt, blind)
