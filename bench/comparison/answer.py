"""A comparison's findings in plain sentences, for the page, the summary and the terminal."""

from collections import Counter
from collections.abc import Sequence

from bench.comparison.compare import Comparison
from bench.comparison.contrast import Contrast, mean_speedup, missed_gpu
from bench.comparison.crowding import CROWDED, STEPS
from bench.comparison.differences import SPLITS
from bench.comparison.figures import share, signed, times, with_interval
from bench.comparison.rows import Row, distinct
from bench.comparison.timing import Speedup
from bench.records.run import Run
from bench.report.wording import capital, counted, listed, metric_name, seconds
from bench.stats.summary import BASELINE


def gate_verdict(comparison: Comparison) -> str:
    """Empty if no gate was set."""
    gates = comparison.gates
    if not gates.any_set:
        return ""
    limits = [f"at most {gates.slower:g}x as long"] if gates.slower else []
    limits += [] if gates.worse is None else [f"a score at most {gates.worse:g} worse"]
    outcome = f"Gate failed for {counted(len(comparison.tripped), 'row')}"
    return f"{outcome if comparison.tripped else 'Gate passed'} (limits: {listed(limits)})."


def gate_doubts(comparison: Comparison) -> str:
    unsure = [
        each.label(row)
        for each in comparison.contrasts
        for row in each.rows
        if comparison.gates.undecided(row) and not comparison.gates.breaches(row)
    ]
    if not unsure:
        return ""
    return (
        f"Past the time limit, but within the noise: {listed(unsure, 4)}. "
        "Run both again with more --repeats, or on a quieter machine, to decide."
    )


def cautions(each: Contrast) -> list[str]:
    """What the reader must know before the figures."""
    found = []
    for run, name in zip((each.before, each.after), each.names, strict=True):
        if missed_gpu(run):
            reason = f" ({run.start.fallback.rstrip('.')})" if run.start.fallback else ""
            found.append(f"{name} asked for the GPU but ran on the CPU{reason}.")
        if not run.finished:
            found.append(f"{name} did not run to its end.")
    waits = [
        f"{w:.0%} of the time in {name}"
        for name, w in zip(each.names, each.waiting, strict=True)
        if w > CROWDED
    ]
    if waits:
        found.append(f"The machine was busy: models waited for a core {listed(waits)}.")
    if adjusted := sum(b != "wall time" for row in each.rows for b in row.bases.values()):
        found.append(f"Waiting for a core is left out of {counted(adjusted, 'timing')}.")
    differing = {difference.what for difference in each.differences}
    if apart := sum(not row.pair.same_splits for row in each.finished):
        found.append(
            f"The splits differ: {counted(apart, 'configuration')} trained and tested on other "
            "rows, which alone can change a score or a time."
        )
    elif SPLITS in differing:
        found.append("The seeds differ, so only the splits that both runs have are compared.")
    if "hardware" in differing and not each.across_backends:
        found.append("The hardware differs, so a change in time may be the machine's.")
    return found


def headline(each: Contrast) -> str:
    baseline, name = each.names
    if not each.finished:
        return f"No configuration finished in both {baseline} and {name}."
    if each.across_backends and all(row.cpu_both for row in each.finished):
        return "Every configuration that both runs finished ran on the CPU: no speed-up is claimed."
    rows = each.averaged or each.finished
    fit, predict = (mean_speedup(rows, step, transfer=each.across_backends) for step in STEPS)
    if each.across_backends:
        baseline, name = _on_backend(baseline, each.before), _on_backend(name, each.after)
        ending = ", transfers included"
    else:
        slower = [r for r in each.rows if any(s.verdict == "slower" for s in r.speedups.values())]
        ending = f", with {counted(len(slower), 'configuration')} clearly slower" if slower else ""
    paces = f"fits {_pace(fit)} and predicts {_pace(predict)} on average"
    return f"Against {baseline}, {name} {paces}{ending}."


def findings(each: Contrast) -> list[str]:
    lines = [
        _means(each),
        *(_by_model(each) if each.across_backends else _by_row(each)),
        _sizes(each),
        _scores(each),
        _unmatched(each),
        _wall_time(each),
    ]
    return [line for line in lines if line]


def _on_backend(name: str, run: Run) -> str:
    backend = run.start.backend
    return f"the {backend.upper()}" if name == backend else f"{name} ({backend.upper()})"


def _pace(speedup: Speedup | None) -> str:
    if speedup is None:
        return "in an unknown time"
    low, high = speedup.interval
    if low <= 1 <= high:
        return "about as fast"
    return f"{times(speedup.ratio)} faster" if low > 1 else f"{times(1 / speedup.ratio)} slower"


def _means(each: Contrast) -> str:
    parts = []
    for step in STEPS:
        if plain := mean_speedup(each.averaged, step):
            parts.append(f"{step} {with_interval(plain)}")
            moved = mean_speedup(each.averaged, step, transfer=True)
            if moved and moved != plain:
                parts[-1] += f", or {with_interval(moved)} with transfer"
    scope = counted(len(each.averaged), "configuration")
    scope += ", each at the largest size that both finished" if each.has_sizes else ""
    return f"Geometric mean speed-up of {scope}: {'; '.join(parts)}." if parts else ""


