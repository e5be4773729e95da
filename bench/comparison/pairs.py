"""Matching two runs' problems and configurations."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from bench.errors import InputError
from bench.metrics import METRICS
from bench.records.run import Run
from bench.records.schema import Config, DatasetInfo, DatasetKey
from bench.stats.summary import (
    Result,
    holdout_seeds,
    phase_results,
    ranking,
    results,
)

_ENDINGS = {"failed": "failed", "timeout": "timed out", "skipped": "was skipped"}


@dataclass(frozen=True, eq=False)
class Pair:
    """One configuration in the baseline and in a later run; either may lack it."""

    dataset: DatasetKey
    config: Config
    metric: str  # the one that the baseline ranks by
    before: Result | None
    after: Result | None
    same_splits: bool = False  # both results hold just the splits that they share
    loss: str = ""  # what became of a case that passed in the baseline and does not now

    @property
    def sides(self) -> tuple[Result, Result] | None:
        """Before and after, if both are ok."""
        if self.before and self.after and self.before.status == self.after.status == "ok":
            return self.before, self.after
        return None

    def change(self, metric: str) -> float | None:
        """After less before."""
        before, after = (side.mean(metric) for side in self.sides) if self.sides else (None, None)
        return None if before is None or after is None else after - before

    @property
    def gain(self) -> float | None:
        """The change in the ranking metric, signed so that more is better."""
        change = self.change(self.metric)
        return -change if change and not METRICS[self.metric].higher_is_better else change


def match(before: Run, after: Run, names: tuple[str, str]) -> list[Pair]:
    """Every configuration of either run. Raises InputError if the runs cannot be compared."""
    partners = match_datasets(before, after)
    refusal = f"cannot compare {names[0]} with {names[1]}"
    for ours, theirs in partners.items():
        old, new = before.datasets[ours], after.datasets[theirs]
        if old.digest != new.digest or old.task != new.task:
            raise InputError(f"{refusal}: they ran on different data ({_contrast(old, new)})")
    pairs = [
        p for ours in before.datasets for p in _pair_up(before, after, ours, partners.get(ours))
    ]
    for dataset in after.datasets:
        if dataset not in partners.values():
            metric = ranking(after, dataset).metric
            pairs += [Pair(dataset, r.config, metric, None, r) for r in results(after, dataset)]
    if not any(pair.before and pair.after for pair in pairs):
        shared = "configuration" if partners else "data set and target"
        raise InputError(f"{refusal}: they have no {shared} in common")
    return pairs


def match_datasets(before: Run, after: Run) -> dict[DatasetKey, DatasetKey]:
    """By name or, where a suite file was renamed, by target and data."""
    partners = {dataset: dataset for dataset in before.datasets if dataset in after.datasets}
    for ours, table in before.datasets.items():
        free = [p for p in after.datasets if p.target == ours.target and p not in partners.values()]
        alike = [p for p in free if after.datasets[p].digest == table.digest]
        if len(before.datasets) == len(after.datasets) == 1:
            alike = free  # so that different data is refused as such
        if ours not in partners and len(alike) == 1:
            partners[ours] = alike[0]
    return partners


def _contrast(old: DatasetInfo, new: DatasetInfo) -> str:
    was, now = (f"{t.rows:,} rows of {t.source}" for t in (old, new))
    if was != now:
        return f"{was} against {now}"
    if old.task != new.task:
        return f"{old.task} against {new.task}"
    return f"both have {was}, but the values or the columns in use differ"


def _pair_up(
    before: Run, after: Run, ours: DatasetKey, theirs: DatasetKey | None
) -> Iterator[Pair]:
    metric, old = ranking(before, ours).metric, _stages(before, ours)
    new = _stages(after, theirs) if theirs else {}
    losses = _losses(before, after, ours, theirs) if theirs else {}
    same_scheme = theirs is not None and _scheme(before, ours) == _scheme(after, theirs)
    same_seeds = theirs is not None and _seeds(before, ours) == _seeds(after, theirs)
    for key in old | new:
        if not (stages := old.get(key, {}).keys() & new.get(key, {}).keys()):
            was, now = (
                found[key][max(found[key])] if key in found else None for found in (old, new)
            )
            loss = "is missing" if was and was.status == "ok" else ""
            yield Pair(ours, next(r for r in (was, now) if r).config, metric, was, now, loss=loss)
            continue
        # Runs may promote different configurations, so take the last stage that both reached.
        was, now = old[key][max(stages)], new[key][max(stages)]
        shared = {c.fold for c in was.cases} & {c.fold for c in now.cases} if same_scheme else set()
        loss = losses.get(key, "")
        if was.status == "ok" and not loss:
            if now.status != "ok":
                loss = _ending(now.status, now.notes)
            elif same_scheme and same_seeds and len(shared) < len(was.cases):
                loss = f"is missing {len(was.cases) - len(shared)} of its {len(was.cases)} splits"
            elif was.scores(metric) and not now.scores(metric):
                loss = f"has no {metric} score"
        if shared and was.status == now.status == "ok":
            was, now = (Result(tuple(c for c in r.cases if c.fold in shared)) for r in (was, now))
        yield Pair(ours, was.config, metric, was, now, bool(shared), loss)


def _stages(run: Run, dataset: DatasetKey) -> dict[Hashable, dict[int, Result]]:
    found: dict[Hashable, dict[int, Result]] = defaultdict(dict)
    for result in phase_results(run, dataset, "search", holdout_seeds(run, dataset)[0]):
        found[result.config.key][result.stage] = result
    return dict(found)


def _losses(before: Run, after: Run, ours: DatasetKey, theirs: DatasetKey) -> dict[Hashable, str]:
    """Cases of any phase that passed before and ended otherwise now, by Config.key."""
    return {
        case.config.key: _ending(case.status, list(case.notes))
        for case in after.cases(theirs)
        if case.status != "ok"
        and (was := before.case(ours, case.config, case.fold))
        and was.status == "ok"
    }


def _ending(status: str, notes: list[str]) -> str:
    return _ENDINGS[status] + (f" ({'; '.join(notes)})" if notes else "")


def _scheme(run: Run, dataset: DatasetKey) -> object:
    """Where two of these are equal, equal folds hold the same rows."""
    experiment = run.experiment(dataset)
    holdout = experiment.select.holdout
    return experiment.splitter().scheme, holdout and holdout.test


def _seeds(run: Run, dataset: DatasetKey) -> object:
    experiment = run.experiment(dataset)
    return experiment.split.seeds, experiment.select.stages, holdout_seeds(run, dataset)[0]
