"""The search strategy: which cases to run next, given the results so far."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil
from typing import TypeAlias

from msgspec.structs import replace

from backends.models import BASELINE, MODELS
from bench.dataset.folds import search_folds
from bench.records.run import Run
from bench.records.schema import Config, Fold
from bench.runner.datasets import Dataset
from bench.stats import summary
from bench.stats.choice import choose

Stage: TypeAlias = list[tuple[Config, Fold]]


def stages(dataset: Dataset, run: Run) -> Iterator[Stage]:
    """Each stage must be in `run` before the next is asked for."""
    experiment = dataset.experiment
    holdouts = experiment.holdout_seeds
    for rows in dataset.sizes:
        folds = [fold for holdout in holdouts for fold in search_folds(experiment, holdout, 0)]
        yield [(config, fold) for config in dataset.configs(rows) for fold in folds]
    for stage in range(1, len(experiment.select.stages) + 1):
        yield [
            (config, fold)
            for holdout in holdouts
            for config in _survivors(dataset, run, holdout, stage)
            for fold in search_folds(experiment, holdout, stage)
        ]
    first_folds = search_folds(experiment, holdouts[0], 0)
    diagnostics = [
        (c, replace(first_folds[0], phase="diagnostics")) for c in _top_models(dataset, run)
    ]
    yield [*_finals(dataset, run), *_learning_curves(dataset, first_folds), *diagnostics]


def _survivors(dataset: Dataset, run: Run, holdout: int | None, stage: int) -> list[Config]:
    searched = summary.phase_results(run, dataset.key, "search", holdout)
    families: dict[str, list[Config]] = defaultdict(list)
    earlier = (r for r in searched if r.stage == stage - 1 and r.config.rows == dataset.sizes[-1])
    # By the mean alone: the first few seeds say little about the deviation.
    for result in summary.Ranking(summary.ranking(run, dataset.key).metric).order(earlier):
        families[result.config.model].append(result.config)
    keep = dataset.experiment.select.stages[stage - 1].keep
    return [c for family in families.values() for c in family[: ceil(keep * len(family) - 1e-9)]]


def _finals(dataset: Dataset, run: Run) -> Stage:
    finals: Stage = []
    for holdout in dataset.experiment.holdout_seeds:
        if holdout is not None and (winner := summary.winner(run, dataset.key, holdout)):
            baseline = next(c for c in dataset.configs(winner.config.rows) if c.model == BASELINE)
            fold = Fold(phase="final", holdout=holdout, seed=holdout)
            finals += [(winner.config, fold), (baseline, fold)]
    return finals


def _learning_curves(dataset: Dataset, folds: list[Fold]) -> Stage:
    return [
        (config, replace(fold, phase="curve", train_share=share))
        for grid in dataset.experiment.models
        for share in grid.learning_curve
        for config in dataset.configs(dataset.sizes[-1], [grid])
        for fold in folds
    ]


def _top_models(dataset: Dataset, run: Run) -> list[Config]:
    """Those that get diagnostics."""
    choice = choose(run, dataset.key) if dataset.experiment.diagnostics else None
    if choice is None:
        return []
    top = [choice.best.config, choice.recommended.config]
    if "tree" in dataset.experiment.plots:
        trees = {name for name, model in MODELS.items() if model.has_tree}
        top += [result.config for result in choice.ranked if result.config.model in trees][:1]
    return top
