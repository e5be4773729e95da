"""Putting a matrix in the form that an estimator is fastest on, outside its clock."""

from typing import Any

import numpy as np
from scipy import sparse

from backends.interface import Layout
from bench.resources import available_memory

# Asking the system for its free memory would be much of the time to predict a few rows.
SMALL_BYTES = 2**24


def arrange(matrix: Any, layout: Layout) -> Any:
    if layout == "csr":
        return sparse.csr_matrix(matrix)
    if layout == "csc":
        return sparse.csc_matrix(matrix)
    if sparse.issparse(matrix):
        needed = matrix.shape[0] * matrix.shape[1] * matrix.dtype.itemsize
        if needed > SMALL_BYTES and needed > available_memory() / 2:
            raise MemoryError(f"it needs dense input, which would take {needed / 1e9:,.1f} GB")
        return matrix.toarray(layout)
    arranged = np.asarray(matrix, order="F" if layout == "F" else "C")
    # A shared array is mapped from a file: its page faults would count as fit time.
    arranged.ravel("K")[::512].copy()
    return arranged


def for_predicting(layout: Layout) -> Layout:
    """Predicting goes row by row, whatever fitting prefers."""
    return "csr" if layout in ("csr", "csc") else "C"
