"""Which configurations stay in a race after a round."""

from collections.abc import Callable, Sequence
from math import ceil, sqrt

from bench.metrics import METRICS
from bench.records.run import Run
from bench.records.schema import Config
from bench.stats.summary import Ranking, Result
from bench.stats.uncertainty import outcome_of, paired_differences

# Of those still in, at most this share stays, though never fewer than these for that reason.
KEPT_SHARE, MIN_KEPT, MIN_KEPT_GROWING = 0.6, 3, 30
# One drops out this many standard errors behind the leader. More rows may change the order, so
# before the last size it takes more, and a difference that matters.
STDERRS, GROWING_STDERRS = 1.5, 2.0
# On few rows, the luck of the training rows adds much that a standard error leaves out.
FEW_TESTED_ROWS, FEW_ROWS_STDERRS = 800, 2.5
GROWING_MARGIN = 1.5  # over the root of the rows: 0.04 at 1,500, and 0.01 at 20,000
NEAR = 0.005
# With fewer test rows than this outside the commonest class, a standard error means little.
MIN_RARE_ROWS = 20


def race_ranking(results: Sequence[Result], usual: Ranking) -> Ranking:
    """Given its threshold, a model's labels follow from its order, which is far less noisy."""
    has_thresholds = any(r.threshold is not None for r in results)
    has_thresholds &= all(r.scores("roc_auc") for r in results)
    by_labels = METRICS[usual.metric].needs == "predicted"
    return Ranking("roc_auc") if has_thresholds and by_labels else usual


def survivors(
    run: Run,
    standing: Sequence[Result],
    ranking: Ranking,
    is_favoured: Callable[[Config], bool],
    *,
    grows: bool,
) -> list[Result]:
    """Best first, like `standing`, whose results are all of the same rows and splits.

    One that is not favoured stays only while it leads all that are: clearly, if the rows grow.
    """
    if not standing[0].scores(ranking.metric):
        return [r for r in standing if is_favoured(r.config)] or list(standing)
    standing, is_telling = list(standing), _has_rare_rows(run, standing[0])
    if favourite := next((r for r in standing if is_favoured(r.config)), None):
        ahead = standing[: standing.index(favourite)]
        if grows:
            behind = paired_differences(run, favourite, ahead, ranking.metric)
            pairs = zip(ahead, behind, strict=True)
            ahead = [r for r, d in pairs if is_telling and d and -d.value > d.stderr]
        standing = ahead + [r for r in standing if is_favoured(r.config)]
    leader, stderrs = standing[0], GROWING_STDERRS if grows else STDERRS
    if not grows and _tested_rows(run, leader) < FEW_TESTED_ROWS:
        # The best of the many others is then often just lucky.
        leader, stderrs = favourite or leader, FEW_ROWS_STDERRS
    place = standing.index(leader) + 1
    margin = ranking.in_units(GROWING_MARGIN / sqrt(leader.config.rows), leader) if grows else 0
    behind = paired_differences(run, leader, standing[place:], ranking.metric)
    kept = [
        result
        for result, d in zip(standing[place:], behind, strict=True)
        if not (is_telling and d and d.value > max(stderrs * d.stderr, margin))
    ]
    least = MIN_KEPT_GROWING if grows else MIN_KEPT
    return [*standing[:place], *kept][: max(least, place, ceil(KEPT_SHARE * len(standing)))]


def is_behind(run: Run, result: Result, other: Result, ranking: Ranking) -> bool:
    """By more than a standard error."""
    (behind,) = paired_differences(run, other, [result], ranking.metric)
    return bool(behind and behind.value > behind.stderr)


def near_leader(standing: Sequence[Result], ranking: Ranking) -> list[Result]:
    least = ranking.score(standing[0]) - ranking.in_units(NEAR, standing[0])
    return [result for result in standing if ranking.score(result) >= least]


def _tested_rows(run: Run, result: Result) -> float:
    outcome = outcome_of(run, result.cases[0])
    return outcome.rows * len(result.cases) if outcome else 0


def _has_rare_rows(run: Run, result: Result) -> bool:
    outcome = outcome_of(run, result.cases[0])
    if outcome is None or not outcome.classes:
        return True
    return bool((outcome.rows - outcome.counts[1].max()) * len(result.cases) >= MIN_RARE_ROWS)
