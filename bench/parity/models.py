"""A model on a GPU engine against the same on scikit-learn, each through a run's own code."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from numpy.typing import NDArray
from scipy import sparse

from backends import catalogue, registry
from backends.registry import EngineSource
from bench.execute.tasks import Failure, Keep
from bench.measure.fit import FitJob, run_fit
from bench.measure.trial import Offer
from bench.parity.check import MIN_AGREEMENT, Check, TargetKind, Verdict, agreement
from bench.parity.sample import ROWS, sample
from bench.prepare.inputs import Inputs, PrepareJob, prepare_fold
from bench.runs.files import StoredArray
from bench.runs.records import Case, Config, Fold
from bench.suite.schema import Scale

CPU = registry.SOURCES[registry.CPU]
PCA_SIZE = 5
# A predicted number is the same within this share of the predictions' standard deviation.
SAME_NUMBER = 0.02
# These bin their columns or draw their own random numbers, so only their scores can match. The
# settings keep them quick and steady. Two sizes test growing one from the other.
RANDOMISED: Mapping[str, list[dict[str, Any]]] = {
    "tree": [{"max_depth": 4, "min_samples_leaf": 10}],
    "random_forest": [{"n_estimators": n, "max_depth": 6} for n in (10, 20)],
    "gradient_boosting": [{"n_estimators": n, "learning_rate": 0.3} for n in (5, 10)],
    "mlp": [{"hidden_layer_sizes": [32], "learning_rate_init": 0.01, "max_iter": 30}],
}
# Above the most that scikit-learn's own score moves between seeds on this sample.
MAX_SCORE_GAP = {"accuracy": 0.03, "r2": 0.05}
_OTHER_SETTINGS: Mapping[str, list[dict[str, Any]]] = {
    "logistic": [{"max_iter": 1000}],
    "lasso": [{"alpha": 0.01}],  # the default leaves no coefficient to compare
}


def check_model(source: EngineSource, check: Check) -> Verdict:
    """On one-hot columns and on principal components, since an engine may take only one kind."""
    assert check.target
    scale: Scale = "max" if catalogue.entry(check.name).needs_non_negative else "standard"
    inputs = _inputs(check.target, scale, check.dtype, check.sparse)
    settings = RANDOMISED.get(check.name) or _OTHER_SETTINGS.get(check.name, [{}])
    metric = "r2" if check.target == "regression" else "accuracy"
    shares, gaps = [], []
    for pca in (None, PCA_SIZE):
        configs = [
            Config(model=check.name, params=params, pca=pca, scale=scale, rows=ROWS)
            for params in settings
        ]
        if found := _fit(source, inputs, configs):
            expected = _fit(CPU, inputs, configs)
            assert expected, "scikit-learn takes whatever another engine does"
            shares.append(agreement(found[1], expected[1], SAME_NUMBER))
            gaps.append(found[0].scores[metric] - expected[0].scores[metric])
    if not shares:
        return Verdict("unsupported")
    share, gap = min(shares), max(gaps, key=abs)
    same_score = abs(gap) <= MAX_SCORE_GAP[metric]
    agrees = same_score and (check.name in RANDOMISED or share >= MIN_AGREEMENT)
    finding = f"{share:.1%} the same predictions, {'R²' if metric == 'r2' else metric} {gap:+.3f}"
    return Verdict("agrees" if agrees else "disagrees", finding)


def _fit(
    source: EngineSource, inputs: Inputs, configs: list[Config]
) -> tuple[Case, NDArray[Any]] | None:
    """The last configuration's case and predictions; None if the engine does not take it."""
    offer = Offer([replace(source, failures={})], standardise_target=True)
    events = list(run_fit(inputs, FitJob([[c] for c in configs], Fold(), offer, 0), threads=1))
    last = {type(event): event for event in events}
    case, stored = last.get(Case), last.get(StoredArray)
    if isinstance(case, Case) and isinstance(stored, StoredArray):
        return case, stored.array()
    if isinstance(failure := last[Failure], Failure) and failure.status != "skipped":
        raise RuntimeError(failure.reason)
    return None


@cache
def _inputs(kind: TargetKind, scale: Scale, dtype: str, is_sparse: bool) -> Inputs:
    experiment, table = sample(kind, dtype)
    events = prepare_fold(table, PrepareJob(experiment, Fold(), scale, [PCA_SIZE], [CPU]), 1)
    (inputs,) = (event.value for event in events if isinstance(event, Keep))
    assert isinstance(inputs, Inputs)
    if not is_sparse:
        return inputs
    train, test = map(sparse.csr_matrix, inputs.encoded)
    return replace(inputs, encoded=(train, test))
