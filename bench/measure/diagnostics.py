"""Diagnostics: measures that cost another pass over the data, so only the top models get them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from bench.measure.predictor import Predictor
from bench.measure.trial import Trial
from bench.metrics import score
from bench.records.schema import TreeNode

TREE_LEVELS = 3  # of splits; more cannot be read on a page


def train_scores(predictor: Predictor) -> dict[str, float]:
    data, predicted = predictor.trial.data, predictor.predict(predictor.trial.x_train)
    truth = data.y_train if data.trained_classes is None else data.trained_classes[data.y_train]
    return score(truth, predicted, len(data.labels), predictor.positive, weights=data.weights)[0]


def tree_top(trial: Trial, tree: Any, names: Sequence[str]) -> TreeNode:
    data = trial.data

    def describe(index: int, depth: int) -> TreeNode:
        value = tree.value[index, 0]
        if data.trained_classes is not None:
            value = np.bincount(data.trained_classes, value, len(data.labels))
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
