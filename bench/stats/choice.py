"""Which model to use: the best, those tied with it, and the cheapest of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal

from bench.errors import InputError, unknown
from bench.metrics import METRICS, RANKING_METRICS, metrics_for
from bench.records.run import Run
from bench.records.schema import DatasetKey
from bench.stats import summary
from bench.stats.summary import BASELINE, Ranking, Result
from bench.stats.uncertainty import LEVEL, Estimate, gaps, interval

__all__ = ["Choice", "Question", "choose", "frontier", "interval"]


@dataclass(frozen=True)
class Question:
    rank_by: str | None = None  # the suite's metric if None
    max_fit_s: float | None = None
    max_predict_s: float | None = None

    def __post_init__(self) -> None:
        for step, limit in ("fit", self.max_fit_s), ("predict", self.max_predict_s):
            if limit is not None and not limit > 0:
                raise InputError(f"--max-{step} must be more than 0 seconds, not {limit:g}")

    def allows(self, result: Result) -> bool:
        fits = (result.fit_s or 0) <= (self.max_fit_s or inf)
        return fits and (result.predict_s or 0) <= (self.max_predict_s or inf)


@dataclass(frozen=True)
class Choice:
    ranking: Ranking
    ranked: tuple[Result, ...]  # ok and within the budget, best first, the baseline among them
    best: Result  # the baseline only if nothing else is ranked
    tied: tuple[Result, ...]  # with the best, which comes first; never the baseline beside it
    close: tuple[Result, ...]  # tied even with no allowance for many, and in the best's interval
    recommended: Result  # of those, the quickest to fit and predict
    baseline: Result | None
    beats_baseline: bool | None  # None if unknown
    over_budget: tuple[Result, ...]
    test: str  # a sentence that names the test and its level, or says why there was none
    tested: bool  # if False, ties are unknown and `tied` has only equal scores


def choose(run: Run, dataset: DatasetKey, question: Question = Question()) -> Choice | None:
    """The answer on the most rows that any model finished; None if nothing fits the budget."""
    ranking = _ranking(run, dataset, question.rank_by)
    finished = ranking.order(summary.results(run, dataset))
    rows = max((r.config.rows for r in _models(finished) or finished), default=0)
    finished = [r for r in finished if r.config.rows == rows]
    ranked = [r for r in finished if question.allows(r)]
    if not ranked:
        return None
    best, *rivals = _models(ranked) or ranked[:1]
    baseline = next((r for r in finished if r.config.model == BASELINE), None)
    # Those dropped at an earlier stage were not scored on the best's splits.
    rivals = [r for r in rivals if r.stage == best.stage]
    lead, *behind = gaps(run, best, [baseline or best, *rivals], ranking.metric)
    standing = _not_shown_worse(behind)
    tied = {r: gap for r, gap in zip(rivals, behind, strict=True) if gap and gap in standing}
    # A test with little power ties far worse models, so the best's own interval caps the gap.
    reach = _reach(run, dataset, best, ranking.metric)
    close = (best, *(r for r, gap in tied.items() if gap.chance > LEVEL / 2 and gap.value <= reach))
    tested = None not in behind
    return Choice(
        ranking=ranking,
        ranked=tuple(ranked),
        best=best,
        tied=(best, *tied),
        close=close,
        recommended=min(close, key=lambda r: (r.fit_s or 0) + (r.predict_s or 0)),
        baseline=baseline,
        beats_baseline=_beats(ranking, best, baseline, lead, len({Estimate(0, 0), *behind})),
        over_budget=tuple(r for r in finished if not question.allows(r)),
        test=_name_test(run, dataset, best, tested),
        tested=tested,
    )


def frontier(
    results: Iterable[Result], ranking: Ranking, time: Literal["fit_s", "predict_s"]
) -> list[Result]:
    """The ok results that no other matches in both merit and time, quickest first."""
    timed = [r for r in ranking.order(results) if getattr(r, time) is not None]
    kept: list[Result] = []
    for result in sorted(timed, key=lambda r: (getattr(r, time), -ranking.merit(r))):
        if not kept or ranking.merit(result) > ranking.merit(kept[-1]):
            kept.append(result)
    return kept


def _models(results: Iterable[Result]) -> list[Result]:
    return [r for r in results if r.config.model != BASELINE]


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
    """Drops the most surely worse, one at a time, as Holm's method does.

    Any of the models still in could have come first, so the level is shared among them.
    Models with the same predictions count once.
    """
    chances = {gap: gap.chance for gap in behind if gap and (gap.value or gap.error)}
    for gap in sorted(chances, key=chances.__getitem__):
        if chances[gap] * (len(chances) + 1) > LEVEL:
            break
        del chances[gap]
    return {Estimate(0, 0), *chances}


def _reach(run: Run, dataset: DatasetKey, best: Result, metric: str) -> float:
    """How far the best's interval extends on the worse side."""
    bounds = interval(run, dataset, best, metric)
    return (
        abs(bounds[not METRICS[metric].higher_is_better] - (best.mean(metric) or 0))
        if bounds
        else inf
    )


def _beats(
    ranking: Ranking, best: Result, baseline: Result | None, lead: Estimate | None, tries: int
) -> bool | None:
    """The best of many tries beats the baseline by luck that many times as often."""
    if baseline is None:
        return None
    if lead is not None:
        return lead.chance * tries <= LEVEL
    return False if ranking.merit(best) <= ranking.merit(baseline) else None


def _name_test(run: Run, dataset: DatasetKey, best: Result, tested: bool) -> str:
    if not tested:
        return "Ties are unknown: the paired test needs predictions that this run does not have."
    test = "a paired test on the same test rows"
    if len(best.cases) > 1 and run.experiment(dataset).splitter().overlap:
        test = (
            f"a paired t-test over {len(best.cases)} splits, corrected for their overlapping "
            "training sets (Nadeau and Bengio),"
        )
    return (
        f"Tied means not shown to be worse by {test} at the {LEVEL:.0%} level for each model, "
        "allowing for the best having been picked from many. The one recommended must pass even "
        "without that allowance, and score within the best's interval."
    )
