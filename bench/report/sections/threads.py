"""Speed-up and efficiency against the number of threads."""

from collections.abc import Sequence

from bench.report.blocks import Blocks, Cell, Chart, Folded, Table
from bench.report.charts import Curve, LinePanel, Lines
from bench.report.findings import Findings
from bench.report.values import Value
from bench.report.wording import counted, listed
from bench.stats.summary import STEPS, Step, grouped
from bench.stats.threads import ThreadSweep

MAX_CURVES = 20


def threads(found: Findings) -> Blocks:
    if not (sweeps := found.thread_sweeps):
        return
    yield from thread_summary(found, MAX_CURVES)
    if drawn := [sweep for sweep in _each_models(sweeps)[:MAX_CURVES] if len(sweep.timed) > 1]:
        panels = [_panel(drawn, step, share=share) for share in (False, True) for step in STEPS]
        yield Chart("threads", "Speed-up and efficiency against threads", Lines(panels))
        yield (
            "A speed-up is from the fewest threads, with its 95% interval. Efficiency is the "
            "speed-up as a share of the growth in threads. Each case ran alone. The plot shows "
            "each model's best configuration, on the most rows."
        )
    for step in STEPS:
        rows = (_row(found, sweep, count, step) for sweep in sweeps for count in sweep.results)
        yield Folded(f"{step.capitalize()} time of every configuration", [Table.of(rows)])


def thread_summary(found: Findings, max_models: int) -> Blocks:
    """Each model's speed-up at the count that the run is ranked at."""
    if not (sweeps := found.thread_sweeps):
        return
    ranked, cores = found.run.ranked_threads(found.dataset), found.run.start.machine.cores
    over = [count for count in sorted(set(found.experiment.threads)) if count > cores]
    yield (
        f"Models are ranked on {counted(ranked, 'thread')}." if ranked <= cores else "",
        f"Skipped {listed(over)} threads, with {counted(cores, 'usable core')}." if over else "",
    )
    shown = (s for s in _each_models(sweeps)[:max_models] if ranked in s.timed[1:])
    yield Table.of(
        {
            "Model": found.label(sweep.results[ranked]),
            "Threads": f"{sweep.timed[0]} to {ranked}",
            **{f"{step.capitalize()} speed-up": _speedup(sweep, ranked, step) for step in STEPS},
            "Fit efficiency": Value("share", sweep.efficiency(ranked, "fit")),
        }
        for sweep in shown
    )


def _each_models(sweeps: Sequence[ThreadSweep]) -> list[ThreadSweep]:
    families = grouped(sweeps, lambda sweep: sweep.config.model).values()
    return [max(same, key=lambda sweep: sweep.config.rows) for same in families]


def _panel(sweeps: Sequence[ThreadSweep], step: Step, *, share: bool) -> LinePanel:
    def height(sweep: ThreadSweep, count: int) -> float:
        gain = sweep.speedup(count, step)
        return 100 * (sweep.efficiency(count, step) or 0) if share else gain.ratio if gain else 0

    curves = [Curve(s.config.model, s.timed, [height(s, n) for n in s.timed]) for s in sweeps]
    counts = sorted({count for sweep in sweeps for count in sweep.timed})
    ideal = [100 if share else count / counts[0] for count in counts]
    curves.append(Curve("ideal", counts, ideal, marked=False))
    y_label = f"{step.capitalize()} {'efficiency (%)' if share else 'speed-up'}"
    return LinePanel(curves, "Threads", y_label, x_ticks={count: str(count) for count in counts})


def _row(found: Findings, sweep: ThreadSweep, count: int, step: Step) -> dict[str, Cell]:
    result = sweep.results[count]
    time = Value("seconds", result.seconds.get(step)) if result.status == "ok" else result.status
    return {
        "Model": found.label(result),
        "Threads": Value("count", count),
        "Time": time,
        "Speed-up": _speedup(sweep, count, step),
        "Efficiency": Value("share", sweep.efficiency(count, step)),
    }


def _speedup(sweep: ThreadSweep, count: int, step: Step) -> Value:
    return Value("speedup", sweep.speedup(count, step) if count in sweep.timed[1:] else None)
