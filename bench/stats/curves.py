"""A model's answers on its test rows, and their precision-recall and calibration curves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bench.metrics import Array, Outcome
from bench.records.run import Run
from bench.records.schema import Case
from bench.stats.summary import Result
from bench.stats.uncertainty import outcome_of, overlap_of

ENOUGH_ROWS = 20_000  # further splits are not read
MAX_POINTS = 400
MAX_BINS, MIN_BIN_ROWS = 10, 20


@dataclass(frozen=True)
class Answers:
    outcome: Outcome  # of the splits, one after another
    splits: int
    # About the share of its rows that are not repeats; None if rows depend on each other.
    independent: float | None


@dataclass(frozen=True)
class Calibration:
    """A value for each bin."""

    predicted: Array
    observed: Array
    rows: Array
    gap: float  # between the two, on average over the rows


def refitted(run: Run, result: Result) -> Iterator[Case]:
    """Its cases on the first split that keep a y_score, if it gives one."""
    cases = (c for c in run.cases(result.key[0]) if c.config.key == result.config.key)
    return (c for c in cases if c.status == "ok" and c.fold.phase in ("diagnostics", "latency"))


def answers_of(run: Run, result: Result) -> Answers | None:
    """The search's or, if it kept no y_score, a refit's. None if the run has neither."""
    needs = "roc_auc" if run.datasets[result.key[0]].classes else ""
    outcomes: list[Outcome] = []
    for case in result.cases:
        is_wanted = sum(len(each.truth) for each in outcomes) < ENOUGH_ROWS
        if is_wanted and (outcome := outcome_of(run, case, needs, by_row=True)):
            outcomes.append(outcome)
    for case in refitted(run, result):
        if not outcomes and (outcome := outcome_of(run, case, needs, by_row=True)):
            outcomes.append(outcome)
    if not outcomes:
        return None
    first, overlap = outcomes[0], overlap_of(run, result.cases[0])
    joined = {
        name: np.concatenate([getattr(each, name) for each in outcomes])
        for name in ("truth", "predicted", "y_score", "weights")
        if getattr(first, name) is not None
    }
    distinct = min(len(outcomes), 1 + 1 / overlap if overlap else 1) / len(outcomes)
    is_plain = not result.cases[0].arrays.keys() & {"clusters", "weights"}
    outcome = replace(first, clusters=None, **joined)  # type: ignore[arg-type]
    return Answers(outcome, len(outcomes), distinct if is_plain else None)


def precision_recall(outcome: Outcome, code: int) -> tuple[Array, Array]:
    """Recall and precision of one class, from the highest threshold down."""
    assert outcome.y_score is not None
    places = np.unique(-outcome.y_score[:, code], return_inverse=True)[1]
    mass = np.ones(len(places)) if outcome.weights is None else outcome.weights
    found = np.bincount(places, mass * (outcome.truth == code)).cumsum()
    recall, precision = found / found[-1], found / np.bincount(places, mass).cumsum()
    if len(recall) <= MAX_POINTS:
        return recall, precision
    kept = np.unique([0, *recall.searchsorted(np.linspace(0, 1, MAX_POINTS)), len(recall) - 1])
    return recall[kept], precision[kept]


def calibration(outcome: Outcome) -> Calibration:
    """Of the positive class or, among several, of each row's likeliest class.

    A bin holds the rows of a tenth of the range, and joins the next until it has enough.
    """
    assert outcome.y_score is not None
    if outcome.positive is None:
        chances, happened = outcome.y_score.max(1), outcome.y_score.argmax(1) == outcome.truth
    else:
        chances, happened = outcome.y_score[:, outcome.positive], outcome.truth == outcome.positive
    tenths = (chances * MAX_BINS).astype(np.intp).clip(0, MAX_BINS - 1)
    counts, bin_of, start = np.bincount(tenths, minlength=MAX_BINS), np.zeros(MAX_BINS, np.intp), 0
    for end in range(1, MAX_BINS):
        if min(counts[start:end].sum(), counts[end:].sum()) >= MIN_BIN_ROWS:
            bin_of[end:], start = bin_of[end] + 1, end
    bins, mass = (
        bin_of[tenths],
        np.ones(len(tenths)) if outcome.weights is None else outcome.weights,
    )
    totals = np.bincount(bins, mass)
    predicted, observed = (np.bincount(bins, mass * each) / totals for each in (chances, happened))
    gap = float(np.average(np.abs(predicted - observed), weights=totals))
    return Calibration(predicted, observed, np.bincount(bins), gap)
