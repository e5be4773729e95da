"""Hashes of rows that depend on their content alone, and are the same on every machine."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Hashes: TypeAlias = NDArray[np.uint64]

_STEP, _FIRST, _SECOND = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB  # SplitMix64


def row_hashes(columns: Iterable[Any], rows: int) -> Hashes:
    """The sum of the columns' `cell_hashes`, so that one column's can be taken out again."""
    total = np.zeros(rows, np.uint64)
    for position, values in enumerate(columns):
        total += cell_hashes(values, position)
    return total


def cell_hashes(values: Any, position: int = 0) -> Hashes:
    """Of numbers, a Categorical or text. Equal cells differ between positions."""
    if isinstance(values, pd.Categorical):
        values = values.codes
    if not isinstance(values, np.ndarray) or values.dtype == object:
        bits = pd.util.hash_array(np.asarray(values, object))
    elif values.dtype.kind == "f":
        numbers = values + 0.0  # -0.0 is 0.0
        numbers[np.isnan(numbers)] = np.nan  # of one bit pattern
        bits = numbers.view(np.uint64)
    else:
        bits = values.astype(np.uint64)
    bits += np.uint64((position + 1) * _STEP % 2**64)
    for shift, factor in ((30, _FIRST), (27, _SECOND)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    bits ^= bits >> np.uint64(31)
    return bits
