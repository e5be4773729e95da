"""What one value adds to a row's or a column's sum. A kernel is compiled for each term."""

from typing import Any, TypeAlias

import cupy as cp
from cupyx import jit

from backends.cupy_engine.warp import Scalar

Term: TypeAlias = Any  # one of the device functions below

OUTPUTS = 4  # sums that a thread keeps in registers


@jit.rawkernel(device=True)
def plain(value: Scalar, centre: Scalar) -> Scalar:
    return value


@jit.rawkernel(device=True)
def deviation(value: Scalar, centre: Scalar) -> Scalar:
    return value - centre


@jit.rawkernel(device=True)
def squared_deviation(value: Scalar, centre: Scalar) -> Scalar:
    return (value - centre) * (value - centre)


@jit.rawkernel(device=True)
def exceeds(value: Scalar, centre: Scalar) -> Scalar:
    return cp.float64(value > centre)


TERMS = (plain, deviation, squared_deviation, exceeds)
