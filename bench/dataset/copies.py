"""Whether rows are copies of each other more often than chance explains.

A table of a few discrete columns has equal rows by chance. Those are made of common values, and
lie among rows that differ from them in just one cell. A copy has rare values, and stands alone.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.dataset.hashing import Hashes, cell_hashes, row_hashes

MIN_SETS = 5
# Rows in unexplained sets of copies, as a share of all rows or of one class's.
MIN_SHARE = 0.02
MIN_CLASS_SHARE = 0.1
WITHOUT_TARGET = 10  # times as many, of rows that are equal in their features alone
MAX_EXPECTED = 0.01  # rows like it, were the columns independent
JUDGED_SETS = 300


def copied_rows(
    features: Sequence[Any], y: NDArray[Any], groups: NDArray[np.int32] | None = None
) -> int:
    """How many rows repeat another in every feature; 0 if chance explains them.

    Copies within one of `groups` do not count, as they stay together anyway.
    """
    return _copies([*features, y], y, groups, 1) or _copies(features, y, groups, WITHOUT_TARGET)


def _copies(
    columns: Sequence[Any], y: NDArray[Any], groups: NDArray[np.int32] | None, times: int
) -> int:
    hashes = row_hashes(columns, len(y))
    rows = np.arange(len(y))
    if groups is not None:
        rows = rows[
            ~pd.Index(hashes + cell_hashes(groups, len(columns))).duplicated() | (groups < 0)
        ]
    ordered = np.sort(hashes[rows])
    repeated, extra = np.unique(ordered[1:][ordered[1:] == ordered[:-1]], return_counts=True)
    if len(repeated) < MIN_SETS:
        return 0
    # Hashes are random, so the first sets are a fair sample.
    judged, scale = repeated[:JUDGED_SETS], max(len(repeated) / JUDGED_SETS, 1)
    set_of = pd.Index(judged).get_indexer(hashes)
    examples = np.empty(len(judged), np.intp)
    examples[set_of[set_of >= 0]] = np.flatnonzero(set_of >= 0)
    sizes = (extra[:JUDGED_SETS] + 1) * scale

    def are_many(sets: NDArray[np.bool_]) -> bool:
        if sets.sum() < MIN_SETS:
            return False
        if y.dtype.kind == "i":
            counts = np.bincount(y)
            copied = np.bincount(y[examples[sets]], sizes[sets], len(counts))
            enough = np.bincount(y[examples[sets]], minlength=len(counts)) * scale >= MIN_SETS
            if (enough & (copied >= times * MIN_CLASS_SHARE * counts)).any():
                return True
        return bool(sizes[sets].sum() >= times * MIN_SHARE * len(y))

    alike = _matches(hashes, examples)
    is_alone, expected = np.ones(len(judged), bool), np.full(len(judged), float(len(y)))
    for position, values in enumerate(columns):
        if not are_many(is_alone):
            return 0
        cells = cell_hashes(values, position)
        expected *= _matches(cells, examples) / len(y)
        is_alone &= _matches(hashes - cells, examples) == alike
    return int(extra.sum()) if are_many(is_alone & (expected <= MAX_EXPECTED)) else 0


def _matches(hashes: Hashes, examples: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each of the rows `examples`, the number of rows with its hash."""
    wanted, which = np.unique(hashes[examples], return_inverse=True)
    found = pd.Index(wanted).get_indexer(hashes)
    return np.bincount(found + 1, minlength=len(wanted) + 1)[1:][which]
