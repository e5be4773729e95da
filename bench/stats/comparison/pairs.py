"""Matching two runs' data sets and configurations."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from msgspec import structs

from bench.errors import InputError
from bench.metrics import METRICS
from bench.records.identity import same_data
from bench.records.run import Run
from bench.records.schema import Config, DatasetInfo, DatasetKey, Status
from bench.stats.placement import Engine
from bench.stats.speedup import Speedup, total
from bench.stats.summary import (
    BASELINE,
    STEPS,
    Result,
    ResultKey,
    Step,
    first_search,
    grouped,
    other_thread_counts,
    ranking,
    results,
)
from bench.suite.schema import Experiment


@dataclass(frozen=True)
class Loss:
    """What became of a case that passed in the baseline and does not now."""

    kind: Status | Literal["missing", "fewer splits", "no score"]
    result: Result | None = None  # the one that is not ok
    splits: tuple[int, int] = (0, 0)  # how many are missing, and of how many


@dataclass(frozen=True, eq=False)
class Pair:
    """One configuration in the baseline and in a later run; either may lack it."""

    dataset: DatasetKey
    config: Config
    metric: str  # the one that the baseline ranks by
    before: Result | None
    after: Result | None
    same_splits: bool = False  # both results hold just the splits that they share
    loss: Loss | None = None
    # What `changes.measure` adds:
    speedups: Mapping[Step, Speedup] = field(default_factory=dict)  # without transfer
    batch_speedups: Mapping[int, Speedup] = field(default_factory=dict)  # of latency, by size
    agreement: float | None = None  # the share of identical predictions
    # In a comparison of engines, why it has no speed-up.
    unclaimed: Literal["", "same engine", "fallback"] = ""
    # Where one side timed out, the ratio had it taken just the limit. It is never shown.
    at_limit: Speedup | None = None

    @property
    def sweep(self) -> Hashable:
        """A key that is the same for this configuration at any number of rows."""
        return self.dataset, self.config.unsized

    @cached_property
    def sides(self) -> tuple[Result, Result] | None:
        """Before and after, if both are ok."""
        if self.before and self.after and self.before.status == self.after.status == "ok":
            return self.before, self.after
        return None

    @property
    def is_cut(self) -> bool:
        """Whether only the later run's budget keeps it from being compared."""
        return self.statuses[0] == "ok" and not self.loss and bool(self.after and self.after.is_cut)

    @property
    def statuses(self) -> tuple[Status | None, ...]:
        return tuple(side.status if side else None for side in (self.before, self.after))

    @cached_property
    def engines(self) -> tuple[Engine, Engine] | None:
        return (
            (Engine.of(self.before), Engine.of(self.after)) if self.before and self.after else None
        )

    @cached_property
    def total(self) -> Speedup | None:
        """The speed-up of fit, predict and transfer together."""
        fit, predict = (self.claimed(step, transfer=True) for step in STEPS)
        return total(fit, predict) if fit and predict else None

    @property
    def evidence(self) -> Speedup | None:
        """The ratio by which to judge which side is faster."""
        return self.total or self.at_limit

    def swapped(self) -> "Pair":
        """Its times and scores, as if the runs had been given the other way round."""
        speedups = {step: speedup.inverse() for step, speedup in self.speedups.items()}
        limit = self.at_limit and self.at_limit.inverse()
        batches = {size: speedup.inverse() for size, speedup in self.batch_speedups.items()}
        turned = replace(self, before=self.after, after=self.before, speedups=speedups)
        return replace(turned, at_limit=limit, batch_speedups=batches)

    def is_among(self, keys: Collection[ResultKey]) -> bool:
        return any(side.key in keys for side in (self.before, self.after) if side)

    def change(self, metric: str) -> float | None:
        """The score after, less the score before."""
        before, after = (side.mean(metric) for side in self.sides) if self.sides else (None, None)
        return None if before is None or after is None else after - before

    @cached_property
    def gain(self) -> float | None:
        """The change in the ranking metric, signed so that more is better."""
        change = self.change(self.metric)
        return None if change is None else METRICS[self.metric].sign * change

    def claimed(self, step: Step, *, transfer: bool = False) -> Speedup | None:
        """The speed-up that may be shown."""
        if self.unclaimed or step not in self.speedups or not self.sides:
            return None
        moves = [side.transfer_s(step) for side in self.sides] if transfer else []
        return self.speedups[step].plus(*moves) if any(moves) else self.speedups[step]


def at_largest_size(pairs: Iterable[Pair]) -> list[Pair]:
    return list({p.sweep: p for p in sorted(pairs, key=lambda p: p.config.rows)}.values())


