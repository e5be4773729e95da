"""What the six estimators share: the binned table, the trees so far, and growing more."""

from dataclasses import dataclass

import numpy as np

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import key_from
from backends.cupy_engine.trees.binning import Binned, bin_columns
from backends.cupy_engine.trees.grove import Grove, summed_leaves
from backends.cupy_engine.trees.plan import bins_for
from backends.cupy_engine.trees.settings import Growth, TreeSettings, as_float32, require


@dataclass(kw_only=True)
class Progress:
    """What a fit works from, and a warm start keeps."""

    x: DeviceArray
    y: DeviceArray
    binned: Binned
    max_bins: int
    seed: np.uint32
    scores: DeviceArray = None  # boosting's, on the training rows
    largest: DeviceArray = None  # boosting's bound on its residuals so far


@dataclass(kw_only=True)
class TreeModel(TreeSettings):
    def __post_init__(self) -> None:
        self._groves: list[Grove] = []
        self._progress: Progress | None = None
        self._start: DeviceArray = None  # what the sums of leaves begin from
        self._columns = 0

    @property
    def _trees(self) -> int:
        return sum(grove.trees for grove in self._groves)

    def _resume(self, x: DeviceArray, y: DeviceArray, growth: Growth, warm: bool) -> Progress:
        """Carry on from the last fit if `warm`, which must have had the same arrays; else anew."""
        require(len(y) == len(x), "the number of targets", len(y), f"{len(x)}, as of rows")
        last, max_bins = self._progress, bins_for(growth)
        if warm and last:
            if x is not last.x or y is not last.y:
                raise ValueError("warm_start needs the very arrays of the previous fit")
            if max_bins != last.max_bins:
                last.binned, last.max_bins = bin_columns(as_float32(x), max_bins), max_bins
            return last
        self._groves, self._progress, self._columns = [], None, x.shape[1]
        binned, seed = bin_columns(as_float32(x), max_bins), key_from(self.random_state)
        progress = Progress(x=x, y=y, binned=binned, max_bins=max_bins, seed=seed)
        self._progress = progress if warm else None
        return progress

    def _require_more(self, n_estimators: int, grown: int) -> None:
        require(n_estimators >= grown, "n_estimators", n_estimators, f"at least the {grown} grown")

    def _sums(self, x: DeviceArray) -> DeviceArray:
        if not self._groves:
            raise ValueError(f"this {type(self).__name__} is not fitted")
        return summed_leaves(self._groves, x, self._columns, self._start)
