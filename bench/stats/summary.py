"""From cases to results: one for each configuration, and their ranking."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum, inf, sqrt
from statistics import fmean, median
from typing import Literal, TypeAlias, TypeVar

from backends.models import BASELINE as BASELINE
from bench.metrics import DEFAULT_METRIC, METRICS
from bench.records.run import Run
from bench.records.schema import CUT_FOR_TIME, Case, Config, DatasetKey, Status

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)
Step: TypeAlias = Literal["fit", "predict"]
ResultKey: TypeAlias = tuple[DatasetKey, Hashable]  # with Config.key

DROPPED = "out of the race here"
ONLY_CLASSIFIES = "it only classifies, and this target is a number"
STEPS: tuple[Step, ...] = ("fit", "predict")
_WORST_FIRST: tuple[Status, ...] = ("failed", "timeout", "skipped", "ok")


class Result:
    """One configuration over the folds of one stage. It is ok only if all of them are."""

    def __init__(self, cases: Sequence[Case], folds_wanted: int = 0, race_note: str = "") -> None:
        """`folds_wanted` is more than it has only in a run that was cut short."""
        self.cases, self.folds_wanted, self.race_note = cases, folds_wanted, race_note
        self.config, self.stage = cases[0].config, cases[0].fold.stage
        self.is_baseline = self.config.model == BASELINE
        whole: Status = "ok" if len(cases) >= folds_wanted else "skipped"
        self.status: Status = min(whole, *(case.status for case in cases), key=_WORST_FIRST.index)
        # Such a split has no R² or RMSE, and a mean over the others would flatter it.
        self._overflowed = any("mae" in c.scores and "rmse" not in c.scores for c in cases)
        if self._overflowed:
            self.status = "failed"

    @property
    def key(self) -> ResultKey:
        return self.cases[0].dataset, self.config.key

    @property
    def reach(self) -> tuple[int, int]:
        """Its stage and number of splits. Scores compare only where these are equal."""
        return self.stage, len(self.cases)

    @property
    def is_cut(self) -> bool:
        return self.status == "skipped" and any(case.is_cut for case in self.cases)

    @property
    def threshold(self) -> float | None:
        """The median of its splits' thresholds."""
        learnt = [case.threshold for case in self.cases if case.threshold is not None]
        return median(learnt) if learnt else None

    @property
    def notes(self) -> list[str]:
        every = [*(note for case in self.cases for note in case.notes), self.race_note]
        notes = list(dict.fromkeys(filter(None, every)))
        return [*notes, "its errors are too large to score"] if self._overflowed else notes

    def ran_on(self, attribute: str) -> str:
        """Its backend, engine, device, threads or layout; joined by + if the folds differ."""
        return "+".join(sorted({str(getattr(case, attribute)) for case in self.cases}))

    def scores(self, metric: str, *, train: bool = False) -> list[float]:
        found = (case.train_scores if train else case.scores for case in self.cases)
        return [scores[metric] for scores in found if metric in scores]

    def mean(self, metric: str, *, train: bool = False) -> float | None:
        scores = self.scores(metric, train=train)
        return fmean(scores) if scores else None

    def deviation(self, metric: str, *, train: bool = False) -> float:
        """The sample standard deviation over folds; 0 for one fold."""
        scores = self.scores(metric, train=train)
        if len(scores) < 2:
            return 0
        mean = fmean(scores)
        return sqrt(fsum((score - mean) ** 2 for score in scores) / (len(scores) - 1))

    @cached_property
    def samples(self) -> Mapping[Step, list[float]]:
        return {
            "fit": [sample for case in self.cases for sample in case.fit_s],
            "predict": [sample for case in self.cases for sample in case.predict_s],
        }

    @cached_property
    def seconds(self) -> Mapping[Step, float]:
        """The median time of each step that was timed."""
        return {step: median(samples) for step, samples in self.samples.items() if samples}

    def transfer_s(self, step: Step) -> float:
        return median(getattr(case, f"{step}_transfer_s") for case in self.cases)


