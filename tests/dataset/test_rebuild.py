"""A table rebuilt from its record equals the first, whatever inference would now say."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from bench.dataset import target
from bench.dataset.build import build_table, shared_numbers
from bench.errors import InputError
from bench.read.source import Source
from bench.read.sources import read_source
from bench.records.schema import ColumnUse
from bench.splits import Split
from bench.suite.schema import Clean, Filter
from tests.dataset.making import experiment, save, table_of
from tests.dataset.retyping import RETYPINGS

ROWS = 60
RNG = np.random.default_rng(0)
PLAIN = {
    "id": np.arange(ROWS),
    "x": RNG.normal(size=ROWS),
    "rooms": RNG.integers(1, 5, ROWS),
    "flag": RNG.choice(["yes", "no"], ROWS),
    "town": RNG.choice(["Ash", "ash", "Elm", "?"], ROWS),
    "when": RNG.choice(["31/01/2024", "02/03/2024", "15/07/2023"], ROWS),
    "y": RNG.choice(["a", "A ", "b", "?"], ROWS),
}
# With the class "far" among them the deviation is wide, and 9 is no outlier.
SKEWED = {"x": [500, 9, *PLAIN["x"][2:]], "y": ["far", *"ab" * 29, "a"]}
CASES = {
    "plain": ({}, {}),
    "yes and true are one class": ({"y": RNG.choice(["yes", "true", "no", "NA"], ROWS)}, {}),
    "numbered classes": ({"y": RNG.choice(["$10", "10", "2", "None"], ROWS)}, {}),
    "typed classes": ({"y": RNG.choice([1.0, 2.0, 10.0, np.nan], ROWS)}, {}),
    "regression": (
        {"y": RNG.integers(5, size=ROWS)},
        {"task": "regression", "clean": Clean(multiply_target=3)},
    ),
    "a filter": ({}, {"clean": Clean(filters=(Filter(column="rooms", drop=">", value=3),))}),
    "cleaning removes a class": (SKEWED, {"clean": Clean(z_score=3)}),
    "cleaning makes a column constant": (
        {"tick": RNG.choice(["x", "x", "x", ""], ROWS)},
        {"missing": "drop"},
    ),
    "sentinels": ({"x": [-999] * 5 + [*PLAIN["x"][5:]], "y": [*PLAIN["x"][:-2], 9999, 9999]}, {}),
    "a sentinel among classes": ({"y": RNG.choice([0, 1, -999], ROWS)}, {}),
    "units": ({"x": [f"{n}{'kg' if n % 3 else 'g'}" for n in RNG.integers(1, 99, ROWS)]}, {}),
    "large integers": ({name: RNG.integers(40, size=ROWS) + 10**18 for name in "xy"}, {}),
    "two-digit years": ({"when": [f"31/01/{year}" for year in range(30, 90)]}, {}),
    "year first": ({"when": [f"{year}-01-{year % 28 + 1:02}" for year in range(30, 90)]}, {}),
    "a far date": (
        {"when": [f"2020-01-{day}" for day in range(10, 30)] * 2 + ["9999-12-31"] * 20},
        {},
    ),
    "declared types": ({}, {"types": {"rooms": "category", "id": "number", "town": "text"}}),
    "a split column": ({"part": ["train", "test"] * 30}, {"split": Split(column="part")}),
}


@pytest.mark.parametrize("retype", RETYPINGS)
@pytest.mark.parametrize("case", CASES)
def test_the_rebuilt_table_equals_the_first(monkeypatch, case, retype):
    columns, settings = CASES[case]
    source, wanted = read_source(pd.DataFrame(PLAIN | columns)), experiment(**settings)
    first = build_table(source, wanted, "y", 25)
    retype(monkeypatch)
    rebuilt = build_table(source, wanted, "y", 25, like=first.info)
    assert rebuilt.info == first.info
    pd.testing.assert_frame_equal(rebuilt.features, first.features)


def test_the_task_and_the_missing_labels_are_the_recorded_ones(monkeypatch):
    source = read_source(pd.DataFrame(PLAIN | {"y": ["1", "2", "3", "NA"] * 15}))
    first = build_table(source, experiment(), "y").info
    monkeypatch.setattr(target, "MAX_INFERRED_CLASSES", 2)
    assert build_table(source, experiment(), "y").info.task == "regression" != first.task
    assert build_table(source, experiment(), "y", like=first).info == first


@pytest.mark.parametrize(
    ("cells", "use", "first"),
    [
        (["-9999", "-9999", *map(str, range(58))], "number", -9999),
        (["1.5-", *map(str, range(59))], "number", np.nan),
        (["5 g", *["7 kg"] * 20, *map(str, range(39))], "number", np.nan),
        ([str(10**18 + n % 30) for n in range(ROWS)], "number", 1e18),
        ([f"31/01/{year}" for year in range(30, 90)], "date", 21_945),
        (["很 好吃 的菜"] * 59 + ["不"], "text", "很 好吃 的菜"),
    ],
)
def test_a_record_with_no_marks_is_read_as_format_1_was(cells, use, first):
    source = read_source(pd.DataFrame({"x": cells, "y": ["a", "b"] * 30}))
    info = build_table(source, experiment(types={"x": use}), "y").info
    bare = ColumnUse(name="x", use=use, values=("days",) if use == "date" else ())
    like = replace(info, columns=(bare, info.columns[1]))
    features = build_table(source, experiment(), "y", like=like).features
    np.testing.assert_equal(features.iloc[0].tolist(), [first])


def test_the_decimal_mark_is_the_recorded_one(tmp_path, monkeypatch):
    source = read_source(save(tmp_path, "x;z;y\n1,234;0,5;a\n5,678;1,5;b\n"))
    first = build_table(source, experiment(), "y").info
    monkeypatch.setattr(Source, "decimal_mark", lambda _: ".")
    assert build_table(source, experiment(), "y").features["x"][0] == 1234
    assert build_table(source, experiment(), "y", like=first).features["x"][0] == 1.234


@pytest.mark.parametrize("retype", RETYPINGS)
def test_shared_numbers_are_the_recorded_ones(monkeypatch, retype):
    # `score` is an identifier only to a target that it sorts, and each target drops a number.
    score = {"score": np.cumsum(RNG.integers(1, 900, ROWS))}
    targets = {"y": np.repeat(["a", "b"], 30), "z": np.repeat(["a", "b", "c"], 20)}
    source = read_source(pd.DataFrame(score | PLAIN | targets))
    wanted = experiment(("y", "z"), clean=Clean(drop_for={"y": ("rooms", "x"), "z": ("x",)}))
    first = shared_numbers(source, wanted)
    assert list(first) == ["score", "x", "rooms"]
    like = [build_table(source, wanted, name).info for name in targets]
    assert [info.columns[0].use for info in like] == ["unused", "unused"]
    retype(monkeypatch)
    pd.testing.assert_frame_equal(shared_numbers(source, wanted, like=like), first)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frame: frame.drop(columns="town"), "unknown column 'town'"),
        (lambda frame: frame.replace({"y": {"b": "c"}}), "a class that the run did not have"),
    ],
)
def test_a_source_that_does_not_fit_the_record_is_refused(change, cause):
    source = read_source(change(pd.DataFrame(PLAIN)))
    with pytest.raises(InputError, match=cause):
        build_table(source, experiment(), "y", like=table_of(PLAIN).info)
