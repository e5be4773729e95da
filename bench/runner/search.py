"""The search strategy: which cases to run next, given the results so far."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, product, zip_longest
from math import ceil
from operator import mul

from msgspec.structs import replace

from backends.models import BASELINE, MODELS
from bench.dataset.folds import check_folds, search_folds
from bench.records.run import Run
from bench.records.schema import Config, Fold
from bench.runner.budget import Budget
from bench.runner.costs import Costs
from bench.runner.datasets import Dataset
from bench.runner.follow_ups import latency_cases
from bench.runner.race import Race
from bench.runner.stage import Stage
from bench.stats import summary
from bench.stats.choice import choose

# Of the time left, where the winner has yet to be scored on a final hold-out.
SEARCH_SHARE = 0.85
SHARE_BEFORE_LATENCY = 0.7
# Of a race's time, for each further thread count: only each model's best is timed again.
RACE_RETIMING = 1 / 3


def search_budget(datasets: Sequence[Dataset], budget: Budget) -> Budget:
    """For all the stages together, so that each cannot take a share of what the last one left."""
    experiments = [dataset.experiment for dataset in datasets]
    retiming = max(map(_retiming, datasets))
    share = SEARCH_SHARE if retiming or any(e.select.holdout for e in experiments) else 1
    share = SHARE_BEFORE_LATENCY if any(e.batch_sizes for e in experiments) else share
    return budget.part(share / (1 + retiming)) if share < 1 else budget


def _retiming(dataset: Dataset) -> float:
    """The work at the other thread counts that fit the machine, as a multiple of the search's."""
    counts = {count for count in dataset.experiment.threads if count < dataset.threads}
    return len(counts) * (RACE_RETIMING if dataset.experiment.select.race else 1)


def stages(dataset: Dataset, run: Run, costs: Costs, budget: Budget, among: int) -> Iterator[Stage]:
    """Each must be in `run` before the next is asked for. `among` data sets share the budget."""
    if not dataset.experiment.select.race:
        yield from _sweep(dataset, run)
        return
    holdouts = dataset.experiment.holdout_seeds
    for done, holdout in enumerate(holdouts):
        own = budget.part(1 / (len(holdouts) - done))
        race = Race(dataset, run, holdout, costs, lambda own=own: own.left_s / among)  # type: ignore[misc]
        yield from race.stages()


def last_stages(
    dataset: Dataset, run: Run, costs: Costs, budget: Budget, among: int
) -> Iterator[Stage]:
    """Once the search is over. Final hold-outs go alone, so as to wait for no other's data."""
    yield Stage.of(_finals(dataset, run), in_order=True)
    wanted, left_s = list(_follow_ups(dataset, run)), budget.left_s / among
    cut = [each for each in wanted if _is_too_long(dataset, *each, costs, left_s)]
    yield Stage.of((each for each in wanted if each not in cut), in_order=True, cut=cut)
    share = SHARE_BEFORE_LATENCY if dataset.experiment.batch_sizes else 1
    yield Stage.of(_other_thread_counts(dataset, run), share=share)
    yield Stage.of(latency_cases(dataset, run), in_order=True)


def _is_too_long(dataset: Dataset, config: Config, fold: Fold, costs: Costs, left_s: float) -> bool:
    """Diagnostics are not worth starting on the chance that they will fit."""
    return fold.phase == "diagnostics" and costs.seconds(dataset, config) > left_s


def _sweep(dataset: Dataset, run: Run) -> Iterator[Stage]:
    """The whole grid at each size, then the survivors of each stage."""
    experiment, holdouts = dataset.experiment, dataset.experiment.holdout_seeds
    # The work of each step, in rows times splits.
    kept = accumulate((stage.keep for stage in experiment.select.stages), mul)
    work: list[float] = [rows * experiment.fold_count(0) for rows in dataset.sizes]
    work += [part * dataset.sizes[-1] * experiment.fold_count(n) for n, part in enumerate(kept, 1)]
    later = (sum(work[n + 1 :]) / each for n, each in enumerate(work))
    for rows in dataset.sizes:
        folds = [fold for holdout in holdouts for fold in search_folds(experiment, holdout, 0)]
        cases = _on_each(folds, _in_turns(dataset, rows))
        yield Stage(cases, dataset.config_count * len(folds), next(later))
    for stage in range(1, len(experiment.select.stages) + 1):
        cases = (
            (config, fold)
            for holdout in holdouts
            for config in _survivors(dataset, run, holdout, stage)
            for fold in search_folds(experiment, holdout, stage)
        )
        yield Stage.of(cases, later=next(later))


