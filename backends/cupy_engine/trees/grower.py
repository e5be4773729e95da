"""The one grower behind trees, forests and boosting: all its trees advance a level at a time.

The queues of work live on the device and every level is the same few launches, so a level is
recorded once and replayed. The binned and exact searches run side by side.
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
from backends.cupy_engine.trees.exact_search import exact_words, search_exact
from backends.cupy_engine.trees.grove import Grove
from backends.cupy_engine.trees.histograms import histogram_words
from backends.cupy_engine.trees.partition import split_pieces
from backends.cupy_engine.trees.plan import rules_for, store_starts, tables_for
from backends.cupy_engine.trees.planting import fill_roots
from backends.cupy_engine.trees.settings import Growth
from backends.cupy_engine.warp import WARP

LEVELS_PER_CHECK = 12  # between looks at whether any node is still open
# Threads of a block, and blocks for each multiprocessor; blocks loop over their queue.
# No more blocks than their registers let run at once, or the last would start when others end.
BINNED, STORED, EXACT, EXACT_TABLE = (128, 6), (256, 3), (WARP, 32), (256, 4)
MOVING, SETTLING = (128, 8), (128, 4)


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
        shape = binned.shape
        self._rules = rules_for(growth, shape, at_once)
        self._classes, self._units = len(growth.class_weights), multiprocessors()
        arrays = {
            name: (cp.zeros if table.zeroed else cp.empty)(table.shape, table.dtype)
            for name, table in tables_for(growth, self._rules, shape, trees, at_once).items()
        }
        # The workspace: what kernels may name as parameters.
        self.space: dict[str, Any] = {
            **vars(binned),
            **arrays,
            "packed_bins": binned.bins.view(cp.int32),
            "store_starts": cp.asarray(store_starts(growth, shape).astype(np.int32)),
            "thresholds": arrays["nodes"].view(cp.float32),
            "rules": cp.asarray(np.array(self._rules, np.int32)),
            "class_weights": cp.asarray(np.array(growth.class_weights)),
            "class_weights32": cp.asarray(np.array(growth.class_weights, np.float32)),
            "goals": goals,
            "weights": weights,
            "largest": largest,
            "seed": seed,
            "rows": shape.rows,
            "every_row": growth.draws == shape.rows and not growth.repeats,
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
        self._launch(fill_roots, MOVING, MOVING[0] // WARP * self._classes)
        self._launch(settle_nodes, SETTLING)

    def grow(self) -> None:
        """Grow the planted trees to their full size."""
        self._level = self._level or recorded(
            self._split_level, first=(self._search_binned, self._search_exact)
        )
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

    def _search_binned(self) -> None:
        words = histogram_words(self._rules.slots, self._rules.channels)
        self._launch(search_binned, BINNED, words, from_store=0)
        if len(stored := self.space["stored_queue"]):
            self._launch(search_binned, STORED, words, from_store=1, binned_queue=stored)

    def _search_exact(self) -> None:
        rows = self._rules.exact_rows
        shape = EXACT if rows <= WARP else EXACT_TABLE
        self._launch(search_exact, shape, exact_words(rows, self._rules.group))

    def _split_level(self) -> None:
        self._launch(split_pieces, MOVING, MOVING[0] // WARP * self._classes)
        self._launch(settle_nodes, SETTLING, new_roots=0)

    def _launch(self, kernel: Any, shape: tuple[int, int], words: int = 0, **more: Any) -> None:
        threads, blocks_each = shape
        launch(kernel, blocks_each * self._units, threads, self.space | more, words)
