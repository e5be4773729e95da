"""What to expect of the best configuration on new rows, given that it was picked from many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bench.metrics import METRICS
from bench.metrics.variance import by_cluster
from bench.records.run import Run
from bench.stats.summary import Result
from bench.stats.uncertainty import interval, outcome_of, overlap_of

MAX_RIVALS = 100  # those further down had next to no chance
DRAWS = 2_000
MAX_SPREAD = 2  # of a rival's errors, as a multiple of the best's


@dataclass(frozen=True)
class Expected:
    score: float
    interval: tuple[float, float]  # 95%, for a score on as many new rows as were tested


def expected_score(run: Run, best: Result, rivals: Sequence[Result], name: str) -> Expected | None:
    """None if the run kept too little to tell. `rivals` ran on the same rows, best first."""
    optimism = _optimism(run, [best, *rivals[:MAX_RIVALS]], name)
    bounds, score = interval(run, best, name, for_new_rows=True), best.mean(name)
    if optimism is None or bounds is None or score is None:
        return None
    # The better end stays: the model that is used learns from more rows than any split gave it.
    low, high = bounds
    if METRICS[name].higher_is_better:
        floor = METRICS[name].lowest if METRICS[name].effective_rows else -np.inf
        return Expected(max(score - optimism, floor), (max(low - optimism, floor), high))
    return Expected(score + optimism, (low, high + optimism))


def _optimism(run: Run, results: Sequence[Result], name: str) -> float | None:
    """How far the best's score is above that of a draw's winner on the rows that the draw left out.

    This is Tsamardinos's bootstrap correction, with each row's influence in place of resampling:
    luck in the rows that are drawn is as much bad luck in the rest. The winner's luck alone would
    leave 30% of the bias among equal models.
    """
    metric, best = METRICS[name], results[0]
    ahead = {case.fold: case.scores[name] for case in best.cases if name in case.scores}
    first = next(iter(ahead))
    influences, scores = [], []
    for result in results:
        cases = [case for case in result.cases if case.fold in ahead and name in case.scores]
        outcome = cases and cases[0].fold == first and outcome_of(run, cases[0], name, by_row=True)
        if outcome:
            influences.append(by_cluster(metric.sign * metric.influences(outcome), outcome))
            scores.append(metric.sign * np.mean([c.scores[name] - ahead[c.fold] for c in cases]))
        elif result is best:
            return None
    # One that left a race may lead on its few splits. It would win every draw, and hide the luck.
    leads, stacked = np.minimum(scores, 0), np.array(influences)
    if not metric.effective_rows:
        # One wild error gives a rival a vast spread, but no chance of being far ahead.
        spreads = np.linalg.norm(stacked, axis=1, keepdims=True)
        stacked *= np.minimum(spreads, MAX_SPREAD * spreads[0]) / np.where(spreads, spreads, 1)
    covariance = stacked @ stacked.T * _variance_share(run, best)
    rng = np.random.default_rng(0)
    luck = rng.multivariate_normal(
        np.zeros(len(scores)), covariance, DRAWS, "ignore", method="eigh"
    )
    luck = np.vstack([luck, -luck])  # so that one configuration alone has none
    winners = (leads + luck).argmax(axis=1)
    return max(float((luck - leads)[np.arange(len(luck)), winners].mean()), 0)


def _variance_share(run: Run, result: Result) -> float:
    """That of the mean over its splits, as a share of one split's."""
    overlap = overlap_of(run, result.cases[0])
    return 1 if overlap is None else max(1 / len(result.cases), overlap / (1 + overlap))
