"""The time to predict a batch of each size, from raw rows."""

from collections.abc import Iterable, Sequence
from statistics import median

from bench.records.ownership import LATENCY
from bench.records.schema import Latency
from bench.report.blocks import Blocks, Bullets, Cell, Chart, Folded, Inline, Link, Notice, Table
from bench.report.charts import Curve, LinePanel, Lines
from bench.report.findings import Findings, short_labels
from bench.report.values import Value, compact, seconds
from bench.report.wording import counted, unbroken
from bench.stats.comparison.crowding import CROWDED_THREADS
from bench.stats.latency import P99_SAMPLES, one_row, p99, timings
from bench.stats.summary import Result, by_model

MAX_CURVES = 20
HOW_TO_TIME = "run again with --batch-sizes 1 and the same --out"


def latency(found: Findings) -> Blocks:
    if not (timed := _timed(found)):
        return
    shown = _each_models_best(found, timed)
    yield _busy(timed)
    drawn = shown[:MAX_CURVES]
    panels = [_panel(drawn, timed, title) for title in ("Median", "99th percentile")]
    if panels := [panel for panel in panels if panel.curves]:
        yield Chart("latency", "Latency against batch size", Lines(panels))
    yield _table(found, shown, timed)
    yield (
        "Each cell is the median / the 99th percentile of the time for a whole batch, from typed "
        "rows to the answer on the host, with preprocessing and any transfer. The dummy's is "
        f"preprocessing alone. A 99th percentile needs {P99_SAMPLES} samples, which a slow batch "
        "does not get, so it has only the median. Each model's best is shown;",
        Link(LATENCY, LATENCY),
        "has every figure.",
    )
    notes = {(t.rows, t.note) for sizes in timed.values() for t in sizes.values() if t.note}
    yield Bullets([f"{counted(rows, 'row')} were not timed: {why}." for rows, why in sorted(notes)])
    yield from _by_threads(found, shown)
    if len(timed) > len(shown):
        yield Folded("Every configuration", [_table(found, list(timed), timed)])


def _by_threads(found: Findings, shown: list[Result]) -> Blocks:
    swept = {r.key: sweep for sweep in found.thread_sweeps for r in sweep.results.values()}
    counts = [r for result in shown if (s := swept.get(result.key)) for r in s.results.values()]
    if timed := _timings(found, counts):
        ranked = counted(found.run.ranked_threads(found.dataset), "thread")
        yield f"Those are on {ranked}. At each count:"
        yield _table(found, list(timed), timed, threads=True)


def latency_summary(found: Findings, results: Sequence[Result]) -> Blocks:
    """For the terminal: of the leaderboard's rows."""
    timed = _timed(found)
    if shown := [result for result in results if result in timed]:
        yield "Latency from raw rows, as median / 99th percentile:"
        yield from (_table(found, shown, timed), _busy(timed))


def within_latency(found: Findings) -> Inline:
    """What the answer adds to a limit on one row's latency."""
    if found.question.max_latency is None:
        return ""
    words = ["The limit is on the median from a raw row, preprocessing included."]
    if choice := found.choice:
        used = found.recommended or choice.best
        samples = one_row(found.run, found.dataset, used.config)
        tail = f" (99th percentile {seconds(value)})" if (value := p99(samples)) else ""
        words.append(f"{found.label(used)} takes {seconds(median(samples))}{tail}.")
    if untimed := _untimed(found):
        words.append(f"{untimed:,} had no such timing, and may be within it; {HOW_TO_TIME}.")
    return tuple(words)


def latency_limit(found: Findings) -> str:
    """What the best is the best of."""
    if (limit := found.question.max_latency) is None:
        return ""
    return f" within {seconds(limit)} for one row" + (", of those timed" if _untimed(found) else "")


def _untimed(found: Findings) -> int:
    rows = found.choice.best.config.rows if found.choice else max(found.sizes, default=0)
    rivals = (r for r in found.ordered if r.config.rows == rows and not r.is_baseline)
    return sum(not one_row(found.run, found.dataset, r.config) for r in rivals)


def _timed(found: Findings) -> dict[Result, dict[int, Latency]]:
    """Best first."""
    ranked = found.choice.ranked if found.choice else ()
    # The choice has results of its own, which the leaderboard's rows are.
    keys = {result.key for result in ranked}
    results = dict.fromkeys(
        [*ranked, *(r for r in (*found.ordered, *found.results) if r.key not in keys)]
    )
    return _timings(found, results)


def _timings(found: Findings, results: Iterable[Result]) -> dict[Result, dict[int, Latency]]:
    return {r: t for r in results if (t := timings(found.run, found.dataset, r.config, asked=True))}


def _busy(timed: dict[Result, dict[int, Latency]]) -> Notice:
    waits = [timing.waited for sizes in timed.values() for timing in sizes.values()]
    crowded = sum(wait > CROWDED_THREADS for wait in waits)
    words = (
        f"The machine was busy: {crowded:,} of {len(waits):,} timings of latency waited for a "
        "core, so they are too high, the 99th percentiles most."
    )
    return Notice([words] if crowded else [])


def _each_models_best(found: Findings, timed: dict[Result, dict[int, Latency]]) -> list[Result]:
    bests = {same[0] for same in by_model(timed).values()}
    return [result for result in timed if result in bests or result is found.recommended]


def _panel(results: list[Result], timed: dict[Result, dict[int, Latency]], title: str) -> LinePanel:
    statistic, curves = median if title == "Median" else p99, []
    for name, result in zip(short_labels(results), results, strict=True):
        values = {size: statistic(t.seconds) for size, t in timed[result].items() if t.seconds}
        if known := {size: value for size, value in values.items() if value}:
            curves.append(Curve(name, list(known), list(known.values())))
    ticks = {size: compact(size) for curve in curves for size in curve.x}
    labels = "Rows in a batch", "Time for the batch", title
    return LinePanel(curves, *labels, log_x=True, log_y="seconds", x_ticks=ticks)


def _table(
    found: Findings,
    results: list[Result],
    timed: dict[Result, dict[int, Latency]],
    *,
    threads: bool = False,
) -> Table:
    sizes = sorted({size for result in results for size in timed[result]})
    rows = [
        [found.label(r, threads=threads), *(_cell(timed[r].get(size)) for size in sizes)]
        for r in results
    ]
    return Table(["Model", *(unbroken(counted(size, "row")) for size in sizes)], rows)


def _cell(timing: Latency | None) -> Cell:
    if not (timing and timing.seconds):
        return Value("seconds", None)
    middle, tail = Value("seconds", median(timing.seconds)), p99(timing.seconds)
    return (middle, "/", Value("seconds", tail)) if tail else middle
