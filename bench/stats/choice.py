"""Which model to use: the best, those tied with it, and the cheapest of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf

from bench.errors import InputError, unknown
from bench.metrics import RANKING_METRICS, metrics_for
from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.stats import summary
from bench.stats.summary import STEPS, Ranking, Result, Step
from bench.stats.uncertainty import ALPHA, Estimate, interval, paired_differences


@dataclass(frozen=True)
class Question:
    rank_by: str | None = None  # the suite's metric if None
    max_fit_s: float | None = None
    max_predict_s: float | None = None

    def __post_init__(self) -> None:
        for step, limit in self.limits.items():
            if not limit > 0:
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
    tied: tuple[Result, ...]  # with the best, which comes first; never the baseline beside it
    # The quickest of those tied even with no allowance for many, and within the best's interval.
    recommended: Result
    baseline: Result | None
    beats_baseline: bool | None  # None if unknown
    over_budget: tuple[Result, ...]
    tested: bool  # if False, ties are unknown and `tied` has only equal scores
    corrected: bool  # the test was a t-test over several splits, corrected for their overlap


def choose(run: Run, dataset: DatasetKey, question: Question = Question()) -> Choice | None:
    """The answer on the most rows that any model finished; None if nothing fits the budget."""
    ranking = _ranking(run, dataset, question.rank_by)
    finished = ranking.order(summary.results(run, dataset))
    rows = max((r.config.rows for r in _models(finished) or finished), default=0)
    finished = [r for r in finished if r.config.rows == rows]
    limits = question.limits.items()
    ranked = [r for r in finished if all(r.seconds.get(step, 0) <= s for step, s in limits)]
    if not (within := set(ranked)):
        return None
    best, *rivals = _models(ranked) or ranked[:1]
    baseline = next((r for r in finished if r.is_baseline), None)
    # Those dropped at an earlier stage were not scored on the best's splits.
    rivals = [r for r in rivals if r.stage == best.stage]
    lead, *behind = paired_differences(run, best, [baseline or best, *rivals], ranking.metric)
    standing = _not_shown_worse(behind)
    tied = {r: d for r, d in zip(rivals, behind, strict=True) if d and d in standing}
    # A test with little power ties far worse models, so the best's interval caps the difference.
    margin = _worse_margin(run, best, ranking)
    close = (best, *(r for r, d in tied.items() if d.p_value > ALPHA / 2 and d.value <= margin))
    return Choice(
        ranking=ranking,
        ranked=tuple(ranked),
        best=best,
        tied=(best, *tied),
        recommended=min(close, key=lambda r: sum(r.seconds.values())),
        baseline=baseline,
        beats_baseline=_beats(ranking, best, baseline, lead, len({Estimate(0, 0), *behind})),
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


def _models(results: Iterable[Result]) -> list[Result]:
    return [r for r in results if not r.is_baseline]


def _ranking(run: Run, dataset: DatasetKey, rank_by: str | None) -> Ranking:
    usual, table = summary.ranking(run, dataset), run.datasets[dataset]
    metrics = metrics_for(table.task, len(table.classes))
    if rank_by is None or rank_by in metrics:
        return replace(usual, metric=rank_by or usual.metric)
    if rank_by not in RANKING_METRICS:
        raise unknown("metric", rank_by, metrics, "to rank by")
    kind = f"has {len(table.classes)} classes" if table.classes else "is a number"
    raise InputError(
        f"cannot rank by {rank_by}: the target {dataset.target!r} {kind}; "
        f"choose from {', '.join(metrics)}"
    )


def _not_shown_worse(behind: Sequence[Estimate | None]) -> set[Estimate]:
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


def _worse_margin(run: Run, best: Result, ranking: Ranking) -> float:
    """How far the best's interval extends on the worse side."""
    bounds = interval(run, best, ranking.metric)
    if bounds is None:
        return inf
    worse = bounds[0] if ranking.sign > 0 else bounds[1]
    return abs(worse - (best.mean(ranking.metric) or 0))


def _beats(
    ranking: Ranking, best: Result, baseline: Result | None, lead: Estimate | None, tries: int
) -> bool | None:
    """Whether the best beats the baseline, with Bonferroni's correction for the tries."""
    if baseline is None:
        return None
    if lead is not None:
        return lead.p_value * tries <= ALPHA
    return False if ranking.score(best) <= ranking.score(baseline) else None
