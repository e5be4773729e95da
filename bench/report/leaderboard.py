"""The leaderboard's rows as plain text, for the page and the terminal alike."""

from dataclasses import dataclass

from bench.report import wording
from bench.report.findings import Findings, ran_on
from bench.stats.choice import Choice
from bench.stats.summary import Result

# With few models, the next best configurations fill the board to this many rows.
LEAST_ROWS = 5


@dataclass(frozen=True)
class Entry:
    result: Result
    label: str
    verdict: str
    score: str
    interval: str
    fit: str
    predict: str
    ran_on: str


def entries(found: Findings, choice: Choice, most_models: int) -> list[Entry]:
    """Each model's best, with the recommended configuration and the baseline; best first."""
    leaders = [family[0] for family in found.families.values()][:most_models]
    shown = {r.config.key: r for r in [choice.best, *leaders, choice.recommended]}
    for result in choice.ranked:
        if len(shown) >= LEAST_ROWS:
            break
        shown.setdefault(result.config.key, result)
    if choice.baseline:
        shown[choice.baseline.config.key] = choice.baseline
    places = {result.config.key: place for place, result in enumerate(choice.ranked)}
    ordered = sorted(shown.values(), key=lambda r: places.get(r.config.key, len(places)))
    return [entry(found, choice, result) for result in ordered]


def entry(found: Findings, choice: Choice, result: Result) -> Entry:
    return Entry(
        result,
        found.label(result),
        _verdict(choice, result),
        found.score(result),
        wording.score_range(found.interval(result), found.metric),
        wording.seconds(result.fit_s),
        wording.seconds(result.predict_s),
        ran_on(result),
    )


def _verdict(choice: Choice, result: Result) -> str:
    def is_among(*others: Result | None) -> bool:
        return any(other and other.config == result.config for other in others)

    best = is_among(choice.best)
    recommended = choice.tested and not best and is_among(choice.recommended)
    words = {
        "best": best,
        "recommended": recommended,
        "tied": not best and not recommended and is_among(*choice.tied),
        "baseline": is_among(choice.baseline),
        f"out after stage {result.stage + 1}": result.stage < choice.best.stage
        and not is_among(choice.baseline),
    }
    return ", ".join(word for word, holds in words.items() if holds)
