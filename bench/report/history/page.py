"""A history's page."""

from collections.abc import Iterator

from bench.records.ownership import HISTORY_TABLE
from bench.report import wording
from bench.report.blocks import Block, Blocks, Bullets, Cell, Facts, Folded, Link, Section, Table
from bench.report.history import charts
from bench.report.history.answer import MAX_NAMED, answer, levels, size, what_changed, when
from bench.report.history.labels import commit, run_label, series_labels, track_names
from bench.report.values import Value
from bench.report.wording import counted, joined, listed
from bench.stats.history.changes import MAX_FACTOR, MIN_FACTOR
from bench.stats.history.history import History
from bench.stats.history.segments import MIN_RUNS
from bench.stats.history.series import Track
from bench.stats.summary import grouped

# Charts take most of the page's time and room. The tables have every track and model.
MAX_CHARTED_TRACKS, MAX_CHARTED_MODELS = 12, 4

_METHOD = (
    f"A step is a change of level that holds for {MIN_RUNS} runs or more on each side, is at least "
    f"{MIN_FACTOR:g}x for a time ({MAX_FACTOR:g}x for a noisy one), and is beyond the noise "
    "between runs, allowing for every series and run that was searched. A time is judged against "
    "the other models' in the same run, so that one slow run is no step. Its size is between the "
    "medians on either side. Times leave out any wait for a core. The dummy is not judged."
)


def history_page(history: History) -> Section:
    changes = Table(
        ["Kind", "Run", "Configuration", "Change", "Medians", "Changed there"],
        rows := list(_changes(history)),
        counted(len(rows), "change"),
    )
    figures = Link(HISTORY_TABLE, HISTORY_TABLE), "has every run's figures, unrounded."
    left_out = history.left_out if len(history.left_out) > MAX_NAMED else []
    blocks = [
        *answer(history),
        *_tracks(history),
        Section("Changes", [changes]),
        Section("Runs", [_runs(history), Folded("Left out", [Bullets(left_out)])]),
        Section("Method", [_METHOD, figures]),
    ]
    return Section("History", blocks)


def _tracks(history: History) -> Blocks:
    shifts = ((e, s) for e in history.events for s in e.shifts)
    by_kind = sorted(shifts, key=lambda entry: entry[0].change.kind != "step")
    changed = list(dict.fromkeys((e.track, s.series.config.model) for e, s in by_kind))
    names = track_names(history)
    charted = sorted(names, key=lambda t: all(t is not track for track, _ in changed))
    for number, (track, name) in enumerate(names.items(), 1):
        start = track.runs[-1].start
        info = track.runs[-1].datasets[track.datasets[-1]]
        facts = {
            "Data": f"{info.source}, {counted(info.rows, 'row')}, target {info.dataset.target}",
            "Hardware": wording.hardware(start.machine),
            "By CPU time, as the machine was busy": listed(_by_cpu_time(track), 8),
            "Came and went": "; ".join(wording.first_few(list(_comings(history, track)), 8)),
        }
        blocks = [Facts({key: fact for key, fact in facts.items() if fact})]
        if len(track.runs) > 1 and track in charted[:MAX_CHARTED_TRACKS]:
            models = [model for own, model in changed[:MAX_CHARTED_MODELS] if own is track]
            drawn: list[Block] = [
                *charts.overview(history, track),
                (
                    "Each model's best configuration.",
                    "Upright dotted lines mark new library versions."
                    if len(charts.new_versions(track)) > 1
                    else "",
                ),
                *(Section(model, [charts.of_model(history, track, model)]) for model in models),
            ]
        else:
            drawn = ["Not drawn, since there are so many." if len(track.runs) > 1 else "One run."]
        yield Section(name or "Times and scores", [*blocks, *drawn], str(number) if name else "")


def _by_cpu_time(track: Track) -> list[str]:
    """The models in which a loss of parallelism, or a new wait, would not show."""
    models = (s.config.model for s in track.series if "CPU time" in s.bases.values())
    return list(dict.fromkeys(models))


def _comings(history: History, track: Track) -> Iterator[str]:
    """The models that did not finish in every run, or whose runs are in separate series."""
    for model, series in grouped(track.series, lambda s: s.config.model).items():
        runs = sorted({index for each in series for index in each.results})
        first, last = (run_label(history, track.places[runs[end]]) for end in (0, -1))
        gaps = runs[-1] - runs[0] + 1 - len(runs)
        parted = any(len(same) > 1 for same in grouped(series, lambda s: s.config.key).values())
        if said := joined(
            ", ",
            f"from {first}" if runs[0] else "",
            f"until {last}" if runs[-1] < len(track.runs) - 1 else "",
            f"unfinished or absent in {counted(gaps, 'run')}" if gaps else "",
            "in separate series by engine, threads or splits" if parted else "",
        ):
            yield f"{model} {said}"


def _changes(history: History) -> Iterator[list[Cell]]:
    names = track_names(history)
    labels = {track: series_labels(track) for track in names}
    for event in history.events:
        track, metric = event.track, event.track.ranking.metric
        opening, changed = [event.change.kind, when(history, event)], what_changed(event)
        for shift in event.shifts:
            name = joined(" on ", labels[track][shift.series], names[track])
            yield [*opening, name, size([shift], metric), levels(shift, metric), changed]


def _runs(history: History) -> Table:
    versions = {
        track.places[index]: listed(new)
        for track in history.tracks
        for index, new in charts.new_versions(track).items()
    }
    rows: list[list[Cell]] = [
        [Value("count", place + 1), name, commit(run), run.start.started, versions.get(place, "")]
        for place, (name, run) in enumerate(zip(history.names, history.runs, strict=True))
    ]
    header = ["Order", "Run", "Commit", "Started", "New versions"]
    return Table(header, rows, counted(len(rows), "run"))
