"""What a history opens with: each change, its run and what differs there; then the warnings."""

from collections.abc import Iterator, Sequence
from statistics import median

from bench.report import wording
from bench.report.blocks import Blocks, Bold, Bullets, Inline, Notice, Text
from bench.report.comparison.tables import difference_name
from bench.report.history.labels import commit, run_label, series_labels, track_names
from bench.report.values import Value, seconds, times
from bench.report.wording import bracketed, counted, first_few, listed
from bench.stats.comparison.differences import differences
from bench.stats.history.history import Event, History, Shift, judged
from bench.stats.history.segments import MIN_RUNS, Kind
from bench.stats.history.series import Track
from bench.stats.speedup import SAME_WITHIN
from bench.stats.summary import by_model, grouped

# With these, the answer fits one screen; the page's table has every change.
MAX_EVENTS: dict[Kind, int] = {"step": 6, "unconfirmed": 2, "drift": 2}
MAX_NAMED = 3

_ORDERS = {"commit": "by commit", "time": "by the time they started", "given": "as given"}


def answer(history: History) -> Blocks:
    ends = dict.fromkeys(run_label(history, place) for place in (0, -1))
    order = f", ordered {_ORDERS[history.order]}" if len(ends) > 1 else ""
    yield f"{counted(len(history.runs), 'run')}{order}: {' to '.join(ends)}."
    events = grouped(history.events, lambda event: event.change.kind)
    if steps := events.get("step"):
        yield Bold(f"{counted(len(steps), 'step')}{', the latest first' if steps[1:] else ''}:")
    elif any(len(s.results) >= 2 * MIN_RUNS for track in history.tracks for s in judged(track)):
        yield Text(Bold("No step in any time or score."), "good")
    else:
        yield Bold(f"Too few runs to confirm a step, which takes {2 * MIN_RUNS} in one series.")
    for kind, limit in MAX_EVENTS.items():
        same = events.get(kind, [])
        if same and kind != "step":
            yield Bold("Gradual, with no clear step:" if kind == "drift" else "Not yet confirmed:")
        rest = f"and {len(same) - limit:,} earlier, under Changes in history.md"
        lines = [_event(history, event) for event in same[:limit]]
        yield Bullets([*lines, rest if same[limit:] else ""])
    yield Notice(list(_warnings(history)))


def when(history: History, event: Event) -> str:
    change, places = event.change, event.track.places
    first, last = (history.names[places[index]] for index in (change.first, change.last))
    if change.kind == "drift":
        return f"{first} to {last}"
    at = run_label(history, places[change.at])
    if change.last - change.first == 1:
        return f"{at}, or perhaps {first if change.first < change.at else last}"
    return at if first == last else f"{at}, or another from {first} to {last}"


def what_changed(event: Event) -> str:
    """Between the last run that is surely before the change and the first that is surely after."""
    change, runs = event.change, event.track.runs
    before, after = runs[max(change.first - 1, 0)], runs[change.last]
    found = [
        f"{each.of[0]} {each.before or 'absent'} → {each.after or 'absent'}"
        if each.what == "version"
        else difference_name(each)
        for each in differences(before, after, [])
    ]
    if (was := commit(before)) and (now := commit(after)) and was != now:
        found.insert(0, f"commits {was}..{now}")
    return ", ".join(first_few(found, 6))


def size(shifts: Sequence[Shift], metric: str) -> str:
    """`fit 1.50x slower` or `F1 worse by 0.0200`: the median of shifts of one measure and way."""
    measure, is_worse = shifts[0].measure, shifts[0].is_worse
    amount = median(map(_amount, shifts))
    if measure != "score":
        return f"{measure} {times(amount)} {'slower' if is_worse else 'faster'}"
    way = "worse" if is_worse else "better"
    return f"{wording.metric_name(metric)} {way} by {Value('score', amount, metric)}"


