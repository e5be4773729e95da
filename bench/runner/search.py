"""The search strategy: which cases to run next, given the results so far."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import Self

from msgspec.structs import replace

from backends.models import BASELINE, MODELS
from bench.dataset.folds import search_folds
from bench.records.run import Run
from bench.records.schema import Config, Fold
from bench.runner.datasets import Dataset
from bench.stats import summary
from bench.stats.choice import choose


@dataclass(frozen=True)
class Stage:
    cases: Iterable[tuple[Config, Fold]] = ()
    count: int = 0  # at most; a large grid's cases are made only as they are wanted

    @classmethod
    def of(cls, cases: Iterable[tuple[Config, Fold]]) -> Self:
        listed = list(cases)
        return cls(listed, len(listed))


def stages(dataset: Dataset, run: Run) -> Iterator[Stage]:
    """Each stage must be in `run` before the next is asked for."""
    experiment = dataset.experiment
    holdouts = experiment.holdout_seeds
    for rows in dataset.sizes:
        folds = [fold for holdout in holdouts for fold in search_folds(experiment, holdout, 0)]
        yield Stage(_on_each(folds, dataset.configs(rows)), dataset.config_count * len(folds))
    for stage in range(1, len(experiment.select.stages) + 1):
        yield Stage.of(
            (config, fold)
            for holdout in holdouts
            for config in _survivors(dataset, run, holdout, stage)
            for fold in search_folds(experiment, holdout, stage)
        )
    yield Stage.of(_follow_ups(dataset, run))


def _on_each(folds: list[Fold], configs: Iterable[Config]) -> Iterator[tuple[Config, Fold]]:
    return ((config, fold) for config in configs for fold in folds)


def _survivors(dataset: Dataset, run: Run, holdout: int | None, stage: int) -> list[Config]:
    searched = summary.phase_results(run, dataset.key, "search", holdout)
    earlier = (r for r in searched if r.stage == stage - 1 and r.config.rows == dataset.sizes[-1])
    # By the mean alone: the first few seeds say little about the deviation.
    ranked = summary.Ranking(summary.ranking(run, dataset.key).metric).order(earlier)
    families, keep = summary.by_model(ranked), dataset.experiment.select.stages[stage - 1].keep
    return [r.config for same in families.values() for r in same[: ceil(keep * len(same) - 1e-9)]]


def _follow_ups(dataset: Dataset, run: Run) -> Iterator[tuple[Config, Fold]]:
    """The cases after the search: final hold-outs, learning curves and diagnostics."""
    experiment = dataset.experiment
    for holdout in experiment.holdout_seeds:
        if holdout is not None and (winner := summary.winner(run, dataset.key, holdout)):
            baseline = next(c for c in dataset.configs(winner.config.rows) if c.model == BASELINE)
            final = Fold(phase="final", holdout=holdout, seed=holdout)
            yield from ((winner.config, final), (baseline, final))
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
