"""Measures that cost another pass over the data, and so are kept for the leaders."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from bench.measure.trial import Trial
from bench.metrics import score
from bench.records.schema import Case, TreeNode

ONE_ROW_SAMPLES = 5
TREE_LEVELS = 3  # of splits; more cannot be read on a page


def train_scores(trial: Trial, estimator: Any) -> dict[str, float]:
    inputs = trial.inputs
    (x,), _ = trial.move(trial.training_rows())
    predicted, _ = trial.fetch(estimator.predict(x))
    classes = inputs.trained_classes
    truth = inputs.y_train if classes is None else classes[inputs.y_train]
    return score(truth, predicted, inputs.classes, inputs.positive)[0]


def with_details(case: Case, trial: Trial, estimator: Any) -> Case:
    auc = _roc_auc(trial, estimator)
    drawn = case.config.model == "tree" and trial.inputs.names
    return replace(
        case,
        scores=case.scores if auc is None else {**case.scores, "roc_auc": auc},
        one_row_s=_one_row_seconds(trial, estimator),
        tree=_tree_top(trial, estimator.tree_, case.config.pca) if drawn else None,
    )


def _roc_auc(trial: Trial, estimator: Any) -> float | None:
    inputs, classes = trial.inputs, trial.inputs.trained_classes
    rate = getattr(estimator, "predict_proba", None) or getattr(
        estimator, "decision_function", None
    )
    if classes is None or len(classes) < 2 or rate is None:
        return None
    (x,), _ = trial.move(trial.x_test)
    ratings = trial.engine.to_host(rate(x)).reshape(len(inputs.y_test), -1)
    if ratings.shape[1] == 1:
        ratings = np.hstack([-ratings, ratings])
    if ratings.shape[1] != len(classes):
        return None  # one for each pair of classes
    by_code = np.zeros((len(ratings), inputs.classes))
    by_code[:, classes] = ratings
    return score(inputs.y_test, inputs.y_test, inputs.classes, inputs.positive, by_code)[0].get(
        "roc_auc"
    )


def _one_row_seconds(trial: Trial, estimator: Any) -> tuple[float, ...]:
    """From a row on the host to its prediction on the host, as a service would see it."""
    row = trial.x_test[:1]

    def predict() -> Any:
        return trial.engine.to_host(estimator.predict(trial.engine.to_device(row.copy())))

    predict()
    return tuple(trial.clock.time(predict)[1] for _ in range(ONE_ROW_SAMPLES))


def _tree_top(trial: Trial, tree: Any, pca: int | None) -> TreeNode:
    inputs = trial.inputs
    names = [f"PC{n + 1}" for n in range(pca)] if pca else inputs.names

    def describe(index: int, depth: int) -> TreeNode:
        value = tree.value[index, 0]
        if inputs.trained_classes is not None:
            value = np.bincount(inputs.trained_classes, value, inputs.classes)
        else:
            value = trial.target.restore(value)
        node = TreeNode(rows=int(tree.n_node_samples[index]), value=tuple(value.tolist()))
        if tree.children_left[index] < 0:
            return node
        below = (tree.children_left[index], tree.children_right[index])
        return replace(
            node,
            feature=names[tree.feature[index]],
            threshold=float(tree.threshold[index]),
            children=tuple(describe(c, depth + 1) for c in below if depth < TREE_LEVELS),
        )

    return describe(0, 0)
