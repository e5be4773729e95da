"""The order of an experiment's cases, where later ones depend on the results of earlier ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil
from typing import TypeAlias

from msgspec.structs import replace

from bench.analysis.choice import choose
from bench.prepare.splits import search_folds
from bench.runs import summary
from bench.runs.records import Config, Fold
from bench.runs.run import Run
from bench.runs.summary import BASELINE
from bench.sweep.subjects import Subject

Round: TypeAlias = list[tuple[Config, Fold]]


def rounds(subject: Subject, run: Run) -> Iterator[Round]:
    """Each round must be in `run` before the next is asked for."""
    experiment, holdouts = subject.experiment, summary.holdout_seeds(run, subject.problem)
    for rows in subject.sizes:
        folds = [fold for holdout in holdouts for fold in search_folds(experiment, holdout, 0)]
        yield [(config, fold) for config in subject.configs(rows) for fold in folds]
    for stage in range(1, len(experiment.select.stages) + 1):
        yield [
            (config, fold)
            for holdout in holdouts
            for config in _survivors(subject, run, holdout, stage)
            for fold in search_folds(experiment, holdout, stage)
        ]
    yield [*_finals(subject, run), *_curves(subject, holdouts[0]), *_details(subject, run)]


def _survivors(subject: Subject, run: Run, holdout: int | None, stage: int) -> list[Config]:
    searched = summary.phase_results(run, subject.problem, "search", holdout)
    families: dict[str, list[Config]] = defaultdict(list)
    earlier = (r for r in searched if r.stage == stage - 1 and r.config.rows == subject.sizes[-1])
    # By the mean alone: the first few seeds say little about the deviation.
    for result in summary.Ranking(summary.ranking(run, subject.problem).metric).order(earlier):
        families[result.config.model].append(result.config)
    keep = subject.experiment.select.stages[stage - 1].keep
    return [c for family in families.values() for c in family[: ceil(keep * len(family) - 1e-9)]]


def _finals(subject: Subject, run: Run) -> Round:
    finals: Round = []
    for holdout in summary.holdout_seeds(run, subject.problem):
        if holdout is not None and (winner := summary.winner(run, subject.problem, holdout)):
            rows = winner.config.rows
            baseline = next(c for c in subject.configs(rows) if c.model == BASELINE)
            fold = Fold(phase="final", holdout=holdout, seed=holdout)
            finals += [(winner.config, fold), (baseline, fold)]
    return finals


def _curves(subject: Subject, holdout: int | None) -> Round:
    return [
        (config, replace(fold, phase="curve", train_share=share))
        for grid in subject.experiment.models
        for share in grid.learning_curve
        for config in subject.configs(subject.sizes[-1], [grid])
        for fold in search_folds(subject.experiment, holdout, 0)
    ]


def _details(subject: Subject, run: Run) -> Round:
    choice = choose(run, subject.problem) if subject.experiment.diagnostics else None
    if choice is None:
        return []
    leaders: Sequence[summary.Result] = [choice.best, choice.recommended]
    if "tree" in subject.experiment.plots:
        leaders = [*leaders, *[r for r in choice.ranked if r.config.model == "tree"][:1]]
    fold = _detail_fold(subject, run)
    return [(result.config, fold) for result in leaders]


def _detail_fold(subject: Subject, run: Run) -> Fold:
    holdout = summary.holdout_seeds(run, subject.problem)[0]
    return replace(search_folds(subject.experiment, holdout, 0)[0], phase="detail")
