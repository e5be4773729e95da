"""Scoring one fitted checkpoint, and whatever else its phase measures without the clock."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from bench.measure import diagnostics
from bench.measure.matrices import PreparedFold
from bench.measure.predictor import Predictor
from bench.metrics import Array, score
from bench.records.schema import Case
from bench.records.store import StoredArray


@dataclass(frozen=True)
class Scoring:
    threshold_metric: str | None = None  # that a decision threshold is to be learnt for
    y_score: bool = False  # score by that too
    max_stored_scores: float = 0  # cells of y_score; a larger one is scored but not kept
    train_score: bool = False
    draw_tree: bool = False


def scored(
    case: Case, predictor: Predictor, predicted: Array, fold: PreparedFold, wanted: Scoring
) -> Generator[StoredArray, None, Case]:
    """Yields the arrays that the case refers to. `predicted` is the estimator's own."""
    trial, phase = predictor.trial, case.fold.phase
    if len(predicted) != len(fold.y_test):
        raise ValueError(f"it made {len(predicted)} predictions for {len(fold.y_test)} rows")
    needs_y_score = wanted.y_score or phase == "diagnostics" or predictor.threshold is not None
    y_score = predictor.y_score(trial.x_test) if needs_y_score else None
    predicted, is_probability = (
        predictor.adjusted(predicted, y_score),
        predictor.gives_probabilities,
    )
    rest = {"y_score": y_score, "is_probability": is_probability, "weights": fold.test_weights}
    scores, confusion = score(fold.y_test, predicted, len(trial.data.labels), fold.positive, **rest)
    cells = () if confusion is None else tuple(map(tuple, confusion.tolist()))
    case = replace(case, scores=scores, confusion=cells, threshold=predictor.threshold)
    if wanted.train_score or phase in ("diagnostics", "curve"):
        case = replace(case, train_scores=diagnostics.train_scores(predictor))
    if phase == "diagnostics":
        return _diagnosed(case, predictor, fold, wanted.draw_tree)
    if phase == "curve":
        return case
    arrays = {"predicted": StoredArray.of(predicted)}
    if y_score is not None and y_score.size <= wanted.max_stored_scores:
        name = "probabilities" if is_probability else "decision"
        arrays[name] = StoredArray.of(y_score.astype(np.float32))
    yield from arrays.values()
    return replace(case, arrays={name: each.key for name, each in arrays.items()} | fold.array_keys)


def _diagnosed(case: Case, predictor: Predictor, fold: PreparedFold, draw_tree: bool) -> Case:
    trial, estimator = predictor.trial, predictor.estimator
    case = replace(case, one_row_s=diagnostics.one_row_seconds(trial, estimator))
    if draw_tree and trial.model.has_tree:
        names = fold.pipeline[: None if case.config.pca else -1].get_feature_names_out()
        case = replace(case, tree=diagnostics.tree_top(trial, estimator.tree_, names))
    return case
