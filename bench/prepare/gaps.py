"""Filling the gaps of categories: with the mode, overall or of the row's Gaussian cluster."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from backends import catalogue
from backends.interface import Shape
from backends.registry import EngineSource
from bench.prepare.encoding import filled, kinds, learn_scaling, means
from bench.runs.records import Timed
from bench.suite.schema import Experiment
from bench.timing.step import Step


@dataclass(frozen=True)
class Filled:
    train: pd.DataFrame
    test: pd.DataFrame
    mixtures: Timed | None = None
    bic: tuple[float, ...] = ()


def fill_categories(
    train: pd.DataFrame,
    test: pd.DataFrame,
    experiment: Experiment,
    engines: Sequence[EngineSource],
    seed: int,
) -> Filled:
    numbers, categories, _ = kinds(train)
    if experiment.missing not in ("impute", "mixture"):
        return Filled(train, test)
    gappy = [name for name in categories if train[name].hasnans or test[name].hasnans]
    clusters = [np.zeros(len(part), np.intp) for part in (train, test)]
    timed, bic = None, tuple[float, ...]()
    if experiment.missing == "mixture" and numbers and gappy:
        parts = [part[numbers].to_numpy() for part in (train, test)]
        clusters, timed, bic = _cluster(parts, experiment.mixture_components, engines, seed)
    frames = [train.copy(deep=False), test.copy(deep=False)]
    for name in gappy:
        modes = _modes(train[name], clusters[0], experiment.mixture_components)
        for frame, cluster in zip(frames, clusters, strict=True):
            column = frame[name]
            guesses = pd.Categorical.from_codes(modes[cluster], dtype=train[name].dtype)
            levels = column.cat.categories.union(guesses.categories)
            guessed = pd.Series(guesses.set_categories(levels), column.index)
            frame[name] = column.cat.set_categories(levels).fillna(guessed)
    return Filled(frames[0], frames[1], timed, bic)


def _modes(column: pd.Series, clusters: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """Each cluster's commonest code. One with no known value takes the overall mode."""
    codes = column.cat.codes.to_numpy()
    if (codes < 0).all():
        return np.full(count, -1)
    tally = np.zeros((count, len(column.cat.categories)), np.intp)
    np.add.at(tally, (clusters[codes >= 0], codes[codes >= 0]), 1)
    return np.where(tally.any(axis=1), tally.argmax(axis=1), tally.sum(axis=0).argmax())


def _cluster(
    parts: list[NDArray[np.float64]], most: int, engines: Sequence[EngineSource], seed: int
) -> tuple[list[NDArray[np.intp]], Timed, tuple[float, ...]]:
    """Cluster the training rows, which come first, with the mixture of lowest BIC."""
    fill = means(parts[0])
    scaling = learn_scaling(filled(parts[0], fill), "standard")
    parts = [(filled(part, fill) - scaling.shift) / scaling.spread for part in parts]
    step = Step(engines, "gaussian_mixture", {"n_components": 2}, parts[0], seed)

    def search(sizes: range, train: Any, *others: Any) -> list[Any]:
        mixtures = [step.estimator(n_components=size).fit(train) for size in sizes]
        bic = [float(mixture.bic(train)) for mixture in mixtures]
        best = mixtures[int(np.argmin(bic))]
        return [np.array(bic), *(best.predict(part) for part in (train, *others))]

    sizes = range(1, min(most, len(parts[0])) + 1)
    step.estimator()  # loads its libraries, outside the clock and before their threads are limited
    # Thousands of small products: threads only wait for each other, at length on a busy machine.
    threaded = catalogue.entry("gaussian_mixture").uses_threads(Shape(*parts[0].shape))
    quiet = warnings.catch_warnings(action="ignore")  # a poor mixture shows in its BIC
    with quiet, threadpool_limits(None if threaded else 1):
        step.warm_up(lambda *few: search(sizes[:2], *few), *parts)
        (bic, *clusters), timed = step.time(lambda *moved: search(sizes, *moved), *parts)
    return [part.astype(np.intp) for part in clusters], timed, tuple(bic.tolist())
