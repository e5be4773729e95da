"""One fitted tree on the host, laid out as scikit-learn's `tree_` is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.grove import Grove

NO_CHILD, UNDEFINED = -1, -2


@dataclass(frozen=True)
class Structure:
    """Nodes are numbered depth first, left before right."""

    children_left: NDArray[np.int64]
    children_right: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: NDArray[np.float64]
    n_node_samples: NDArray[np.int64]
    value: NDArray[np.float64]  # nodes by 1 by classes: their shares, or the mean

    @property
    def node_count(self) -> int:
        return len(self.feature)


def first_tree(grove: Grove) -> Structure:
    nodes = grove.nodes.get()
    children = nodes[:, at.CHILD].tolist()
    order, waiting = [], [0]
    while waiting:
        order.append(waiting.pop())
        if child := children[order[-1]]:
            waiting += [child + 1, child]
    number = np.zeros(len(nodes) + 1, np.int64)
    number[order] = np.arange(len(order))
    nodes = nodes[order]
    left = nodes[:, at.CHILD]
    thresholds = nodes.view(np.float32)[:, at.THRESHOLD].astype(np.float64)
    return Structure(
        children_left=np.where(left, number[left], NO_CHILD),
        children_right=np.where(left, number[left + 1], NO_CHILD),
        feature=np.where(left, nodes[:, at.FEATURE], UNDEFINED).astype(np.int64),
        threshold=np.where(left, thresholds, UNDEFINED),
        n_node_samples=nodes[:, at.ROWS].astype(np.int64),
        value=grove.values.get()[order, None].astype(np.float64),
    )
