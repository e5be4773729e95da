"""A comparison's tables as plain text, for Markdown and for the terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from bench.comparison.contrast import Contrast, mean_speedup
from bench.comparison.crowding import STEPS, Step, samples
from bench.comparison.figures import share, signed, times, with_interval
from bench.comparison.rows import Row
from bench.comparison.steps import StepRow
from bench.report.wording import (
    ABSENT,
    capital,
    counted,
    metric_name,
    problem_name,
    score,
    seconds,
    shortened,
    step_name,
)
from bench.runs.summary import Result

CPU_BOTH = "CPU both times"
_SHOWN_METRICS = ("accuracy", "precision", "recall", "f1", "r2", "rmse", "mae")


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    left: int = 1  # how many columns are text


def by_model(each: Contrast, *, intervals: bool = True) -> Table:
    transfers = (
        [False, True] if "gpu" in (each.before.start.backend, each.after.start.backend) else [False]
    )
    columns = [(step, transfer) for step in STEPS for transfer in transfers]
    metrics = {row.pair.metric for row in each.finished}

    def speed(rows: Sequence[Row], step: Step, transfer: bool) -> str:
        mean = mean_speedup(rows, step, transfer=transfer)
        if mean is None:
            return CPU_BOTH if all(row.cpu_both for row in rows) else ABSENT
        return with_interval(mean) if intervals else times(mean.ratio)

    def largest_change(rows: Sequence[Row]) -> str:
        pair = max((row.pair for row in rows), key=lambda pair: abs(pair.gain or 0))
        change, unit = pair.change(pair.metric), metric_name(pair.metric)
        return (
            ABSENT if change is None else signed(change) + (f" {unit}" if len(metrics) > 1 else "")
        )

    def least_agreement(rows: Sequence[Row]) -> str:
        known = [row.agreement for row in rows if row.agreement is not None]
        return share(min(known)) if known else ABSENT

    def name(model: str, rows: Sequence[Row]) -> str:
        sizes = {row.pair.config.rows for row in rows}
        return (
            f"{model}, {counted(min(sizes), 'row')}"
            if each.has_sizes and len(sizes) == 1
            else model
        )

    header = [
        "Model",
        *(
            "With transfer" if transfer else f"{capital(step)} speed-up"
            for step, transfer in columns
        ),
        f"Largest change in {metric_name(*metrics) if len(metrics) == 1 else 'score'}",
        "Fewest identical predictions",
    ]
    lines = [
        [
            name(model, rows),
            *(speed(rows, *column) for column in columns),
            largest_change(rows),
            least_agreement(rows),
        ]
        for model, rows in each.models.items()
    ]
    return Table(header, lines)


def by_configuration(each: Contrast) -> Table:
    rows, ranked = each.finished, {row.pair.metric for row in each.finished}
    metrics = [
        metric
        for metric in dict.fromkeys([*_SHOWN_METRICS, *sorted(ranked)])
        if any(row.pair.change(metric) is not None for row in rows)
    ]
    header = [
        "Configuration",
        *(words for step in STEPS for words in (capital(step), "Speed-up")),
        *(f"Δ {metric_name(metric)}" for metric in metrics),
        "Identical",
    ]
    lines = [
        [
            each.label(row),
            *(cell for step in STEPS for cell in (_both_times(row, step), _verdict(row, step))),
            *(
                ABSENT if (c := row.pair.change(metric)) is None else signed(c)
                for metric in metrics
            ),
            ABSENT if row.agreement is None else share(row.agreement),
        ]
        for row in rows
    ]
    return Table(header, lines)


def by_size(each: Contrast) -> Table:
    header = [
        "Configuration",
        "GPU wins from",
        "Fit alone",
        "Predict alone",
        "Largest size that both finished",
        "Beyond it",
    ]
    lines = []
    for sweep in each.crossovers:
        size = max(sweep.speedups, default=None)
        ends = {"the CPU timed out": sweep.cpu_timeout, "the GPU did not finish": sweep.gpu_limit}
        lines.append(
            [
                each.label(sweep.rows[0], sized=False),
                _size(sweep.wins_from),
                *(_size(sweep.step_wins_from[step]) for step in STEPS),
                f"{times(sweep.speedups[size].ratio)} at {size:,}" if size else ABSENT,
                "; ".join(f"{what} at {rows:,}" for what, rows in ends.items() if rows),
            ]
        )
    return Table(header, lines, left=len(header))


def by_step(each: Contrast) -> Table:
    def name(row: StepRow) -> str:
        size = f", {row.step.rows:,} rows" if each.has_sizes else ""
        problem = f" on {problem_name(row.problem)}" if len(each.before.tables) > 1 else ""
        return f"{step_name(row.step)}{size}{problem}"

    lines = [
        [
            name(row),
            " → ".join(row.engines),
            f"{seconds(row.speedup.before_s)} → {seconds(row.speedup.after_s)}",
            with_interval(row.speedup),
            with_interval(row.with_transfer),
        ]
        for row in each.steps
    ]
    return Table(["Step", "Engines", "Time", "Speed-up", "With transfer"], lines, left=2)


def unmatched(each: Contrast) -> Table:
    """The configurations that either run lacks or did not finish."""

    def state(row: Row, result: Result | None) -> str:
        if result is None:
            return "missing"
        if result.status == "ok":
            metric = row.pair.metric
            return f"ok: {metric_name(metric)} {score(result.mean(metric), metric)}"
        return shortened(": ".join(filter(None, [result.status, "; ".join(result.notes)])), 200)

    lines = [
        [
            each.label(row),
            state(row, row.pair.before),
            row.pair.loss if row.pair.sides else state(row, row.pair.after),
        ]
        for row in each.rows
        if row.pair.loss or not row.pair.sides
    ]
    return Table(["Configuration", *each.names], lines, left=3)


def differing(each: Contrast) -> Table:
    lines = [[d.what, d.before, d.after] for d in each.differences]
    return Table(["What differs", *each.names], lines, left=3)


def _size(rows: int | None) -> str:
    return counted(rows, "row") if rows else "none of the sizes"


def _both_times(row: Row, step: Step) -> str:
    speedup = row.speedups.get(step)
    if not speedup or not row.pair.sides:
        return ABSENT
    was, now = (len(samples(side, step)) for side in row.pair.sides)
    halves = f"{seconds(speedup.before_s)} ({was})", f"→ {seconds(speedup.after_s)} ({now})"
    return " ".join(half.replace(" ", "\N{NO-BREAK SPACE}") for half in halves)


def _verdict(row: Row, step: Step) -> str:
    speedup = row.claimed(step)
    if speedup is None:
        return CPU_BOTH if row.cpu_both else ABSENT
    return f"{with_interval(speedup)} {speedup.verdict}"
