"""The shipped suites meet the studies' figures. check.py covers those too costly for a test."""

import re

import pytest

import bench
from bench.records.store import load_run
from bench.suite.grids import expand
from bench.suite.load import load_suite
from tests.dataset.making import outside_file
from tests.studies import check
from tests.studies.figures import STUDIES
from tests.studies.readings import Score

slow = pytest.mark.slow


def shipped_settings(study, dataset, score):
    """The suite's own configurations that a figure reads, as entries for `models`."""
    (experiment,) = (e for e in load_suite(study).experiments if e.name == dataset.experiment)
    return [
        {"name": grid.name, "grid": [params], "pca": [pca], "scale": grid.scale}
        for grid in experiment.models
        for params in expand(grid.grid)
        for pca in grid.pca or experiment.pca
        if score.matches(grid.name, params, None if pca == "none" else pca)
    ]


def scores(figures):
    return [f.reading for f in figures if isinstance(f.reading, Score) and f.tolerance != "none"]


def run(folder, suite, **options):
    bench.run(suite, backend="cpu", jobs=1, out=folder, quiet=True, **options)
    return load_run(folder)


def assert_part_met(folder, study, experiment, target, without=(), **options):
    """Runs only the configurations that this problem's figures read, less the `without` models."""
    (dataset,) = (p for p in STUDIES[study] if (p.experiment, p.target) == (experiment, target))
    figures = [f for f in STUDIES[study][dataset] if getattr(f.reading, "model", "") not in without]
    models = [entry for s in scores(figures) for entry in shipped_settings(study, dataset, s)]
    suite = f"{study}/{experiment}"
    finished = run(folder, suite, target=target, models=models or None, **options)
    measured = [m for m in check.measure(finished, study) if m.dataset == dataset]
    judged = [m for m in measured if m.figure in figures and m.figure.tolerance != "none"]
    assert judged and all(m.is_met for m in judged), check.as_table(judged)


@pytest.mark.parametrize("study", STUDIES)
def test_each_suite_holds_the_configurations_that_its_figures_read(study):
    for dataset, figures in STUDIES[study].items():
        for score in scores(figures):
            assert score.model == "dummy" or shipped_settings(study, dataset, score), score


@pytest.fixture(scope="module")
def housing(tmp_path_factory):
    return run(tmp_path_factory.mktemp("housing"), "housing").folder


def test_housing(housing, capsys):
    status = check.main([str(housing)])
    printed = capsys.readouterr().out
    assert status == 0, printed
    assert "| range of the first | 69,044.61 |  | 69,044.61 | exact | yes |" in printed


def test_housings_report_draws_what_the_study_does(housing):
    pictures = " ".join(path.name for path in housing.glob("*.png"))
    for subject in ("pair", "correlations", "learning", "settings", "tree"):
        assert subject in pictures


def test_news(tmp_path):
    assert_part_met(tmp_path, "bayes-trees", "news", "group", data=outside_file("news4.csv.gz"))


@pytest.mark.parametrize(
    ("study", "experiment", "target", "without"),
    [
        ("bayes-trees", "mushroom", "class", []),
        ("bayes-trees", "income", "income", []),
        ("income", "classifiers", "income", ["svm", "random_forest"]),
        pytest.param("census", "grids", "relationship", ["svm"], marks=slow),
        pytest.param("census", "targets", "education", [], marks=slow),
        pytest.param("census", "targets", "occupation", [], marks=slow),
    ],
)
def test_part_of_a_study(tmp_path, study, experiment, target, without):
    assert_part_met(tmp_path, study, experiment, target, without)


@slow
def test_incomes_report_calls_knn_and_the_forest_tied(tmp_path):
    assert_part_met(tmp_path, "income", "rematch", "income")
    report = (tmp_path / "report.md").read_text("utf-8")
    assert re.search("statistically tied with (knn|random_forest)", report)
