from pathlib import Path

import pytest

from backends.models import MODELS
from bench.options import Options
from bench.suite.checks import check_grid
from bench.suite.grids import expand
from bench.suite.load import load_suite, shipped
from bench.suite.overrides import apply_options


@pytest.mark.parametrize(
    ("written", "values"),
    [
        (3, [3]),
        ([4, "none"], [4, None]),
        ([[32], [64, 32]], [[32], [64, 32]]),
        ({"from": 1, "to": 4}, [1, 2, 3, 4]),
        ({"from": 200, "to": 650, "step": 200}, [200, 400, 600]),
        ({"from": 0.1, "to": 0.3, "step": 0.1}, [0.1, 0.2, 0.3]),
        ({"from": 0, "to": 1, "count": 5}, [0, 0.25, 0.5, 0.75, 1]),
        ({"from": 10, "to": 30, "count": 3}, [10, 20, 30]),
        ({"from": 0.001, "to": 1, "count": 4, "log": True}, [0.001, 0.01, 0.1, 1.0]),
    ],
    ids=str,
)
def test_values(written, values):
    assert [params["a"] for params in expand({"a": written})] == values


def test_products_and_lists_of_combinations():
    assert expand({}) == [{}]
    assert expand(({"a": [1, 2], "b": 0}, {"c": 3})) == [
        {"a": 1, "b": 0},
        {"a": 2, "b": 0},
        {"c": 3},
    ]


@pytest.mark.parametrize("name", shipped())
def test_shipped_grids_are_valid(name):
    experiments = load_suite(name).experiments
    assert experiments
    for experiment in experiments:
        for grid in experiment.models:
            check_grid(
                grid, MODELS[grid.name], "regression" if name == "housing" else "classification"
            )


def test_a_folder_is_a_study_with_shared_keys_and_relative_data(tmp_path):
    (tmp_path / "study.toml").write_text('title = "Two"\ndata = "rows.csv"\ntarget = "y"\n')
    models = '[[models]]\r\nname = "tree"\r\n'
    (tmp_path / "b.toml").write_bytes(f'target = ["u", "v"]\r\n{models}'.encode("utf-8-sig"))
    (tmp_path / "a.toml").write_text(models, newline="")
    suite = load_suite(tmp_path)
    assert suite.title == "Two"
    assert [(e.name, e.targets) for e in suite.experiments] == [("a", ("y",)), ("b", ("u", "v"))]
    assert Path(suite.experiments[0].data) == tmp_path / "rows.csv"


def test_options_narrow_a_suite_and_keep_its_grids():
    options = Options(models="tree,multinomial_nb", pca="3,none", rows="all", drop="age")
    (experiment,) = apply_options(load_suite("quick"), options, set(), {}).experiments
    assert (experiment.pca, experiment.rows, experiment.drop) == ((3, "none"), "all", ("age",))
    tree, bayes = experiment.models
    assert (expand(tree.grid), bayes.scale) == ([{"max_depth": 4}, {"max_depth": 8}], "max")


def test_other_data_uses_all_of_its_rows():
    options = Options(data="mushroom")
    (experiment,) = apply_options(load_suite("quick"), options, {"quick"}, {}).experiments
    assert (experiment.data, experiment.targets, experiment.rows) == ("mushroom", ("class",), "all")
    assert "Adult" not in experiment.title


def test_a_users_copy_comes_before_the_shipped_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("census").mkdir()
    assert load_suite("census").experiments[0].data == "adult-train"
    Path("census/grids.toml").write_text(
        'data = "boston"\ntarget = "RM"\nmodels = [{name = "tree"}]'
    )
    for name in ("census", "census/grids", "census/grids.toml"):
        assert load_suite(name).experiments[0].data == "boston"


def test_hidden_files_in_a_study_s_folder_are_not_experiments(tmp_path):
    (tmp_path / "a.toml").write_text('data = "boston"\ntarget = "MEDV"\nmodels = [{name = "tree"}]')
    (tmp_path / "._a.toml").write_bytes(b"\x00\x05\x16\x07\xff")
    assert [experiment.name for experiment in load_suite(tmp_path).experiments] == ["a"]


def test_a_range_of_large_whole_numbers_is_exact():
    settings = expand({"seed": {"from": 10**12 + 1, "to": 10**12 + 2}})
    assert settings == [{"seed": 10**12 + 1}, {"seed": 10**12 + 2}]