def _in_turns(dataset: Dataset, rows: int) -> Iterator[Config]:
    """One of each model in turn: a large grid is planned in parts, and the first must have all."""
    models = summary.grouped(dataset.grids, lambda grid: grid.title).values()
    turns = zip_longest(*(dataset.configs(rows, grids) for grids in models))
    return (config for turn in turns for config in turn if config is not None)


def _on_each(folds: list[Fold], configs: Iterable[Config]) -> Iterator[tuple[Config, Fold]]:
    return ((config, fold) for config in configs for fold in folds)


def _survivors(dataset: Dataset, run: Run, holdout: int | None, stage: int) -> list[Config]:
    searched = summary.phase_results(run, dataset.key, "search", holdout)
    earlier = (r for r in searched if r.stage == stage - 1 and r.config.rows == dataset.sizes[-1])
    # By the mean alone: the first few seeds say little about the deviation.
    ranked = summary.Ranking(summary.ranking(run, dataset.key).metric).order(earlier)
    families, keep = summary.by_model(ranked), dataset.experiment.select.stages[stage - 1].keep
    return [r.config for same in families.values() for r in same[: ceil(keep * len(same) - 1e-9)]]


def _other_thread_counts(dataset: Dataset, run: Run) -> Iterator[tuple[Config, Fold]]:
    """Each configuration on the splits of its last stage. Of a race, only each model's best."""
    if not (counts := sorted(set(dataset.experiment.threads) - {dataset.threads})):
        return
    found = [r for r in summary.rivals(run, dataset.key) if r.status in ("ok", "skipped")]
    if dataset.experiment.select.race:
        ranked = summary.ranking(run, dataset.key).order(found)
        families = summary.by_model(sorted(ranked, key=lambda r: -r.config.rows))
        found = [same[0] for same in families.values()]
    for result in (r for r in found if not (r.is_baseline or r.is_cut)):
        configs = (replace(result.config, threads=count) for count in counts)
        yield from product(configs, [case.fold for case in result.cases])


def _finals(dataset: Dataset, run: Run) -> Iterator[tuple[Config, Fold]]:
    for holdout in dataset.experiment.holdout_seeds:
        if holdout is not None and (winner := summary.winner(run, dataset.key, holdout)):
            baseline = next(c for c in dataset.configs(winner.config.rows) if c.model == BASELINE)
            final = Fold(phase="final", holdout=holdout, seed=holdout)
            yield from ((winner.config, final), (baseline, final))


def _follow_ups(dataset: Dataset, run: Run) -> Iterator[tuple[Config, Fold]]:
    """Other kinds of split, learning curves, diagnostics."""
    experiment = dataset.experiment
    if winner := summary.winner(run, dataset.key, experiment.holdout_seeds[0]):
        checks = sorted(check_folds(experiment), key=lambda fold: fold.index)
        yield from product([winner.config], checks)
    folds = search_folds(experiment, experiment.holdout_seeds[0], 0)
    for grid in experiment.models:
        for share in grid.learning_curve:
            points = [replace(fold, phase="curve", train_share=share) for fold in folds]
            yield from product(dataset.configs(dataset.sizes[-1], [grid]), points)
    for config in _top_models(dataset, run):
        yield config, replace(folds[0], phase="diagnostics")


def _top_models(dataset: Dataset, run: Run) -> list[Config]:
    """Those that get diagnostics."""
    choice = choose(run, dataset.key) if dataset.experiment.diagnostics else None
    if choice is None:
        return []
    top = [choice.best.config, choice.recommended.config]
    if "tree" in dataset.experiment.plots:
        grids = (grid for grid in dataset.grids if grid.name in MODELS)
        trees = {grid.title for grid in grids if MODELS[grid.name].has_tree}
        top += [result.config for result in choice.ranked if result.config.model in trees][:1]
    return top
