"""Solving many SVM dual problems together, in the same launches.

Each maximises target·w - w·K·w / 2 subject to sum(w) = 0, with every weight between 0 and its
signed bound. A round picks a working set, optimises it, and updates the whole gradient.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cupy as cp
import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.checks import require_finite
from backends.cupy_engine.distance.pairs import TILE, TILE_THREADS
from backends.cupy_engine.distance.smo import optimise_members, threads_for
from backends.cupy_engine.distance.svm_sums import KernelFunction, fill_grams, update_gradient
from backends.cupy_engine.distance.working_set import (
    BOTTOM,
    DOWN,
    MOST_MEMBERS,
    STEPS,
    TOP,
    UP,
    choose_members,
)
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import recorded
from backends.cupy_engine.memory import chunk_size

FEWEST_MEMBERS = 128
MOST_GRAM_BYTES = 1 << 29  # with many pairs of classes, working sets shrink to fit
ROUNDS_PER_SYNC = 8
VARIABLE_BYTES = 80


class Side(NamedTuple):
    """Training rows whose weights share a bound: positive on one side, negative on the other."""

    rows: NDArray[np.int32]
    bound: float


@dataclass(frozen=True)
class Problems:
    """The variables of all problems, end to end. Ones with a bound of 0 pad each to whole tiles."""

    rows: NDArray[np.int32]
    bounds: NDArray[np.float64]
    starts: NDArray[np.int32]
    owners: NDArray[np.int32]  # the problem of each tile
    members: int  # in a working set

    @classmethod
    def of(cls, pairs: Sequence[tuple[Side, Side]]) -> "Problems":
        sides = []
        for plus, minus in pairs:
            padding = -(len(plus.rows) + len(minus.rows)) % TILE
            sides += [plus, minus, Side(np.zeros(padding, np.int32), 0.0)]
        lengths = np.array([len(side.rows) for side in sides])
        sizes = lengths.reshape(-1, 3).sum(axis=1)
        members = MOST_MEMBERS
        while members > FEWEST_MEMBERS and len(pairs) * members * members * 4 > MOST_GRAM_BYTES:
            members //= 2
        members = min(members, int(sizes.max()))
        needed = int(sizes.sum()) * VARIABLE_BYTES + len(pairs) * members * members * 4
        chunk_size(1, needed, f"an SVM with {len(pairs):,} pairs of classes")
        return cls(
            rows=np.concatenate([side.rows for side in sides]),
            bounds=np.repeat([float(side.bound) for side in sides], lengths),
            starts=np.append(0, sizes.cumsum()).astype(np.int32),
            owners=np.repeat(np.arange(len(pairs), dtype=np.int32), sizes // TILE),
            members=members,
        )


def solve(
    x: DeviceArray,
    problems: Problems,
    targets: NDArray[np.float64],
    function: KernelFunction,
    tol: float,
    max_iter: int,
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.int64]]:
    """Each variable's weight, and each problem's intercept and steps."""
    count, size = len(problems.starts) - 1, problems.members
    # Made on the host: each array operation on the device is one more kernel to compile.
    rows, bounds, starts, owners, gradient = map(
        cp.asarray, (problems.rows, problems.bounds, problems.starts, problems.owners, targets)
    )
    moves = cp.asarray((problems.bounds > 0) * np.int8(UP) + (problems.bounds < 0) * np.int8(DOWN))
    members = cp.asarray(np.full((count, size), -1, np.int32))
    counts = cp.asarray(np.ones(count, np.int32))  # members changed last round; 0 ends a problem
    weights, state = cp.zeros(len(rows)), cp.zeros((count, 3))
    member_rows, changes = cp.empty((count, size), cp.int32), cp.empty((count, size))
    grams = cp.empty((count, size, size), cp.float32)
    limits = (np.float64(tol), np.float64(max_iter if max_iter >= 0 else math.inf))

    choose = (starts, rows, gradient, moves, state, members, member_rows, counts, *limits)
    fill = (x, member_rows, counts, grams, *function)
    optimise = (members, grams, rows, bounds, gradient, weights, moves, state, member_rows, changes)
    update = (x, rows, owners, member_rows, changes, counts, gradient, *function)

    def one_round() -> None:
        choose_members((count,), (size // 2,), choose)
        fill_grams((count, size // TILE, size // TILE), (TILE_THREADS,), fill)
        optimise_members((count,), (threads_for(size),), (*optimise, counts, *limits))
        update_gradient((len(owners),), (TILE_THREADS,), update)

    one_round()  # runs while the next is recorded
    replay = recorded(one_round)
    while counts.get().any():
        for _ in range(ROUNDS_PER_SYNC):
            replay()

    require_finite(float(gradient.sum()))
    final = state.get()
    if not (final[:, TOP] - final[:, BOTTOM] < tol).all():
        message = f"the SVM stopped short of tol={tol} (max_iter={max_iter}); scaling may help"
        warnings.warn(ConvergenceWarning(message), stacklevel=2)
    intercepts = (final[:, TOP] + final[:, BOTTOM]) / 2
    return weights.get(), intercepts, final[:, STEPS].astype(np.int64)
