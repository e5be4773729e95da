"""The automatic split finds what would flatter a score, and leaves ordinary tables alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from typer.testing import CliRunner

import bench
from bench.cli import app
from bench.dataset.build import build_table
from bench.dataset.folds import check_folds, search_folds, split_rows
from bench.read.sources import read_source
from bench.splits import Split
from bench.suite.schema import Holdout, Select
from tests.dataset.making import experiment, outside_file, table_of, use_of

AUTO = Split(auto=True)
PLAIN = Split(folds=5, sort_rows=True)


def noise(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 4)).round(3), columns=list("abcd"))
    return frame.assign(y=rng.choice(["no", "yes"], rows))


def patients(name="patient_id", seed=0):
    """Five near-equal rows for each, with a coin toss for a target."""
    frame = noise(80, seed).assign(**{name: [f"P{n}" for n in range(80)]})
    frame = frame.loc[frame.index.repeat(5)].reset_index(drop=True)
    frame[list("abcd")] += noise(400, seed + 1)[list("abcd")] / 50
    return frame


def oversampled(seed=0):
    frame = noise(400, seed).assign(y=["yes"] * 30 + ["no"] * 370)
    return pd.concat([frame, *[frame[:30]] * 4], ignore_index=True)


def walk(rows=400):
    days = pd.date_range("2020-01-01", periods=rows)
    return noise(rows).assign(day=days.astype(str), y=noise(rows, 1).a.cumsum())


def chosen(frame, split=AUTO, **settings):
    return table_of(frame, split=split, **settings).info.split


def score(frame, split, **settings):
    """R², or the mean recall of the classes."""
    table = table_of(frame, split=split, **settings)
    trial = experiment(split=table.info.split or split)
    x, y, scores = table.features.to_numpy(), table.y, []
    for fold in search_folds(trial, None, 0):
        train, test = split_rows(table, trial, fold)
        kind = ExtraTreesClassifier if table.info.classes else ExtraTreesRegressor
        model = kind(10, random_state=0).fit(x[train], y[train])
        weights = 1 / np.bincount(y[test])[y[test]] if table.info.classes else None
        scores.append(model.score(x[test], y[test], weights))
    return np.mean(scores)


@pytest.mark.parametrize(
    ("frame", "settings", "honest"),
    [
        (patients(), {"drop": ("patient_id",)}, 0.65),
        (patients("k"), {"drop": ("k",)}, 0.65),
        (oversampled(), {}, 0.6),
        (walk(), {}, 0),
    ],
)
def test_noise_scores_as_noise(frame, settings, honest):
    assert score(frame, Split(folds=5), **settings) > 0.9
    assert score(frame, AUTO, **settings) < honest


def test_a_subject_is_no_feature_and_the_reason_names_the_way_back():
    table = table_of(patients("k"), split=AUTO)
    assert table.info.split == Split(folds=5, group="k", sort_rows=True)
    assert (use_of(table, "k").use, list(table.features)) == ("split", list("abcd"))
    assert "k identifies 80 subjects" in table.info.split_reason
    assert "--group none" in table.info.split_reason


@pytest.mark.parametrize(
    "name", ["Subject", "customerID", "patient no.", "userid", "id", "shop_id"]
)
def test_a_name_is_enough(name):
    assert chosen(noise().assign(**{name: np.arange(400) % 50})).group == name


@pytest.mark.parametrize("name", ["state", "product_type_id", "customers", "patient_age", "k"])
def test_an_ordinary_category_is_no_subject(name):
    codes = np.random.default_rng(0).integers(40, size=400)
    frame = noise().assign(**{name: codes}, tax=noise(40).a[codes].to_numpy())
    assert chosen(frame) == PLAIN


def test_a_panel_is_found_by_its_years():
    frame = noise().assign(k=np.arange(400) // 8, year=2000 + np.arange(400) % 8)
    frame["y"] = frame.k.map(noise(50, 1).a) + noise(400, 2).a / 2
    assert chosen(frame) == Split(folds=5, group="k", check_time="year", sort_rows=True)


def test_a_column_that_only_the_target_follows_is_checked():
    frame = noise().assign(k=[f"k{n % 40}" for n in range(400)])
    frame["y"] = noise(40, 1).a[np.arange(400) % 40].to_numpy() + noise(400, 2).a / 5
    table = table_of(frame, split=AUTO)
    assert (table.info.split.group, table.info.split.check_group) == (None, "k")
    assert "k" in table.features


@pytest.mark.parametrize("columns", [2, 6, 12])
def test_a_table_of_discrete_columns_has_honest_duplicates(columns):
    rng = np.random.default_rng(columns)
    cells = rng.normal(size=(3000, 1)) + rng.normal(size=(3000, columns + 1)) > 0.5
    frame = pd.DataFrame(cells, columns=["y", *"abcdefghijkl"[:columns]])
    assert frame.duplicated().mean() > 0.3
    assert chosen(frame) == PLAIN


def test_copies_are_found_behind_their_row_numbers():
    assert chosen(oversampled().reset_index(names="row")).copies


def test_time_is_found_in_either_order_in_parts_and_in_pieces():
    frame = walk(730)
    days = pd.DatetimeIndex(frame.day)
    parts = frame.drop(columns="day").assign(year=days.year, month=days.month, day=days.day)
    assert chosen(frame[::-1]) == chosen(frame, drop=("day",)) == Split(folds=5, time="day")
    assert chosen(parts).time == "year,month,day"
    assert chosen(parts[:300].drop(columns="year")).time == "month,day"
    assert chosen(pd.concat([frame[:100], frame[500:], frame[100:500]])).time == "day"


def test_another_date_is_checked():
    stacked = pd.concat([walk(200), walk(200).assign(a=noise(200, 5).a)])
    for frame in (walk().sample(frac=1, random_state=0), stacked):
        split = chosen(frame)
        assert (split.time, split.check_time) == (None, "day")
        assert len(check_folds(experiment(split=split))) == 3
    assert chosen(walk().rename(columns={"day": "birth_date"})) == PLAIN


def test_serial_codes_and_sorted_measurements_are_no_times():
    frame = noise().assign(ref=[f"{n:05}" for n in range(400)], time_spent=np.arange(400) ** 1.5)
    assert chosen(frame) == PLAIN


def test_a_dropped_copy_of_the_target_is_no_subject():
    frame = noise(2000).assign(y=lambda f: (100 * f.a).round())
    assert chosen(frame.assign(twice=2 * frame.y), drop=("twice",)) == PLAIN


def test_a_split_that_cannot_work_is_not_chosen():
    assert chosen(walk().assign(y=["a"] * 300 + ["b"] * 100)) == PLAIN
    late = walk().assign(y=["a"] * 180 + ["a", "b"] * 110)
    assert chosen(late).time == "day"
    assert chosen(late, select=Select(holdout=Holdout(test=0.3))).time is None
    assert chosen(patients().assign(y=lambda frame: frame.patient_id)).group is None


def test_keys_that_are_given_stand():
    both = patients().assign(day=walk().day)
    assert chosen(both) == Split(folds=5, group="patient_id", time="day")
    given = Split(auto=True, test=0.4, seeds=(3,), group="none", time="none")
    assert chosen(both, given) == Split(
        test=0.4, seeds=(3,), group="none", time="none", sort_rows=True
    )
    assert not chosen(oversampled(), given).copies


@pytest.mark.parametrize(
    ("rows", "rare", "sampled", "size"),
    [
        (30_000, 1500, None, (None, 0.2)),
        (30_000, 1400, None, (5, None)),
        (30_000, 9000, 20_000, (5, None)),
        (40, 3, None, (3, None)),
        (9, 4, None, (2, None)),
    ],
)
def test_one_split_needs_enough_test_rows(rows, rare, sampled, size):
    split = chosen(noise(rows).assign(y=np.arange(rows) < rare), rows=sampled)
    assert (split.folds, split.test) == size


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [noise, patients, oversampled])
def test_a_shuffled_file_gives_the_same_table(make, seed):
    frame = make(seed=seed).assign(town=lambda f: np.where(f.a > 0, "Oslo", None))
    shuffled = frame.sample(frac=1, random_state=seed)
    first, second = (table_of(each, rows=300, split=AUTO) for each in (frame, shuffled))
    assert first.info == second.info
    assert first.features.equals(second.features)
    assert shuffled.a.to_numpy()[second.origin].tolist() == second.features.a.tolist()


@pytest.mark.parametrize("frame", [patients("k"), oversampled(), walk()])
def test_a_record_rebuilds_the_same_table(frame):
    table = table_of(frame, split=AUTO, missing="drop")
    for split in (AUTO, table.info.split):
        trial = experiment(split=split, missing="drop")
        assert build_table(read_source(frame), trial, "y", like=table.info).info == table.info


@pytest.mark.parametrize(("data", "target"), [("adult", "income"), ("mushroom", "class")])
def test_the_built_in_tables_get_a_plain_split(data, target):
    split = table_of(data, target, split=AUTO).info.split
    assert not (split.group_key or split.time_key or split.checks)


@pytest.mark.slow
def test_flights_train_on_the_past_though_their_months_are_out_of_turn():
    split = table_of(outside_file("flights.csv.zip"), "arr_delay", split=AUTO).info.split
    assert (split.time, split.test, split.group) == ("time_hour", 0.2, None)


@pytest.mark.slow
def test_a_suite_runs_resumes_and_predicts_without_the_subject(tmp_path):
    frame = patients()
    frame.to_csv(tmp_path / "visits.csv", index=False)
    lines = 'data = "visits.csv"', 'target = "y"', "split.auto = true", "[[models]]", 'name = "knn"'
    (suite := tmp_path / "visits.toml").write_text("\n".join(lines))
    first, again = (bench.run(suite, out=tmp_path / "run", jobs=1, quiet=True) for _ in range(2))
    assert first.equals(again)
    assert first.accuracy.max() < 0.7
    assert "5 folds, each patient_id on one side" in (tmp_path / "run/report.md").read_text()
    frame[list("abcd")].to_csv(new := tmp_path / "new.csv", index=False)
    answer = CliRunner().invoke(app, ["predict", str(tmp_path / "run"), str(new)])
    assert len(answer.stdout.splitlines()) == 1 + len(frame)
    assert answer.stderr == "Using the best model, though none is recommended: knn\n"


def test_folds_that_would_test_only_one_class_are_refused():
    frame = noise().assign(y=["yes"] * 8 + ["no"] * 392)
    assert chosen(frame, Split(auto=True, folds=8)).folds == 8
    with pytest.raises(bench.InputError, match="use at most --folds 8"):
        chosen(frame, Split(auto=True, folds=9))


def test_the_time_that_splits_the_rows_is_not_called_a_leak():
    frame = walk().assign(y=np.arange(400) * 1.5 + noise().a)
    assert "'day' alone predicts" in table_of(frame, split=PLAIN).info.warnings[0]
    assert not table_of(frame, split=AUTO).info.warnings
