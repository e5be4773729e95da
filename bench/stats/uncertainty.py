"""Standard errors of a score, and of the paired difference of two, over one split or several."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import erfc, exp, inf, sqrt
from statistics import NormalDist, fmean

import numpy as np

from bench.metrics import METRICS, Outcome
from bench.metrics.variance import dof_of, variance_of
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


def interval(
    run: Run, result: Result, name: str, *, for_new_rows: bool = False
) -> tuple[float, float] | None:
    """The 95% interval of a result's mean score, or None if the run kept too little to tell.

    `for_new_rows` adds the noise of scoring as many new rows as its splits tested.
    """
    metric, scores = METRICS[name], result.scores(name)
    if not scores:
        return None
    first = next(case for case in result.cases if name in case.scores)
    outcome, overlap = outcome_of(run, first, name), overlap_of(run, first)
    variance = variance_of(metric.influences(outcome), outcome) if outcome else None
    estimate = over_splits(scores, variance, overlap, dof_of(outcome))
    if estimate is None:
        return None
    value, stderr = estimate.value, estimate.stderr
    if for_new_rows:
        distinct_splits = min(len(scores), 1 + 1 / overlap) if overlap else 1
        stderr = sqrt(stderr**2 + (variance or 0) / distinct_splits)
    margin, is_score = estimate.quantile() * stderr, metric.higher_is_better
    if not metric.effective_rows:
        # Errors are positive and skewed, so their interval is symmetric in the logarithm.
        loss = 1 - value if is_score else value
        factor = exp(min(margin / loss, 50)) if loss else 1
        low, high = loss / factor, loss * factor
        return (1 - high, 1 - low) if is_score else (low, high)
    span = 1 - metric.lowest
    if 0 < (share := (value - metric.lowest) / span) < 1 and margin:
        low, high = _wilson(share, (margin / span) ** 2 / (share * (1 - share)))
    elif 0 < share < 1:
        return value, value
    elif rows := metric.effective_rows(outcome) if outcome else 0:
        # At either end no row moves the score, so only the number of rows bounds it.
        low, high = _wilson(min(max(share, 0), 1), NormalDist().inv_cdf(ALPHA / 2) ** 2 / rows)
    else:
        return None
    return metric.lowest + span * low, metric.lowest + span * high


def paired_differences(
    run: Run, best: Result, others: Sequence[Result], name: str
) -> list[Estimate | None]:
    """How far each result is behind `best`, on the splits that both have; None if unknown."""
    metric, ahead = METRICS[name], {case.fold: case for case in best.cases if name in case.scores}
    first = next(iter(ahead.values()))
    ours, overlap = outcome_of(run, first, name, by_row=True), overlap_of(run, first)
    leading = metric.influences(ours, paired=True) if ours else None

    def difference(other: Result) -> Estimate | None:
        shared = [case for case in other.cases if case.fold in ahead and name in case.scores]
        leads = [metric.sign * (ahead[c.fold].scores[name] - c.scores[name]) for c in shared]
        if not any(leads):
            return Estimate(0, 0) if leads else None
        variance = None
        if ours and shared[0].fold == first.fold and (theirs := _like(ours, run, shared[0], name)):
            # Taken about 0, not the observed difference: for accuracy this is McNemar's test.
            variance = variance_of(leading - metric.influences(theirs, paired=True), ours)
            variance += leads[0] ** 2 / ours.rows
        return over_splits(leads, variance, overlap, dof_of(ours))

    return [difference(other) for other in others]


def outcome_of(run: Run, case: Case, metric: str = "", *, by_row: bool = False) -> Outcome | None:
    """With what that metric needs; None if the run has not kept it.

    Unless `by_row`, it may come from the confusion matrix, which saves reading the predictions.
    """
    info, stored = run.datasets[case.dataset], predictions_of(run)
    by_row = by_row or _needs_y_score(metric) or bool(case.arrays.keys() & {"weights", "clusters"})
    if case.confusion and not by_row:
        return Outcome.of_counts(np.array(case.confusion), info.positive)
    if (truth := stored.array(case, "truth")) is None:
        return None
    rows = {name: stored.array(case, name) for name in ("weights", "clusters")}
    blank = Outcome(truth, truth, len(info.classes), info.positive)
    return _like(replace(blank, **rows), run, case, metric)  # type: ignore[arg-type]


def _like(other: Outcome, run: Run, case: Case, metric: str) -> Outcome | None:
    """The case's outcome, given another on the same test rows."""
    stored = predictions_of(run)
    if (predicted := stored.array(case, "predicted")) is None:
        return None
    if not _needs_y_score(metric):
        return replace(other, predicted=predicted)
    is_probability = "probabilities" in case.arrays
    if (flat := stored.array(case, "probabilities" if is_probability else "decision")) is None:
        return None
    y_score = flat.reshape(len(predicted), -1)
    return replace(other, predicted=predicted, y_score=y_score, is_probability=is_probability)


def _needs_y_score(metric: str) -> bool:
    return bool(metric) and METRICS[metric].needs == "y_score"


def over_splits(
    values: Sequence[float], of_rows: float | None, overlap: float | None, row_dof: float = inf
) -> Estimate | None:
    """The mean of `values`, given one split's variance over test sets and the splits' overlap."""
    of_rows = of_rows if row_dof else None  # one cluster shows no variance
    splits, mean = len(values), fmean(values)
    between = sum((value - mean) ** 2 for value in values) / max(splits - 1, 1)
    if splits == 1 or overlap is None:
        return (
            None if of_rows is None else Estimate(mean, sqrt(of_rows + between / splits), row_dof)
        )
    dof: float = splits - 1
    if of_rows is not None:
        # A few splits can agree by luck, but they cannot truly vary less than their rows make them.
        between, dof = max(between, of_rows / (1 + overlap)), dof + min(ROW_DOF, row_dof)
    # Nadeau and Bengio's correction.
    return Estimate(mean, sqrt(between * (1 / splits + overlap)), dof)


def overlap_of(run: Run, case: Case) -> float | None:
    """Test rows over training rows; None if every split has the same test rows."""
    experiment, phase = run.experiment(case.dataset), case.fold.phase
    experiment = experiment.with_split(experiment.split.for_phase(phase))
    return experiment.splitter(final=phase == "final").overlap


def _wilson(share: float, z2_n: float) -> tuple[float, float]:
    """Wilson's interval; `z2_n` is the squared quantile over the effective number of rows."""
    centre, margin = share + z2_n / 2, sqrt(z2_n * share * (1 - share) + z2_n**2 / 4)
    low, high = (centre - margin) / (1 + z2_n), (centre + margin) / (1 + z2_n)
    return min(max(low, 0), share), max(min(high, 1), share)
