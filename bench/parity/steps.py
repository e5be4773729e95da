"""A preprocessing step on a GPU engine against the same on the CPU."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from backends.engines import REFERENCE, EngineSpec, UnsupportedError, load_engine
from bench.measure.step import Step
from bench.parity.check import MIN_AGREEMENT, Check, Verdict, agreement
from bench.parity.sample import sample
from bench.preprocess.encoding import Encoder

# In standard deviations. cuML searches for neighbours in float32.
SAME_NUMBER = 1e-3
CLUSTERS = 3


def check_step(spec: EngineSpec, check: Check) -> Verdict:
    try:
        found = _RESULTS[check.name](replace(spec, failures={}), check)
    except UnsupportedError:
        return Verdict("unsupported")
    expected = _RESULTS[check.name](REFERENCE, check)
    share = agreement(found, expected, SAME_NUMBER)
    outcome = Verdict("agrees" if share >= MIN_AGREEMENT else "disagrees")
    return replace(outcome, finding=f"{share:.1%} the same values")


def _points() -> NDArray[np.float64]:
    """Clusters so far apart that a mixture finds them from any start, with a few strays."""
    random = np.random.default_rng(0)
    centres = 30 * np.eye(CLUSTERS, 4) * [1, 2, 3, 1]
    return centres[np.arange(1200) % CLUSTERS] + random.standard_normal((1200, 4)) * [1, 1, 1, 2]


def _run(
    spec: EngineSpec, name: str, params: Mapping[str, Any], x: Any, action: Callable[..., Any]
) -> NDArray[Any]:
    step = Step([spec], name, params, x)
    return step.time(lambda moved: [action(step.estimator(), moved)], x)[0][0]


def _pca(spec: EngineSpec, check: Check) -> NDArray[Any]:
    x = sparse.csr_matrix(_points()) if check.sparse else _points()
    return _run(spec, "pca", {"n_components": 3}, x, lambda pca, x: pca.fit(x).transform(x))


def _dbscan(spec: EngineSpec, _: Check) -> NDArray[Any]:
    params = {"eps": 1.0, "min_samples": 5}
    labels = _run(spec, "dbscan", params, _points(), lambda model, x: model.fit_predict(x))
    return labels < 0  # clusters may be numbered, and share their borders, in other ways


def _neighbours(spec: EngineSpec, _: Check) -> NDArray[Any]:
    def distances(model: Any, x: Any) -> Any:
        return model.fit(x).kneighbors(x)[0]

    # Not each point's distance to itself, which a square root of rounding error can spoil.
    return _run(spec, "neighbours", {"n_neighbors": 5}, _points(), distances)[:, 1:]


def _mixture(spec: EngineSpec, _: Check) -> NDArray[Any]:
    def bic(model: Any, x: Any) -> Any:
        sizes = range(1, CLUSTERS + 1, CLUSTERS - 1)
        return np.array([float(model.set_params(n_components=n).fit(x).bic(x)) for n in sizes])

    return _run(spec, "gaussian_mixture", {"n_components": CLUSTERS}, _points(), bic)


def _encoding(spec: EngineSpec, _: Check) -> NDArray[Any]:
    engine = load_engine(spec)
    if engine.backend == "gpu" and engine.frames is pd:
        raise UnsupportedError
    experiment, table = sample("two classes")
    return Encoder(experiment.preprocessing(), spec).fit_transform(table.features)


_RESULTS: Mapping[str, Callable[[EngineSpec, Check], NDArray[Any]]] = {
    "pca": _pca,
    "dbscan": _dbscan,
    "neighbours": _neighbours,
    "gaussian_mixture": _mixture,
    "encoding": _encoding,
}
