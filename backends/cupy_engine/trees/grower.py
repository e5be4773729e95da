"""The one grower behind trees, forests and boosting: all its trees advance a level at a time.

The queues of work live on the device and every level is the same five launches, so a level is
recorded once and replayed.
"""

from collections.abc import Callable
from typing import Any

import cupy as cp
import numpy as np

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import launch, multiprocessors, recorded
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.binned_search import search_binned
from backends.cupy_engine.trees.binning import Binned
from backends.cupy_engine.trees.branching import settle_nodes
from backends.cupy_engine.trees.exact_search import WORDS_PER_ROW, search_exact
from backends.cupy_engine.trees.grove import Grove
from backends.cupy_engine.trees.histograms import count_chunks
from backends.cupy_engine.trees.partition import split_pieces
from backends.cupy_engine.trees.plan import rules_for, tables_for
from backends.cupy_engine.trees.planting import count_planted, fill_roots
from backends.cupy_engine.trees.settings import Growth
from backends.cupy_engine.warp import WARP

LEVELS_PER_CHECK = 12  # between looks at whether any node is still open
# Threads of a block, and blocks for each multiprocessor; blocks loop over their queue.
COUNTING, BINNED, EXACT, MOVING, SETTLING = (256, 8), (128, 16), (WARP, 32), (128, 16), (128, 4)


class Grower:
    """Room for `trees` trees, which are planted and grown `at_once` at a time.

    `goals` (float32 targets or class codes) and `weights` (int32) are read at each planting;
    `largest` then holds a float32 no smaller than any goal. `first_tree` numbers the first tree
    within its model, which with `seed` decides its random draws.
    """

    def __init__(
        self,
        binned: Binned,
        growth: Growth,
        *,
        goals: DeviceArray,
        weights: DeviceArray,
        largest: DeviceArray,
        seed: np.uint32,
        first_tree: int,
        trees: int,
        at_once: int,
    ) -> None:
        rows = len(binned.x)
        self._rules = rules_for(growth, rows, at_once)
        self._classes, self._units = len(growth.class_weights), multiprocessors()
        arrays = {
            name: (cp.zeros if table.zeroed else cp.empty)(table.shape, table.dtype)
            for name, table in tables_for(growth, self._rules, rows, trees, at_once).items()
        }
        # The workspace: what kernels may name as parameters.
        self.space: dict[str, Any] = {
            **vars(binned),
            **arrays,
            "thresholds": arrays["nodes"].view(cp.float32),
            "rules": cp.asarray(np.array(self._rules, np.int32)),
            "class_weights": cp.asarray(np.array(growth.class_weights)),
            "goals": goals,
            "weights": weights,
            "largest": largest,
            "seed": seed,
            "rows": rows,
            "draws": growth.draws,
            "first_tree": first_tree,
            "n_trees": trees,
            "new_roots": at_once,
            "least_gain": np.float64(growth.least_gain),
            "step": np.float64(growth.step),
        }
        self._level: Callable[[], None] | None = None

    def plant(self) -> None:
        """Start the next `at_once` trees. May be recorded."""
        launch(count_planted, 1, 1, self.space)
        self._launch(fill_roots, MOVING, MOVING[0] // WARP * self._classes)
        self._launch(settle_nodes, SETTLING)

    def grow(self) -> None:
        """Grow the planted trees to their full size."""
        self._level = self._level or recorded(self._split_level)
        for depth in range(self._rules.max_depth):
            if depth and depth % LEVELS_PER_CHECK == 0:
                counters = self.space["counters"].get()
                if counters[at.OPENED] == counters[at.LEVEL_END]:
                    break
            self._level()

    def harvest(self) -> Grove:
        """The trees, in arrays no larger than they need."""
        trees = self.space["n_trees"]
        used = trees + 2 * int(self.space["counters"].get()[at.OPENED])
        return Grove(trees, self.space["nodes"][:used].copy(), self.space["values"][:used].copy())

    def _split_level(self) -> None:
        histogram_words = self._rules.slots * self._rules.channels
        self._launch(count_chunks, COUNTING, histogram_words)
        self._launch(search_binned, BINNED, histogram_words)
        self._launch(search_exact, EXACT, WORDS_PER_ROW * self._rules.exact_rows)
        self._launch(split_pieces, MOVING, MOVING[0] // WARP * self._classes)
        self._launch(settle_nodes, SETTLING, new_roots=0)

    def _launch(self, kernel: Any, shape: tuple[int, int], words: int = 0, **more: int) -> None:
        threads, blocks_each = shape
        launch(kernel, blocks_each * self._units, threads, self.space | more, words)
