from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from bench.errors import InputError
from bench.preprocess.words import fit_words
from bench.read.dates import date_part, parse_dates
from bench.read.levels import MAX_LEVELS
from bench.read.numbers import parse_numbers
from tests.dataset.making import table_of, use_of, with_target

MEASURED = np.random.default_rng(0).normal(50, 20, 60).round(2)
quick = settings(max_examples=40, derandomize=True, deadline=None)


def typed(cells, **options):
    """The account of a column with these cells, and its feature if there is one."""
    table = table_of(with_target(x=cells), **options)
    return use_of(table, "x"), table.features.get("x")


@pytest.mark.parametrize(
    "odd",
    ["?", "NA", "", " ", "inf", "-Infinity", "1.79e308", "None", "n/a", "-", "#DIV/0!", "oops"],
)
@pytest.mark.parametrize("numbers", [MEASURED, np.arange(60) % 3], ids=["many", "few"])
def test_one_odd_cell_leaves_a_column_numeric(numbers, odd):
    use, feature = typed([odd, *map(str, numbers[1:])])
    assert (use.use, use.missing) == ("number", 1)
    np.testing.assert_array_equal(feature, [np.nan, *numbers[1:]])


def test_a_common_word_among_measurements_is_missing_and_is_noted():
    use, _ = typed([*map(str, MEASURED), *["not measured"] * 60])
    assert (use.use, use.missing) == ("number", 60)
    assert "'not measured' and 59 more" in use.note


def test_infinities_in_a_frame_are_missing():
    assert typed([np.inf, -np.inf, *MEASURED])[0].missing == 2


@pytest.mark.parametrize(
    "levels",
    [
        ["EU", "NA"],
        ["Gold", "None"],
        ["NA", "None"],
        ["None", "no", "yes"],
        ["0", "1", "2", "3+"],
        ["f", "n", "t"],
        ["AA", "Aa", "aa"],
        [*"ABCDEFG", *"abcdefg"],
        ["1 day", "1 week"],
        ["$", "$$"],
        ["Fall 2019", "Spring 2020"],
        ["1.2.10", "1.3.11"],
        ["01234", "10001", "94110"],
        [*map(str, range(250, 290)), "V45"],
        ["1.1", "1.10", "1.2"],
        ["3.10", "3.11", "3.8", "3.9"],
        ["008.45", "038.9", "428"],
        sorted([*map(str, range(1, 23)), "X", "Y"]),
        [f"{code:05}" for code in range(7, 99_999, 250)],
        ["1", "2", "3", "None"],
        ["14K", "18K"],
        ["1", "1-", "2", "2-"],
    ],
    ids=lambda levels: " ".join(levels[:4]),
)
def test_real_levels_are_not_lost(levels):
    use, feature = typed([*levels * 10, "?", ""])
    assert (list(feature.cat.categories), use.missing) == (levels, 2)


def test_levels_that_differ_in_case_or_padding_are_one():
    use, feature = typed(["Paris", "Paris", " paris", "PARIS ", "Rome"] * 4)
    assert feature.value_counts().to_dict() == {"Paris": 16, "Rome": 4}
    assert "'paris' as 'Paris'" in use.note


def test_a_category_with_many_levels_is_noted_as_capped():
    use, _ = typed([f"shop{number % 300}" for number in range(1500)])
    assert (use.use, use.levels) == ("category", 300)
    assert f"capped at {MAX_LEVELS}" in use.note


@pytest.mark.parametrize(
    "cells", [["Yes", "no", ""], ["TRUE", "0", "NA"], ["t", "f", "?"], [True, False, None]]
)
def test_booleans_are_one_and_zero(cells):
    use, feature = typed(cells * 4)
    assert use.use == "boolean"
    np.testing.assert_array_equal(feature, [1, 0, np.nan] * 4)


@pytest.mark.parametrize(
    ("cell", "why"), [("", "empty"), (np.nan, "empty"), (7, "constant"), ("a", "constant")]
)
def test_columns_that_teach_nothing_are_left_out(cell, why):
    use, feature = typed([cell] * 10)
    assert (use.use, use.note, feature) == ("unused", why, None)
    assert (typed([cell] * 10, keep=("x",))[1] is None) == (why == "empty")


@pytest.mark.parametrize("tick", [1.0, "x"])
def test_a_tick_or_a_blank_is_no_constant(tick):
    assert typed([tick, None] * 5)[1].isna().tolist() == [False, True] * 5


def test_free_text_is_kept_whole():
    posts = [f"the {number}th post says very little" for number in range(30)]
    use, feature = typed([*posts, None])
    assert (use.use, feature.tolist()) == ("text", [*posts, ""])


def test_repeated_long_answers_are_a_category():
    assert typed(["I agree with most of it", "I do not agree at all"] * 9)[0].use == "category"


def test_a_date_becomes_the_parts_that_vary():
    cells = ["2024-02-29 1:30 PM", "2023-12-29 12:15 am", "NA"] * 2
    features = table_of(with_target(x=cells)).features.drop(columns="other")
    assert list(features) == ["x (days)", "x (month)", "x (weekday)", "x (hour)"]
    expected = [[19782, 2, 3, 13.5], [19720, 12, 4, 0.25], [np.nan] * 4]
    np.testing.assert_array_equal(features[:3], expected)


