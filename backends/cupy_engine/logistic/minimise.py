"""L-BFGS that starts each step from the objective's own estimate of the inverse Hessian."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from backends.cupy_engine.logistic.objective import Objective, Point

MEMORY = 10  # pairs of step and change of gradient
FIRST_GAP = 4  # curvature costs several steps and soon settles: it is taken at 0, 4, 8, 16...
SUFFICIENT_DECREASE = 1e-4
MOST_TRIALS = 50
STALLED = 64 * np.finfo(float).eps  # scikit-learn's least relative fall of the loss

Pair: TypeAlias = tuple[NDArray[Any], NDArray[Any], float]  # step, change, their dot product


def minimise(objective: Objective, tol: float, max_iter: int) -> tuple[NDArray[Any], int, bool]:
    """The coefficients, the steps taken, and whether the gradient fell to `tol` or rounding."""
    point = objective.at(np.zeros(objective.shape))
    history: deque[Pair] = deque(maxlen=MEMORY)
    next_curvature = 0
    for steps in range(max_iter):
        if np.abs(point.gradient).max() <= tol:
            return point.coefficients, steps, True
        if steps == next_curvature:
            inverse = objective.inverse_curvature()
            next_curvature = max(FIRST_GAP, 2 * steps)
            if objective.exact_curvature:
                history.clear()  # it could only spoil Newton's step
        better = _search(objective, point, _direction(point.gradient, history, inverse))
        if point.loss - better.loss <= STALLED * max(point.loss, 1):
            return better.coefficients, steps + 1, better is not point
        step, change = better.coefficients - point.coefficients, better.gradient - point.gradient
        if (product := _dot(step, change)) > 0:
            history.append((step, change, product))
        point = better
    return point.coefficients, max_iter, bool(np.abs(point.gradient).max() <= tol)


def _direction(
    gradient: NDArray[Any],
    history: Sequence[Pair],
    inverse: Callable[[NDArray[Any]], NDArray[Any]],
) -> NDArray[Any]:
    direction, shares = -gradient, []
    for step, change, product in reversed(history):
        shares.append(_dot(step, direction) / product)
        direction -= shares[-1] * change
    direction = inverse(direction)
    if history:
        _, change, product = history[-1]
        direction *= product / _dot(change, inverse(change))
    for step, change, product in history:
        direction += (shares.pop() - _dot(change, direction) / product) * step
    return direction


def _search(objective: Objective, start: Point, direction: NDArray[Any]) -> Point:
    """The first point along `direction` whose loss is low enough, or `start` if none is."""
    slope, length = _dot(start.gradient, direction), 1.0
    rounding = STALLED * max(start.loss, 1)
    for _ in range(MOST_TRIALS):
        trial = objective.at(start.coefficients + length * direction)
        rise = trial.loss - start.loss
        if rise <= SUFFICIENT_DECREASE * length * slope + rounding:
            return trial
        lowest_of_parabola = -slope * length / (2 * (rise - slope * length))
        length *= min(0.5, max(0.1, lowest_of_parabola))
    return start


def _dot(a: NDArray[Any], b: NDArray[Any]) -> float:
    return float(np.vdot(a, b))