@dataclass(frozen=True)
class Ranking:
    metric: str
    deviations: float = 0

    @property
    def sign(self) -> int:
        return METRICS[self.metric].sign

    def score(self, result: Result) -> float:
        """The ranking score: higher is better, whatever the metric."""
        mean = result.mean(self.metric)
        if mean is None:
            return -inf
        penalty = self.deviations * result.deviation(self.metric) if self.deviations else 0
        return self.sign * mean - penalty

    def order(self, results: Iterable[Result]) -> list[Result]:
        """The ok results: those that went furthest first, then by ranking score.

        Ties go by name and never by time, so that the same scores always pick the same winner.
        """
        scored = [r for r in results if r.status == "ok" and r.scores(self.metric)]
        return sorted(
            scored, key=lambda r: (-r.stage, -len(r.cases), -self.score(r), _by_name(r.config))
        )

    def in_units(self, share: float, result: Result) -> float:
        """A difference of that much in a score from 0 to 1, or of that share of an error."""
        is_error = not METRICS[self.metric].higher_is_better
        return share * ((result.mean(self.metric) or 0) if is_error else 1)


def ranking(run: Run, dataset: DatasetKey) -> Ranking:
    select = run.experiment(dataset).select
    usual = DEFAULT_METRIC[run.datasets[dataset].task]
    return Ranking(select.metric or usual, select.deviations)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    """The items by key. Groups, and the items within each, keep their order."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_model(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, lambda result: result.config.model)


def varied_fields(configs: Iterable[Config]) -> dict[str, list[str]]:
    """For each model, the fields that alone may tell two of its configurations apart."""
    varied = {}
    for model, same in grouped(configs, lambda config: config.model).items():
        by_size = grouped(same, lambda config: config.pca).values()
        varied[model] = [
            name
            for name in ("scale", "encoding", "missing", "engine", "threads")
            if any(len({getattr(config, name) for config in alike}) > 1 for alike in by_size)
        ]
    return varied


def results_of(cases: Iterable[Case]) -> list[Result]:
    """A result for each configuration, stage and training share, in an order free of timing."""
    groups = grouped(cases, lambda c: (c.config.key, c.fold.stage, c.fold.train_share))
    results = [
        Result(sorted(same, key=lambda c: (c.fold.holdout or 0, c.fold.seed, c.fold.index)))
        for same in groups.values()
    ]
    return sorted(results, key=lambda r: (_by_name(r.config), r.stage, r.cases[0].fold.train_share))


def phase_results(run: Run, dataset: DatasetKey, phase: str, holdout: int | None) -> list[Result]:
    """At the ranked thread count, so that no configuration is its own rival."""
    counts = 0, run.ranked_threads(dataset)
    cases = (case for case in run.cases(dataset) if case.config.threads in counts)
    found = results_of(c for c in cases if c.fold.phase == phase and c.fold.holdout == holdout)
    if phase != "search":
        return [Result([c for c in r.cases if not c.is_cut] or r.cases) for r in found]
    experiment = run.experiment(dataset)
    if experiment.select.race:
        return _raced(found, is_over=run.finished)
    # Half of a later stage would rank its cheap configurations over better ones that were cut.
    unfinished = min((r.stage for r in found if r.stage and r.is_cut), default=inf)
    found = [result for result in found if result.stage < unfinished]
    if run.finished:
        return found
    return [Result(result.cases, experiment.fold_count(result.stage)) for result in found]


def _raced(found: Sequence[Result], *, is_over: bool) -> list[Result]:
    """Each keeps the splits that it finished, and says why it has no more."""
    done = {result: [case for case in result.cases if not case.is_cut] for result in found}
    reached = {r: (r.config.rows, len(cases)) for r, cases in done.items() if not r.is_baseline}
    furthest = max((reach for reach in reached.values() if reach[1]), default=0)
    largest = {r.config.unsized: r for r in sorted(found, key=lambda r: r.config.rows)}
    results = []
    for result, cases in done.items():
        note = ""
        if len(cases) < len(result.cases):
            note = f"its next split was {CUT_FOR_TIME}" if cases else ""
        elif is_over and result is largest[result.config.unsized] and result.status == "ok":
            note = DROPPED if reached.get(result, furthest) != furthest else ""
        results.append(Result(cases or result.cases, race_note=note))
    return results


def first_search(run: Run, dataset: DatasetKey) -> list[Result]:
    """A result for each configuration at each stage, within the first hold-out if any."""
    return phase_results(run, dataset, "search", run.experiment(dataset).holdout_seeds[0])


def last_stages(results: Iterable[Result]) -> list[Result]:
    """Each configuration at the last stage that it reached; `results` come from `results_of`."""
    return list({result.config.key: result for result in results}.values())


def rivals(run: Run, dataset: DatasetKey) -> list[Result]:
    """Each configuration at its last stage, whatever its status."""
    return last_stages(first_search(run, dataset))


def other_thread_counts(run: Run, dataset: DatasetKey) -> list[Result]:
    """Those configurations, timed again with fewer or more threads."""
    counts = 0, run.ranked_threads(dataset)
    cases = (case for case in run.cases(dataset) if case.config.threads not in counts)
    return last_stages(results_of(cases))


def results(run: Run, dataset: DatasetKey) -> list[Result]:
    """The rows of results.csv."""
    return rivals(run, dataset) + other_thread_counts(run, dataset)


def winner(run: Run, dataset: DatasetKey, holdout: int | None) -> Result | None:
    """The best configuration of one search, on the most rows that any model finished.

    The baseline wins only if nothing else ran.
    """
    searched = last_stages(phase_results(run, dataset, "search", holdout))
    ranked = ranking(run, dataset).order(searched)
    rows = answer_rows(run, dataset, searched, ranked)
    at_size = (result for result in ranked if result.config.rows == rows)
    return max(at_size, key=lambda result: not result.is_baseline, default=None)


def answer_rows(
    run: Run, dataset: DatasetKey, found: Iterable[Result], ranked: Sequence[Result]
) -> int:
    """The most rows that any model finished, short of a size of a sweep that the budget cut.

    There a cheap model would win only because the better ones were cut.
    """
    sizes = {r.config.rows for r in [r for r in ranked if not r.is_baseline] or ranked}
    cut = {r.config.rows for r in found if r.is_cut and not run.experiment(dataset).select.race}
    return max(sizes - cut, default=min(sizes, default=0))


def diagnostics(run: Run, dataset: DatasetKey) -> Mapping[Hashable, Case]:
    """The top models' diagnostics cases, by Config.key."""
    cases = run.cases(dataset)
    return {c.config.key: c for c in cases if c.fold.phase == "diagnostics" and c.status == "ok"}


def has_failures(run: Run) -> bool:
    """Whether the last attempt had any, or had too little time or too few cores for any model.

    A timeout in a sweep over row counts is not one.
    """
    cores = run.start.machine.cores
    if run.unread_tables or any(run.ranked_threads(dataset) > cores for dataset in run.datasets):
        return True
    if run.has_cuts and not all(_has_model(rivals(run, dataset)) for dataset in run.datasets):
        return True
    return any(
        case.status == "failed" or not isinstance(run.experiment(case.dataset).rows, tuple)
        for case in run.fresh_failures
    )


def _has_model(found: Iterable[Result]) -> bool:
    return any(result.status == "ok" and not result.is_baseline for result in found)


def _by_name(config: Config) -> tuple[object, ...]:
    """A sort key. Numbers sort as numbers, so that depth 2 comes before depth 10."""
    params = [
        (name, 0, value, "") if isinstance(value, int | float) else (name, 1, 0, str(value))
        for name, value in sorted(config.params.items())
    ]
    return config.model, config.rows, params, config.pca or inf, config.key[3:]
