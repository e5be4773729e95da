"""A model's own input and label."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import bench
from backends.interface import Request, Shape
from backends.user_models import user_model
from bench.records.store import load_run
from bench.refit.predict import PredictOptions, predict
from tests.harness.commands import QUIET, write_suite

DATA = 'data = "people.csv"\ntarget = "y"\n'
PIPES = """
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

by_town = make_pipeline(
    make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["home town"])),
    DecisionTreeClassifier(),
)
"""


@pytest.fixture
def people(here):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": np.arange(300),
            "age": np.where(random.random(300) < 0.2, np.nan, random.integers(18, 80, 300)),
            "home town": random.choice(["Ely", "Rye", "Wick", None], 300),
            "joined": pd.Timestamp(2020, 1, 1) + pd.to_timedelta(random.integers(0, 9e3, 300), "h"),
        }
    )
    score = (frame["home town"] == "Rye") * 2 + (frame["joined"].dt.month > 6) + random.random(300)
    frame["y"] = np.where(score > 1.6, "yes", "no")
    frame.to_csv("people.csv", index=False)
    return frame


def run(*suite, **options):
    options = {"backend": "cpu", "jobs": 1, "out": "run", "quiet": True, **options}
    return bench.run(*suite, **options).query("model != 'dummy'")


def test_a_pipeline_that_selects_by_name_gets_the_typed_frame(people):
    month = FunctionTransformer(lambda dates: dates["joined"].dt.month.to_frame())
    by_name = make_column_transformer(
        (SimpleImputer(strategy="median", add_indicator=True), ["age"]),
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (month, ["joined"]),
    )
    pipeline = make_pipeline(by_name, LogisticRegression(max_iter=1000))
    rows = run("quick", data="people.csv", target="y", models={"my pipeline": pipeline})
    assert rows[["model", "pca", "note"]].values.tolist() == [
        ["my pipeline", "none", "input: the typed data frame"]
    ]
    x, y = people.astype({"home town": "category"}), people["y"]
    train, test, y_train, y_test = train_test_split(x, y, test_size=0.3, random_state=0, stratify=y)
    plain = f1_score(y_test, pipeline.fit(train, y_train).predict(test), average="macro")
    assert rows["f1"].item() == pytest.approx(plain) and plain > 0.7


def test_a_pipeline_that_selects_a_column_left_out_is_refused(people):
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["id"])), LogisticRegression())
    with pytest.raises(bench.InputError, match=r"selects the column 'id', which is .*--keep"):
        run(data="people.csv", target="y", models=[pipeline])


def test_a_labelled_pipeline_in_a_file_is_swept_and_predicts(people):
    Path("recipes.py").write_text(PIPES)
    grid = "grid = { decisiontreeclassifier__max_depth = [1, 2] }"
    rows = run(
        write_suite(f'[[models]]\nname = "recipes:by_town"\nlabel = "towns"\n{grid}', data=DATA)
    )
    assert rows["model"].tolist() == ["towns", "towns"]
    new = people.head(3).assign(**{"home town": ["Rye", "Ely", "Hull"]})
    predicted = predict(load_run(Path("run")), new, PredictOptions(), QUIET)
    assert predicted["y"].tolist() == ["yes", "no", "no"]


def test_entries_that_differ_only_in_their_input_are_rows_of_their_own(people):
    keys = ["", 'encoding = "ordinal"', 'missing = "impute"', 'missing = "drop"']
    rows = run(write_suite("".join(f'[[models]]\nname = "ridge"\n{k}\n' for k in keys), data=DATA))
    assert sorted(rows["note"].fillna("")) == [
        *("", "input: missing values imputed", "input: only complete training rows"),
        "input: ordinal codes",
    ]
    stored = load_run(Path("run"))
    folds = {(p.encoding, p.missing): p for p in stored.prepared(next(iter(stored.datasets)))}
    usual, complete = folds["", ""], folds["", "drop"]
    assert usual.width - folds["ordinal", ""].width == 3
    assert usual.width - folds["", "impute"].width == 1
    assert complete.train_rows < 0.7 * usual.train_rows and complete.test_rows == usual.test_rows


@pytest.mark.slow
def test_pca_is_for_these_models_only_when_asked_for(people):
    options = {"data": "people.csv", "target": "y", "models": "trees=extra_trees"}
    assert run(**options)[["model", "pca"]].values.tolist() == [["trees", "none"]]
    assert run(**options, pca=2, out="asked")["pca"].tolist() == [2]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('name = "svm"\nencoding = "none"', "svm takes only numbers"),
        ('name = "svm"\nmissing = "keep"', "svm takes no missing values"),
        ('name = "extra_trees"\nmissing = "keep"\npca = [2]', "PCA needs encoded columns"),
        ('name = "svm"\nlabel = "tree"', "'tree' names two models"),
        ('name = "svm"\nlabel = "a"\n[[models]]\nname = "knn"\nlabel = "a"', "'a' names two"),
    ],
)
def test_a_wrong_entry_is_refused(people, entry, message):
    with pytest.raises(bench.InputError, match=message):
        run(write_suite(f"[[models]]\n{entry}", data=DATA))


def test_a_pipelines_model_gets_the_cores_and_its_column_transformer_starts_no_processes():
    pipeline = make_pipeline(make_column_transformer(("passthrough", ["a"])), ExtraTreesRegressor())
    model = user_model("mine", pipeline)
    built = model.build(Request(model, "regression", {}, Shape(9, 1), threads=4), pipeline)
    assert [step.n_jobs for step in built] == [None, 4]
