"""Each mistake gets one line that names its cause, and leaves nothing behind."""

from pathlib import Path

import pytest

import bench
from tests.harness.commands import command, write_suite
from tests.real_rows import DATA

TREE = '[[models]]\nname = "tree"\n'
OPTIONS = [
    ({"suite": "quik"}, "unknown suite 'quik'.*'quick'"),
    ({"suite": "census/svn"}, "unknown suite.*census/"),
    ({"suite": "x" * 300}, "unknown suite"),
    ({"backend": "gup"}, "unknown backend 'gup'.*'gpu'"),
    ({"models": "forest"}, "unknown model 'forest'.*'random_forest'"),
    ({"models": "unruly:Missing"}, "cannot be imported"),
    ({"models": "unruly:not_a_class"}, "has no fit and predict"),
    ({"data": "adlut"}, "'adult'"),
    ({"data": "boston", "target": "MEDW"}, "'MEDV'"),
    ({"data": "boston", "models": "logistic"}, "only classifies"),
    (
        {"data": "boston", "pca": "4,none"},
        "PCA of 4 is wider than the data; the most it allows is 3",
    ),
    ({"data": str(DATA / "boston.csv")}, "--target"),
    ({"pca": "2,zero"}, "--pca takes whole numbers"),
    ({"pca": 0}, "--pca takes whole numbers"),
    ({"rows": "-5"}, "--rows takes whole numbers"),
    ({"task": "regresion"}, "'regression'"),
    ({"timeout": 0}, "timeout"),
    ({"timeout": float("inf")}, "timeout"),
    ({"jobs": 0}, "--jobs"),
    ({"row": 5}, "unknown option 'row'.*'rows'"),
    ({"data": "boston", "out": "unruly.py/run"}, "cannot write to"),
]
SUITES = [
    ("scael = 'max'\n" + TREE, "unknown key 'scael'.*'scale'"),
    ("scale = 'standrd'\n" + TREE, "'standard'"),
    ("[split]\nseed = 1\n" + TREE, "unknown key 'seed' in split.*'seeds'"),
    ("[split]\ntest = 30\n" + TREE, "split.test"),
    ("[split]\ntest = 0.3\nfolds = 5\n" + TREE, "only one of"),
    ("[select]\nmetric = 'r2'\n" + TREE, "unknown metric 'r2'"),
    (TREE + "grid = { max_dept = [1] }", "unknown parameter 'max_dept'.*'max_depth'"),
    (TREE + "grid = { criterion = 'gin' }", "unknown value 'gin'.*'gini'"),
    (TREE + "grid = { max_depth = [2, -1] }", "'max_depth' parameter of tree must be"),
    (TREE + "grid = { max_depth = [] }", "no value for 'max_depth'"),
    (TREE + "grid = { max_depth = { from = 9, to = 1 } }", "from <= to"),
    (TREE + "grid = { max_depth = { form = 1, to = 9 } }", "'from'"),
    (TREE + "grid = { max_depth = { from = 1, to = 1_000_000_000 } }", "more than the limit"),
    (TREE + "grid = { ccp_alpha = { from = -1e308, to = 1e308 } }", "numbers within"),
    (TREE + "grid = { ccp_alpha = { from = 0, to = 1e9, step = 1e-320 } }", "about 1e329 values"),
    (TREE + f"grid = {{ max_depth = {{ from = 1, to = {10**400}, count = 2 }} }}", "within"),
    pytest.param(TREE + f"grid = {{ max_depth = {'9' * 5000} }}", "as TOML", id="5000 digits"),
    pytest.param(TREE + f"grid.x = {'[' * 5000}{']' * 5000}", "20 deep", id="5000 lists"),
    pytest.param(TREE + f"grid{'.x' * 500} = 1", "20 deep", id="500 tables"),
    (TREE + "grid = { ccp_alpha = inf }", "not a finite number"),
    ("[[models]]\nname = 'unruly:Unruly'\ngrid = { dept = 1 }", "'depth'"),
    ("[[models]]\nname = 'unruly:Lenient'\ngrid = { any = 1, dept = 1 }", "'dept'.*'depth'"),
    (TREE + "grid = { class_weight = { '>50' = 2 } }", "unknown class '>50'.*'>50K'"),
    ("scale =\xa0'max'\n" + TREE, r"line 4.*scale =\\xa0"),
    ("pca = ['2']\n" + TREE, "'2' in pca is text"),
    ("[[models]\n", "cannot be read as TOML"),
    ("", "missing required field `models`"),
]


def refused(message, **options):
    with pytest.raises(bench.InputError, match=message) as caught:
        bench.run(**{"backend": "cpu", "jobs": 1, "quiet": True, **options})
    assert "\n" not in str(caught.value)
    assert not any(Path(name).exists() for name in ("reports", "called"))


@pytest.mark.parametrize(("options", "message"), OPTIONS)
def test_bad_option(here, options, message):
    refused(message, **options)


@pytest.mark.parametrize(("text", "message"), SUITES)
def test_bad_suite(here, text, message):
    refused(message, suite=write_suite(text))


def test_the_command_exits_2_with_that_line(here):
    out, err = command("run", "--models", "svn", status=2)
    assert (out, err.count("\n")) == ("", 1)
    assert "'svm'" in err


def test_someone_elses_comparison_is_noticed_before_any_sweep(here):
    Path("summary.md").write_text("mine")
    refused("already has a summary.md", data="boston", backend="cpu,auto", out=".")
    assert Path("summary.md").read_text() == "mine"
    assert not Path("cpu").exists()
