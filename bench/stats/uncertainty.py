"""Standard errors of a score, and of the paired difference of two, over one split or several."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import erfc, exp, inf, sqrt
from statistics import NormalDist, fmean

import numpy as np

from bench.metrics import METRICS, Array, Outcome
from bench.records.run import Run
from bench.records.schema import Case
from bench.records.store import predictions_of
from bench.stats.summary import Result

ALPHA = 0.05
# What knowing the test rows' variance adds to the degrees of freedom of a few splits. It is finite
# because that variance leaves out the noise of training.
ROW_DOF = 20


@dataclass(frozen=True)
class Estimate:
    value: float
    stderr: float
    dof: float = inf

    @property
    def p_value(self) -> float:
        """The one-sided p-value against a true value of 0 or less."""
        if not self.stderr:
            return float(self.value <= 0)
        if self.dof == inf:
            return erfc(self.value / self.stderr / sqrt(2)) / 2
        from scipy.special import stdtr

        return float(stdtr(self.dof, -self.value / self.stderr))

    def quantile(self, tail: float = ALPHA / 2) -> float:
        """The number of standard errors that leaves `tail` beyond it."""
        if self.dof == inf:
            return NormalDist().inv_cdf(1 - tail)
        from scipy.special import stdtrit

        return float(stdtrit(self.dof, 1 - tail))

    @property
    def upper_bound(self) -> float:
        """The one-sided 95% bound."""
        return self.value + self.quantile(ALPHA) * self.stderr


def interval(run: Run, result: Result, metric: str) -> tuple[float, float] | None:
    """The 95% interval of a result's mean score, or None if the run kept too little to tell."""
    scores = result.scores(metric)
    if not scores or not METRICS[metric].influence:
        return None
    first = next(case for case in result.cases if metric in case.scores)
    outcome = outcome_of(run, first)
    variance = variance_of(METRICS[metric].influences(outcome), outcome) if outcome else None
    estimate = over_splits(scores, variance, overlap_of(run, first))
    if estimate is None:
        return None
    value, margin = estimate.value, estimate.quantile() * estimate.stderr
    effective_rows, is_score = METRICS[metric].effective_rows, METRICS[metric].higher_is_better
    if not effective_rows:
        # Errors are positive and skewed, so their interval is symmetric in the logarithm.
        loss = 1 - value if is_score else value
        factor = exp(min(margin / loss, 50)) if loss else 1
        low, high = loss / factor, loss * factor
        return (1 - high, 1 - low) if is_score else (low, high)
    if 0 < value < 1:
        return _wilson(value, margin**2 / (value * (1 - value)))
    # At 0 or 1 no row moves the score, so only the number of rows bounds it.
    rows = effective_rows(outcome) if outcome else 0
    return _wilson(value, NormalDist().inv_cdf(ALPHA / 2) ** 2 / rows) if rows else None


def paired_differences(
    run: Run, best: Result, others: Sequence[Result], metric: str
) -> list[Estimate | None]:
    """How far each result is behind `best`, on the splits that both have; None if unknown."""
    ahead = {case.fold: case for case in best.cases if metric in case.scores}
    first = next(iter(ahead.values()))
    info, stored, overlap = run.datasets[first.dataset], predictions_of(run), overlap_of(run, first)
    truth, sign = stored.truth(first), METRICS[metric].sign

    def influences(case: Case) -> Array | None:
        predicted = stored.predicted(case) if case.fold == first.fold else None
        if truth is None or predicted is None:
            return None
        outcome = Outcome(truth, predicted, len(info.classes), info.positive)
        return METRICS[metric].influences(outcome)

    def difference(other: Result) -> Estimate | None:
        shared = [case for case in other.cases if case.fold in ahead and metric in case.scores]
        leads = [sign * (ahead[case.fold].scores[metric] - case.scores[metric]) for case in shared]
        if not any(leads):
            return Estimate(0, 0) if leads else None
        variance = None
        if leading is not None and (theirs := influences(shared[0])) is not None:
            # Taken about 0, not the observed difference: for accuracy this is McNemar's test.
            variance = float(np.square(leading - theirs).sum()) + leads[0] ** 2 / len(leading)
        return over_splits(leads, variance, overlap)

    leading = influences(first)
    return [difference(other) for other in others]


def variance_of(influences: Array, outcome: Outcome) -> float:
    """Over test sets, from the influence of each of the outcome's rows."""
    return float((influences**2 * (1 if outcome.repeats is None else outcome.repeats)).sum())


def outcome_of(run: Run, case: Case) -> Outcome | None:
    """The outcome from the case's confusion matrix or predictions; None without either."""
    info = run.datasets[case.dataset]
    if case.confusion:
        return Outcome.of_counts(np.array(case.confusion), info.positive)
    stored = predictions_of(run)
    truth, predicted = stored.truth(case), stored.predicted(case)
    if truth is None or predicted is None:
        return None
    return Outcome(truth, predicted, len(info.classes), info.positive)


def over_splits(
    values: Sequence[float], of_rows: float | None, overlap: float | None
) -> Estimate | None:
    """The mean of `values`, given one split's variance over test sets and the splits' overlap."""
    splits, mean = len(values), fmean(values)
    between = sum((value - mean) ** 2 for value in values) / max(splits - 1, 1)
    if splits == 1 or overlap is None:
        return None if of_rows is None else Estimate(mean, sqrt(of_rows + between / splits))
    dof = splits - 1
    if of_rows is not None:
        # A few splits can agree by luck, but they cannot truly vary less than their rows make them.
        between, dof = max(between, of_rows / (1 + overlap)), dof + ROW_DOF
    # Nadeau and Bengio's correction.
    return Estimate(mean, sqrt(between * (1 / splits + overlap)), dof)


def overlap_of(run: Run, case: Case) -> float | None:
    """Test rows over training rows; None if every split has the same test rows."""
    return run.experiment(case.dataset).splitter(final=case.fold.phase == "final").overlap


def _wilson(share: float, z2_n: float) -> tuple[float, float]:
    """Wilson's interval; `z2_n` is the squared quantile over the effective number of rows."""
    centre, margin = share + z2_n / 2, sqrt(z2_n * share * (1 - share) + z2_n**2 / 4)
    low, high = (centre - margin) / (1 + z2_n), (centre + margin) / (1 + z2_n)
    return min(max(low, 0), share), max(min(high, 1), share)
