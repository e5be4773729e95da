"""A comparison's findings in plain sentences, for the page, the summary and the terminal."""

from collections import Counter
from collections.abc import Iterator

from bench.report.blocks import Block, Bold, Bullets, Notice
from bench.report.values import Value, seconds, times
from bench.report.wording import (
    capital,
    challenger,
    contenders,
    counted,
    first_few,
    listed,
    metric_name,
    pair_label,
    total_time,
)
from bench.stats.comparison.changes import distinct, mean_speedup
from bench.stats.comparison.compare import Contrast
from bench.stats.comparison.crowding import CROWDED
from bench.stats.placement import missed_gpu
from bench.stats.speedup import MIN_DIFFERENCE_S
from bench.stats.summary import BASELINE, STEPS, Step, grouped

_MIXED = "faster in some configurations and slower in others"


def answer(each: Contrast) -> list[Block]:
    speeds = _by_model(each) if each.across_backends else _by_row(each)
    findings = [_means(each), *speeds, _sizes(each), _scores(each), _unmatched(each), _wall(each)]
    return [*short_answer(each), Bullets(findings)]


def short_answer(each: Contrast) -> list[Block]:
    return [Notice(list(_warnings(each))), (Bold(_headline(each)), _remedy(each))]


def _warnings(each: Contrast) -> Iterator[str]:
    for run, name in zip((each.before, each.after), each.names, strict=True):
        if missed_gpu(run):
            reason = f" ({run.start.fallback.rstrip('.')})" if run.start.fallback else ""
            yield f"{name} asked for the GPU but ran on the CPU{reason}."
        if not run.finished:
            yield f"{name} did not run to its end."
        elif run.has_cuts:
            yield f"{name} ran out of its budget; only what both runs finished is compared."
    shares = zip(each.names, each.waiting, strict=True)
    if waits := [f"{share:.0%} of the time in {name}" for name, share in shares if share > CROWDED]:
        yield f"The machine was busy: models waited for a core {listed(waits)}."
    if adjusted := sum(s.basis != "wall time" for p in each.pairs for s in p.speedups.values()):
        yield f"Waiting for a core is left out of {counted(adjusted, 'timing')}."
    differing = {difference.what for difference in each.differences}
    if apart := sum(not pair.same_splits for pair in each.finished):
        yield (
            f"The splits differ: {counted(apart, 'configuration')} trained and tested on other "
            "rows, which alone can change a score or a time."
        )
    elif "splits" in differing:
        yield "The seeds differ, so only the splits that both runs have are compared."
    if "hardware" in differing and not each.across_backends:
        yield "The hardware differs, so a change in time may be the machine's."


def _headline(each: Contrast) -> str:
    baseline, name = each.names
    if all(pair.config.model == BASELINE for pair in each.finished):
        which = "Only the dummy" if each.finished else "No configuration"
        return f"{which} finished in both {baseline} and {name}."
    if not each.averaged and each.across_backends:
        return "Each model ran on the same engine in both, or fell back: no speed-up is claimed."
    if each.across_backends:
        baseline, name = contenders(each)
        ending = ", transfers included" if any(each.has_gpu) else ""
    else:
        slower = sum(any(s.verdict == "slower" for s in p.speedups.values()) for p in each.pairs)
        ending = f", with {counted(slower, 'configuration')} clearly slower" if slower else ""
    paces = {step: _pace(each, step) for step in STEPS}
    known = listed(f"{step}s {pace}" for step, pace in paces.items() if pace)
    unknown = " or ".join(f"{step}s" for step, pace in paces.items() if not pace)
    if not known:
        ending = "" if each.across_backends else ending
        return (
            f"These timings cannot tell whether {name} is faster or slower than {baseline}{ending}."
        )
    doubt = f" The timings cannot tell whether it {unknown} faster or slower." if unknown else ""
    if _MIXED not in paces.values():
        known += " on average"
    elif len(set(paces.values())) == 1:
        known = f"fits and predicts {_MIXED}"
    elif not unknown:
        known = ", and ".join(
            f"{step}s {pace}{'' if pace == _MIXED else ' on average'}"
            for step, pace in paces.items()
        )
    return f"Against {baseline}, {name} {known}{ending}.{doubt}"


def _pace(each: Contrast, step: Step) -> str:
    """How the step's mean time changed; empty if the timings cannot tell."""
    transfer = each.across_backends
    mean = mean_speedup(each.averaged, step, transfer=transfer)
    ratios = (pair.claimed(step, transfer=transfer) for pair in each.averaged)
    verdicts = {ratio.verdict for ratio in ratios if ratio}
    if mean is None or verdicts <= {"inconclusive"}:
        return ""
    if way := mean.direction():
        return f"{times(mean.factor)} {way}"
    if verdicts >= {"faster", "slower"}:
        return _MIXED  # and no more samples would settle it
    return "about as fast" if mean.shown_close else ""


def _remedy(each: Contrast) -> str:
    """How to find out what the headline cannot tell."""
    unknown = [step for step in STEPS if not _pace(each, step)]
    ratios = [ratio for pair in each.averaged for step in unknown if (ratio := pair.claimed(step))]
    if not ratios:
        return ""
    if not any(ratio.noticeable for ratio in ratios):
        return (
            f"To find out, run both on more rows: these times are under {seconds(MIN_DIFFERENCE_S)}"
            " apart, which more --repeats cannot settle."
        )
    return "To find out, run both again with more --repeats or rows, or on a quieter machine."


