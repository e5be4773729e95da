"""Between class codes and tables with a column for each class."""

from dataclasses import dataclass
from typing import Any

import cupy as cp
from cupyx import jit
from numpy.typing import NDArray

from backends.cupy_engine.estimator import Csr, DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.warp import Scalar, blocks_for, grid_index, thread_index

THREADS = 256


@dataclass(kw_only=True)
class ScoringClassifier(Estimator):
    """A classifier whose scores are log-probabilities up to a constant for each row."""

    def scores(self, x: DeviceArray | Csr) -> DeviceArray:
        """Float64, a column for each class code: minus infinity for one absent from training."""
        raise NotImplementedError

    def predict(self, x: DeviceArray | Csr) -> DeviceArray:
        return best_columns(self.scores(x))

    def predict_proba(self, x: DeviceArray | Csr) -> DeviceArray:
        scores = self.scores(x)
        _softmax_rows((blocks_for(len(scores), THREADS),), (THREADS,), (scores,))
        return scores


def class_counts(y: DeviceArray) -> NDArray[Any]:
    """The rows of each code from 0 to the highest, on the host."""
    counts = cp.zeros(int(y.max()) + 1, cp.int32)
    _count((min(blocks_for(len(y), 4 * THREADS), 512),), (THREADS,), (y, counts))
    return counts.get()


def one_hot(codes: DeviceArray, count: int) -> DeviceArray:
    return fill_one_hot(codes, cp.empty((len(codes), count)))


def fill_one_hot(codes: DeviceArray, out: DeviceArray) -> DeviceArray:
    _one_hot((blocks_for(out.size, THREADS),), (THREADS,), (codes, out))
    return out


def best_columns(scores: DeviceArray, count: int | None = None) -> DeviceArray:
    """Each row's first highest among its first `count` columns, as int32."""
    return fill_best_columns(scores, count or scores.shape[1], cp.empty(len(scores), cp.int32))


def fill_best_columns(scores: DeviceArray, count: int, best: DeviceArray) -> DeviceArray:
    _best_columns((blocks_for(len(best), THREADS),), (THREADS,), (scores, count, best))
    return best


def require_scores(rows: int, columns: int, what: str) -> None:
    """Raise MemoryError unless a float64 table of this shape fits."""
    chunk_size(1, 8 * rows * columns, what)


@jit.rawkernel(device=True)
def log_sum_exp(values: DeviceArray, count: Scalar) -> Scalar:
    """Of the first `count` values."""
    top = values[0]
    for k in range(1, count):
        top = max(top, values[k])
    total = cp.float64(0)
    for k in range(count):
        total += cp.exp(values[k] - top)
    return top + cp.log(total)


@jit.rawkernel(device=True)
def softmax(values: DeviceArray, count: Scalar) -> Scalar:
    """Turn the first `count` values into probabilities; return their `log_sum_exp`."""
    total = log_sum_exp(values, count)
    for k in range(count):
        values[k] = cp.exp(values[k] - total)
    return total


@jit.rawkernel()
def _softmax_rows(scores: DeviceArray) -> None:
    row = grid_index()
    if row < scores.shape[0]:
        softmax(scores[row], cp.int32(scores.shape[1]))


@jit.rawkernel()
def _count(y: DeviceArray, counts: DeviceArray) -> None:
    """The first THREADS codes are counted in shared memory, where atomics are quick."""
    near = jit.shared_memory(cp.int32, THREADS)
    thread = thread_index()
    near[thread] = 0
    jit.syncthreads()
    for row in range(grid_index(), cp.int64(y.size), cp.int32(jit.gridDim.x) * THREADS):
        if y[row] < THREADS:
            jit.atomic_add(near, y[row], 1)
        else:
            jit.atomic_add(counts, y[row], 1)
    jit.syncthreads()
    if near[thread] > 0:
        jit.atomic_add(counts, thread, near[thread])


@jit.rawkernel()
def _one_hot(codes: DeviceArray, out: DeviceArray) -> None:
    count = cp.int32(out.shape[1])
    row, k = grid_index() // count, grid_index() % count
    if row < out.shape[0]:
        out[row, k] = cp.float64(codes[row] == k)


@jit.rawkernel()
def _best_columns(scores: DeviceArray, count: int, best: DeviceArray) -> None:
    row = grid_index()
    if row < best.size:
        winner = 0
        for k in range(1, count):
            if scores[row, k] > scores[row, winner]:
                winner = k
        best[row] = winner
