"""How near to constant a matrix's columns are, which matters to engines that bin by a sample."""

from typing import Any

import numpy as np
from scipy import sparse

# A value that fills most of a column is all but sure to be the median of this many rows.
SAMPLED_ROWS = 101


def rarest_share(x: Any) -> float:
    """Of the columns that vary, the least share of rows that differ from the usual value.

    That value is the median of a sample, so the answer is exact only where it is small.
    """
    rows = x.shape[0]
    sample = x[np.random.default_rng(0).integers(rows, size=SAMPLED_ROWS)]
    if sparse.issparse(x):
        usual = np.zeros(x.shape[1], x.dtype)
        common = np.flatnonzero(sample.getnnz(axis=0) > SAMPLED_ROWS // 2)
        usual[common] = np.median(sample[:, common].toarray(), axis=0)
        stored = np.bincount(x.indices, minlength=len(usual))
        unusual = np.bincount(x.indices[x.data != usual[x.indices]], minlength=len(usual))
        counts = unusual + np.where(usual == 0, 0, rows - stored)
    else:
        counts = np.count_nonzero(x != np.median(sample, axis=0), axis=0)
    return float(counts[counts > 0].min(initial=rows) / rows)
