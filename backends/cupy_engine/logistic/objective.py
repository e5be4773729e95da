"""The penalised log-loss, its gradient and its curvature, each from passes over the table.

Coefficients are host arrays with a row for each scored class and the intercept last.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray
from scipy.linalg import lapack

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import recorded
from backends.cupy_engine.products.classes import log_sum_exp, require_scores
from backends.cupy_engine.products.columns import column_sums, plan_column_sums
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.scatter import scatter
from backends.cupy_engine.products.terms import SQUARED_DEVIATION
from backends.cupy_engine.warp import blocks_for, grid_index

THREADS = 128
FULL_CURVATURE_COLUMNS = 256  # beyond this, factorising costs more than the steps it saves
# Shares of the curvature's diagonal and of a column's squared mean that keep it invertible.
JITTER, CONSTANT_JITTER = 1e-10, 1e-20
TINY = 1e-100


@dataclass(frozen=True)
class Point:
    coefficients: NDArray[Any]
    loss: float
    gradient: NDArray[Any]


class Objective:
    def __init__(
        self,
        x: DeviceArray,
        y: DeviceArray,
        scored: NDArray[Any],
        row_weights: NDArray[Any],
        penalty: float,
        fit_intercept: bool,
    ) -> None:
        """`scored` lists the codes that have coefficients; `row_weights` has one for each code."""
        (rows, columns), count = x.shape, len(scored)
        what = f"logistic regression on {rows:,} rows of {max(count, 2):,} classes"
        require_scores(rows, 3 * count + 1, what)
        self.x, self.y, self.penalty, self.fit_intercept = x, y, penalty, fit_intercept
        self.shape = (count, columns + 1)
        self._full = columns <= FULL_CURVATURE_COLUMNS
        self.exact_curvature = self._full and count == 1
        by_code = np.stack([np.full(len(row_weights), -1), row_weights])
        by_code[0, scored] = np.arange(count)
        self._by_code = cp.asarray(by_code)
        self._scores, self._curvatures = cp.empty((rows, count)), cp.empty((rows, count))
        self._slopes = cp.empty((rows, count + 1))
        self._linear = RowSums.upload(np.zeros((columns, count)), 0)
        self._slope_sums = plan_column_sums(x, self._slopes)
        self._replay = recorded(self._sum_slopes)

    def _sum_slopes(self) -> None:
        scores = self._linear.fill(self.x, self._scores)
        arguments = (scores, self.y, self._by_code, self._slopes, self._curvatures)
        _derivatives((blocks_for(len(scores), THREADS),), (THREADS,), arguments)
        self._slope_sums()

    def at(self, coefficients: NDArray[Any]) -> Point:
        self._linear.table.set(coefficients.T.copy())
        self._replay()
        weights, sums = coefficients[:, :-1], self._slope_sums.total.get()
        gradient = sums[:-1]
        gradient[:, :-1] += self.penalty * weights
        gradient[:, -1] *= self.fit_intercept
        return Point(coefficients, sums[-1, -1] + self.penalty * (weights**2).sum() / 2, gradient)

    def inverse_curvature(self) -> Callable[[NDArray[Any]], NDArray[Any]]:
        """Multiplication by roughly the inverse Hessian at the point last evaluated.

        Terms between classes are left out, and in a wide table those between columns. Centring
        each class's columns on their weighted mean parts them exactly from the intercept.
        """
        sums = column_sums(self.x, self._curvatures).get()
        totals = sums[:, -1:] + TINY
        means = sums[:, :-1] / totals * self.fit_intercept
        floor = self.penalty + CONSTANT_JITTER * means**2 * totals + TINY
        solve = self._solver(cp.asarray(means), floor)

        def multiply(gradient: NDArray[Any]) -> NDArray[Any]:
            weights = solve(gradient[:, :-1] - means * gradient[:, -1:])
            intercepts = gradient[:, -1:] / totals - (means * weights).sum(axis=1, keepdims=True)
            step = np.hstack([weights, intercepts])
            # Adding the same to every class changes no probability, and the optimum sums to zero.
            return step - step.mean(axis=0) if len(step) > 1 else step

        return multiply

    def _solver(
        self, means: DeviceArray, floor: NDArray[Any]
    ) -> Callable[[NDArray[Any]], NDArray[Any]]:
        if not self._full:
            squares = column_sums(self.x, self._curvatures, means, SQUARED_DEVIATION)
            diagonal = squares.get()[:, :-1] + floor
            return lambda right: right / diagonal
        blocks = scatter(self.x, means, self._curvatures).get()
        diagonals = np.einsum("kjj->kj", blocks)
        diagonals += JITTER * diagonals + floor
        factors = [lapack.dpotrf(block.T, overwrite_a=True, clean=False)[0] for block in blocks]
        return lambda right: np.array(
            [lapack.dpotrs(factor, row)[0] for factor, row in zip(factors, right, strict=True)]
        )


@jit.rawkernel()
def _derivatives(
    scores: DeviceArray,
    y: DeviceArray,
    by_code: DeviceArray,
    slopes: DeviceArray,
    curvatures: DeviceArray,
) -> None:
    """The loss's first and second derivatives by each score; the loss itself ends `slopes`."""
    row, count = grid_index(), cp.int32(scores.shape[1])
    if row < y.size:
        own, weight = cp.int32(by_code[0, y[row]]), by_code[1, y[row]]
        total = log_sum_exp(scores[row], count)
        if count == 1:  # the other class scores zero
            total = max(total, cp.float64(0)) + cp.log1p(cp.exp(-cp.absolute(total)))
        slopes[row, count] = weight * (total - scores[row, own] if own >= 0 else total)
        for k in range(count):
            chance = cp.exp(scores[row, k] - total)
            slopes[row, k] = weight * (chance - cp.float64(k == own))
            curvatures[row, k] = weight * chance * (1 - chance)
