"""Speed-up and efficiency against the number of threads."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from bench.report.blocks import Blocks, Cell, Chart, Folded, Notice, Table
from bench.report.charts import Curve, LinePanel, Lines
from bench.report.findings import Findings
from bench.report.values import Value
from bench.report.warnings import OUTCOMES
from bench.report.wording import counted, joined, listed
from bench.stats.analysis import Analysis
from bench.stats.comparison.crowding import lacked_cores
from bench.stats.summary import STEPS, Result, Step
from bench.stats.threads import Scaling, ThreadSweep, model_scalings

MAX_CURVES = 20
MAX_LISTED = 100  # configurations


def threads(found: Findings) -> Blocks:
    yield from thread_scaling([found])
    sweeps = [sweep for sweep in found.thread_sweeps if sweep.timed[1:]]
    which = f"the best {MAX_LISTED}" if sweeps[MAX_LISTED:] else "each configuration"
    for step in STEPS if sweeps else ():
        rows = (row for sweep in sweeps[:MAX_LISTED] for row in _rows(found, sweep, step))
        yield Folded(f"{step.capitalize()} time of {which}", [Table.of(rows)])


def thread_scaling(datasets: Sequence[Analysis]) -> Blocks:
    """Of one data set, or of many tables together."""
    yield from thread_summary(datasets, MAX_CURVES)
    if scalings := _scalings(datasets, MAX_CURVES):
        panels = [_panel(scalings, step, share=share) for share in (False, True) for step in STEPS]
        yield Chart("threads", "Speed-up and efficiency against threads", Lines(panels))
        mean = ", as a geometric mean over the tables" if datasets[1:] else ""
        yield (
            f"These are of each model's best configuration on the most rows{mean}. A speed-up is "
            "from the fewest threads, with its 95% interval. Efficiency is the speed-up as a share "
            "of the growth in threads. Each case ran alone."
        )


def thread_summary(datasets: Sequence[Analysis], max_models: int) -> Blocks:
    """Each model's speed-up at the most threads that it was timed on."""
    if not datasets[0].experiment.threads:
        return
    yield thread_counts(datasets[0])
    yield Table.of(_model_row(*each) for each in _scalings(datasets, max_models).items())
    yield Notice(list(_warnings(datasets)))


def thread_counts(found: Analysis) -> str:
    """The count that the models were ranked at, and those that were skipped; empty for none."""
    ranked, cores = found.run.ranked_threads(found.dataset), found.run.start.machine.cores
    over = [count for count in sorted(set(found.experiment.threads)) if count > cores]
    return joined(
        " ",
        "No model ran." if ranked > cores else "",
        f"Models are ranked on {counted(ranked, 'thread')}." if 0 < ranked <= cores else "",
        f"Skipped {listed(over)} threads, with {counted(cores, 'usable core')}." if over else "",
    )


def _scalings(datasets: Sequence[Analysis], count: int) -> dict[str, Scaling]:
    return dict(islice(model_scalings(found.thread_sweeps for found in datasets).items(), count))


def _model_row(model: str, scaling: Scaling) -> dict[str, Cell]:
    fewest, *_, most = scaling.counts
    return {"Model": model, "Threads": f"{fewest} to {most}"} | {
        f"{step.capitalize()} speed-up": Value("speedup", scaling.speedup(most, step))
        for step in STEPS
    }


def _warnings(datasets: Sequence[Analysis]) -> Iterator[str]:
    lost = dict.fromkeys(
        f"{r.config.model} {OUTCOMES[r.status]} on {counted(r.config.threads, 'thread')}"
        for found in datasets
        for r in found.other_thread_counts
        if r.status in ("failed", "timeout")
    )
    if lost:
        yield f"Some times are missing: {listed(lost, 4)}."
    sweeps = (sweep for found in datasets for sweep in found.thread_sweeps if sweep.timed[1:])
    if lacked_cores(sweep.results[count] for sweep in sweeps for count in sweep.timed):
        yield (
            "Threads waited for cores, so these speed-ups may be far too low. For sound ones, run "
            "again on an idle machine, with another --out."
        )


def _panel(scalings: Mapping[str, Scaling], step: Step, *, share: bool) -> LinePanel:
    def height(each: Scaling, count: int) -> float:
        return 100 * each.efficiency(count, step) if share else each.speedup(count, step).ratio

    curves = [Curve(m, s.counts, [height(s, n) for n in s.counts]) for m, s in scalings.items()]
    counts = sorted({count for each in scalings.values() for count in each.counts})
    ideal = [100 if share else count / counts[0] for count in counts]
    curves.append(Curve("ideal", counts, ideal, marked=False))
    y_label = f"{step.capitalize()} {'efficiency (%)' if share else 'speed-up'}"
    return LinePanel(curves, "Threads", y_label, x_ticks={count: str(count) for count in counts})


def _rows(found: Findings, sweep: ThreadSweep, step: Step) -> Iterator[dict[str, Cell]]:
    name, scaling = found.label(sweep.results[sweep.timed[-1]]), Scaling([sweep])
    for count, result in sweep.results.items():
        gains, time = count in sweep.timed[1:], Value("seconds", result.seconds.get(step))
        yield {
            "Model": name,
            "Threads": Value("count", count),
            "Time": time if count in sweep.timed else _why(result),
            "Speed-up": Value("speedup", scaling.speedup(count, step)) if gains else "",
            "Efficiency": Value("share", scaling.efficiency(count, step)) if gains else "",
        }


def _why(result: Result) -> str:
    return "cut" if result.is_cut else OUTCOMES[result.status]
