"""A history's charts: every model of a track, and the configurations of one that changed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from bench.report.blocks import Chart
from bench.report.charts import Timeline, TimelinePanel
from bench.report.history.labels import commit, series_labels
from bench.report.wording import first_few, metric_title
from bench.stats.history.history import History, judged
from bench.stats.history.series import MEASURES, Series, Track
from bench.stats.summary import grouped

MAX_CONFIGURATIONS = 8
# Of one model in the overview, where its settings, engine or threads changed along the way.
MAX_SUCCESSORS = 3


def overview(history: History, track: Track) -> Iterator[Chart]:
    names: dict[Series, str] = {}
    for model, same in grouped(judged(track), lambda series: series.config.model).items():
        shown = _covering(track, same)
        names |= {s: series_labels(track)[s] for s in shown} if shown[1:] else {shown[0]: model}
    if names:
        plot = _timeline(history, track, names, judged(track))
        yield Chart("models", "Each model's times and score over the runs", plot)


def of_model(history: History, track: Track, model: str) -> Chart:
    changed = {shift.series for event in history.events for shift in event.shifts}
    own = [series for series in track.series if series.config.model == model]
    shown = sorted(own, key=lambda series: series not in changed)[:MAX_CONFIGURATIONS]
    labels = series_labels(track)
    plot = _timeline(history, track, {series: labels[series] for series in shown}, own)
    return Chart(model, f"The times and score of {model} over the runs", plot)


def _covering(track: Track, series: Sequence[Series]) -> list[Series]:
    """The best of the configurations with the most runs, then others for the runs that it lacks."""
    left = {index for each in series for index in each.results}
    shown: list[Series] = []
    while left and len(shown) < MAX_SUCCESSORS:
        best = max(
            series, key=lambda s: (len(left & s.results.keys()), track.ranking.score(s.latest))
        )
        shown.append(best)
        left -= best.results.keys()
    return shown


def _timeline(
    history: History, track: Track, names: Mapping[Series, str], marked: Sequence[Series]
) -> Timeline:
    shifts = [s for e in history.events if e.track is track for s in e.shifts if s.series in marked]
    titles = "Fit", "Predict", metric_title(track.ranking.metric)
    panels = [
        TimelinePanel(
            title,
            {name: series.values[measure].tolist() for series, name in names.items()},
            measure != "score",
            sorted(
                {s.change.at for s in shifts if (s.measure, s.change.kind) == (measure, "step")}
            ),
        )
        for measure, title in zip(MEASURES, titles, strict=True)
    ]
    # By commit, unless several runs share one or lack one.
    commits = [commit(run) for run in track.runs]
    by_commit = all(commits) and len(set(commits)) == len(commits)
    runs = commits if by_commit else [history.names[place] for place in track.places]
    versions = {index: ", ".join(first_few(new, 2)) for index, new in new_versions(track).items()}
    return Timeline(panels, runs, "Commit" if by_commit else "Run", versions)


def new_versions(track: Track) -> dict[int, list[str]]:
    """By a run's index, the libraries that it is the first to have; all, for the first run."""
    pairs = enumerate(pairwise([{}, *(run.start.versions for run in track.runs)]))
    changed = (
        (index, [f"{name} {now[name]}" for name in _by_weight(now) if was.get(name) != now[name]])
        for index, (was, now) in pairs
    )
    return {index: new for index, new in changed if new}


def _by_weight(versions: Mapping[str, str]) -> list[str]:
    """The models' libraries first."""
    return sorted(versions, key=lambda name: name in ("fitbench", "python"))
