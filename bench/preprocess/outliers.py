"""Rows that DBSCAN puts in no cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_UP, Context
from math import inf
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from backends.engines import EngineSpec
from bench.measure.clock import Clock
from bench.measure.step import Step, step_deadline
from bench.preprocess.columns import NumberScaler
from bench.records.schema import OutlierSearch, Timed
from bench.suite.schema import Outliers

CURVE_POINTS = 150
# scikit-learn's DBSCAN stores every pair of neighbours: this many take about 500 MB.
MAX_STORED_PAIRS = 60_000_000
PROBES = 256  # points whose neighbours are counted to estimate the pairs


@dataclass(frozen=True)
class OutlierJob:
    settings: Outliers
    engines: Sequence[EngineSpec]
    timeout_s: float = inf


def find_outliers(numbers: NDArray[np.float64], job: OutlierJob, threads: int) -> Iterator[object]:
    """The task: reports which rows are outliers among the standardised numbers, and the record."""
    yield step_deadline(job.engines, job.timeout_s)
    values = NumberScaler.fit(numbers, "standard").transform(numbers)
    # Distinct rows with weights give the same clusters, in a tenth of the memory on Adult.
    points, which, weights = np.unique(values, axis=0, return_inverse=True, return_counts=True)
    which, min_samples = which.ravel(), job.settings.min_samples
    nearest = min(min_samples, len(points))
    neighbours = Step(job.engines, "neighbours", {"n_neighbors": nearest}, points)
    reach = _core_distances(neighbours, points, weights, min_samples)
    distances = np.sort(reach[which])
    elbow = _elbow(distances)
    eps = elbow if job.settings.eps == "auto" else job.settings.eps
    params = {"eps": eps, "min_samples": min_samples}
    step = Step(job.engines, "dbscan", params, points, threads=threads)

    def cluster(x: Any, weight: Any) -> list[Any]:
        return [step.estimator().fit_predict(x, sample_weight=weight)]

    if step.engine.backend == "cpu" and _pairs(points, eps) > MAX_STORED_PAIRS:
        labels, seconds = Clock(step.engine.synchronise).time(_flood, points, reach <= eps, eps)
        timed = Timed(engine="scipy", seconds=seconds)
    else:
        step.warm_up(cluster, points, weights.astype(float))
        (labels,), timed = step.time(cluster, points, weights.astype(float))
    labels = labels[which]
    # Dense at the end, where the curve bends.
    ranks = np.unique(len(distances) - np.geomspace(1, len(distances), CURVE_POINTS).astype(int))
    note = "; ".join(filter(None, dict.fromkeys([neighbours.note, step.note])))
    search = OutlierSearch(
        timed=replace(timed, note=note),
        eps=eps,
        elbow=elbow,
        min_samples=min_samples,
        clusters=int(labels.max()) + 1,
        outliers=int((labels < 0).sum()),
        distances=tuple(distances[ranks].tolist()),
        ranks=tuple(ranks.tolist()),
    )
    yield labels < 0, search


def _pairs(points: NDArray[Any], eps: float) -> float:
    """About how many pairs of points lie within eps."""
    from scipy.spatial import KDTree

    probes = points[:: max(len(points) // PROBES, 1)]
    return KDTree(points).query_ball_point(probes, eps, return_length=True).mean() * len(points)


def _flood(points: NDArray[Any], is_core: NDArray[np.bool_], eps: float) -> NDArray[np.intp]:
    """DBSCAN's labels with no pair stored: a cluster grows from the core points it last reached."""
    from scipy.spatial import KDTree

    labels, cluster = np.full(len(points), -1), 0
    waiting = np.arange(len(points))
    while len(front := waiting[is_core[waiting]][:1]):
        while len(front):
            tree = KDTree(points[front])
            near = tree.query(points[waiting], distance_upper_bound=2 * eps)[0] <= eps
            reached, waiting = waiting[near], waiting[~near]
            labels[reached] = cluster
            front = reached[is_core[reached]]
        cluster += 1
    return labels


def _core_distances(
    step: Step, points: NDArray[Any], weights: NDArray[Any], count: int
) -> NDArray[np.float64]:
    """How far each point must reach to hold `count` rows, itself and its copies included."""
    x = step.engine.to_device(points)
    distances, neighbours = map(step.engine.to_host, step.estimator().fit(x).kneighbors(x))
    short = (weights[neighbours].cumsum(axis=1) < count).sum(axis=1)
    reach = distances[np.arange(len(points)), np.minimum(short, distances.shape[1] - 1)]
    return reach.astype(np.float64)


def _elbow(rising: NDArray[np.floating]) -> float:
    """The value furthest below the straight line from the first to the last; never zero.

    It is rounded up to the four digits that a report shows, so that a suite can repeat it and no
    engine's rounding decides the point that lies exactly there.
    """
    line = np.linspace(float(rising[0]), float(rising[-1]), len(rising))
    value = float(rising[np.argmax(line - rising)])
    return float(Context(prec=4, rounding=ROUND_UP).create_decimal(value + 1e-9))
