import pickle

import msgspec
import numpy as np
import pandas as pd
import pytest

from bench.dataset.build import shared_numbers
from bench.dataset.table import drop_rows, sample
from bench.errors import InputError
from bench.read.sources import read_source
from bench.records.schema import DatasetInfo
from bench.report.csv_out import as_text_cell
from bench.splits import Split
from bench.suite.schema import Clean, Filter
from tests.dataset.making import dropped, experiment, table_of, use_of

SMALL = pd.DataFrame(
    {
        "size": [1.5, 9, 3, np.nan, 2, 7],
        "town": ["Oslo", "Rome", "Oslo", "Rome", None, "Bern"],
        "since": ["2024-01-15", "2021-03-20", "2022-05-25"] * 2,
        "member": ["yes", "no", "no"] * 2,
        "part": ["train", "Test", " train"] * 2,
        "y": ["a", "a", "a", "b", "b", "c"],
    }
)


def filtered(*rule):
    return Clean(filters=(Filter(column=rule[0], drop=rule[1], value=rule[2]),))


@pytest.mark.parametrize(
    ("rule", "gone"),
    [
        (("SIZE", ">=", 7.0), [1, 5]),
        (("size", "<", "2"), [0]),
        (("size", "==", "?"), [3]),
        (("town", "==", "oslo"), [0, 2]),
        (("town", "!=", "Rome"), [0, 2, 4, 5]),
        (("town", "==", ""), [4]),
        (("since", "<", "2022-01-01"), [1, 4]),
        (("member", "==", "true"), [0, 3]),
        (("y", "==", "c"), [5]),
    ],
)
def test_filters_drop_and_count_rows(rule, gone):
    table = table_of(SMALL, clean=filtered(*rule))
    assert table.origin.tolist() == [row for row in range(6) if row not in gone]
    assert list(dropped(table).values()) == [len(gone)]
    assert table.info.classes == tuple(sorted(set(SMALL["y"].drop(gone))))
    assert [table.info.classes[code] for code in table.y] == SMALL["y"].drop(gone).tolist()


def test_missing_drop_looks_at_the_columns_in_use():
    assert table_of(SMALL, missing="drop").origin.tolist() == [0, 1, 2, 5]
    assert table_of(SMALL, missing="drop", drop=("town",)).info.rows == 5
    assert table_of(SMALL, missing="drop", features=("member",)).info.rows == 6


def test_z_score_spares_a_rare_flag():
    x = np.r_[np.linspace(0, 1, 99), 50]
    data = {"x": x, "flag": np.arange(100) == 3, "digit": (np.arange(100) == 4) * 1, "y": x % 0.3}
    assert table_of(data, clean=Clean(z_score=4)).origin.tolist() == list(range(99))


def test_each_column_is_accounted_for():
    clean = Clean(drop_for={"Y": ("since",), "member": ("size",)})
    table = table_of(SMALL, drop=("Town", "y"), clean=clean, split=Split(column="PART"))
    assert [(use.name, use.use, use.note) for use in table.info.columns] == [
        ("size", "number", ""),
        ("town", "unused", "dropped on request"),
        ("since", "unused", "dropped for this target"),
        ("member", "boolean", ""),
        ("part", "split", ""),
        ("y", "target", ""),
    ]
    assert table.split_keys.tolist() == [False, True, False] * 2


def test_the_target_is_never_a_feature():
    assert list(table_of(SMALL, features=("y", "size"), keep=("y",)).features) == ["size"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"drop": ("twon",)}, "unknown column to drop 'twon'.*'town'"),
        ({"features": ("sise",)}, "unknown feature 'sise'.*'size'"),
        ({"features": ()}, "no column to predict 'y' from"),
        ({"drop": ("town",), "keep": ("town",)}, "both kept and dropped"),
        ({"clean": Clean(drop_for={"nope": ()})}, "unknown target in drop_for"),
        ({"clean": Clean(multiply_target=2)}, "needs a regression"),
        ({"clean": filtered("town", "<", "Oslo")}, "words take == or !="),
        ({"clean": filtered("town", "==", "Olso")}, "did you mean 'Oslo'"),
        ({"clean": filtered("size", ">", "big")}, "needs a number"),
        ({"clean": filtered("y", "!=", "a")}, r"only one class, 'a'.*3: y != a"),
        ({"split": Split(column="y")}, "both the target and the split"),
        ({"split": Split(column="town")}, "must say 'train' or 'test', but has 'Oslo'"),
        ({"rows": 1}, "only one class.*sample of 1"),
    ],
)
def test_bad_settings_name_their_cause(settings, cause):
    with pytest.raises(InputError, match=cause):
        table_of(SMALL, **settings)


