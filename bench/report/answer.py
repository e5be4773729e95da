"""The answer in words, for the page and the terminal alike."""

from collections.abc import Iterator

from bench.metrics import METRICS, Y_SCORE_METRICS
from bench.report import wording
from bench.report.blocks import Bold, Inline
from bench.report.findings import Findings
from bench.report.timed_rows import timed_rows
from bench.report.values import Value, seconds
from bench.stats import summary
from bench.stats.choice import Choice
from bench.stats.summary import STEPS, Result

UNTESTED = "Ties are unknown: the paired test needs predictions that this run does not have."


def answer(found: Findings) -> Iterator[Inline]:
    """The statements of the answer, most of which open in bold."""
    choice, limits = found.choice, found.question.limits
    budget = " and ".join(f"{seconds(limit)} to {step}" for step, limit in limits.items())
    if choice is None:
        over = budget and any(result.status == "ok" for result in found.results)
        need = f"meets the budget of {budget}" if over else f"has a {found.metric_name} score"
        if found.run.has_cuts and not found.ordered:
            need = "finished within --budget"
        yield Bold("No answer."), f"No configuration {need}."
        return
    if choice.best.is_baseline and found.unscored and not choice.over_budget:
        why = "gives the probabilities" if found.metric in Y_SCORE_METRICS else "has the scores"
        yield Bold("No answer."), f"No model {why} to rank by {found.metric_name}."
        return
    yield _best(found, choice)
    yield from (_other_split(found, choice, phase) for phase in found.experiment.split.checks)
    if sum(map(len, found.families.values())) > 1 and not found.in_doubt:
        yield _recommended(found, choice) if choice.tested else UNTESTED
        if choice.inconclusive:
            yield _inconclusive(found, choice)
    if (used := found.recommended or choice.best).threshold is not None:
        yield _threshold(found, used)
    if choice.baseline is not None and found.families:
        yield _baseline(found, choice)
    if budget:
        left_out = wording.counted(len(choice.over_budget), "configuration")
        yield Bold(f"Budget: {budget}."), f"It leaves out {left_out}."
    if holdout := found.experiment.select.holdout:
        yield _final(found, holdout.seeds[0])
    if found.info.split_reason:
        yield Bold(f"Split: {splits(found)}."), found.info.split_reason


def selection_bias(found: Findings) -> str:
    """A warning of a winner chosen on the rows that score it, if nothing allows for that."""
    tried = found.tried
    if found.choice is None or tried < 2 or found.experiment.select.holdout or found.expected:
        return ""
    return (
        f"The winner was chosen from {tried:,} configurations on the rows that score it, so its "
        "score is likely a little high. A final hold-out (select.holdout) gives an unbiased one."
    )


def _cost(found: Findings, result: Result) -> str:
    fit, predict = (Value("seconds", result.seconds.get(step)) for step in STEPS)
    rows = timed_rows(found.run, result).get("predict", "the test rows")
    return f"fits in {fit} and predicts {rows} in {predict}"


def _best(found: Findings, choice: Choice) -> Inline:
    best, ranking = choice.best, choice.ranking
    within = f" (95% interval {found.bounds(best)})" if found.interval(best) else ""
    score = f"{found.metric_title} {found.score(best)}{within}; it {_cost(found, best)}."
    if expected := found.expected:
        bounds = Value("interval", expected.interval, found.metric)
        score = (
            f"Expect {found.metric_name} {Value('score', expected.score, found.metric)} on new "
            f"rows (95% interval {bounds}). It scored {found.score(best)} here, as the best of "
            f"{found.tried:,}. It {_cost(found, best)}."
        )
    return (
        Bold(f"Best: {found.label(best)}."),
        score,
        f"The ranking is by {wording.ranked_by(ranking)}." if ranking.deviations else "",
        _other_race(found),
    )


def _other_race(found: Findings) -> str:
    raced_by = summary.ranking(found.run, found.dataset).metric
    if not found.experiment.select.race or raced_by == found.metric:
        return ""
    return (
        f"The race was run for {wording.metric_name(raced_by)}, so a better one may have dropped "
        f"out; run with --metric {found.metric} to find it."
    )


