"""What the sections show, read from their tables and figures."""

import numpy as np
import pytest

from bench.records.schema import Fold
from bench.report.sections.confusion import confusion
from bench.report.sections.frontier import speed_against_score
from bench.report.sections.grid_plots import grid_plots
from bench.report.sections.grid_tables import MAX_ROWS, grid_tables
from bench.report.sections.learning import learning_curves
from bench.report.sections.method import method
from bench.report.sections.pca import pca_size
from bench.report.sections.scaling import scaling
from bench.report.sections.selection import stages
from bench.report.sections.top_models import top_models
from bench.report.sections.tree import tree
from bench.stats.elbow import elbow
from bench.suite.schema import Select, Stage
from tests.report.made_up import HOSTILE, describe, everything, sweep, with_baseline, wrong
from tests.report.pages import shown, table_rows, visible
from tests.stats.made_up_runs import MadeUpRun


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return everything(tmp_path_factory.mktemp("run"), "poly").save(predictions=False)


def lines(ax):
    return [(list(line.get_xdata()), list(line.get_ydata())) for line in ax.lines]


def test_the_elbow_is_the_point_furthest_above_the_chord(run):
    assert elbow([1, 2, 4, 8, 30], [0.5, 0.6, 0.68, 0.73, 0.74]) == 8
    assert elbow([1, 2, 3], [0.1, 0.2, 0.3]) is None
    assert "bends most at 4 components" in shown(pca_size, run)[0]


def test_one_parameter_is_a_curve_with_train_beside_test_and_two_are_a_map(run):
    figures = shown(grid_plots, run)[1]
    (depths, test), (_, train), (best, _) = lines(figures["settings"].axes[0])
    assert depths == [1, 2, 3, 4, 5]
    assert test == pytest.approx([0.85, 0.865, 0.88, 0.895, 0.88], abs=1e-3)
    assert train == pytest.approx([0.865, 0.89, 0.915, 0.94, 0.965])
    assert best == [4, 4]
    ax = figures["grid svm"].axes[0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0.1", "1", "10"]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["poly", "rbf"]
    cells = np.asarray(ax.collections[0].get_array())
    assert cells == pytest.approx(np.array([[0.77, 0.765, 0.72], [0.795, 0.79, 0.745]]), abs=1e-3)


def test_a_third_parameter_is_held_at_the_best(tmp_path):
    made = MadeUpRun(tmp_path)
    for a, b, c in np.ndindex(4, 3, 2):
        made.add("svm", wrong(50 - a - b - 10 * c), params={"c": c, "a": a, "b": b})
    ax = shown(grid_plots, made.save())[1]["grid svm"].axes[0]
    assert ax.get_title() == "svm (c=1): test macro F1"
    assert ax.collections[0].get_array().min() == pytest.approx(0.8)


def test_learning_curves_have_bands(run):
    (ax,) = shown(learning_curves, run)[1]["learning"].axes
    assert lines(ax)[0][0] == [20, 60, 100]
    assert lines(ax)[0][1] == pytest.approx([0.815, 0.855, 0.895], abs=1e-3)
    assert ax.collections


def test_throughput_stands_beside_the_latency_of_one_row(run):
    # 200 test rows in 1/210 s.
    assert table_rows(shown(top_models, run)[0])[-1][-2:] == ["200 µs (1)", "42,000"]


def test_a_diverged_model_does_not_flatten_the_frontier(tmp_path):
    truth = np.arange(50.0)
    made = MadeUpRun(tmp_path, classes=0).add("dummy", 0 * truth + truth.mean(), truth)
    run = made.add("ridge", truth + 1, truth).add("mlp", truth * 1e6, truth).save()
    ax = shown(speed_against_score, run)[1]["frontier"].axes[0]
    assert ax.get_ylim()[0] > -0.1
    assert ax.get_title("left").startswith("1 far worse")
    low, high = shown(speed_against_score, run, rank_by="rmse")[1]["frontier"].axes[0].get_ylim()
    assert 20 > low > high  # better is upward


def test_a_scaling_sweep_shows_where_a_model_stopped(tmp_path):
    made = MadeUpRun(tmp_path, rows=(100, 1000))
    made.add("svm", rows=100, fit_s=(0.5,)).add("svm", rows=1000, status="timeout")
    made.add("tree", rows=100, fit_s=(0.01,)).add("tree", rows=1000, fit_s=(0.2,))
    text, figures = shown(scaling, made.save())
    assert table_rows(text)[1:3] == [["svm", "500 ms", "timeout"], ["tree", "10 ms", "200 ms"]]
    assert lines(figures["scaling"].axes[0]) == [([100], [0.5]), ([100, 1000], [0.01, 0.2])]


def test_finalists_come_from_the_last_stage(tmp_path):
    select = Select(stages=(Stage(keep=0.5, seeds=(0, 1, 2)),), finalists=2, deviations=1.5)
    made = MadeUpRun(tmp_path, select=select)
    for model, depth, errors in (("tree", 1, 9), ("tree", 2, 1), ("knn", 1, 30)):
        made.add(model, wrong(errors), params={"d": depth})
    sweep(made, "tree", {"d": 2}, 19, fold=Fold(stage=1))
    sweep(made, "knn", {"d": 1}, 39, fold=Fold(stage=1))
    rows = table_rows(shown(stages, made.save())[0])
    assert [row[2] for row in rows[1:3]] == ["knn 1, tree 2", "knn 1, tree 1"]
    assert rows[4:] == [
        ["tree (d=2)", "0.9000 ± 0.0050", "0.8925", "3 of 3"],
        ["knn (d=1)", "0.8000 ± 0.0050", "0.7925", "0 of 3"],
    ]


def test_a_model_dominates_the_majority_only_beyond_three_deviations(tmp_path):
    made = describe(MadeUpRun(tmp_path, plots=("confusion",)))
    sweep(made, "tree", {}, 95)  # right 52% of the time, give or take 0.5
    sweep(made, "knn", {}, 97)  # 51%
    text, figures = shown(confusion, made.save())
    assert "Dominate it: tree.\nDo not: knn." in visible(text)
    shares = figures["confusion"].axes[0].collections[0].get_array()
    assert shares.sum(axis=1).tolist() == pytest.approx([1, 1])


def test_the_method_names_the_test_for_ties(tmp_path, run):
    made = with_baseline(tmp_path).add("tree", wrong(9)).add("knn", wrong(12))
    assert "Ties are unknown" in shown(method, made.save(predictions=False))[0]
    assert "same test rows at the 5% level" in shown(method, made.save())[0]
    assert "3 splits, corrected" in shown(method, run)[0]


def test_graphviz_text_quotes_its_labels(full_run):
    source = (full_run.folder / "plot-tree.dot").read_text(encoding="utf-8")
    quoted = HOSTILE.replace("\\", "\\\\").replace('"', '\\"')
    assert f'0 [label="{quoted}\\n≤ 0.5\\n800 rows\\n60% no"];' in source
    assert '0 -> 1 [label="yes"]' in source


def test_a_run_without_a_fitted_tree_has_no_such_section(tmp_path):
    assert shown(tree, with_baseline(tmp_path, plots=("tree",)).save()) == ("", {})


def test_a_huge_grid_shows_its_best_and_points_to_the_rest(tmp_path):
    made = MadeUpRun(tmp_path)
    for n in range(MAX_ROWS + 50):
        made.add("knn", wrong(1 + n // 20), params={"k": n})
    text = shown(grid_tables, made.save(predictions=False))[0]
    assert text.count("\n| ") == MAX_ROWS + 1
    assert "| 999 |" in text
    assert "results.csv has the rest" in text
