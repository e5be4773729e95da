"""The answer in words, for the page and the terminal alike."""

from typing import NamedTuple

from bench.report import wording
from bench.report.findings import Findings
from bench.report.wording import counted, seconds
from bench.stats.choice import Choice, Question
from bench.stats.summary import BASELINE, Result, holdout_seeds


class Statement(NamedTuple):
    lead: str  # shown in bold
    rest: str


def answer(found: Findings) -> list[Statement]:
    choice = found.choice
    if choice is None:
        limits = budget(found.question)
        if limits and any(result.status == "ok" for result in found.results):
            return [Statement("No answer.", f"No configuration meets the budget of {limits}.")]
        return [Statement("No answer.", f"No configuration has a {found.metric_name} score.")]
    statements = [
        _best(found, choice),
        _recommended(found, choice),
        _baseline(found, choice),
        _budget(found, choice),
        _final(found) if found.experiment.select.holdout else None,
    ]
    return [statement for statement in statements if statement]


def selection_bias(found: Findings) -> str:
    """Warns of a winner chosen on the rows that score it, unless a hold-out puts that right."""
    tried = sum(r.config.model != BASELINE and r.status == "ok" for r in found.results)
    if found.choice is None or tried < 2 or found.experiment.select.holdout:
        return ""
    return (
        f"The winner was chosen from {tried:,} configurations on the rows that score it, so its "
        "score is likely a little high. A final hold-out (select.holdout) gives an unbiased one."
    )


def budget(question: Question) -> str:
    limits = (("fit", question.max_fit_s), ("predict", question.max_predict_s))
    return " and ".join(f"{seconds(most)} to {step}" for step, most in limits if most is not None)


def _scored(found: Findings, result: Result) -> str:
    bounds = found.interval(result)
    within = f" (95% interval {wording.score_range(bounds, found.metric)})" if bounds else ""
    return f"{found.score(result)}{within}"


def _cost(result: Result) -> str:
    return f"fits in {seconds(result.fit_s)} and predicts in {seconds(result.predict_s)}"


def _best(found: Findings, choice: Choice) -> Statement:
    best, deviations = choice.best, choice.ranking.deviations
    rule = f" The ranking is by {wording.ranked_by(choice.ranking)}." if deviations else ""
    return Statement(
        f"Best: {found.label(best)}.",
        f"{wording.capital(found.metric_name)} {_scored(found, best)}; it {_cost(best)}.{rule}",
    )


def _recommended(found: Findings, choice: Choice) -> Statement | None:
    best, pick = choice.best, choice.recommended
    if sum(map(len, found.families.values())) < 2:
        return None
    if not choice.tested:
        return Statement("", choice.test)
    others = [found.label(result) for result in choice.tied[1:]]
    if not others:
        return Statement("Use the best.", "No other configuration is statistically tied with it.")
    rivals = wording.listed(others) if len(others) < 3 else f"{len(others):,} other configurations"
    if pick is best:
        tie = f"It is statistically tied with {rivals}, but nothing nearly as good is cheaper."
        return Statement("Use the best.", tie)
    gap = abs((best.mean(found.metric) or 0) - (pick.mean(found.metric) or 0))
    return Statement(
        f"Use {found.label(pick)},",
        f"the cheapest that is nearly as good: {found.metric_name} {found.score(pick)}, "
        f"{wording.score(gap, found.metric)} from the best; it {_cost(pick)}. "
        f"The best is statistically tied with {rivals}.",
    )


def _baseline(found: Findings, choice: Choice) -> Statement | None:
    if choice.baseline is None or not found.families:
        return None
    scores = f"The baseline, which ignores the features, scores {found.score(choice.baseline)}."
    beaten = choice.beats_baseline is not False
    return Statement(
        "" if beaten else "The winner is not shown to be better than the baseline.", scores
    )


def _budget(found: Findings, choice: Choice) -> Statement | None:
    limits = budget(found.question)
    left_out = counted(len(choice.over_budget), "configuration")
    return Statement(f"Budget: {limits}.", f"It leaves out {left_out}.") if limits else None


def _final(found: Findings) -> Statement:
    finals = [found.final(seed) for seed in holdout_seeds(found.run, found.dataset)]
    winner, first = finals[0] or (None, None)
    if winner is None or first is None:
        return Statement(
            "The final hold-out has not been scored,", "so these are the search's own scores."
        )
    rest = f"That is the search's winner, {found.label(winner)}, on rows that the search never saw."
    scores = [s for final in finals if final and final[1] for s in final[1].scores(found.metric)]
    if len(scores) > 1:
        extremes = wording.score_range((min(scores), max(scores)), found.metric)
        rest += f" Over {len(scores)} hold-outs, each with its own search, it runs from {extremes}."
    return Statement(f"Final hold-out: {found.metric_name} {found.score(first)}.", rest)
