"""The weight column follows its rows, and is no feature."""

import numpy as np
import pytest

from bench.dataset.new_rows import features_for
from bench.errors import InputError
from bench.read.sources import read_source
from bench.splits import Split
from tests.dataset.making import dropped, table_of, use_of, with_target

WEIGHTS = np.arange(1, 61) / 4


@pytest.mark.parametrize("split", [Split(), Split(auto=True)])
def test_weights_follow_their_rows(split):
    frame = with_target(w=[np.nan, 0, 0, *WEIGHTS[3:]])
    table = table_of(frame, rows=30, weight="W", split=split)
    assert table.weights.tolist() == WEIGHTS[table.origin].tolist()
    assert list(dropped(table).items())[:2] == [("the weight is blank", 1), ("the weight is 0", 2)]
    assert (use_of(table, "w").use, list(table.features)) == ("weight", ["other"])


def test_only_weights_in_use_are_in_the_digest():
    frame = with_target(w=WEIGHTS)
    plain = table_of(frame, drop=("w",))
    weighted = (table_of(each, weight="w") for each in (frame, frame.assign(w=2)))
    assert plain.weights is None
    assert plain.info.digest == table_of(frame.drop(columns="w")).info.digest
    assert len({table.info.digest for table in (plain, *weighted)}) == 3


@pytest.mark.parametrize(
    ("cells", "named"),
    [([1.0, -999], "-999"), ([1.0, np.inf], "inf"), (["1", "-2"], "-2"), (["1", "heavy"], "heavy")],
)
def test_a_weight_that_is_no_amount_is_named(cells, named):
    with pytest.raises(InputError, match=f"'w' must hold numbers of 0 or more, but has '{named}'"):
        table_of(with_target(w=cells * 10), weight="w")


def test_the_target_is_no_weight():
    with pytest.raises(InputError, match="both the target and the weight"):
        table_of(with_target(w=WEIGHTS), weight="y")


def test_new_rows_need_no_weight_or_group():
    frame = with_target(w=WEIGHTS, clinic=np.arange(60) % 12)
    table = table_of(frame, weight="w", split=Split(group="clinic"))
    assert features_for(read_source(frame[["other"]]), table)[0].equals(table.features)


def test_an_empty_name_is_not_taken_for_no_weights():
    with pytest.raises(InputError, match="weight column"):
        table_of(with_target(w=WEIGHTS), weight="")
