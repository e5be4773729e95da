"""The lasso's cyclic coordinate descent on a Gram matrix, a warp to a target.

Lane l alone reads and writes coordinates l, l + 32 and so on, so no barrier is needed.
"""

from typing import Any

import cupy as cp
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.checks import require_finite
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    lane_index,
    warp_max,
    warp_min,
    warp_sum,
)

MOST_SWEEPS = 2**31 - 2  # the kernel counts one past this in an int32


def descend(
    gram: DeviceArray,
    cross: DeviceArray,
    squares: DeviceArray,
    penalty: float,
    max_iter: int,
    tol: float,
) -> tuple[NDArray[Any], bool]:
    """Minimise |y - Xw|² / 2 + penalty * |w|₁ given XᵀX, and yᵀX and yᵀy for each target.

    Returns the coefficients, a row for each target, and whether all of them converged.
    """
    found = cp.zeros(cross.shape)  # the last column is the duality gap beyond what `tol` allows
    settings = (cp.float64(penalty), min(max_iter, MOST_SWEEPS), cp.float64(tol))
    _descend((len(cross),), (WARP,), (gram, cross, squares, *settings, cross.copy(), found))
    on_host = found.get()
    require_finite(on_host.sum())
    return on_host[:, :-1], bool((on_host[:, -1] <= 0).all())


@jit.rawkernel(device=True)
def _duality_gap(
    w: DeviceArray, cross: DeviceArray, slopes: DeviceArray, square: Scalar, penalty: Scalar
) -> Scalar:
    explained, left, size = cp.float64(0), cp.float64(0), cp.float64(0)
    steepest, gradient = cp.float64(0), cp.float64(0)
    for j in range(lane_index(), cp.int32(w.size) - 1, WARP):
        explained += w[j] * cross[j]
        left += w[j] * slopes[j]
        size += cp.absolute(w[j])
        steepest = max(steepest, cp.absolute(slopes[j]))
        gradient += slopes[j] * slopes[j]
    if penalty == 0:
        return warp_sum(gradient)
    along_y = square - warp_sum(explained)
    residual = along_y - warp_sum(left)
    scale = penalty / max(penalty, warp_max(steepest))
    return (1 + scale * scale) * residual / 2 + penalty * warp_sum(size) - scale * along_y


@jit.rawkernel(device=True)
def _sweep(gram: DeviceArray, w: DeviceArray, slopes: DeviceArray, penalty: Scalar) -> Scalar:
    """Update each coordinate in turn; return the largest change over the largest coefficient."""
    lane, size = lane_index(), cp.int32(gram.shape[0])
    change, largest = cp.float64(0), cp.float64(0)
    for first in range(0, size, WARP):
        j = first + lane
        curvature = gram[j, j] if j < size else cp.float64(0)
        mover = -1
        while True:
            # Every lane proposes; the first that would move does, so idle coordinates are free.
            proposal, step = cp.float64(0), cp.float64(0)
            if lane > mover and curvature > 0:
                pull = slopes[j] + w[j] * curvature
                proposal = max(pull - penalty, cp.float64(0)) + min(pull + penalty, cp.float64(0))
                proposal /= curvature
                step = proposal - w[j]
            mover = warp_min(lane if step != 0 else WARP)
            if mover == WARP:
                break
            if lane == mover:
                w[j] = proposal
            step = jit.shfl_sync(ALL_LANES, step, mover)
            change = max(change, cp.absolute(step))
            for other in range(lane, size, WARP):
                slopes[other] -= step * gram[first + mover, other]
        if j < size:
            largest = max(largest, cp.absolute(w[j]))
    largest = warp_max(largest)
    return change / largest if largest > 0 else largest


@jit.rawkernel()
def _descend(
    gram: DeviceArray,
    cross: DeviceArray,
    squares: DeviceArray,
    penalty: float,
    max_iter: int,
    tol: float,
    slopes: DeviceArray,
    found: DeviceArray,
) -> None:
    """`slopes` holds Xᵀ(y - Xw) throughout."""
    target = cp.int32(jit.blockIdx.x)
    w, square = found[target], squares[target]
    for sweeps in range(max_iter + 1):
        change = cp.float64(0)
        if sweeps > 0:
            change = _sweep(gram, w, slopes[target], penalty)
        if change <= tol or sweeps == max_iter:
            gap = _duality_gap(w, cross[target], slopes[target], square, penalty)
            if lane_index() == 0:
                w[gram.shape[0]] = gap - tol * square
            # NaN stops here too: lanes would disagree on a maximum of it, then part at a shuffle.
            if not gap > tol * square:
                return