def test_a_sample_is_seeded_in_file_order_and_counted():
    whole, part = table_of("adult", "workclass"), table_of("adult", "workclass", rows=500)
    assert (np.diff(part.origin) > 0).all()
    assert part.origin[-1] > 45_000
    at = np.searchsorted(whole.origin, part.origin)
    pd.testing.assert_frame_equal(part.features, whole.features.iloc[at].reset_index(drop=True))
    np.testing.assert_array_equal(part.y, whole.y[at])
    assert part.info.digest == sample(whole, 500).info.digest != whole.info.digest
    assert (part.info.rows, part.info.sampled_from) == (sum(part.info.class_counts), 46_043)
    assert sum(dropped(part).values()) == part.info.rows_read - 500
    land, counted = part.features["native-country"], use_of(part, "native-country")
    assert (counted.missing, counted.levels) == (land.isna().sum(), len(set(land.dropna())))
    assert sample(whole, 10**6) is whole


def test_dropping_rows_keeps_the_parts_aligned():
    table = table_of(SMALL, split=Split(column="part"))
    fewer = pickle.loads(pickle.dumps(drop_rows(table, table.origin % 4 == 1, "outliers")))
    assert fewer.origin.tolist() == [0, 2, 3, 4]
    assert (fewer.y.tolist(), fewer.split_keys.tolist()) == ([0, 0, 1, 1], [False] * 3 + [True])
    assert fewer.features.index.equals(pd.RangeIndex(4))
    assert (fewer.info.class_counts, dropped(fewer)) == ((2, 2, 0), {"outliers": 2})


@pytest.mark.parametrize(("column", "cell"), [("size", 1.6), ("town", "Rome"), ("y", "b")])
def test_the_digest_follows_every_cell(column, cell):
    changed = SMALL.copy()
    changed.loc[0, column] = cell
    assert table_of(changed).info.digest != table_of(SMALL).info.digest


def test_shared_numbers_ignore_what_belongs_to_one_target():
    clean = Clean(
        drop_for={"workclass": ("education-num",)},
        filters=(Filter(column="age", drop=">", value=89),),
    )
    census = experiment(("workclass", "hours-per-week"), drop=("fnlwgt",), clean=clean)
    numbers = shared_numbers(read_source("adult-train"), census)
    assert list(numbers) == ["age", "education-num", "capital-gain", "capital-loss"]
    age = table_of("adult-train", "sex").features["age"]
    assert numbers["age"].equals(age[age < 90])


def test_the_profile_equals_pandas():
    table = table_of("boston", "MEDV", plots=("profile",))
    frame, profile = table.features.assign(MEDV=table.y), table.info.profile
    assert profile.correlated == tuple(frame) == tuple(profile.sample)
    np.testing.assert_allclose(profile.correlations, frame.corr(), atol=1e-4)
    price = profile.numbers[-1]
    assert price.quartiles == tuple(frame["MEDV"].quantile([0, 0.25, 0.5, 0.75, 1]))
    assert (price.mean, price.whiskers) == (pytest.approx(frame["MEDV"].mean()), (5.6, 36.5))
    assert table_of("boston", "MEDV").info.profile is None


@pytest.mark.parametrize(
    ("data", "target"), [("synthetic", "label"), ("mushroom", "class"), (SMALL, "y")]
)
def test_the_record_is_small_and_survives_json(data, target):
    info = table_of(data, target, rows=2000, plots=("profile",)).info
    line = msgspec.json.encode(info)
    assert len(line) < 40_000
    assert msgspec.json.decode(line, type=DatasetInfo) == info


def test_formulas_are_guarded_and_numbers_are_not():
    for formula in ("=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "-1\n=2", "'=A", "''-a"):
        assert as_text_cell(formula) == f"'{formula}"
    for plain in ("-1", "+1.5", "-1e-05", "-.5", "a=b", "", "<=50K", "-", "+", "+/-", "-5%", "'+"):
        assert as_text_cell(plain) == plain
