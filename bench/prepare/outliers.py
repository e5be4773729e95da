"""Rows that DBSCAN puts in no cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backends.registry import EngineSource
from bench.measure.step import Step
from bench.prepare.encoding import filled, learn_scaling, means
from bench.runs.records import OutlierSearch
from bench.suite.schema import Outliers

CURVE_POINTS = 150


@dataclass(frozen=True)
class OutlierJob:
    settings: Outliers
    engines: Sequence[EngineSource]


def find_outliers(
    numbers: NDArray[np.float64], job: OutlierJob, threads: int
) -> Iterator[tuple[NDArray[np.bool_], OutlierSearch]]:
    values = filled(numbers, means(numbers))
    scaling = learn_scaling(values, "standard")
    # Distinct rows with weights give the same clusters, in a tenth of the memory on Adult.
    points, which, weights = np.unique(
        (values - scaling.shift) / scaling.spread, axis=0, return_inverse=True, return_counts=True
    )
    which, min_samples = which.ravel(), job.settings.min_samples
    distances = np.sort(_core_distances(points, weights, min_samples, job.engines)[which])
    elbow = _elbow(distances)
    eps = max(elbow, 1e-9) if job.settings.eps == "auto" else job.settings.eps
    step = Step(job.engines, "dbscan", {"eps": eps, "min_samples": min_samples}, points)

    def cluster(x: Any, weight: Any) -> Any:
        return step.estimator().fit_predict(x, sample_weight=weight)

    step.warm_up(cluster, points, weights.astype(float))
    moved, timed = step.time(cluster, points, weights.astype(float))
    labels = step.engine.to_host(moved)[which]
    # Dense at the end, where the curve bends.
    ranks = np.unique(len(distances) - np.geomspace(1, len(distances), CURVE_POINTS).astype(int))
    search = OutlierSearch(
        timed=timed,
        eps=eps,
        elbow=elbow,
        min_samples=min_samples,
        clusters=int(labels.max()) + 1,
        outliers=int((labels < 0).sum()),
        distances=tuple(distances[ranks].tolist()),
        ranks=tuple(ranks.tolist()),
    )
    yield labels < 0, search


def _core_distances(
    points: NDArray[Any], weights: NDArray[Any], count: int, engines: Sequence[EngineSource]
) -> NDArray[np.float64]:
    """How far each point must reach to hold `count` rows, itself and its copies included."""
    step = Step(engines, "neighbours", {"n_neighbors": min(count, len(points))}, points)
    x = step.engine.to_device(points)
    distances, neighbours = map(step.engine.to_host, step.estimator().fit(x).kneighbors(x))
    short = (weights[neighbours].cumsum(axis=1) < count).sum(axis=1)
    return distances[np.arange(len(points)), np.minimum(short, distances.shape[1] - 1)]


def _elbow(rising: NDArray[np.float64]) -> float:
    """The value furthest below the straight line from the first to the last."""
    return float(rising[np.argmax(np.linspace(rising[0], rising[-1], len(rising)) - rising)])
