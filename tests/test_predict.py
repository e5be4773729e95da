import io

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import bench
from bench.cli import app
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


def test_a_level_that_pandas_takes_for_missing_is_so_unless_training_had_it():
    table = table_of(with_target(area=["NA", "EU", "AS"] * 4))
    frame = pd.DataFrame({"area": ["NA", "None", "OC"], "other": 0})
    features, _ = features_for(read_source(frame), table)
    assert features["area"].isna().tolist() == [False, True, False]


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


def bills(seed, rows=60):
    """A table as typed values, and as text with a target."""
    rng = np.random.default_rng(seed)
    values = pd.DataFrame(
        {
            "plan": rng.choice(["basic", "plus", "pro"], rows),
            "area": rng.choice([1234, 5580, 94110], rows),
            "member": rng.choice([True, False], rows),
            "rate": rng.integers(0, 30, rows) / 100,
            "mass": rng.integers(5, 60, rows),
            "born": pd.Timestamp("1945") + pd.to_timedelta(rng.integers(20_000, size=rows), "D"),
            "income": np.where(np.arange(rows) < 6, -9999, rng.normal(0, 900, rows).round(2)),
        }
    )
    forms = {"area": "{:05}", "rate": "{:.0%}", "mass": "{} kg", "born": "{:%d/%m/%y}"}
    text = values.apply(lambda column: column.map(forms.get(column.name, "{}").format))
    return values, text.assign(bill=rng.normal(100, 9, rows) + values["mass"])


VALUES, TEXT = bills(0)
BILLS = table_of(TEXT, "bill")


def checked(frame):
    return features_for(read_source(frame), BILLS)


@pytest.mark.parametrize("seed", range(4))
def test_the_training_file_in_another_form_gives_the_same_features(tmp_path, seed):
    values, text = bills(seed)
    text.to_csv(tmp_path / "text.csv", index=False)
    values.to_parquet(tmp_path / "typed.parquet")
    values.to_csv(tmp_path / "comma.csv", sep=";", decimal=",", date_format="%d.%m.%Y")
    values.iloc[:, ::-1].to_csv(tmp_path / "american.tsv", sep="\t", date_format="%m/%d/%y")
    shouted = text.assign(plan=text["plan"].str.upper(), member=values["member"] * 1)
    shouted.to_csv(tmp_path / "shouted.csv", index=False, encoding="utf-16")
    table = table_of(text, "bill")
    for path in tmp_path.iterdir():
        features, _ = features_for(read_source(path), table)
        pd.testing.assert_frame_equal(features, table.features, obj=path.name)


def test_two_digit_years_take_the_century_of_the_training_rows():
    table = table_of(VALUES.assign(bill=TEXT["bill"]), "bill")
    features, _ = features_for(read_source(VALUES.assign(born=TEXT["born"])), table)
    pd.testing.assert_frame_equal(features, table.features)


def test_each_row_alone_is_read_as_among_the_others():
    for row in range(0, 60, 5):
        features, _ = checked(TEXT.iloc[[row]])
        assert features.astype(str).iloc[0].equals(BILLS.features.astype(str).iloc[row])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"rate": VALUES["rate"] * 100}, "'rate' held numbers in '%'.*with no unit"),
        ({"mass": TEXT["mass"].str.replace("kg", "lb")}, "'mass'.*'kg'.*'lb'"),
        ({"mass": ["5 g", *TEXT["mass"][1:]]}, "'mass'.*'kg' and 'g'"),
        ({"mass": TEXT["mass"].str.replace("kg", "km")}, "'mass'.*'kg'.*'km'"),
        ({"rate": ["12", *TEXT["rate"][1:]]}, "'rate'.*'%' and no unit"),
        ({"income": VALUES["income"] * 100}, "'income' held numbers of about"),
        ({"member": (VALUES.index % 3 == 0) + 1}, "'member' held booleans.*'2'"),
        ({"plan": ["pro", *TEXT["plan"][1:] + "!"]}, "'plan'.*almost only new levels"),
        ({"mass": VALUES["mass"] * 1000}, "'mass'.*'kg'.*with no unit"),
        ({"income": TEXT["rate"]}, "'income' held numbers with no unit.*'%'"),
        ({"mass": ""}, "'mass'.*only blanks"),
        ({"mass": -999}, "'mass'.*only blanks .-999 is read as missing"),
        ({"born": "NA"}, "'born'.*only blanks"),
        ({"plan": None}, "'plan'.*only blanks"),
        ({"plan": TEXT["plan"] + " plan"}, "'plan' held .*'pro'.*only new levels.*'pro plan'"),
    ],
)
def test_a_column_in_another_form_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        checked(TEXT.assign(**change))


def test_later_rows_of_a_steep_trend_are_in_the_same_unit():
    data = with_target(x=1.1 ** np.arange(150))
    table = table_of(data[:120])
    assert features_for(read_source(data[120:]), table)[0]["x"].tolist() == data["x"][120:].tolist()
    with pytest.raises(InputError, match="'x' held numbers of about"):
        features_for(read_source(data[120:].assign(x=data["x"] * 100)), table)


def test_one_row_cannot_lose_its_percent_sign():
    with pytest.raises(InputError, match="'rate'"):
        checked(TEXT[10:11].assign(rate="0.1"))


def test_a_few_blanks_and_new_levels_are_ordinary_and_counted():
    features, notes = checked(TEXT[10:13].assign(plan="gold", mass="", income=[1, 2, 99999]))
    assert features[["mass", "income"]].isna().sum().tolist() == [3, 1]
    assert notes == [
        "in the column 'plan', 1 level not seen in training, in 3 rows: 'gold'",
        "in the column 'mass', every cell is blank",
        "in the column 'income', 99999 is read as missing",
    ]
    assert checked(TEXT)[1] == []


def test_a_column_that_was_nearly_always_blank_may_be_blank():
    table = table_of(with_target(x=[1.5, 2.5] + [None] * 98))
    assert features_for(read_source(with_target(x=[None] * 20)), table)[0]["x"].isna().all()


def test_the_command_keeps_labels_and_answers_alike_for_another_form(tmp_path):
    labels = VALUES["plan"].map({"basic": "+", "plus": "=A", "pro": "'=A"})
    TEXT.assign(bill=labels).to_csv(tmp_path / "train.csv", index=False)
    VALUES.replace({"area": {1234: 7}}).to_parquet(tmp_path / "new.parquet")
    run = {"models": "tree", "pca": "none", "backend": "cpu", "jobs": 1, "quiet": True}
    bench.run(data=tmp_path / "train.csv", target="bill", out=tmp_path / "run", **run)
    same, other = (
        CliRunner().invoke(app, ["predict", str(tmp_path / "run"), str(tmp_path / name)])
        for name in ("train.csv", "new.parquet")
    )
    expected = labels.map({"+": "+", "=A": "'=A", "'=A": "''=A"})
    assert pd.read_csv(io.StringIO(same.stdout))["bill"].tolist() == expected.tolist()
    assert same.stderr == "Using the recommended model: tree (min_samples_leaf=10)\n"
    assert other.stdout == same.stdout
    assert "'area', 1 level not seen in training" in other.stderr