def _by_model(each: Contrast) -> list[str]:
    lines = []
    for step in STEPS:
        means = {m: mean_speedup(rows, step, transfer=True) for m, rows in each.models.items()}
        known = sorted(
            ((s, m) for m, s in means.items() if s and m != BASELINE), key=lambda p: p[0].ratio
        )
        wins = [f"{m} {times(s.ratio)}" for s, m in reversed(known) if s.interval[0] > 1]
        losses = [f"{m} {times(1 / s.ratio)}" for s, m in known if s.interval[1] < 1]
        if known:
            lines.append(
                f"Faster to {step}: {listed(wins, 15) or 'none'}. "
                f"Slower to {step}: {listed(losses, 15) or 'none'}."
            )
    if lines and (on_cpu := {row.pair.config.model: None for row in each.finished if row.cpu_both}):
        count = counted(sum(row.cpu_both for row in each.finished), "configuration")
        lines.append(f"On the CPU both times, so with no speed-up: {count} of {listed(on_cpu)}.")
    return lines


def _by_row(each: Contrast) -> list[str]:
    timed = [(row, step, s) for row in distinct(each.rows) for step, s in row.speedups.items()]
    tally = Counter(speedup.verdict for _, _, speedup in timed)
    counts = [f"{tally[v]:,} {v}" for v in ("slower", "faster", "same", "inconclusive")]
    lines = [f"Of {len(timed):,} fit and predict times: {listed(counts)}."] if timed else []
    timed.sort(key=lambda entry: -max(entry[2].ratio, 1 / entry[2].ratio))
    for verdict in "slower", "faster":
        named = [
            f"{each.label(row)} to {step}, {times(max(s.ratio, 1 / s.ratio))}"
            for row, step, s in timed
            if s.verdict == verdict
        ]
        lines += [f"{capital(verdict)}: {_some(named)}."] if named else []
    return lines


def _sizes(each: Contrast) -> str:
    sweeps = sorted(each.crossovers, key=lambda c: (c.wins_from is None, c.wins_from))
    by_size: dict[int | None, list[str]] = {}
    for sweep in sweeps:
        by_size.setdefault(sweep.wins_from, []).append(each.label(sweep.rows[0], sized=False))
    parts = [
        f"{f'from {size:,} rows' if size else 'at none of the sizes'} for {listed(names, 5)}"
        for size, names in by_size.items()
    ]
    return f"Over fit, predict and transfer, the GPU wins {'; '.join(parts)}." if parts else ""


def _scores(each: Contrast) -> str:
    scored = sorted(
        (r for r in each.finished if r.pair.gain is not None), key=lambda r: r.pair.gain or 0
    )
    if not scored:
        return ""
    worse = [row for row in scored if (row.pair.gain or 0) < -1e-12]
    better = [row for row in reversed(scored) if (row.pair.gain or 0) > 1e-12]
    parts = [
        f"{len(rows):,} {word}, led by {_change(each, rows[0])}"
        for word, rows in (("worse", worse), ("better", better))
        if rows
    ]
    line = f"Of {counted(len(scored), 'score')}: {'; '.join(parts) or 'none changed'}."
    known = [row.agreement for row in scored if row.agreement is not None]
    if not known:
        return line
    low, high = share(min(known)), share(max(known))
    return f"{line} Identical predictions: {low if low == high else f'{low} to {high}'}."


def _change(each: Contrast, row: Row) -> str:
    metric = row.pair.metric
    return f"{each.label(row)} at {signed(row.pair.change(metric) or 0)} in {metric_name(metric)}"


def _unmatched(each: Contrast) -> str:
    pairs = [row.pair for row in each.rows]
    counts = {
        f"only in {each.names[0]}": sum(not pair.after for pair in pairs),
        f"only in {each.names[1]}": sum(not pair.before for pair in pairs),
        "that passed before and not now": sum(bool(p.after and p.loss) for p in pairs),
        f"not finished in {each.names[0]}": sum(
            bool(p.before and p.after and not p.sides and not p.loss) for p in pairs
        ),
    }
    parts = [f"{count:,} {kind}" for kind, count in counts.items() if count]
    return f"Other configurations: {listed(parts)}." if parts else ""


def _wall_time(each: Contrast) -> str:
    if not each.before.wall_s or not each.after.wall_s:
        return ""
    same_work = not any(
        not row.pair.before or not row.pair.after or row.pair.before.status != row.pair.after.status
        for row in each.rows
    ) and all(difference.what != SPLITS for difference in each.differences)
    was, now = seconds(each.before.wall_s), seconds(each.after.wall_s)
    caveat = "" if same_work else ", though they did not do the same work"
    return f"Total wall time: {was} for {each.names[0]}, {now} for {each.names[1]}{caveat}."


def _some(items: Sequence[str], limit: int = 3) -> str:
    more = [f"and {len(items) - limit:,} more"] if len(items) > limit else []
    return "; ".join([*items[:limit], *more])