def _other_split(found: Findings, choice: Choice, phase: str) -> Inline:
    split = found.experiment.split.for_phase(phase)
    how, option = f"on other values of {split.group}", f"--group {split.group}"
    if phase == "by_time":
        how, option = f"on later rows by {split.time}", f"--time {split.time}"
    if (result := found.other_splits.get(phase)) is None:
        return f"It was not tested {how}. If that is how it will be used, choose with {option}."
    if not found.differs_from(choice.best, result):
        return f"Tested {how}, it scores {found.score(result)}, which is not shown to differ."
    return (
        Bold(f"Tested {how}, it scores {found.score(result)}."),
        f"If that is how it will be used, expect that, and choose with {option}.",
    )


def _threshold(found: Findings, result: Result) -> Inline:
    info = found.info
    is_probability = "log_loss" in result.cases[0].scores
    return (
        f"It predicts {info.classes[info.positive or 0]} from a "
        f"{'probability' if is_probability else 'score'} of {result.threshold:.3g}, a threshold "
        f"learnt for {wording.metric_name(found.experiment.threshold_metric)} on training rows."
    )


def splits(found: Findings) -> str:
    """`3 splits with 30% held out`, in a few words."""
    experiment, more = found.experiment, ""
    if experiment.select.stages:
        more = ", then more for the best"
    elif found.choice and (done := len(found.choice.best.cases)) < experiment.fold_count(0):
        more = f" (the race ran {done})"
    return experiment.splitter().description + more


def _recommended(found: Findings, choice: Choice) -> Inline:
    best, pick, others = choice.best, choice.recommended, choice.tied[1:]
    if not others:
        which = "that finished the race " if found.experiment.select.race else ""
        alone = f"No other configuration {which}is statistically tied with it."
        return Bold("Use the best."), alone
    rivals = f"{len(others):,} other configurations"
    if len(others) < 3:
        rivals = wording.listed(map(found.label, others))
    if pick is best:
        tie = f"It is statistically tied with {rivals},"
        return Bold("Use the best."), tie, "but nothing shown to be as good is much cheaper."
    difference = abs((best.mean(found.metric) or 0) - (pick.mean(found.metric) or 0))
    return (
        Bold(f"Use {found.label(pick)},"),
        f"which is nearly as good and much cheaper: {found.metric_name} {found.score(pick)}, "
        f"{Value('score', difference, found.metric)} from the best; it {_cost(found, pick)}. "
        f"The best is statistically tied with {rivals}.",
    )


def _inconclusive(found: Findings, choice: Choice) -> Inline:
    named = (f"{found.label(r)} at {found.score(r)}" for r in choice.inconclusive)
    return (
        f"Inconclusive, so not recommended: {wording.listed(named, 3)}. The difference from the "
        "best is too uncertain to call either real or small."
    )


def _baseline(found: Findings, choice: Choice) -> Inline:
    score, way = Value("score", choice.baseline, found.metric), METRICS[found.metric].baseline
    words = f"The baseline, which ignores the features, scores {score}"
    if way and choice.dummy and str(dummy := found.score(choice.dummy)) != str(score):
        period = " of the period tested" if way.constant and found.experiment.split.time_key else ""
        words += f" by {way.description}{period}; the dummy scores {dummy}"
    if choice.beats_baseline is None:
        return f"{words}. Testing the winner's lead needs predictions that this run does not have."
    who = "In the search, the winner" if found.finals else "The winner"
    doubt = Bold(f"{who} is not shown to be better than the baseline.")
    advice = "So no model is recommended." if found.in_doubt else ""
    return f"{words}." if choice.beats_baseline else (doubt, f"{words}.", advice)


def _final(found: Findings, seed: int) -> Inline:
    if seed not in found.finals:
        lead = Bold("The final hold-out has not been scored,")
        return lead, "so these are the search's own scores."
    first, scores = found.finals[seed], found.all_finals.scores(found.metric)
    rest = f"That is the search's winner, {found.label(first)}, on rows that the search never saw."
    if against := found.final_against_baseline:
        verdict = "better" if against.beaten else "not shown to be better"
        score = Value("score", against.score, found.metric)
        rest += f" There it is {verdict} than the baseline, which scores {score}."
    if len(scores) > 1:
        extremes = Value("interval", (min(scores), max(scores)), found.metric)
        searches = f"{len(scores)} hold-outs, each with its own search"
        rest += f" Over {searches}, the winner's score runs from {extremes}."
    return Bold(f"Final hold-out: {found.metric_name} {found.score(first)}."), rest
