"""Weighted sums along each row: the scores of a linear or a Gaussian model."""

from dataclasses import dataclass
from typing import Any, Self

import cupy as cp
import numpy as np
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.estimator import Csr, DeviceArray
from backends.cupy_engine.products.sparse import sparse_row_sums
from backends.cupy_engine.products.terms import OUTPUTS, TERMS, Term, plain
from backends.cupy_engine.warp import blocks_for, thread_index

ROWS = 128  # a block's rows: one for each thread
COLUMNS = 16  # staged in shared memory at a time
PITCH = COLUMNS + 1  # odd, so that neighbouring rows fall in different banks


@dataclass(frozen=True)
class RowSums:
    """out[i, k] = bias[k] + the sum over j of weights[j, k] * term(x[i, j], centres[j, k])."""

    table: DeviceArray  # float64: the weights, with the bias as one more row
    centres: DeviceArray
    term: Term

    @classmethod
    def upload(
        cls, weights: NDArray[Any], bias: Any, centres: Any = None, term: Term = plain
    ) -> Self:
        """From host arrays; `bias` and `centres` are broadcast."""
        both = np.zeros((1 if centres is None else 2, len(weights) + 1, weights.shape[1]))
        both[0, :-1], both[0, -1] = weights, bias
        if centres is not None:
            both[1, :-1] = centres
        on_device = cp.asarray(both)
        return cls(on_device[0], on_device[-1], term)

    def __call__(self, x: DeviceArray | Csr, dtype: Any = np.float64) -> DeviceArray:
        rows, columns = x.shape
        fitted, outputs = len(self.table) - 1, self.table.shape[1]
        if columns != fitted:
            raise ValueError(f"the model was fitted on {fitted} columns, not {columns}")
        out = cp.empty((rows, outputs), dtype)
        if isinstance(x, Csr):
            sparse_row_sums(x, self.table, self.centres, self.term, out)
        else:
            groups = blocks_for(outputs, OUTPUTS)
            grid = (blocks_for(rows, ROWS) * groups,)
            _KERNELS[self.term](grid, (ROWS,), (x, self.table, self.centres, groups, out))
        return out


def _kernel(term: Term) -> Any:
    @jit.rawkernel()
    def row_sums(
        x: DeviceArray, table: DeviceArray, centres: DeviceArray, groups: int, out: DeviceArray
    ) -> None:
        tile = jit.shared_memory(cp.float64, ROWS * PITCH)
        weight = jit.shared_memory(cp.float64, COLUMNS * OUTPUTS, 16)
        centre = jit.shared_memory(cp.float64, COLUMNS * OUTPUTS, 16)
        rows, columns, outputs = cp.int32(x.shape[0]), cp.int32(x.shape[1]), cp.int32(out.shape[1])
        thread = thread_index()
        # Neighbouring blocks share their rows, which then come from the cache.
        top = cp.int32(jit.blockIdx.x) // groups * ROWS
        first = cp.int32(jit.blockIdx.x) % groups * OUTPUTS
        s0, s1, s2, s3 = cp.float64(0), cp.float64(0), cp.float64(0), cp.float64(0)
        for left in range(0, columns, COLUMNS):
            column = min(left + thread % COLUMNS, columns - 1)
            for turn in jit.range(COLUMNS, unroll=True):
                row = turn * (ROWS // COLUMNS) + thread // COLUMNS
                tile[row * PITCH + thread % COLUMNS] = x[min(top + row, rows - 1), column]
            if thread < COLUMNS * OUTPUTS:
                column = min(left + thread // OUTPUTS, columns - 1)
                output = min(first + thread % OUTPUTS, outputs - 1)
                weight[thread] = table[column, output]
                centre[thread] = centres[column, output]
            jit.syncthreads()
            for j in range(min(COLUMNS, columns - left)):
                value = tile[thread * PITCH + j]
                at = j * OUTPUTS
                s0 += weight[at] * term(value, centre[at])
                s1 += weight[at + 1] * term(value, centre[at + 1])
                s2 += weight[at + 2] * term(value, centre[at + 2])
                s3 += weight[at + 3] * term(value, centre[at + 3])
            jit.syncthreads()
        if top + thread < rows:
            for output in range(first, min(first + OUTPUTS, outputs)):
                out[top + thread, output] = s0 + table[columns, output]
                s0, s1, s2 = s1, s2, s3

    return row_sums


_KERNELS = {term: _kernel(term) for term in TERMS}
