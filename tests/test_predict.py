import numpy as np
import pandas as pd
import pytest

from bench.dataset.new_rows import features_for
from bench.errors import InputError
from bench.read.sources import read_source
from tests.dataset.making import HEADER, as_csv, customers, save, table_of, with_target

ROWS = customers()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return table_of(save(tmp_path_factory.mktemp("train"), as_csv([HEADER, *ROWS])), "churn")


def new_rows(folder, text, table):
    return features_for(read_source(save(folder, text)), table)[0]


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *ROWS],
        [[name.upper() for name in HEADER[-2:0:-1]], *[row[-2:0:-1] for row in ROWS]],
        [[*HEADER[:-1], "extra"], *ROWS],
        ROWS,
        [row[:-1] for row in ROWS],
        [row[1:-1] for row in ROWS],
    ],
    ids=["same", "reversed", "extra", "no header", "no header or target", "bare features"],
)
def test_the_features_equal_those_of_training(tmp_path, trained, rows):
    pd.testing.assert_frame_equal(new_rows(tmp_path, as_csv(rows), trained), trained.features)


def test_one_row_is_typed_as_in_training(tmp_path, trained):
    text = "age;balance;city;joined;active\n;1,5;KÖLN;2024-02-29;1\n"
    features = new_rows(tmp_path, text, trained)
    assert features.dtypes.astype(str).equals(trained.features.dtypes.astype(str))
    assert np.isnan(features["age"][0])
    assert features.iloc[0, 1:].tolist() == [1.5, "Köln", 19782, 2, 29, 3, 1]


def test_categories_and_text_stay_so_whatever_they_look_like():
    posts = [f"post number {number} of many" for number in range(12)]
    table = table_of(with_target(kids=["1", "2", "3+"] * 4, post=posts))
    frame = pd.DataFrame({"post": [7, None], "kids": [1.0, 9.0], "other": 0})
    features, _ = features_for(read_source(frame), table)
    assert (features["kids"].tolist(), features["post"].tolist()) == (["1", "9"], ["7", ""])


def test_ambiguous_spellings_are_read_as_in_training(tmp_path):
    text = "when\tx\ty\n31/01/2024\t0,5\ta\n15/03/2024\t1,5\tb\n"
    features = new_rows(tmp_path, "when\tx\n01/02/2024\t1,234\n", table_of(save(tmp_path, text)))
    assert features.loc[0, ["when (month)", "x"]].tolist() == [2, 1.234]


def test_a_blank_line_of_a_lone_column_is_a_row(tmp_path):
    table = table_of({"x": [1.5, 2.5], "y": ["a", "b"]})
    np.testing.assert_array_equal(new_rows(tmp_path, "x\n1\n\n3\n\n", table)["x"], [1, np.nan, 3])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("age,balance,joined\n1,2,2024-01-31\n", "lacks the columns 'city', 'active'"),
        ("age,balance,city,joined,active\nold,2,Köln,2024-01-31,no\n", "'age' held numbers.*'old'"),
        ("age,balance,city,joined,active\n", "has no rows"),
        ("5,17,15\n", "no header row and 3 columns"),
    ],
)
def test_rows_that_do_not_fit_name_the_cause(tmp_path, trained, text, cause):
    with pytest.raises(InputError, match=cause):
        new_rows(tmp_path, text, trained)
