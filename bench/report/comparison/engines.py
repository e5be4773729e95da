"""Engine against engine: each model's fastest, in a table, in words and as CSV rows."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from bench.report.blocks import Block, Bold, Bullets, Cell, Table
from bench.report.comparison.latency import latency_answer
from bench.report.values import Value, times
from bench.report.wording import label, listed, metric_name, unbroken
from bench.stats.comparison.changes import fewest_identical, largest_change, mean_speedup
from bench.stats.comparison.compare import Comparison
from bench.stats.comparison.engines import HeadToHead, ModelEngines
from bench.stats.placement import Engine
from bench.stats.summary import STEPS, grouped, varied_fields

MAX_NAMED = 20
_MISSES = {
    "skipped": "skipped {}",
    "failed": "failed on {}",
    "timeout": "timed out on {}",
    "fallback": "ran {} on the CPU",
}


def engine_answer(comparison: Comparison, *, brief: bool = False) -> list[Block]:
    """Empty unless two engines ran the same model. A `brief` one fits 80 columns."""
    models = comparison.engines
    if not models:
        return []
    alone = [each for each in models if brief and len(each.engines) == 1]
    notes = [*_gpu_against_cpu(models), *_exceptions(models), _undecided(models)]
    notes += [_threads(models), _sizes(models), _alone(alone)]
    on_gpu = any(engine.backend == "gpu" for each in models for engine in each.engines)
    time = "fit, predict and transfer" if on_gpu else "fit and predict"
    metrics = sorted(
        {metric_name(p.metric) for e in models for m in e.meetings for p in m.finished}
    )
    key = f"Δ is in {' or '.join(metrics)}." if metrics else ""
    if key and not brief:
        key += " Agree is the lowest share of identical predictions."
    return [
        (Bold(f"Each model's fastest engine, over {time}."), key),
        _table([each for each in models if each not in alone], brief=brief),
        Bullets([*notes, _not_credited(comparison, {each.model for each in alone})]),
        *latency_answer(models, _name, brief=brief),
    ]


def engine_rows(comparison: Comparison) -> list[dict[str, Any]]:
    """A row for each model, engine and other engine; for a model on one engine, one row."""
    rows = []
    for each in comparison.engines:
        for engine in each.engines:
            met = [_csv_row(each, engine, m) for m in each.meetings if m.engine == engine]
            rows += met or [_csv_row(each, engine, None)]
    return rows


def _name(each: ModelEngines, engine: Engine) -> str:
    """A library that ran on both devices goes by the device."""
    on_both = sum(other.name == engine.name for other in each.engines) > 1
    return engine.backend.upper() if on_both else engine.name


def _table(models: Sequence[ModelEngines], *, brief: bool) -> Table:
    header = ["Model", "Fastest", "Speed-up", "Over", unbroken("Δ score"), "Agree"]
    if any(meeting.crossovers for each in models for meeting in each.meetings):
        header.append(unbroken("From rows"))
    rows = []
    for each in sorted(models, key=lambda each: len(each.engines) == 1):
        names = " or ".join(_name(each, engine) for engine in each.fastest())
        row: list[Cell] = [each.model, names if len(each.engines) > 1 else f"only {names}"]
        if meeting := each.headline:
            row += _figures(each, meeting, brief=brief)
            row.append(Value("count", each.wins_from) if each.wins_from else "")
        rows.append([*row, *[""] * len(header)][: len(header)])
    return Table(header, rows)


def _figures(each: ModelEngines, meeting: HeadToHead, *, brief: bool) -> list[Cell]:
    speedup, other = meeting.speedup, _name(each, meeting.other)
    if speedup is None:
        return ["time-out", other, "", ""]
    largest = largest_change(meeting.finished)
    return [
        Value("ratio", speedup.ratio) if brief else Value("speedup", speedup),
        other,
        Value("change", largest.change(largest.metric), largest.metric),
        Value("share", fewest_identical(meeting.finished)),
    ]


def _exceptions(models: Sequence[ModelEngines]) -> Iterator[str]:
    """Where a model's fastest engine on average is not the one to use."""
    for each in models:
        for meeting in each.meetings:
            if meeting.engine == each.fastest()[0] and (losses := meeting.losses):
                worst = min(losses, key=lambda pair: losses[pair].ratio)
                varied = varied_fields(pair.config for pair in meeting.finished)[each.model]
                yield (
                    f"{_name(each, meeting.other)} beats {_name(each, meeting.engine)} in "
                    f"{len(losses):,} of {len(meeting.finished):,} configurations of {each.model}, "
                    f"led by {label(worst.config, varied)} at {times(losses[worst].factor)}."
                )


def _threads(models: Sequence[ModelEngines]) -> str:
    """Between CPU engines, part of a speed-up may be from more cores."""
    uneven: dict[str, dict[str, None]] = {}
    for each in models:
        meeting = each.headline
        if meeting and meeting.engine.backend == meeting.other.backend == "cpu":
            for sides in filter(None, (pair.sides for pair in meeting.finished)):
                other, own = (side.ran_on("threads") for side in sides)
                if own != other:
                    counts = f"{meeting.engine.name} {own} and {meeting.other.name} {other}"
                    uneven.setdefault(counts, {})[each.model] = None
    parts = [f"{counts}, for {listed(names, MAX_NAMED)}" for counts, names in uneven.items()]
    return f"The threads differ: {'; '.join(parts)}." if parts else ""