def test_a_frame_may_hold_any_type():
    moments = pd.Series(pd.to_datetime(["2024-01-01 09:00", "2024-01-01 17:00"] * 5))
    frame = with_target(
        zoned=moments.dt.tz_localize("Asia/Tokyo"),
        clock=moments.dt.time,
        wait=pd.to_timedelta([1.5, None, 3, 4, 9] * 2, unit="s"),
        exact=[Decimal("1.5"), Decimal(2)] * 5,
        mixed=[1, "2.5", None, "?", 4.0] * 2,
        coded=pd.Categorical([10, 2] * 5),
        binned=pd.cut([1, 9] * 5, [0, 5, 10]),
        nested=[[1], [2, 3]] * 5,
        raw=[b"\xff", b"a"] * 5,
        sparse=pd.arrays.SparseArray([0, 3] * 5),
    )
    before = frame.copy()
    features = table_of(frame.rename_axis("row")).features
    assert features["zoned (hour)"][:2].tolist() == features["clock (hour)"][:2].tolist() == [9, 17]
    assert features.loc[0, ["wait", "exact", "mixed", "sparse"]].tolist() == [1.5, 1.5, 1, 0]
    assert list(features["coded"].cat.categories) == ["10", "2"]
    assert list(features.select_dtypes("category")) == ["coded", "binned", "nested", "raw"]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12%", "0.5 %"], [0.12, 0.005]),
        (["($1,200.50)", "-$3", "\u22124"], [-1200.5, -3, -4]),
        (["1,23,456.5", "1'000"], [123456.5, 1000]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1,234", "2.5"], [1234, 2.5]),
        (["EUR 5", "6 EUR", "R$ 7"], [5, 6, 7]),
        (["1.5 kg", "20 kg"], [1.5, 20]),
        (["1.5", "2.25", "3,5"], [1.5, 2.25, 3.5]),
        (["\uff11\uff12", "1,5E+03"], [12, 1500]),
    ],
)
def test_formatted_numbers(cells, expected):
    assert typed(cells * 2)[1].tolist() == expected * 2


AMOUNTS = np.random.default_rng(0).uniform(1, 900, 60).round(1)


def written(*forms, values=AMOUNTS):
    return [forms[row % len(forms)].format(value) for row, value in enumerate(values)]


@pytest.mark.parametrize(
    ("forms", "factors"),
    [
        (["{}", "{}-", "\u2013{}"], [1, -1, -1]),
        (["${}-", "{} USD"], [-1, 1]),
        (["{} kg", "{}Kgs", "{} g"], [1, 1, 0.001]),
        (["{} months", "{} month", "{} years"], [1, 1, 12]),
        (["${}K", "${}M", "${}"], [1e3, 1e6, 1]),
        (["{}mph"], [1]),
        (["{}+", "{}-"], [1, -1]),
        (["{}%", "{}%-"], [0.01, -0.01]),
        (["{} kilograms", "{} kg.", "{} grams"], [1, 1, 0.001]),
        (["{} feet", "{} ft", "{} inches"], [1, 1, 1 / 12]),
        (["{} kg", "{}"], [1, 1]),
        (["${}k", "${}m", "${}bn"], [1e3, 1e6, 1e9]),
        (["{}万", "{}"], [1e4, 1]),
        *(([form], [1]) for form in ("{} кг", "{}元", "{} zł", "Rs. {}", "{} sq ft", "{} m2")),
    ],
)
def test_signs_and_units_give_one_scale(forms, factors):
    np.testing.assert_allclose(typed(written(*forms))[1], AMOUNTS * np.resize(factors, 60))


@pytest.mark.parametrize(
    ("forms", "named"),
    [
        (["{} kg", "{} km"], "'kg' and some in 'km'"),
        (["${}", "€{}"], r"'\$' and some in '€'"),
        (["{}%", "{}"], "'%' and some with no unit"),
        (["{}kW", "{}W"], "'kw' and some in 'w'"),
        (["{}CR", "{}"], "'cr' and some with no unit"),
        (["{} kg", "{}e3"], "'kg' and some with no unit"),
    ],
)
def test_units_that_cannot_be_converted_stop_the_run_until_declared(forms, named):
    with pytest.raises(InputError, match=f"'x'.*{named}.*--types"):
        typed(written(*forms, values=np.repeat(AMOUNTS, 2)))
    assert "taken as one unit" in typed(written(*forms), types={"x": "number"})[0].note


@pytest.mark.parametrize("forms", [("{}A", "{}B"), ("{} A", "{} B"), ("{} Oak", "{} Elm")])
def test_seats_and_addresses_have_no_unit(forms):
    assert typed(written(*forms, values=np.arange(120) % 30))[0].use == "category"


