"""The Gram matrix of a centred table, taken on its shorter side, and its eigenvectors."""

from dataclasses import dataclass
from typing import Any

import cupy as cp
import numpy as np

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.products.scatter import scatter, scatter_bytes

HOST_SIZE = 256  # up to this size, LAPACK finishes sooner than cuSOLVER's many launches


@dataclass(frozen=True)
class Gram:
    matrix: DeviceArray
    # With more columns than rows: the centred table, whose rows' products `matrix` then holds.
    wide: DeviceArray = None


def gram(x: DeviceArray, mean: DeviceArray, what: str) -> Gram:
    rows, columns = x.shape
    # An eigendecomposition works in about as much again as the summing does.
    needed = 2 * scatter_bytes(min(rows, columns)) + 8 * rows * (columns if columns > rows else 1)
    chunk_size(1, needed, f"{what} on {rows:,} rows of {columns:,} columns")
    if columns > rows:
        centred = x - mean
        return Gram(centred @ centred.T, centred)
    return Gram(scatter(x, mean, cp.ones((rows, 1)))[0])


def where_quickest(*arrays: DeviceArray) -> tuple[Any, ...]:
    """NumPy or CuPy, whichever factorises the first array sooner, then the arrays in its form."""
    if len(arrays[0]) <= HOST_SIZE:
        return np, *(array.get() for array in arrays)
    return cp, *arrays
