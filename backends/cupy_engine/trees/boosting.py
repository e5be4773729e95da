"""Gradient boosting as scikit-learn's GradientBoostingClassifier and Regressor do it."""

import math
from dataclasses import dataclass
from typing import Any, Self

import cupy as cp
import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import launch, recorded
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.trees.ensemble import Progress, TreeModel
from backends.cupy_engine.trees.grower import Grower
from backends.cupy_engine.trees.plan import batch_size
from backends.cupy_engine.trees.residuals import next_residuals
from backends.cupy_engine.trees.settings import (
    Growth,
    as_float32,
    class_sizes,
    finite_targets,
    require,
    share,
    whole,
)
from backends.cupy_engine.warp import blocks_for

THREADS = 256


@dataclass(kw_only=True)
class _Boosting(TreeModel):
    max_depth: int | None = 3
    n_estimators: int = 100
    learning_rate: float = 0.1
    subsample: float = 1.0
    warm_start: bool = False

    def _boost(
        self, x: DeviceArray, y: DeviceArray, start: NDArray[np.float64], codes: NDArray[Any]
    ) -> Self:
        """Fit from the constant scores `start`. `codes` are the classes present, if any."""
        rounds, rate = whole("n_estimators", self.n_estimators), self.learning_rate
        require(0 <= rate < math.inf, "learning_rate", rate, "at least 0")
        rows, outputs = len(x), len(start)
        growth = self._growth(
            x.shape,
            at.NEWTON if len(codes) else at.SQUARED_ERROR,
            max(1, int(share("subsample", self.subsample) * rows)),
            step=rate * (outputs - 1) / outputs if outputs > 1 else rate,
        )
        progress = self._resume(x, y, growth, self.warm_start)
        self._require_more(rounds, self._trees // outputs)
        self._start, self._codes = cp.asarray(start), cp.asarray(codes.astype(np.int32))
        if progress.scores is None:
            progress.scores = cp.empty((outputs, rows))
            progress.scores[...] = self._start[:, None]
            progress.largest = cp.asarray(np.array([len(codes) > 0], np.float32))
        while (wanted := rounds - self._trees // outputs) > 0:
            batch = batch_size(growth, progress.binned.shape, wanted, outputs)
            self._add_rounds(progress, growth, batch)
        return self

    def _add_rounds(self, progress: Progress, growth: Growth, rounds: int) -> None:
        outputs, rows = progress.scores.shape
        grower = Grower(
            progress.binned,
            growth,
            goals=cp.empty((outputs, rows), cp.float32),
            weights=cp.ones((1, rows), cp.int32),
            largest=progress.largest,
            seed=progress.seed,
            first_tree=self._trees,
            trees=rounds * outputs,
            at_once=outputs,
        )
        named = grower.space | {
            "x": progress.binned.by_column.T,
            "links": grower.space["nodes"].view(cp.int64),
            "y": as_float32(progress.y),
            "codes": self._codes,
            "scores": progress.scores,
            "largest_key": progress.largest.view(cp.int32),
        }

        def update() -> None:
            launch(next_residuals, blocks_for(rows, THREADS), THREADS, named)

        def update_and_plant() -> None:
            update()
            grower.plant()

        begin_round = recorded(update_and_plant)
        for _ in range(rounds):
            begin_round()
            grower.grow()
        update()
        self._groves.append(grower.harvest())


@dataclass(kw_only=True)
class GradientBoostingClassifier(_Boosting):
    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        sizes = class_sizes(y)
        codes = np.flatnonzero(sizes)
        require(len(codes) > 1, "the number of classes", len(codes), "at least 2")
        logs = np.log(sizes[codes])
        self._classes = len(sizes)
        return self._boost(x, y, np.diff(logs) if len(codes) == 2 else logs - logs.mean(), codes)

    def predict(self, x: DeviceArray) -> DeviceArray:
        scores = self._sums(x)
        if scores.shape[1] == 1:
            return cp.where(scores.ravel() >= 0, self._codes[1], self._codes[0])
        return self._codes[scores.argmax(axis=1)]

    def predict_proba(self, x: DeviceArray) -> DeviceArray:
        scores = self._sums(x)
        if scores.shape[1] == 1:
            scores = cp.concatenate([cp.zeros_like(scores), scores], axis=1)
        odds = cp.exp(scores - scores.max(axis=1, keepdims=True))
        shares = cp.zeros((len(x), self._classes))
        shares[:, self._codes] = odds / odds.sum(axis=1, keepdims=True)
        return shares


@dataclass(kw_only=True)
class GradientBoostingRegressor(_Boosting):
    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        mean = finite_targets(y).mean(dtype=np.float64, keepdims=True)
        return self._boost(x, y, mean, np.empty(0))

    def predict(self, x: DeviceArray) -> DeviceArray:
        return self._sums(x).ravel()
