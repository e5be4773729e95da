"""Workspaces stay within the kernels' indices, however much memory there is."""

import numpy as np
import pytest

from backends.cupy_engine.trees import layout, plan
from backends.cupy_engine.trees.binning import BinnedShape
from backends.cupy_engine.trees.settings import Growth


def batch(rows, wanted, per_round):
    growth = Growth(
        criterion=layout.SQUARED_ERROR,
        max_depth=3,
        min_split=2,
        min_leaf=1,
        drawn=4,
        least_gain=0,
        draws=rows,
    )
    return plan.batch_size(growth, BinnedShape(rows, np.full(4, 255)), wanted, per_round)


@pytest.mark.parametrize("wanted", [1, 5])
@pytest.mark.parametrize(("rows", "per_round"), [(1 << 30, None), (1 << 24, 64)])
def test_even_one_tree_or_round_is_refused_beyond_32_bits(emulator, rows, per_round, wanted):
    emulator.counters.free_bytes = 1 << 50
    assert batch(rows - 1, wanted, per_round) == 1
    with pytest.raises(MemoryError, match="32-bit indices"):
        batch(rows, wanted, per_round)
