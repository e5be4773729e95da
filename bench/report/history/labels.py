"""Names for a history's runs, tracks and series, each with just what tells it from the others."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from bench.records.run import Run
from bench.report import wording
from bench.report.wording import bracketed, counted, joined
from bench.stats.history.history import History
from bench.stats.history.series import Series, Track
from bench.stats.summary import grouped, varied_fields

Item = TypeVar("Item")

SHORT_COMMIT = 7


def commit(run: Run) -> str:
    return (run.start.commit or "")[:SHORT_COMMIT]


def run_label(history: History, place: int) -> str:
    """Its folder, with its commit unless the folder's name has that."""
    name, short = history.names[place], commit(history.runs[place])
    return name if short in name else f"{name} at {short}"


def track_names(history: History) -> dict[Track, str]:
    """Empty for a history's only track."""
    return _told_apart(
        history.tracks,
        lambda track: wording.dataset_name(track.datasets[-1]),
        lambda track: wording.hardware(track.runs[-1].start.machine),
        lambda track: track.runs[-1].start.machine.system,
        lambda track: "+".join(track.runs[-1].start.engines),
        lambda track: track.runs[-1].start.backend.upper(),
        lambda track: "cluster" if track.runs[-1].start.cluster else "",
        lambda track: track.runs[-1].datasets[track.datasets[-1]].source,
        lambda track: counted(track.runs[-1].datasets[track.datasets[-1]].rows, "row"),
        lambda track: f"the data of {history.names[track.places[0]]}",
    )


def series_labels(track: Track) -> dict[Series, str]:
    varied = varied_fields(series.config for series in track.series)
    sized = len({series.config.rows for series in track.series}) > 1
    named = grouped(
        track.series, lambda s: wording.label(s.config, varied[s.config.model], rows=sized)
    )
    return {
        series: bracketed(name, detail)
        for name, same in named.items()
        for series, detail in _told_apart(
            same,
            lambda s: wording.ran_on(s.latest),
            lambda s: counted(max(case.threads for case in s.latest.cases), "thread"),
            lambda s: counted(len(s.latest.cases), "split"),
            lambda s: f"stage {s.latest.stage + 1}",
        ).items()
    }


def _told_apart(items: Sequence[Item], *facts: Callable[[Item], str]) -> dict[Item, str]:
    """For each item, the facts that it takes to tell them all apart."""
    names = dict.fromkeys(items, "")
    for fact in facts if len(items) > 1 else ():
        longer = {item: joined(", ", name, fact(item)) for item, name in names.items()}
        if len(set(longer.values())) > len(set(names.values())):
            names = longer
    return names
