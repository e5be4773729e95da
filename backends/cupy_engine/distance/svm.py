"""Support vector classification (one against one) and regression."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar, Self

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.checks import require_columns, require_finite
from backends.cupy_engine.distance.dual import Problems, Side, solve
from backends.cupy_engine.distance.pairs import TILE, TILE_THREADS
from backends.cupy_engine.distance.svm_sums import KINDS, KernelFunction, sum_by_class
from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.products.classes import best_columns
from backends.cupy_engine.products.columns import column_moments
from backends.cupy_engine.warp import Scalar, blocks_for, grid_index

MOST_SUM_BYTES = 1 << 30  # within reach of 32-bit indices, so that one compiled kernel serves


@jit.rawkernel()
def count_votes(
    sums: DeviceArray,
    intercepts: DeviceArray,
    codes: DeviceArray,
    with_margins: Scalar,
    votes: DeviceArray,
) -> None:
    """How many rivals each class beats, or scikit-learn's score, in the column of its code.

    Grid: queries, classes.
    """
    query, own, classes = grid_index(), cp.int32(jit.blockIdx.y), cp.int32(len(sums))
    if query < len(votes):
        wins, margin = 0, cp.float64(0)
        for rival in range(classes):
            if rival != own:
                a, b = min(own, rival), max(own, rival)
                pair = a * classes - a * (a + 1) // 2 + b - a - 1
                for_a = sums[a, b - 1, query] + sums[b, a, query] + intercepts[pair]
                wins += cp.int32((for_a > 0) == (own == a))
                margin += for_a if own == a else -for_a
        score = wins + margin / (3 * (cp.absolute(margin) + 1)) if classes > 2 else margin
        votes[query, codes[own]] = score if with_margins else cp.float64(wins)


@dataclass(kw_only=True)
class SupportVectorMachine(Estimator):
    C: float = 1.0
    kernel: str = "rbf"
    degree: int = 3
    gamma: str | float = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    max_iter: int = -1
    shrinking: bool = True  # these two change only how libsvm gets there
    cache_size: float = 200

    choices: ClassVar[Mapping[str, Collection[Any]]] = {"kernel": KINDS}

    def _kernel_function(self, x: DeviceArray) -> KernelFunction:
        means, variances = column_moments(x)
        variance = float(variances.mean() + means.var())
        require_finite(variance)
        named = {"scale": 1 / (x.shape[1] * variance) if variance else 1, "auto": 1 / x.shape[1]}
        gamma = named[self.gamma] if isinstance(self.gamma, str) else self.gamma
        kind = KINDS.index(self.kernel)
        return KernelFunction(kind, float(gamma), float(self.coef0), int(self.degree))

    def _solve(
        self,
        x: DeviceArray,
        problems: Problems,
        targets: NDArray[np.float64],
        rivals: NDArray[np.intp] | int,
        groups: list[NDArray[np.int32]],
    ) -> Self:
        """Keep the support vectors, group by group, with a row of coefficients for each rival."""
        x = cp.ascontiguousarray(x, cp.float32)
        self._function = self._kernel_function(x)
        weights, intercepts, self.n_iter_ = solve(
            x, problems, targets, self._function, self.tol, self.max_iter
        )
        cells, size = rivals * len(x) + problems.rows, max(len(groups) - 1, 1) * len(x)
        coefficients = np.bincount(cells, weights, size).reshape(-1, len(x))
        used = np.count_nonzero(coefficients, axis=0) > 0
        used[0] = True  # never an empty model, whose arrays would need other kernels
        groups = [rows[used[rows]] for rows in groups]
        support = np.concatenate(groups)
        self._vectors, self._intercepts = x[cp.asarray(support)], cp.asarray(intercepts)
        self._coefficients = cp.asarray(coefficients.take(support, axis=1))
        self._starts = cp.asarray(np.cumsum([0, *map(len, groups)], dtype=np.int32))
        return self

    def _sums(self, x: DeviceArray) -> DeviceArray:
        """Groups x rivals x queries: see `sum_by_class`."""
        require_columns(x, self._vectors.shape[1])
        x = cp.ascontiguousarray(x, cp.float32)
        require_finite(float(x.sum()))
        groups = len(self._starts) - 1
        sums = cp.zeros((groups, len(self._coefficients), len(x)))
        model = (self._vectors, self._starts, self._coefficients)
        grid = (blocks_for(len(x), TILE), groups)
        sum_by_class(grid, (TILE_THREADS,), (x, *model, sums, *self._function))
        return sums


@dataclass(kw_only=True)
class SVR(SupportVectorMachine):
    epsilon: float = 0.1

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        rows = np.arange(len(x), dtype=np.int32)
        problems = Problems.of([(Side(rows, self.C), Side(rows, -self.C))])
        targets = y.get()[problems.rows] - self.epsilon * np.sign(problems.bounds)
        return self._solve(x, problems, targets, 0, [rows])

    def predict(self, x: DeviceArray) -> DeviceArray:
        return (self._sums(x)[0, 0] + self._intercepts).astype(cp.float32)


@dataclass(kw_only=True)
class SVC(SupportVectorMachine):
    class_weight: str | None = None
    random_state: int | None = None  # scikit-learn uses it only for probabilities

    choices: ClassVar[Mapping[str, Collection[Any]]] = {
        **SupportVectorMachine.choices,
        "class_weight": (None, "balanced"),
    }

    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        labels = y.get()
        codes = np.flatnonzero(np.bincount(labels))
        if len(codes) < 2:
            raise ValueError("an SVM needs at least two classes in the training rows")
        self._codes, self._width = cp.asarray(codes.astype(np.int32)), int(codes[-1]) + 1
        groups = [np.flatnonzero(labels == code).astype(np.int32) for code in codes]
        balanced = self.class_weight == "balanced"
        costs = [self.C * (len(x) / len(codes) / len(rows) if balanced else 1) for rows in groups]
        pairs = list(combinations(range(len(codes)), 2))
        problems = Problems.of(
            [(Side(groups[a], costs[a]), Side(groups[b], -costs[b])) for a, b in pairs]
        )
        # A class numbers its rivals without itself.
        places = np.array([(b - 1, a) for a, b in pairs])[problems.owners]
        on_plus_side = problems.bounds.reshape(-1, TILE) > 0
        rivals = np.where(on_plus_side, places[:, :1], places[:, 1:]).ravel()
        return self._solve(x, problems, np.sign(problems.bounds), rivals, groups)

    def _fill_votes(self, x: DeviceArray, votes: DeviceArray, with_margins: bool) -> DeviceArray:
        classes = len(self._codes)
        each = 8 * classes * (classes - 1)
        chunk = chunk_size(min(len(x), MOST_SUM_BYTES // each), each, "the votes on one row")
        for start in range(0, len(x), chunk):
            part = slice(start, start + chunk)
            arguments = (self._sums(x[part]), self._intercepts, self._codes, with_margins)
            count_votes((blocks_for(chunk, 128), classes), (128,), (*arguments, votes[part]))
        return votes

    def predict(self, x: DeviceArray) -> DeviceArray:
        """The class with most votes; of equals, the lowest, as in libsvm."""
        return best_columns(self._fill_votes(x, cp.zeros((len(x), self._width)), False))

    def decision_function(self, x: DeviceArray) -> DeviceArray:
        """scikit-learn's scores, a column for each code: for two classes, -score and score.

        A code that the training rows lacked scores lowest of all.
        """
        scores = cp.full((len(x), self._width), float(np.finfo(np.float32).min))
        return self._fill_votes(x, scores, True)