@pytest.mark.parametrize(
    "cells",
    [
        written("{:06.0f}"),
        written("{:.1f}", "{:.2f}", "{:.2f}", values=np.arange(400) % 80 / 10),
        ["0", "1", "None"] * 20,
    ],
    ids=["padded amounts", "mixed decimals", "a missing answer"],
)
def test_numbers_that_resemble_codes_stay_numbers(cells):
    assert typed(cells)[0].use == "number"


def test_postal_codes_are_known_by_name():
    table = table_of(with_target(ZipCode=[94110, 10001] * 9, income_by_zip=[94110, 10001] * 9))
    assert [use.use for use in table.info.columns[2:]] == ["category", "number"]


@pytest.mark.parametrize("start", [10**18, -(10**18), 2**63, 10**25])
def test_large_integers_keep_their_differences(start):
    steps = np.random.default_rng(0).integers(30, size=90)
    whole = [start + step for step in steps.tolist()]
    for cells in whole, list(map(str, whole)):
        np.testing.assert_array_equal(np.diff(typed(cells)[1]), np.diff(steps))


@pytest.mark.parametrize("years", [range(1940, 2002), range(2015, 2036), range(1920, 1990, 7)])
@pytest.mark.parametrize("form", ["%m/%d/%y", "%d-%b-%y", "%d%b%y", "%b %d, %y"])
def test_two_digit_years_lie_together(years, form):
    dates = [datetime(year, 1, 31) for year in years]
    days = parse_dates(pa.array([date.strftime(form) for date in dates])).values
    assert days.tolist() == [(date - datetime(1970, 1, 1)).days for date in dates]


@pytest.mark.parametrize("start", ["1950", "2021"])
@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d", "%d/%m/%y", "%Y年%m月%d日"])
def test_the_year_may_come_first(start, form):
    dates = pd.date_range(start, periods=200, freq="5D")
    assert typed_days(dates.strftime(form)) == (dates - pd.Timestamp("1970")).days.tolist()


@pytest.mark.parametrize(
    ("start", "periods", "step", "form"),
    [
        ("2019", 60, "MS", "%y-%m-%d"),
        *(("2019", 60, "MS", form) for form in ("%B %Y", "%b-%Y", "%m/%Y")),
        ("2019", 60, "ME", "%y/%m/%d"),
        ("2001", 350, "MS", "%d.%m.%y"),
        ("2001", 300, "36D", "%m/%d/%y"),
    ],
)
def test_months_and_long_runs_of_years_are_not_taken_for_days(start, periods, step, form):
    dates = pd.date_range(start, periods=periods, freq=step)
    assert typed_days(dates.strftime(form)) == (dates - pd.Timestamp("1970")).days.tolist()


def typed_days(cells):
    return table_of(with_target(x=list(cells))).features["x (days)"].tolist()


@pytest.mark.parametrize(
    ("filler", "good", "bad"),
    [
        (["产品", "今天", "包装", "快递"], "满意", "糟糕"),
        (["この", "映画は", "とても", "です"], "面白い", "つまらない"),
        (["อาหาร", "ร้านนี้", "วันนี้", "มาก"], "อร่อย", "แย่"),
    ],
    ids=["Chinese", "Japanese", "Thai"],
)
def test_text_with_no_spaces_has_words_that_carry_over(filler, good, bad):
    rng = np.random.default_rng(0)
    posts = ["".join(rng.permutation([*rng.choice(filler, 6), word])) for word in [good, bad] * 30]
    use, text = typed(posts)
    assert use.use == "text"
    words, y = fit_words(text[:40]).transform(text), np.arange(60) % 2
    assert LogisticRegression(C=100).fit(words[:40], y[:40]).score(words[40:], y[40:]) == 1


@quick
@given(st.lists(st.integers(-(10**12), 10**12), min_size=1), st.sampled_from([",.", ".,", " ,"]))
def test_grouped_numbers_read_back(cents, marks):
    cells = [f"{n / 100:,.2f}".translate(str.maketrans(",.", marks)) for n in cents]
    assert parse_numbers(pa.array(cells), str).values.tolist() == [n / 100 for n in cents]


@quick
@given(
    st.lists(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)), max_size=5),
    st.sampled_from(["%Y-%m-%dT%H:%M", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d %b %Y %H:%M"]),
)
def test_date_parts_equal_the_calendar(moments, form):
    moments = [*moments, datetime(2024, 1, 31)]
    days = parse_dates(pa.array([moment.strftime(form) for moment in moments])).values
    parts = [date_part(days, part) for part in ("month", "day", "weekday", "hour")]
    expected = [(m.month, m.day, m.weekday(), m.hour + m.minute / 60) for m in moments]
    np.testing.assert_allclose(np.transpose(parts), expected, atol=1e-4)


@quick
@given(st.lists(st.text("0123456789.,-+e:/ $%()Tak€", max_size=10), min_size=2, max_size=8))
def test_any_cells_give_one_of_the_three_kinds_or_an_ambiguity(cells):
    try:
        _, feature = typed(cells)
    except ValueError as error:
        assert "--types" in str(error)
    else:
        assert feature is None or feature.dtype.name in ("float64", "category")
