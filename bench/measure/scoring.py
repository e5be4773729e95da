"""Scoring one fitted checkpoint, and whatever else its phase measures without the clock."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from bench.measure import diagnostics
from bench.measure.importance import rows_of
from bench.measure.matrices import PreparedFold
from bench.measure.predictor import Predictor
from bench.measure.raw_rows import preprocessing_for
from bench.metrics import Array, Outcome, score
from bench.records.schema import Case
from bench.records.store import StoredArray

# Of the y_score of a case of latency, which gives the curves of a model that a limit chooses.
MAX_LATENCY_SCORES = 10_000


@dataclass(frozen=True)
class Scoring:
    threshold_metric: str | None = None  # that a decision threshold is to be learnt for
    y_score: bool = False  # score by that too
    max_stored_scores: float = 0  # cells of y_score; a larger one is scored but not kept
    train_score: bool = False
    draw_tree: bool = False


def scored(
    case: Case, predictor: Predictor, outcome: Outcome, fold: PreparedFold, wanted: Scoring
) -> Generator[StoredArray, None, Case]:
    """Yields the arrays that the case refers to."""
    phase, y_score = case.fold.phase, outcome.y_score
    rest = {
        "y_score": y_score,
        "is_probability": outcome.is_probability,
        "weights": outcome.weights,
    }
    scores, confusion = score(
        fold.y_test, outcome.predicted, outcome.classes, fold.positive, **rest
    )
    cells = () if confusion is None else tuple(map(tuple, confusion.tolist()))
    case = replace(case, scores=scores, confusion=cells, threshold=predictor.threshold)
    if wanted.train_score or phase in ("diagnostics", "curve"):
        case = replace(case, train_scores=diagnostics.train_scores(predictor))
    if phase in ("curve", "importance") or (phase == "latency" and y_score is None):
        return case
    arrays, keys = {}, fold.array_keys
    if phase == "diagnostics" and wanted.draw_tree:
        case = _with_tree(case, predictor, fold)
    most = MAX_LATENCY_SCORES if phase == "latency" else wanted.max_stored_scores
    if phase in ("diagnostics", "latency") and y_score is not None and y_score.size > most:
        count = int(most // outcome.classes)  # enough for its curves
        outcome = rows_of(outcome, np.random.default_rng(0).permutation(len(y_score))[:count])
        arrays, keys = {"truth": outcome.truth, "weights": outcome.weights}, {}
    arrays["predicted"], y_score = outcome.predicted, outcome.y_score
    if y_score is not None and y_score.size <= most:
        name = "probabilities" if outcome.is_probability else "decision"
        arrays[name] = y_score.astype(np.float32)
    stored = {name: StoredArray.of(array) for name, array in arrays.items() if array is not None}
    yield from stored.values()
    return replace(case, arrays={name: each.key for name, each in stored.items()} | keys)


def outcome_on_test_rows(
    predictor: Predictor, predicted: Array, fold: PreparedFold, *, with_y_score: bool
) -> Outcome:
    """`predicted` is the estimator's own."""
    if len(predicted) != len(fold.y_test):
        raise ValueError(f"it made {len(predicted)} predictions for {len(fold.y_test)} rows")
    trial, needs_y_score = predictor.trial, with_y_score or predictor.threshold is not None
    y_score = predictor.y_score(trial.x_test) if needs_y_score else None
    predicted, classes = predictor.adjusted(predicted, y_score), len(trial.data.labels)
    rest = fold.positive, y_score, predictor.gives_probabilities, fold.test_weights
    return Outcome(fold.y_test, predicted, classes, *rest)


def _with_tree(case: Case, predictor: Predictor, fold: PreparedFold) -> Case:
    trial = predictor.trial
    if not trial.model.has_tree:
        return case
    names = preprocessing_for(fold.pipeline, case.config.pca).get_feature_names_out()
    return replace(case, tree=diagnostics.tree_top(trial, predictor.estimator.tree_, names))