def levels(shift: Shift, metric: str) -> str:
    both = shift.before, shift.after
    if shift.measure == "score":
        return " → ".join(str(Value("score", level, metric)) for level in both)
    return " → ".join(map(seconds, both))


def _amount(shift: Shift) -> float:
    return abs(shift.size) if shift.measure == "score" else max(shift.size, 1 / shift.size)


def _event(history: History, event: Event) -> Inline:
    change, track = event.change, event.track
    where = bracketed(when(history, event), track_names(history)[track])
    subjects = grouped(_subjects(event), lambda entry: entry[0])
    moves = [f"{who} {', '.join(what for _, what in same)}" for who, same in subjects.items()]
    changed = what_changed(event)
    cause = f"Changed there: {changed}." if changed else "No commit, version or setting changed."
    few = ""
    if change.kind == "unconfirmed":
        before, after = change.at - change.start, change.stop - change.at
        few = (
            f"Only {counted(min(before, after), 'run')} {'before' if before < after else 'so far'}."
        )
    return Bold(f"{where}:"), f"{'; '.join(first_few(moves, MAX_NAMED + 1))}.", cause, few


def _subjects(event: Event) -> Iterator[tuple[str, str]]:
    """Who changed, and how. Many models that moved the same way are named once."""
    track, metric = event.track, event.track.ranking.metric
    ran = grouped(
        (s for s in judged(track) if event.change.at in s.results), lambda s: s.config.model
    )
    for alike in grouped(event.shifts, lambda shift: (shift.measure, shift.is_worse)).values():
        models = grouped(alike, lambda shift: shift.series.config.model)
        is_all = len(models) > 1 and models.keys() >= ran.keys()
        if is_all or len(models) > MAX_NAMED:
            others = [model for model in ran if model not in models]
            who = f"every model but {listed(others)}:" if others else "every model:"
            if len(others) > MAX_NAMED:
                who = f"{listed(models, MAX_NAMED + 2)}:"
            most = max(models.values(), key=lambda same: median(map(_amount, same)))
            apart = median(map(_amount, most)) > SAME_WITHIN * median(map(_amount, alike))
            largest = f"{most[0].series.config.model} {size(most, metric)}" if apart else ""
            yield who, bracketed(size(alike, metric), largest)
            continue
        for model, same in models.items():
            total = len(ran.get(model, ()))
            if len(same) == 1:
                name = series_labels(track)[same[0].series] if total > 1 else model
                yield name, bracketed(size(same, metric), levels(same[0], metric))
            else:
                share = "all" if len(same) >= total else f"{len(same)} of"
                count = f"{share} {max(total, len(same))} configurations"
                yield model, bracketed(size(same, metric), count.replace("all 2 ", "both "))


def _warnings(history: History) -> Iterator[str]:
    names = track_names(history)
    if len(names) > 1:
        each = [f"{name}, {counted(len(track.runs), 'run')}" for track, name in names.items()]
        yield f"Judged apart: {'; '.join(first_few(each, MAX_NAMED))}."
    failing = [
        bracketed(line, name) for track, name in names.items() for line in _failing(history, track)
    ]
    if failing:
        yield f"Did not finish: {'; '.join(first_few(failing, MAX_NAMED))}."
    stopped = [
        name for name, run in zip(history.names, history.runs, strict=True) if not run.finished
    ]
    if stopped:
        yield f"Interrupted, so only their finished configurations count: {listed(stopped, 4)}."
    if history.left_out:
        yield f"Left out: {'; '.join(first_few(history.left_out, MAX_NAMED))}."


def _failing(history: History, track: Track) -> Iterator[str]:
    """The models that fail or time out in the latest run, and since when."""
    broken = [
        by_model(r for r in run if r.status in ("failed", "timeout")) for run in track.results
    ]
    for model, results in broken[-1].items():
        since = max((i + 1 for i, run in enumerate(broken) if model not in run), default=0)
        what = "has failed" if results[0].status == "failed" else "has timed out"
        yield f"{model} {what} since {run_label(history, track.places[since])}"
