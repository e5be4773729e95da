import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib import rc_context
from rich.console import Console
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from backends.user_models import name_object
from bench.report.names import short_names
from bench.report.sections.frontier import speed_against_score
from bench.report.terminal import show_results
from tests.report.made_up import with_baseline, wrong
from tests.report.pages import shown


def pipeline(components):
    return (
        "Pipeline(steps=[('standardscaler', StandardScaler()), ('pca', "
        f"PCA(n_components={components}, whiten=True)), ('logisticregression', "
        "LogisticRegression(max_iter=1000))])"
    )


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("hist_gradient_boosting", "hist_gradient_boosting"),
        (pipeline(5), "StandardScaler > PCA > LogisticRegression"),
        ("mine:Tree", "mine:Tree"),
        ("sklearn.ensemble:HistGradientBoostingClassifier", "HistGradientBoostingClassifier"),
        ("Pipeline(steps=[('a', Normalizer()), ('b', SVC(C=10))])", "Normalizer > SVC(C=10)"),
    ],
)
def test_a_name_loses_what_says_least(name, short):
    assert short_names([name]) == {name: short}


@pytest.mark.parametrize("width", [3, 90])  # with many columns, scikit-learn cuts out the middle
def test_a_column_transformer_leaves_room_for_the_model(width):
    def by_name(model, first):
        columns = [f"column {n}" for n in range(first, first + width)]
        numbers = make_pipeline(SimpleImputer(), StandardScaler())
        steps = make_column_transformer((numbers, columns), (OneHotEncoder(), columns))
        return name_object(make_pipeline(steps, model), {})

    names = by_name(SVC(C=2), 0), by_name(Ridge(), 0)
    assert [*short_names(names).values()] == [
        "ColumnTransformer > SVC(C=2)",
        "ColumnTransformer > Ridge",
    ]
    assert len(set(short_names([*names, by_name(Ridge(), 1)]).values())) == 3


def test_one_class_in_two_modules_keeps_them():
    names = [f"company.research.models.{v}.estimators.tabular:Ranker" for v in ("old", "new")]
    old, new = short_names(names).values()
    assert "old" in old and "new" in new


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.lists(st.lists(st.sampled_from(["a" * 30, "b", ", ", "m:", "()", "\n"])).map("".join)))
def test_short_names_fit_and_differ(names):
    short = short_names(names, 30)
    assert len(set(short.values())) == len(set(names))
    assert all(len(name) <= 30 for name in short.values())


def test_twenty_models_each_have_a_look_and_a_place_in_the_legend(tmp_path):
    made = with_baseline(tmp_path)
    for index in range(20):
        made.add(f"model{index}", wrong(10 + index))
    with rc_context({"font.size": 9}):
        figure = shown(speed_against_score, made.save())[1]["frontier"]
        figure.draw_without_rendering()
    (legend,) = figure.legends
    keys = legend.legend_handles[:20]
    assert len({(k.get_color(), k.get_markerfacecolor(), k.get_fillstyle()) for k in keys}) == 20
    assert legend.get_window_extent().y0 >= 0


def test_pipelines_are_told_apart_in_the_terminal_and_the_legend(tmp_path):
    run = with_baseline(tmp_path).add(pipeline(5), wrong(9)).add(pipeline(8), wrong(40)).save()
    console = Console(file=io.StringIO(), width=80)
    show_results(run, console)
    (legend,) = shown(speed_against_score, run)[1]["frontier"].legends
    for text in console.file.getvalue(), " ".join(label.get_text() for label in legend.texts):
        assert "components=5" in text and "components=8" in text
        assert "steps=" not in text
    assert len(console.file.getvalue().splitlines()) < 18