def _sizes(models: Sequence[ModelEngines]) -> str:
    """In a sweep over rows, the sizes that the table's figures are from."""
    swept = [
        (each.model, max(pair.config.rows for pair in meeting.finished))
        for each in models
        if (meeting := each.headline) and meeting.crossovers and meeting.finished
    ]
    by_size = grouped(sorted(swept, key=lambda entry: -entry[1]), lambda entry: entry[1])
    parts = [
        f"{size:,} rows" + (f" for {listed(model for model, _ in same)}" if index else "")
        for index, (size, same) in enumerate(by_size.items())
    ]
    if not parts:
        return ""
    return (
        "From rows is the measured size from which it is clearly the fastest. The other figures "
        f"are at the largest size that both finished: {'; '.join(parts)}."
    )


def _alone(models: Sequence[ModelEngines]) -> str:
    parts = []
    for engine, same in grouped(models, lambda each: each.engines[0].name).items():
        names = listed((each.model for each in same), MAX_NAMED)
        parts.append(names if names == engine else f"{names} ({engine})")
    return f"On one engine only: {'; '.join(parts)}." if parts else ""


def _gpu_against_cpu(models: Sequence[ModelEngines]) -> Iterator[str]:
    """Nothing where no model has a third engine, since the table then says it all."""
    found = [(each, meeting) for each in models for meeting in each.gpu_against_cpu]
    if all(len(each.engines) == 2 for each, _ in found):
        return
    sides = grouped(found, lambda f: (_name(f[0], f[1].engine), _name(f[0], f[1].other)))
    parts = [
        f"{gpu} over {cpu}: {listed((f'{e.model} {_ratio(m)}' for e, m in same), MAX_NAMED)}"
        for (gpu, cpu), same in sides.items()
    ]
    yield f"Against the fastest CPU engine, {'; '.join(parts)}."


def _ratio(meeting: HeadToHead) -> str:
    if meeting.speedup is None:
        return "(one timed out)"
    doubt = " (inconclusive)" if meeting.verdict == "inconclusive" else ""
    return times(meeting.speedup.ratio) + doubt


def _undecided(models: Sequence[ModelEngines]) -> str:
    same: list[str] = []
    unknown: list[str] = []
    for each in models:
        if len(fastest := each.fastest()) > 1:
            verdicts = {m.verdict for m in each.meetings if {m.engine, m.other} <= set(fastest)}
            (same if verdicts == {"same"} else unknown).append(each.model)
    sentences = (
        ["Where several are named, the figures are the first one's."] if same + unknown else []
    )
    if same:
        sentences.append(f"They are about as fast for {listed(same, MAX_NAMED)}.")
    if unknown:
        sentences.append(
            f"The timings cannot tell which is faster for {listed(unknown, MAX_NAMED)}; run again "
            "with more --repeats or rows."
        )
    return " ".join(sentences)


def _not_credited(comparison: Comparison, already_named: Collection[str]) -> str:
    parts = []
    for (run, reason), models in comparison.misses.items():
        names = [
            model if whole else f"part of {model}"
            for model, whole in models.items()
            if not (whole and reason == "skipped" and model in already_named)
        ]
        if names:
            parts.append(f"{run} {_MISSES[reason].format(listed(names, MAX_NAMED))}")
    return f"Left out: {'; '.join(parts)}." if parts else ""


def _csv_row(each: ModelEngines, engine: Engine, meeting: HeadToHead | None) -> dict[str, Any]:
    pairs, fastest = meeting.finished if meeting else [], each.fastest()
    speedup = meeting.speedup if meeting else None
    low, high = speedup.interval if speedup else (None, None)
    steps = {step: mean_speedup(pairs, step, transfer=True) for step in STEPS}
    largest = largest_change(pairs) if pairs else None
    return {
        "model": each.model,
        "engine": engine.name,
        "backend": engine.backend,
        "fastest": "no" if engine not in fastest else "yes" if len(fastest) == 1 else "perhaps",
        "fastest_from_rows": each.wins_from if engine in fastest else None,
        "against": meeting and meeting.other.name,
        "against_backend": meeting and meeting.other.backend,
        "against_fastest_cpu": meeting and meeting.other in each.fastest("cpu")[:1],
        "configurations": len(pairs),
        "rows": max((pair.config.rows for pair in pairs), default=None),
        "seconds": speedup and speedup.after_s,
        "against_seconds": speedup and speedup.before_s,
        "speedup": speedup and speedup.ratio,
        "speedup_low": low,
        "speedup_high": high,
        "verdict": meeting and meeting.verdict,
        **{f"{step}_speedup": mean and mean.ratio for step, mean in steps.items()},
        "metric": largest and largest.metric,
        "score_change": largest and largest.change(largest.metric),
        "identical_predictions": fewest_identical(pairs),
        "wins_from_batch_size": meeting and meeting.batches.wins_from,
        "wins_up_to_batch_size": meeting and meeting.batches.wins_up_to,
    }