def _means(each: Contrast) -> str:
    parts = []
    for step in STEPS:
        if plain := mean_speedup(each.averaged, step):
            parts.append(f"{step} {Value('speedup', plain)}")
            moved = mean_speedup(each.averaged, step, transfer=True)
            if moved and moved != plain:
                parts[-1] += f", or {Value('speedup', moved)} with transfer"
    scope = counted(len(each.averaged), "configuration")
    scope += ", each at the largest size that both finished" if each.has_sizes else ""
    return f"Geometric mean speed-up of {scope}: {'; '.join(parts)}." if parts else ""


def _by_model(each: Contrast) -> Iterator[str]:
    means = [(*key, mean) for key, mean in each.model_speedups.items() if key[0] != BASELINE]
    means.sort(key=lambda entry: -entry[-1].factor)
    for step in STEPS:
        known = [(m, s) for m, at, moved, s in means if (at, moved) == (step, each.transfers[-1])]
        wins, losses = (
            listed((f"{model} {times(s.factor)}" for model, s in known if s.direction() == way), 15)
            for way in ("faster", "slower")
        )
        if known:
            yield f"Faster to {step}: {wins or 'none'}. Slower to {step}: {losses or 'none'}."
    unclaimed = grouped((p for p in each.finished if p.unclaimed), lambda pair: pair.unclaimed)
    for reason, pairs in unclaimed.items():
        models = [pair.config.model for pair in pairs if pair.config.model != BASELINE]
        if means and models:
            how = (
                "On the CPU in a GPU run" if reason == "fallback" else "On the same engine in both"
            )
            count, names = counted(len(models), "configuration"), listed(dict.fromkeys(models))
            yield f"{how}, so with no speed-up: {count} of {names}."


def _by_row(each: Contrast) -> Iterator[str]:
    timed = [(pair, step, s) for pair in distinct(each.pairs) for step, s in pair.speedups.items()]
    tally = Counter(speedup.verdict for _, _, speedup in timed)
    counts = [f"{tally[v]:,} {v}" for v in ("slower", "faster", "same", "inconclusive")]
    if timed:
        yield f"Of {len(timed):,} fit and predict times: {listed(counts)}."
    timed.sort(key=lambda entry: -entry[2].factor)
    for verdict in "slower", "faster":
        named = [
            f"{pair_label(each, pair)} to {step}, {times(speedup.factor)}"
            for pair, step, speedup in timed
            if speedup.verdict == verdict
        ]
        if named:
            yield f"{capital(verdict)}: {'; '.join(first_few(named, 3))}."


def _sizes(each: Contrast) -> str:
    sweeps = sorted(each.crossovers, key=lambda c: (c.wins_from is None, c.wins_from))
    parts = []
    for size, same in grouped(sweeps, lambda sweep: sweep.wins_from).items():
        names = listed((pair_label(each, sweep.smallest, sized=False) for sweep in same), 5)
        parts.append(f"{f'from {size:,} rows' if size else 'at none of the sizes'} for {names}")
    winner, _ = challenger(each)
    return f"Over {total_time(each)}, {winner} wins {'; '.join(parts)}." if parts else ""


def _scores(each: Contrast) -> str:
    gains = {pair: pair.gain for pair in each.finished if pair.gain is not None}
    if not gains:
        return ""
    scored, parts = sorted(gains, key=gains.__getitem__), []
    worse = [pair for pair in scored if gains[pair] < -1e-12]
    better = [pair for pair in reversed(scored) if gains[pair] > 1e-12]
    for word, pairs in ("worse", worse), ("better", better):
        if pairs:
            name, metric = pair_label(each, pairs[0]), pairs[0].metric
            change = f"{Value('change', pairs[0].change(metric))} in {metric_name(metric)}"
            parts.append(f"{len(pairs):,} {word}, led by {name} at {change}")
    line = f"Of {counted(len(scored), 'score')}: {'; '.join(parts) or 'none changed'}."
    if known := [pair.agreement for pair in scored if pair.agreement is not None]:
        low, high = (str(Value("share", end(known))) for end in (min, max))
        line += f" Identical predictions: {low if low == high else f'{low} to {high}'}."
    return line


def _unmatched(each: Contrast) -> str:
    (baseline, later), shared = each.names, [p for p in each.pairs if p.before and p.after]
    lost = f"not finished in {later}" if each.across_backends else "that passed before and not now"
    # An engine that lacks a model has not failed at it.
    uncut = [pair for pair in shared if not pair.is_cut]
    skipped = sum(p.statuses == ("ok", "skipped") for p in uncut if each.across_backends)
    counts = {
        f"only in {baseline}": sum(not pair.after for pair in each.pairs),
        f"only in {later}": sum(not pair.before for pair in each.pairs),
        f"skipped in {later}": skipped,
        f"cut for time in {later}": len(shared) - len(uncut),
        lost: sum(bool(p.after and p.loss) for p in each.pairs) - skipped,
        f"not finished in {baseline}": sum(not p.sides and not p.loss for p in uncut),
    }
    parts = [f"{count:,} {kind}" for kind, count in counts.items() if count]
    return f"Other configurations: {listed(parts)}." if parts else ""


def _wall(each: Contrast) -> str:
    if not each.before.wall_s or not each.after.wall_s:
        return ""
    same_ends = all(p.before and p.after and p.before.status == p.after.status for p in each.pairs)
    same_work = same_ends and all(difference.what != "splits" for difference in each.differences)
    was, now = seconds(each.before.wall_s), seconds(each.after.wall_s)
    caveat = "" if same_work else ", though they did not do the same work"
    return f"Total wall time: {was} for {each.names[0]}, {now} for {each.names[1]}{caveat}."
