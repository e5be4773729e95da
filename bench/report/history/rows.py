"""The rows of history.csv. docs/history.md describes their columns."""

from collections.abc import Iterator
from typing import Any

from bench.report.csv_tables import config_cells
from bench.report.history.answer import what_changed
from bench.report.history.labels import series_labels, track_names
from bench.report.wording import notes
from bench.stats.history.history import History
from bench.stats.history.series import MEASURES
from bench.stats.summary import STEPS

_MEASURED = (
    *("series", *(f"{step}_s" for step in STEPS), "score"),
    *(f"{step}_{part}" for step in STEPS for part in ("judged_s", "judged_by")),
    *(f"{measure}_{part}" for measure in MEASURES for part in ("change", "change_size")),
)


def history_rows(history: History) -> Iterator[dict[str, Any]]:
    """A row for each run and configuration, in the history's order. All have the same keys."""
    cells, names = _measured_cells(history), track_names(history)
    entries = [(track, index) for track in history.tracks for index in range(len(track.runs))]
    configs: dict[object, dict[str, Any]] = {}
    for track, index in sorted(entries, key=lambda entry: entry[0].places[entry[1]]):
        start, place = track.runs[index].start, track.places[index]
        run = {"order": place + 1, "run": history.names[place], "commit": start.commit}
        run |= {"started": start.started, "setup": names[track] or None}
        versions = "; ".join(f"{name} {version}" for name, version in start.versions.items())
        for result in track.results[index]:
            if (key := result.key) not in configs:
                configs[key] = config_cells(key[0], result.config)
            yield {
                **run,
                **configs[key],
                "backend": result.ran_on("backend"),
                "engine": result.ran_on("engine"),
                "threads": max(case.threads for case in result.cases),
                "status": result.status,
                "metric": track.ranking.metric,
                **dict.fromkeys(_MEASURED),
                **cells.get(result, {}),
                "note": notes(result),
                "versions": versions,
            }


def change_rows(history: History) -> Iterator[dict[str, Any]]:
    """A row for each change of each series and measure, the latest first."""
    names = track_names(history)
    labels = {series: name for track in names for series, name in series_labels(track).items()}
    for event in history.events:
        track, changed = event.track, what_changed(event)
        for shift in event.shifts:
            change = shift.change
            runs = {"run": change.at, "earliest": change.first, "latest": change.last}
            yield {
                "kind": change.kind,
                **{key: history.names[track.places[index]] for key, index in runs.items()},
                "commit": track.runs[change.at].start.commit,
                "setup": names[track] or None,
                "model": shift.series.config.model,
                "series": labels[shift.series],
                "measure": shift.measure,
                "before": shift.before,
                "after": shift.after,
                "size": shift.size,
                "worse": shift.is_worse,
                "changed": changed,
            }


def _measured_cells(history: History) -> dict[object, dict[str, Any]]:
    """By result. As in results.csv, one that is not ok has none."""
    cells: dict[object, dict[str, Any]] = {}
    for track in history.tracks:
        for series, label in series_labels(track).items():
            times = {step: series.values[step].tolist() for step in STEPS}
            for index, result in series.results.items():
                cells[result] = own = {"series": label, "score": result.mean(track.ranking.metric)}
                for step, seconds in result.seconds.items():
                    own[f"{step}_s"], own[f"{step}_judged_s"] = seconds, times[step][index]
                    own[f"{step}_judged_by"] = series.bases[step]
    for shift in (shift for event in history.events for shift in event.shifts):
        results = shift.series.results
        first = min((index for index in results if index >= shift.change.at), default=max(results))
        own = cells[results[first]]
        own[f"{shift.measure}_change"] = shift.change.kind
        own[f"{shift.measure}_change_size"] = shift.size
    return cells
