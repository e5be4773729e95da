"""Which model to use: the best, those tied with it, and the one to recommend."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf
from statistics import median

from bench.errors import InputError, unknown
from bench.metrics import METRICS, metrics_for
from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.stats import summary
from bench.stats.advice import recommend
from bench.stats.baseline import AgainstBaseline, against_baseline
from bench.stats.latency import one_row
from bench.stats.summary import STEPS, Ranking, Result, Step
from bench.stats.uncertainty import ALPHA, Estimate, interval, paired_differences

# The difference that a test finds 95 times in 100 between two independent scores, in widths of
# either's 95% interval: (1.96 + 1.645) * sqrt(2) / (2 * 1.96).
DETECTABLE_WIDTHS = 1.3
# A tied model keeps at least this share of the best's lead over the baseline, as is usual in a
# test of non-inferiority.
LEAD_KEPT = 0.5
# A difference this small is always close: in a score from 0 to 1, or as a share of an error.
NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class Question:
    rank_by: str | None = None  # the suite's metric if None
    max_fit_s: float | None = None
    max_predict_s: float | None = None
    max_latency: float | None = None  # seconds for one raw row, at the median

    def __post_init__(self) -> None:
        for step, limit in (*self.limits.items(), ("latency", self.max_latency)):
            if limit is not None and not limit > 0:
                raise InputError(f"--max-{step} must be more than 0 seconds, not {limit:g}")

    @property
    def limits(self) -> dict[Step, float]:
        given = zip(STEPS, (self.max_fit_s, self.max_predict_s), strict=True)
        return {step: limit for step, limit in given if limit is not None}


@dataclass(frozen=True)
class Choice:
    ranking: Ranking
    ranked: tuple[Result, ...]  # ok and within the budget, best first, the baseline among them
    best: Result  # the baseline only if nothing else is ranked
    # Not shown to be worse than the best, which comes first, and shown to be within the margin.
    tied: tuple[Result, ...]
    inconclusive: tuple[Result, ...]  # shown to be neither worse nor within the margin
    margin: float  # in the metric's units
    recommended: Result  # the best, unless another is nearly as good and much cheaper
    dummy: Result | None
    baseline: float | None  # the best score without the features or, if unknown, the dummy's
    beats_baseline: bool | None  # None if unknown
    over_budget: tuple[Result, ...]
    tested: bool  # if False, ties are unknown and `tied` has only equal scores
    corrected: bool  # the test was a t-test over several splits, corrected for their overlap


def choose(run: Run, dataset: DatasetKey, question: Question = Question()) -> Choice | None:
    """The answer on the most rows that any model finished; None if nothing fits the budget."""
    ranking = _ranking(run, dataset, question.rank_by)
    every = ranking.order(found := summary.rivals(run, dataset))
    rows = summary.answer_rows(run, dataset, found, every)
    finished = [r for r in every if r.config.rows == rows]
    limits = question.limits.items()
    ranked = [r for r in finished if all(r.seconds.get(step, 0) <= s for step, s in limits)]
    if question.max_latency is not None:
        ranked = _within_latency(run, dataset, ranked, question.max_latency)
    if not (within := set(ranked)):
        return None
    best, *rivals = _models(ranked) or ranked[:1]
    dummy = next((r for r in finished if r.is_baseline), None)
    tries = _tries([best, *rivals], ranking)
    if run.experiment(dataset).select.race:  # those left behind on a sample could have won too
        tries += len(_settings(every) - _settings(finished))
    against = against_baseline(run, best, ranking.metric, tries)
    baseline = against.score if against else dummy.mean(ranking.metric) if dummy else None
    # Those dropped earlier were not scored on all the best's splits.
    rivals = [r for r in rivals if r.reach == best.reach]
    behind = paired_differences(run, best, rivals, ranking.metric)
    standing = not_shown_worse(behind)
    not_worse = {r: d for r, d in zip(rivals, behind, strict=True) if d and d in standing}
    margin = _margin(ranking, best, interval(run, best, ranking.metric), baseline)
    tied = {r: d for r, d in not_worse.items() if d.upper_bound <= margin}

    def may_be_used(result: Result) -> bool:
        own = against_baseline(run, result, ranking.metric, tries)
        return _beats(ranking, result, dummy, own) is not False

    return Choice(
        ranking=ranking,
        ranked=tuple(ranked),
        best=best,
        tied=(best, *tied),
        inconclusive=tuple(r for r in not_worse if r not in tied),
        margin=margin,
        recommended=recommend(run, best, tied, ranking, may_be_used),
        dummy=dummy,
        baseline=baseline,
        beats_baseline=_beats(ranking, best, dummy, against),
        over_budget=tuple(r for r in finished if r not in within),
        tested=None not in behind,
        corrected=len(best.cases) > 1 and bool(run.experiment(dataset).splitter().overlap),
    )


def frontier(results: Iterable[Result], ranking: Ranking, step: Step) -> list[Result]:
    """The ok results that no other matches in both ranking score and time, quickest first."""
    timed = [r for r in ranking.order(results) if step in r.seconds]
    kept: list[Result] = []
    for result in sorted(timed, key=lambda r: (r.seconds[step], -ranking.score(r))):
        if not kept or ranking.score(result) > ranking.score(kept[-1]):
            kept.append(result)
    return kept


def _within_latency(
    run: Run, dataset: DatasetKey, results: Iterable[Result], limit_s: float
) -> list[Result]:
    """One that was not timed is not known to be within it."""
    if not any(1 in sizes for timed in run.latencies.values() for sizes in timed.values()):
        raise InputError(
            "--max-latency needs timings of one raw row, and this run has none; run again with "
            "--batch-sizes 1"
        )
    return [r for r in results if (s := one_row(run, dataset, r.config)) and median(s) <= limit_s]


def _models(results: Iterable[Result]) -> list[Result]:
    return [r for r in results if not r.is_baseline]


def _ranking(run: Run, dataset: DatasetKey, rank_by: str | None) -> Ranking:
    usual, table = summary.ranking(run, dataset), run.datasets[dataset]
    metrics = metrics_for(table.task, len(table.classes))
    experiment = run.experiment(dataset)
    has_y_scores = experiment.y_scores or experiment.ranks_by_y_score
    if rank_by in metrics and METRICS[rank_by].needs == "y_score" and not has_y_scores:
        raise InputError(
            f"cannot rank by {rank_by}: this run has it only for its top models; run again with "
            f"--metric {rank_by} and another --out"
        )
    if rank_by is None or rank_by in metrics:
        return replace(usual, metric=rank_by or usual.metric)
    if rank_by not in METRICS:
        raise unknown("metric", rank_by, metrics, "to rank by")
    kind = f"has {len(table.classes)} classes" if table.classes else "is a number"
    raise InputError(
        f"cannot rank by {rank_by}: the target {dataset.target!r} {kind}; "
        f"choose from {', '.join(metrics)}"
    )


def not_shown_worse(behind: Sequence[Estimate | None]) -> set[Estimate]:
    """The differences that are not significant by Holm's method.

    Any of the models still in could have come first, so the level is shared among them.
    Models with the same predictions count once.
    """
    p_values = {d: d.p_value for d in behind if d and (d.value or d.stderr)}
    for difference in sorted(p_values, key=p_values.__getitem__):
        if p_values[difference] * (len(p_values) + 1) > ALPHA:
            break
        del p_values[difference]
    return {Estimate(0, 0), *p_values}


def _margin(
    ranking: Ranking, best: Result, bounds: tuple[float, float] | None, baseline: float | None
) -> float:
    """How far behind the best a model may be, and still be tied.

    What these test rows can detect is judged from the best's own interval, which an erratic rival
    cannot widen. Few rows detect little, so the lead over the baseline caps it.
    """
    detectable = DETECTABLE_WIDTHS * (bounds[1] - bounds[0]) if bounds else 0
    lead = inf if baseline is None else ranking.sign * ((best.mean(ranking.metric) or 0) - baseline)
    return max(min(detectable, (1 - LEAD_KEPT) * lead), ranking.in_units(NEGLIGIBLE, best))


def _settings(results: Iterable[Result]) -> set[Hashable]:
    """The models' configurations, whatever their rows."""
    return {r.config.unsized for r in _models(results)}


def _tries(results: Sequence[Result], ranking: Ranking) -> int:
    """How many could have won by luck, at any stage. Those with the same predictions count once."""
    by_labels = METRICS[ranking.metric].needs == "predicted"
    name = "predicted" if by_labels else "probabilities"
    return len({tuple(c.arrays.get(name, r) for c in r.cases) for r in results})


def _beats(
    ranking: Ranking, best: Result, dummy: Result | None, against: AgainstBaseline | None
) -> bool | None:
    if dummy and dummy.reach == best.reach and ranking.score(best) <= ranking.score(dummy):
        return False
    return against.beaten if against else None
