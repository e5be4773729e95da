"""The gate's verdict, and why each row tripped it."""

from bench.report import wording
from bench.report.blocks import Bold, Text
from bench.report.values import Value, number, seconds
from bench.report.wording import counted, listed, pair_label
from bench.stats.comparison.compare import Comparison
from bench.stats.comparison.gates import Gates
from bench.stats.comparison.pairs import Pair
from bench.stats.summary import BASELINE

_LOSSES = {
    "failed": "failed",
    "timeout": "timed out",
    "skipped": "was skipped",
    "missing": "is missing",
    "fewer splits": "is missing {} of its {} splits",
    "no score": "has no {metric} score",
}


def verdict(comparison: Comparison) -> Text:
    """Whether the gate passed; empty if none was set."""
    gates, count = comparison.gates, len(comparison.tripped)
    pairs = (pair for each in comparison.contrasts for pair in each.pairs)
    limits = [f"at most {gates.slower:g}x as long"] if gates.slower else []
    if gates.worse is not None:
        limits.append(f"a score at most {gates.worse:g} worse")
    outcome = f"Gate failed for {counted(count, 'row')}" if count else "Gate passed"
    if not count and not any(pair.sides and pair.config.model != BASELINE for pair in pairs):
        words = "Gate not tested: no model finished in both runs."
        return Text(Bold(words if limits else ""), "warning")
    words = f"{outcome} (limits: {listed(limits)})." if limits else ""
    return Text(Bold(words), "bad" if count else "good")


def doubts(comparison: Comparison) -> Text:
    unsure = [
        pair_label(each, pair)
        for each in comparison.contrasts
        for pair in each.pairs
        if comparison.gates.slow_steps(pair, "inconclusive") and not comparison.gates.trips(pair)
    ]
    words = (
        f"Past the time limit, but within the noise: {listed(unsure, 4)}. "
        "Run both again with more --repeats, or on a quieter machine, to decide."
    )
    return Text(words if unsure else "", "warning")


def tripped_lines(comparison: Comparison) -> list[str]:
    """A line for each row that trips a gate, which names it and says why."""
    lines = []
    for each, pair in comparison.tripped:
        line = f"{pair_label(each, pair)} {' and '.join(breaches(comparison.gates, pair))}"
        lines.append(f"{each.names[1]}: {line}" if len(comparison.contrasts) > 1 else line)
    return lines


def breaches(gates: Gates, pair: Pair) -> list[str]:
    """Each way in which the pair trips a gate, as words that follow its name."""
    found = [f"passed before and now {loss(pair)}"] if pair.loss and gates.any_set else []
    for step in gates.slow_steps(pair):
        speedup = pair.speedups[step]
        change = f"{seconds(speedup.before_s)} to {seconds(speedup.after_s)}"
        basis = "" if speedup.basis == "wall time" else f", in {speedup.basis}"
        found.append(f"takes {number(1 / speedup.ratio)}x as long to {step} ({change}{basis})")
    if pair.sides and gates.is_worse(pair):
        was, now = (Value("score", side.mean(pair.metric), pair.metric) for side in pair.sides)
        metric, drop = wording.metric_name(pair.metric), number(-(pair.gain or 0))
        found.append(f"is worse in {metric} by {drop} ({was} to {now})")
    return found


def loss(pair: Pair) -> str:
    assert pair.loss
    words = _LOSSES[pair.loss.kind].format(*pair.loss.splits, metric=pair.metric)
    return wording.bracketed(words, wording.notes(pair.loss.result) if pair.loss.result else "")
