"""A type that the user gives overrules every guess."""

import numpy as np
import pytest

from bench.dataset.new_rows import features_for
from bench.errors import InputError
from bench.read.dates import DATE_ORDERS
from bench.read.sources import read_source
from bench.suite.schema import Clean, Filter
from tests.dataset.making import table_of, use_of, with_target


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [
        (range(40), "number", 0),
        ([-9999, 1, 2, 3] * 10, "number", -9999),
        (["05580", "01234"] * 20, "number", 5580),
        (["1.234", "987"] * 20, "number", 1.234),
        ([7, 8, 9] * 10, "category", "7"),
        (["good", "bad"] * 20, "text", "good"),
        ([20240131, 20240230, 20240315] * 10, "date", 19753),
        (["01/02/2024", "03/04/2024"] * 20, "dmy", 19754),
        (["01/02/2024", "03/04/2024"] * 20, "mdy", 19724),
        (["24/02/01", "24/04/03"] * 20, "ymd", 19754),
        ([1, 0] * 20, "boolean", 1),
    ],
)
def test_a_feature_has_its_declared_type(cells, kind, first):
    table = table_of(with_target(x=cells), types={"X": kind})
    use = "date" if kind in DATE_ORDERS else kind
    assert (use_of(table, "x").use, table.features.iloc[0, 1]) == (use, first)
    assert features_for(read_source(with_target(x=cells)), table)[0].equals(table.features)


def test_dates_that_contradict_their_declared_order_are_refused():
    with pytest.raises(InputError, match=r"'x'.*day first, not mdy"):
        table_of(with_target(x=["31/01/2024", "01/02/2024"] * 9), types={"x": "mdy"})


@pytest.mark.parametrize(
    ("cells", "kind", "classes"),
    [
        ([1, 2, -999], "number", ()),
        ([1, 2, -999], "category", ("-999", "1", "2")),
        (["1", "2", "unknown"], "category", ("1", "2", "unknown")),
        (["null", "alt", "?"], "category", ("?", "alt", "null")),
        ([0.5, 1.5, 2.5], "category", ("0.5", "1.5", "2.5")),
    ],
)
def test_a_declared_target_keeps_every_row(cells, kind, classes):
    info = table_of(with_target(y=cells * 10), types={"y": kind}).info
    assert (info.classes, info.rows) == (classes, 30)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"types": {"twon": "text"}}, "unknown column in --types 'twon'.*'town'"),
        ({"types": {"town": "number"}}, "makes 'town' a number.*'Oslo'"),
        ({"types": {"y": "category"}, "task": "regression"}, "makes 'y' a category"),
    ],
)
def test_a_type_that_cannot_hold_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        table_of(with_target(town=["Oslo", "Rome"] * 9), **settings)


def test_a_filter_compares_codes_as_numbers():
    clean = Clean(filters=(Filter(column="x", drop=">", value=6),))
    table = table_of(with_target(x=["05", "06", "07"] * 10), clean=clean)
    np.testing.assert_array_equal(table.features["x"], ["05", "06"] * 10)