def match(
    before: Run, after: Run, names: tuple[str, str], left_out: Collection[ResultKey]
) -> list[Pair]:
    """Every other configuration of either run. Raises InputError if they cannot be compared."""
    partners = match_datasets(before, after)
    refusal = f"cannot compare {names[0]} with {names[1]}"
    for ours, theirs in partners.items():
        if same_data(before, ours, after, theirs) is None:
            old, new = before.datasets[ours], after.datasets[theirs]
            raise InputError(f"{refusal}: they ran on different data ({_mismatch(old, new)})")
    pairs = [
        p for ours in before.datasets for p in _pair_up(before, after, ours, partners.get(ours))
    ]
    for dataset in after.datasets:
        if dataset not in partners.values():
            metric = ranking(after, dataset).metric
            pairs += [Pair(dataset, r.config, metric, None, r) for r in results(after, dataset)]
    pairs = [pair for pair in pairs if not pair.is_among(left_out)]
    models = {pair.config.model for pair in pairs if pair.before and pair.after}
    if not models:
        shared = "configuration" if partners else "data set and target"
        raise InputError(f"{refusal}: they have no {shared} in common")
    if models == {BASELINE}:
        raise InputError(
            f"{refusal}: they have only the dummy in common, which does no work; run both with "
            "the same models, parameters, PCA sizes and rows"
        )
    return pairs


def match_datasets(before: Run, after: Run) -> dict[DatasetKey, DatasetKey]:
    """Each data set's partner: by name or, for a renamed suite, by target and data."""
    partners = {dataset: dataset for dataset in before.datasets if dataset in after.datasets}
    for ours in before.datasets:
        free = [p for p in after.datasets if p.target == ours.target and p not in partners.values()]
        alike = [p for p in free if same_data(before, ours, after, p) is not None]
        if len(before.datasets) == len(after.datasets) == 1:
            alike = free  # so that different data is refused as such
        if ours not in partners and len(alike) == 1:
            partners[ours] = alike[0]
    return partners


def _mismatch(old: DatasetInfo, new: DatasetInfo) -> str:
    was, now = (f"{t.rows:,} rows of {t.source}" for t in (old, new))
    if was != now:
        return f"{was} against {now}"
    if old.task != new.task:
        return f"{old.task} against {new.task}"
    return f"both have {was}, but the values or the columns in use differ"


def _pair_up(
    before: Run, after: Run, ours: DatasetKey, theirs: DatasetKey | None
) -> Iterator[Pair]:
    counts = set(after.experiment(theirs).threads if theirs else ())
    by_threads = not counts.isdisjoint(before.experiment(ours).threads)
    metric, old = ranking(before, ours).metric, _stages(before, ours, by_threads=by_threads)
    new = _stages(after, theirs, by_threads=by_threads) if theirs else {}
    losses = _losses(before, after, ours, theirs) if theirs else {}
    splitting = _splitting(before.experiment(ours))
    later = _splitting(after.experiment(theirs)) if theirs else (None, None)
    same_kind = splitting[0] == later[0]
    is_raced = theirs and after.experiment(theirs).select.race
    entered = {key[0] for key in new} if is_raced else set()

    def may_stop_early(key: Any) -> bool:
        """A race decides for itself how far each configuration of its models goes."""
        return key[0] in entered

    for key in old | new:
        if not (stages := old.get(key, {}).keys() & new.get(key, {}).keys()):
            was, now = (side[key][max(side[key])] if key in side else None for side in (old, new))
            is_lost = was and was.status == "ok" and not may_stop_early(key)
            loss = Loss("missing") if is_lost else None
            yield Pair(ours, next(r for r in (was, now) if r).config, metric, was, now, loss=loss)
            continue
        # Runs may promote different configurations, so take the last stage that both reached.
        was, now = old[key][max(stages)], new[key][max(stages)]
        shared = {c.fold for c in was.cases} & {c.fold for c in now.cases} if same_kind else set()
        loss = losses.get(now.config.key)
        if was.status == "ok" and not loss and not now.is_cut:
            if now.status != "ok":
                loss = Loss(now.status, now)
            elif splitting == later and len(shared) < len(was.cases) and not may_stop_early(key):
                loss = Loss("fewer splits", splits=(len(was.cases) - len(shared), len(was.cases)))
            elif was.scores(metric) and not now.scores(metric):
                loss = Loss("no score")
        if shared and was.status == now.status == "ok":
            was, now = (Result(tuple(c for c in r.cases if c.fold in shared)) for r in (was, now))
        yield Pair(ours, was.config, metric, was, now, bool(shared), loss)


def _stages(run: Run, dataset: DatasetKey, *, by_threads: bool) -> dict[Any, dict[int, Result]]:
    """Runs with no thread count in common are compared at the count that each was ranked at."""
    found = first_search(run, dataset)
    if by_threads:
        configs = grouped([*found, *other_thread_counts(run, dataset)], lambda r: r.config.key)
    else:
        configs = grouped(found, lambda r: structs.replace(r.config, threads=0).key)
    return {key: {result.stage: result for result in same} for key, same in configs.items()}


def _losses(before: Run, after: Run, ours: DatasetKey, theirs: DatasetKey) -> dict[Hashable, Loss]:
    """Cases of any phase that passed before and ended otherwise now, by Config.key."""
    return {
        case.config.key: Loss(case.status, Result((case,)))
        for case in after.cases(theirs)
        if case.status != "ok"
        and not case.is_cut
        and (was := before.case(ours, case.config, case.fold))
        and was.status == "ok"
    }


def _splitting(experiment: Experiment) -> tuple[object, object]:
    """Keys of its kind of split and of its seeds. With equal kinds, equal folds hold equal rows."""
    kind = experiment.splitter().scheme, experiment.splitter(final=True).scheme
    return kind, (experiment.seeds(0), experiment.select.stages, experiment.holdout_seeds[0])
