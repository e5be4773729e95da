"""How each model did on one of many tables, on rows and splits that they all shared."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from bench.stats import summary
from bench.stats.analysis import Analysis
from bench.stats.baseline import against_baseline
from bench.stats.choice import not_shown_worse
from bench.stats.selection import expected_score
from bench.stats.summary import BASELINE, Result, by_model, grouped
from bench.stats.uncertainty import paired_differences

Outcome: TypeAlias = Literal["ok", "failed", "timeout", "cut", "skipped", "over limit", "unsuited"]


@dataclass(frozen=True)
class Standing:
    outcome: Outcome
    result: Result | None = None  # its best configuration
    score: float = float("-inf")  # that one's ranking score, less the luck of being the best
    settings: int = 0  # how many it was the best of
    normalised: float | None = None  # 0 at the baseline or below it, and 1 for the table's best
    verdict: Literal["win", "tie", ""] = ""


class TableStandings:
    def __init__(self, found: Analysis, models: Iterable[str]) -> None:
        self.found = found
        results = _common_round(found) if found.experiment.select.race else _at_one_size(found)
        barred = _over_limit(found)
        allowed = (result for result in results if result.config.unsized not in barred)
        ran = by_model(results)
        best = {m: _best(found, same) for m, same in by_model(found.ranking.order(allowed)).items()}
        # Best first.
        self.finished = dict(sorted(best.items(), key=lambda each: -each[1].score))
        self.leader = next((standing.result for standing in self.finished.values()), None)
        self._baseline = self._baseline_score()
        verdicts = self._verdicts()
        self.models: dict[str, Standing] = {}
        for model in models:
            standing = best.get(model) or Standing(_why_not(found, model, ran.get(model, [])))
            normalised = self._normalised(standing)
            self.models[model] = replace(
                standing, normalised=normalised, verdict=verdicts.get(model, "")
            )

    @property
    def top(self) -> list[str]:
        """The winner, or those that are tied for first."""
        return [model for model in self.finished if self.models[model].verdict]

    def _baseline_score(self) -> float | None:
        """None unless some model is shown to beat it; the scale between them is then noise."""
        found = self.found
        if not (self.leader and found.choice) or found.in_doubt:
            return None
        against = against_baseline(found.run, self.leader, found.metric)
        baseline = against.score if against else found.choice.baseline
        if baseline is None or found.ranking.sign * baseline >= self._top_score:
            return None
        return found.ranking.sign * baseline

    @property
    def _top_score(self) -> float:
        return max(standing.score for standing in self.finished.values())

    def _normalised(self, standing: Standing) -> float | None:
        if self._baseline is None or standing.outcome == "unsuited":
            return None
        return max(standing.score - self._baseline, 0) / (self._top_score - self._baseline)

    def _verdicts(self) -> dict[str, Literal["win", "tie"]]:
        """A win is a lead over every other model that the paired test finds real."""
        if self.leader is None or self._baseline is None:
            return {}
        found, (first, *others) = self.found, self.finished.values()
        rivals = [standing.result for standing in others if standing.result]
        measured = paired_differences(found.run, self.leader, rivals, found.metric)
        behind = [
            replace(d, value=first.score - other.score) if d and d.stderr else d
            for other, d in zip(others, measured, strict=True)
        ]
        kept = not_shown_worse(behind)
        tied = [r for r, d in zip(rivals, behind, strict=True) if d is None or d in kept]
        return {r.config.model: "tie" if tied else "win" for r in (self.leader, *tied)}


def _best(found: Analysis, family: Sequence[Result]) -> Standing:
    """The best of many settings on the test rows is flattered, and the more, the more so."""
    best, score = family[0], found.ranking.score(family[0])
    size = best.config.rows
    same_rows = by_model(r for r in found.ordered if r.config.rows == size)[best.config.model]
    rivals = [r for r in same_rows if r.config.key != best.config.key]
    if rivals and (expected := expected_score(found.run, best, rivals, found.metric)):
        score -= abs(expected.score - (best.mean(found.metric) or 0))
    return Standing("ok", best, score, len(rivals) + 1)


def _over_limit(found: Analysis) -> set[Hashable]:
    """The configurations that the report's limits on time leave out."""
    return {r.config.unsized for r in (found.choice.over_budget if found.choice else found.ordered)}


def _at_one_size(found: Analysis) -> list[Result]:
    rows = summary.answer_rows(found.run, found.dataset, found.results, found.ordered)
    return [r for r in found.results if r.config.rows == rows and not r.is_baseline]


def _common_round(found: Analysis) -> list[Result]:
    """Each configuration as it stood after the last round of the race that every model ran.

    Comparing two where the race parted them would be unfair: it parts them when one is behind.
    """
    results = [result for result in found.results if not result.is_baseline]
    started = {r.config.model for r in results if r.cases[0].status == "ok"}
    for _, same in sorted(grouped(results, lambda r: r.config.rows).items(), reverse=True):
        ran = by_model(r for r in same if not r.is_cut and r.config.model in started)
        if ran.keys() == started:
            reached = ([len(r.cases) for r in own if r.status == "ok"] for own in ran.values())
            splits = min((max(each) for each in reached if each), default=1)
            kept = [Result(r.cases[:splits]) for r in same if len(r.cases) >= splits]
            return kept + [r for r in same if len(r.cases) < splits and r.status != "ok"]
    return []


def _why_not(found: Analysis, model: str, results: Sequence[Result]) -> Outcome:
    """`results` are the model's on the rows that count."""
    results = results or [result for result in found.results if result.config.model == model]
    statuses = {result.status for result in results}
    if not results:
        is_due = any(grid.title == model and not grid.when for grid in found.experiment.models)
        return "cut" if is_due else "unsuited"
    if "ok" in statuses:
        if not any(result.scores(found.metric) for result in results):
            return "unsuited"
        is_barred = any(result.config.unsized in _over_limit(found) for result in results)
        return "over limit" if is_barred else "cut"
    if any(result.is_cut or len(result.cases) < result.folds_wanted for result in results):
        return "cut"
    if statuses != {"skipped"}:
        return "failed" if "failed" in statuses else "timeout"
    return "unsuited" if summary.ONLY_CLASSIFIES in results[0].notes else "skipped"


def models_of(datasets: Iterable[Analysis]) -> list[str]:
    return sorted({r.config.model for found in datasets for r in found.results} - {BASELINE})
