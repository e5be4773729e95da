"""Weighted sums along each row: the scores of a linear or a Gaussian model."""

from dataclasses import dataclass
from typing import Any, Self

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.checks import require_columns
from backends.cupy_engine.estimator import Csr, DeviceArray
from backends.cupy_engine.products.sparse import sparse_row_sums
from backends.cupy_engine.products.terms import (
    DEVIATION,
    EXCEEDS,
    OUTPUTS,
    PLAIN,
    SQUARED_DEVIATION,
    term_of,
)
from backends.cupy_engine.tuples import Values
from backends.cupy_engine.warp import Scalar, Shared, blocks_for, thread_index

ROWS = 128  # a block's rows: one for each thread
COLUMNS = 16  # staged in shared memory at a time
PITCH = COLUMNS + 1  # odd, so that neighbouring rows fall in different banks


@dataclass(frozen=True)
class RowSums:
    """out[i, k] = bias[k] + the sum over j of weights[j, k] * term(x[i, j], centres[j, k])."""

    table: DeviceArray  # float64: the weights, with the bias as one more row
    centres: DeviceArray
    term: int

    @classmethod
    def upload(
        cls, weights: NDArray[Any], bias: Any, centres: Any = None, term: int = PLAIN
    ) -> Self:
        """From host arrays; `bias` and `centres` are broadcast."""
        both = np.zeros((1 if centres is None else 2, len(weights) + 1, weights.shape[1]))
        both[0, :-1], both[0, -1] = weights, bias
        if centres is not None:
            both[1, :-1] = centres
        on_device = cp.asarray(both)
        return cls(on_device[0], on_device[-1], term)

    def __call__(self, x: DeviceArray | Csr, dtype: Any = np.float64) -> DeviceArray:
        return self.fill(x, cp.empty((x.shape[0], self.table.shape[1]), dtype))

    def fill(self, x: DeviceArray | Csr, out: DeviceArray) -> DeviceArray:
        require_columns(x, len(self.table) - 1)
        if isinstance(x, Csr):
            sparse_row_sums(x, self.table, self.centres, self.term, out)
        else:
            groups = blocks_for(out.shape[1], OUTPUTS)
            arguments = (x, self.table, self.centres, self.term, groups, out)
            _sum_rows((blocks_for(len(x), ROWS) * groups,), (ROWS,), arguments)
        return out


@jit.rawkernel(device=True)
def _add_columns(
    sums: Values, values: Shared, weight: Shared, centre: Shared, count: Scalar, term: Scalar
) -> Values:
    s0, s1, s2, s3 = sums
    for j in jit.range(COLUMNS, unroll=2):
        if j >= count:
            break
        value, at = values[j], j * OUTPUTS
        s0 += weight[at] * term_of(value, centre[at], term)
        s1 += weight[at + 1] * term_of(value, centre[at + 1], term)
        s2 += weight[at + 2] * term_of(value, centre[at + 2], term)
        s3 += weight[at + 3] * term_of(value, centre[at + 3], term)
    return s0, s1, s2, s3


@jit.rawkernel()
def _sum_rows(
    x: DeviceArray,
    table: DeviceArray,
    centres: DeviceArray,
    term: int,
    groups: int,
    out: DeviceArray,
) -> None:
    tile = jit.shared_memory(cp.float64, ROWS * PITCH)
    weight = jit.shared_memory(cp.float64, COLUMNS * OUTPUTS, 16)
    centre = jit.shared_memory(cp.float64, COLUMNS * OUTPUTS, 16)
    rows, columns, outputs = cp.int32(x.shape[0]), cp.int32(x.shape[1]), cp.int32(out.shape[1])
    thread = thread_index()
    # Neighbouring blocks share their rows, which then come from the cache.
    top = cp.int32(jit.blockIdx.x) // groups * ROWS
    first = cp.int32(jit.blockIdx.x) % groups * OUTPUTS
    zero = cp.float64(0)
    sums = (zero, zero, zero, zero)
    for left in range(0, columns, COLUMNS):
        count = min(COLUMNS, columns - left)
        if thread % COLUMNS < count:
            for turn in jit.range(COLUMNS, unroll=True):
                row, j = turn * (ROWS // COLUMNS) + thread // COLUMNS, thread % COLUMNS
                tile[row * PITCH + j] = x[min(top + row, rows - 1), left + j]
        if thread < count * OUTPUTS:
            column, output = left + thread // OUTPUTS, min(first + thread % OUTPUTS, outputs - 1)
            weight[thread], centre[thread] = table[column, output], centres[column, output]
        jit.syncthreads()
        values = tile + thread * PITCH
        if term == PLAIN and outputs == 1:  # regression, or two classes
            only = sums[0]
            for j in range(count):
                only += weight[j * OUTPUTS] * values[j]
            sums = (only, zero, zero, zero)
        elif term == PLAIN:
            sums = _add_columns(sums, values, weight, centre, count, PLAIN)
        elif term == DEVIATION:
            sums = _add_columns(sums, values, weight, centre, count, DEVIATION)
        elif term == SQUARED_DEVIATION:
            sums = _add_columns(sums, values, weight, centre, count, SQUARED_DEVIATION)
        else:
            sums = _add_columns(sums, values, weight, centre, count, EXCEEDS)
        jit.syncthreads()
    if top + thread < rows:
        for output in range(first, min(first + OUTPUTS, outputs)):
            out[top + thread, output] = sums[0] + table[columns, output]
            sums = (sums[1], sums[2], sums[3], zero)
