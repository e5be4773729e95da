"""cuML's forest is given no table in which its sampled thresholds could miss a column."""

import numpy as np
import pytest

from backends.interface import Request, Shape
from backends.models import catalogue_entry
from backends.rapids import recipes
from backends.rapids.settings import FOREST_BINS
from tests.rapids.stand_in import forest_thresholds


def declined(rows, rare_rows):
    shape = Shape(rows, 2, 2, rarest_share=rare_rows / rows)
    return recipes.unsupported_reason(
        Request(catalogue_entry("random_forest"), "classification", {}, shape)
    )


def lost_share(rows, rare_rows, seeds=300):
    """Of forests, those with no threshold in a column of rare ones or in one of rare zeros."""
    flag = np.arange(rows) < rare_rows
    x = np.column_stack([flag, ~flag]).astype(np.float32)
    counts = [min(map(len, forest_thresholds(x, min(FOREST_BINS, rows), s))) for s in range(seeds)]
    return np.mean(np.array(counts) == 1)


@pytest.mark.parametrize("rows", [100, 256, 700, 1024, 1025, 5000, 100_000])
def test_the_rule_is_safe_and_not_far_too_strict(rows):
    fewest = next(count for count in range(1, rows) if not declined(rows, count))
    assert lost_share(rows, fewest) <= 0.005
    if fewest > 1:
        assert lost_share(rows, fewest // 2) > 0.02


def test_the_reason_counts_the_rows():
    assert "varies in only 12 of 30,000 training rows" in declined(30_000, 12)
