"""A model on a GPU engine against the same on the CPU, each through a run's own code."""

from dataclasses import replace
from functools import cache
from typing import Any

from numpy.typing import NDArray
from scipy import sparse

from backends.engines import REFERENCE, EngineSpec
from backends.models import MODELS
from bench.measure.fit import FitJob, run_fit
from bench.measure.matrices import PreparedFold
from bench.measure.trial import ModelSetup
from bench.metrics import METRICS
from bench.parity.check import MIN_AGREEMENT, Check, TargetKind, Verdict, agreement
from bench.parity.sample import ROWS, sample
from bench.preprocess.pipeline import PrepareJob, prepare_fold
from bench.records.schema import Case, Config, Fold
from bench.records.store import StoredArray
from bench.suite.schema import Scale
from bench.workers.tasks import Failure, Keep

PCA_SIZE = 5
# A predicted number is the same within this share of the predictions' standard deviation.
SAME_NUMBER = 0.02
# Above the most that scikit-learn's own score moves between seeds on this sample.
MAX_SCORE_DIFFERENCE = {"accuracy": 0.03, "r2": 0.05}


def check_model(spec: EngineSpec, check: Check) -> Verdict:
    """On its usual input and on principal components, since an engine may take only one kind."""
    assert check.target
    model = MODELS[check.name]
    scale: Scale = "max" if model.needs_non_negative else "standard"
    metric = "r2" if check.target == "regression" else "accuracy"
    shares, differences = [], []
    for pca in (None, PCA_SIZE):
        own = {} if pca or check.sparse else model.own_input
        fold = _fold(check.target, check.dtype, check.sparse, **{"scale": scale, **own})
        configs = [
            Config(model=check.name, params=dict(params), pca=pca, scale=scale, rows=ROWS)
            for params in model.parity_settings
        ]
        if found := _fit(spec, fold, configs):
            expected = _fit(REFERENCE, fold, configs)
            assert expected, "scikit-learn takes whatever another engine does"
            shares.append(agreement(found[1], expected[1], SAME_NUMBER))
            differences.append(found[0].scores[metric] - expected[0].scores[metric])
    if not shares:
        return Verdict("unsupported")
    share, difference = min(shares), max(differences, key=abs)
    same_score = abs(difference) <= MAX_SCORE_DIFFERENCE[metric]
    agrees = same_score and (model.randomised or share >= MIN_AGREEMENT)
    finding = f"{share:.1%} the same predictions, {METRICS[metric].label} {difference:+.3f}"
    return Verdict("agrees" if agrees else "disagrees", finding)


def _fit(
    spec: EngineSpec, fold: PreparedFold, configs: list[Config]
) -> tuple[Case, NDArray[Any]] | None:
    """The last configuration's case and predictions; None if the engine does not take it."""
    setup = ModelSetup(
        MODELS[configs[0].model], [replace(spec, failures={})], standardise_target=True
    )
    events = list(run_fit(fold, FitJob([[c] for c in configs], Fold(), setup, 0), threads=1))
    last = {type(event): event for event in events}
    case, stored = last.get(Case), last.get(StoredArray)
    if isinstance(case, Case) and isinstance(stored, StoredArray):
        return case, stored.array()
    if isinstance(failure := last[Failure], Failure) and failure.status != "skipped":
        raise RuntimeError(failure.reason)
    return None


@cache
def _fold(kind: TargetKind, dtype: str, is_sparse: bool, **given: str) -> PreparedFold:
    experiment, table = sample(kind, dtype)
    settings, sizes = experiment.preprocessing(**given), [] if "encoding" in given else [PCA_SIZE]
    events = prepare_fold(table, PrepareJob(experiment, Fold(), settings, sizes, [REFERENCE]), 1)
    (fold,) = (event.value for event in events if isinstance(event, Keep))
    assert isinstance(fold, PreparedFold)
    if not is_sparse:
        return fold
    train, test = map(sparse.csr_matrix, fold.matrices.encoded)
    shape = replace(fold.matrices.shape, sparse=True)
    return replace(fold, matrices=replace(fold.matrices, encoded=(train, test), shape=shape))
