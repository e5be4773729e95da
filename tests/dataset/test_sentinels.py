import numpy as np
import pytest

from bench.dataset.new_rows import features_for
from bench.read.sources import read_source
from bench.suite.schema import Clean, Filter
from tests.dataset.making import dropped, table_of, use_of, with_target

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=200)
AGES = RNG.integers(18, 90, 200)


def beside(values, *odd):
    return np.r_[odd, values]


@pytest.mark.parametrize(
    ("values", "odd"),
    [
        (NORMAL, [-9999] * 9),
        (NORMAL, [-9999]),
        (NORMAL, [-1000] * 2),
        (NORMAL, [-999.25, -999.25, 1e30, 1e30]),
        (NORMAL * 15, [-99] * 3),
        (AGES, [-1] * 3),
        (AGES, [999] * 900),
        (AGES * 3000, [-9999] * 3),
        (AGES % 5, [98, 98, 99, 99]),
        (AGES % 9, [-1] * 9),
        (AGES * 20, [-200] * 3),
        (AGES % 4, [-666] * 3),
        (AGES % 4, [4294967295] * 3),
        (AGES, [1000] * 3),
        (NORMAL * 900 + 3000, [9999] * 9),
        (NORMAL * 25, [-99.9] * 9),
    ],
)
def test_a_sentinel_is_missing_and_has_its_own_feature(values, odd):
    column = beside(values, *odd)
    table = table_of(with_target(x=column))
    np.testing.assert_array_equal(table.features["x"], beside(values, *[np.nan] * len(odd)))
    for value in odd[:1] + odd[-1:]:
        np.testing.assert_array_equal(table.features[f"x (is {value:.15g})"], column == value)
        assert f"{value:.15g}" in use_of(table, "x").note
    assert use_of(table, "x").missing == len(odd)


@pytest.mark.parametrize("odd", ["9999-12-31", "0001-01-01", "1900-01-01", "1970-01-01"])
def test_a_far_date_is_a_sentinel_in_training_or_in_new_rows(odd):
    dates = (np.datetime64("2020-01-01") + AGES * 9).astype(str)
    data = with_target(x=beside(dates, odd, odd))
    features = table_of(data).features
    assert features[f"x (is {odd})"].sum() == features["x (days)"].isna().sum() == 2
    new, notes = features_for(read_source(data), table_of(data[2:]))
    assert new["x (days)"].equals(features["x (days)"])
    assert notes == [f"in the column 'x', {odd} is read as missing"]


def test_next_years_date_is_no_sentinel_after_two_weeks_of_training():
    table = table_of(with_target(x=(np.datetime64("2020-01-01") + AGES % 14).astype(str)))
    new, notes = features_for(read_source(with_target(x=["2021-01-01"] * 6)), table)
    assert (new["x (days)"].tolist(), notes) == ([18628] * 6, [])


@pytest.mark.parametrize("odd", [[-1], [998, 999], [-999, -9999], [5000, 5000]])
def test_sentinels_that_training_lacked_are_missing(odd):
    new, _ = features_for(
        read_source(with_target(x=beside([17, 95], *odd))), table_of(with_target(x=AGES))
    )
    np.testing.assert_array_equal(new["x"], [*[np.nan] * len(odd), 17, 95])


def test_a_lone_refund_in_new_rows_is_kept():
    new, notes = features_for(read_source(with_target(x=[-500])), table_of(with_target(x=AGES)))
    assert (new["x"].tolist(), notes) == ([-500], [])


REAL = {
    "zero": beside(AGES + 1950, *[0] * 50),
    "a cap": np.minimum(AGES, 70),
    "a top code after a long tail": beside(np.where(AGES > 70, AGES * 250, 0), 99999, 99999),
    "prices": RNG.choice([4.99, 9.99, 19.99, 99.99], 200),
    "a scale around zero": AGES % 3 - 1,
    "a scale in hundreds": (AGES % 4 - 1) * 100,
    "a 99 among its neighbours": beside(AGES, *[99] * 4),
    "a lone outlier": beside(NORMAL, 5000),
    "a lone refund": beside(AGES * 100, -5000),
    "a second cluster": beside(AGES + 30_000, 32_000, 32_000, 32_002, 32_002),
    "two values": RNG.choice([0, 999], 200),
}


@pytest.mark.parametrize("case", REAL)
def test_a_real_point_mass_is_no_sentinel(case):
    np.testing.assert_array_equal(table_of(with_target(x=REAL[case])).features["x"], REAL[case])


@pytest.mark.parametrize("name", ["adult", "boston"])
def test_the_studies_data_have_none_even_as_a_users_own(name):
    columns = read_source(name).columns
    for column, cells in columns.items():
        if isinstance(cells, np.ndarray):
            assert not use_of(table_of(with_target(x=cells)), "x").sentinels, column


@pytest.mark.parametrize("values", [NORMAL, AGES % 3], ids=["numbers", "classes"])
def test_rows_whose_target_is_a_sentinel_are_dropped(values):
    table = table_of(with_target(y=beside(values, -999, -999)))
    np.testing.assert_array_equal(table.y, values)
    assert dropped(table) == {"the target is -999, which stands for missing": 2}
    assert len(table.info.classes) in (0, 3)


@pytest.mark.parametrize(("drop", "value"), [("==", -9999), ("<", 0), ("==", "?")])
def test_a_filter_still_finds_a_sentinel(drop, value):
    clean = Clean(filters=(Filter(column="x", drop=drop, value=value),))
    assert table_of(with_target(x=beside(AGES, -9999, -9999)), clean=clean).info.rows == 200


def test_a_sentinel_hides_no_outlier():
    data = with_target(x=beside(NORMAL, 9, *[-9999] * 30)).drop(columns="other")
    assert table_of(data, clean=Clean(z_score=5)).origin.tolist() == list(range(1, 231))
