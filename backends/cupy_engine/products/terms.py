"""What one value adds to a row's or a column's sum.

The term is an argument, so one compiled kernel serves all. A hot loop is called once for each term,
with a constant, so that it holds no branch.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.warp import Scalar

PLAIN, DEVIATION, SQUARED_DEVIATION, EXCEEDS = range(4)

OUTPUTS = 4  # sums that a thread keeps in registers


@jit.rawkernel(device=True)
def term_of(value: Scalar, centre: Scalar, term: Scalar) -> Scalar:
    """Of float64 values."""
    if term == PLAIN:
        return value
    if term == DEVIATION:
        return value - centre
    if term == SQUARED_DEVIATION:
        return (value - centre) * (value - centre)
    return cp.float64(1) if value > centre else cp.float64(0)
