"""A comparison's tables."""

from collections.abc import Callable
from typing import Any

from bench.metrics import METRICS
from bench.report import wording
from bench.report.blocks import Cell, Table
from bench.report.comparison.gate import loss
from bench.report.values import ABSENT, Value, seconds
from bench.report.wording import capital, counted, metric_name, pair_label
from bench.stats.comparison.changes import fewest_identical, largest_change
from bench.stats.comparison.compare import Contrast
from bench.stats.comparison.differences import Difference
from bench.stats.comparison.pairs import Pair
from bench.stats.summary import STEPS, Result, Step


def by_model(each: Contrast, *, intervals: bool = True) -> Table:
    columns = [(step, transfer) for step in STEPS for transfer in each.transfers]
    metrics = {pair.metric for pair in each.finished}
    header = [
        "Model",
        *("With transfer" if moved else f"{capital(step)} speed-up" for step, moved in columns),
        f"Largest change in {metric_name(*metrics) if len(metrics) == 1 else 'score'}",
        "Fewest identical predictions",
    ]
    rows = []
    for model, pairs in each.models.items():
        size, *others = {pair.config.rows for pair in pairs}
        sized = each.has_sizes and not others
        row: list[Cell] = [f"{model}, {counted(size, 'row')}" if sized else model]
        for column in columns:
            if mean := each.model_speedups.get((model, *column)):
                row.append(Value("speedup", mean) if intervals else Value("ratio", mean.ratio))
            else:
                row.append(pairs[0].unclaimed or ABSENT)
        largest = largest_change(pairs)
        unit = metric_name(largest.metric) if len(metrics) > 1 and largest.gain is not None else ""
        change = Value("change", largest.change(largest.metric), largest.metric)
        rows.append([*row, (change, unit), Value("share", fewest_identical(pairs))])
    return Table(header, rows)


def by_configuration(each: Contrast) -> Table:
    wanted = [name for name, metric in METRICS.items() if metric.always_shown]
    metrics = [
        metric
        for metric in dict.fromkeys([*wanted, *sorted({pair.metric for pair in each.finished})])
        if any(pair.change(metric) is not None for pair in each.finished)
    ]
    header = ["Configuration", *(words for step in STEPS for words in (capital(step), "Speed-up"))]
    header += [*(f"Δ {metric_name(metric)}" for metric in metrics), "Identical"]
    rows = [
        [
            pair_label(each, pair),
            *(cell for step in STEPS for cell in _times(pair, step)),
            *(Value("change", pair.change(metric), metric) for metric in metrics),
            Value("share", pair.agreement),
        ]
        for pair in each.finished
    ]
    return Table(header, rows)


def _times(pair: Pair, step: Step) -> tuple[Cell, Cell]:
    """Both times, each with its number of samples; and the speed-up with its verdict."""
    speedup = pair.speedups.get(step)
    if not speedup or not pair.sides:
        return ABSENT, pair.unclaimed or ABSENT
    was, now = (len(side.samples[step]) for side in pair.sides)
    both = Value("median", (speedup.before_s, was)), "→", Value("median", (speedup.after_s, now))
    return both, pair.unclaimed or (Value("speedup", speedup), speedup.verdict)


def by_size(each: Contrast) -> Table:
    winner, other = wording.challenger(each)
    header = [
        "Configuration",
        f"{winner.removeprefix('the ')} wins from",
        "Fit alone",
        "Predict alone",
    ]
    rows: list[list[Cell]] = []
    for sweep in each.crossovers:
        firsts = sweep.wins_from, *sweep.step_wins_from.values()
        wins = ((Value("count", n), "rows") if n else "none of the sizes" for n in firsts)
        size = max(sweep.speedups, default=None)
        largest = (Value("ratio", sweep.speedups[size].ratio), f"at {size:,}") if size else ABSENT
        ends = {
            f"{other} timed out": sweep.before_timeout,
            f"{winner} did not finish": sweep.after_limit,
        }
        beyond = "; ".join(f"{what} at {n:,}" for what, n in ends.items() if n)
        rows.append([pair_label(each, sweep.smallest, sized=False), *wins, largest, beyond])
    return Table([*header, "Largest size that both finished", "Beyond it"], rows)


def by_step(each: Contrast) -> Table:
    rows: list[list[Cell]] = []
    for row in each.steps:
        name = wording.step_name(row.step) + (f", {row.step.rows:,} rows" if each.has_sizes else "")
        if len(each.before.datasets) > 1:
            name += f" on {wording.dataset_name(row.dataset)}"
        both = Value("seconds", row.speedup.before_s), "→", Value("seconds", row.speedup.after_s)
        speedups = Value("speedup", row.speedup), Value("speedup", row.with_transfer)
        rows.append([name, " → ".join(row.engines), both, *speedups])
    return Table(["Step", "Engines", "Time", "Speed-up", "With transfer"], rows)


def unmatched(each: Contrast) -> Table:
    """The configurations that either run lacks or did not finish."""

    def state(result: Result | None, metric: str) -> str:
        if result is None:
            return "missing"
        if result.status == "ok":
            return f"ok: {metric_name(metric)} {Value('score', result.mean(metric), metric)}"
        return wording.shortened(wording.joined(": ", result.status, wording.notes(result)), 200)

    rows = []
    for pair in each.pairs:
        if pair.loss or not pair.sides:
            after = loss(pair) if pair.sides else state(pair.after, pair.metric)
            rows.append([pair_label(each, pair), state(pair.before, pair.metric), after])
    return Table(["Configuration", *each.names], rows)


def differing(each: Contrast) -> Table:
    rows = []
    for difference in each.differences:
        say = _SETTINGS.get(difference.what, wording.value)
        rows.append([difference_name(difference), say(difference.before), say(difference.after)])
    return Table(["What differs", *each.names], rows)


def difference_name(difference: Difference) -> str:
    what, of = difference.what, wording.listed(difference.of, 15)
    if of:
        return f"{of} version" if what == "version" else f"{what} of {of}"
    return what


def _splits(splits: tuple[Any, ...]) -> str:
    description, seeds, stratified, stages, holdout = splits
    parts = [description, f"seeds {wording.value(seeds)}", "" if stratified else "unstratified"]
    parts += [f"then the best {s.keep:.0%} on {wording.value(s.seeds)}" for s in stages]
    if holdout:
        parts.append(f"hold-out {holdout.test:g} with seeds {wording.value(holdout.seeds)}")
    return wording.joined(", ", *parts)


_SETTINGS: dict[str, Callable[[Any], str]] = {
    "backend": str.upper,
    "hardware": lambda machines: ", then ".join(map(wording.hardware, machines)),
    "system": ", then ".join,
    "cluster": lambda cluster: "yes" if cluster else "no",
    "time limit": seconds,
    "data": lambda data: wording.listed(sorted(f"{file} ({target})" for file, target in data)),
    "splits": _splits,
    "ranking metric": metric_name,
}
