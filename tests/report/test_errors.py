"""The chosen model's curves and residuals, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve

from bench.metrics import Outcome
from bench.report.sections.errors import errors
from bench.stats.curves import calibration, precision_recall
from tests.report.pages import shown
from tests.stats.made_up_runs import MadeUpRun


def answers(classes, rows=2000):
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(classes), rows)
    return (rng.random((rows, 1)) > chances.cumsum(1)).sum(1), chances


def test_the_curves_are_scikit_learns():
    truth, chances = answers(2)
    weights = np.random.default_rng(1).uniform(0.5, 1.5, len(truth))
    rounded = chances.round(2)
    ours = precision_recall(Outcome(truth, truth, 2, 1, rounded, True, weights), 1)
    precision, recall, _ = precision_recall_curve(truth, rounded[:, 1], sample_weight=weights)
    np.testing.assert_allclose(ours, [recall[-2::-1], precision[-2::-1]])
    bins = calibration(Outcome(truth, truth, 2, 1, chances, True))
    theirs = calibration_curve(truth, chances[:, 1], n_bins=10)
    np.testing.assert_allclose([bins.observed, bins.predicted], theirs)
    few = calibration(Outcome(truth[:70], truth[:70], 2, 1, chances[:70], True))
    assert len(few.rows) > 1 and few.rows.min() >= 20


@pytest.mark.parametrize(("classes", "curves"), [(2, 3), (3, 3), (12, 8)])
def test_classes_have_both_curves_if_the_run_can_afford_them(tmp_path, classes, curves):
    truth, chances = answers(classes)
    made = MadeUpRun(tmp_path, classes=classes)
    made.add("tree", chances.argmax(1), truth, probabilities=chances.astype(np.float32))
    left, right = shown(errors, made.save())[1]["errors"].axes
    assert len(left.lines) == curves and right.get_title().startswith("Calibration")
    text, figures = shown(errors, made.save(wall_s=0.5))
    assert not figures and "Average precision" in text and "--permutations" in text


def test_a_number_has_its_residuals(tmp_path):
    truth = np.arange(100.0)
    made = MadeUpRun(tmp_path, classes=0).add("ridge", truth - 2, truth)
    assert "does not hold the test predictions" in shown(errors, made.save(predictions=False))[0]
    text, figures = shown(errors, made.save())
    assert set(figures["errors"].axes[0].lines[0].get_ydata()) == {2} and "a mean of 2." in text


def test_a_model_that_is_always_sure_still_has_whole_curves(tmp_path):
    truth, chances = answers(3)
    sure = np.eye(3, dtype=np.float32)[chances.argmax(1)]
    made = MadeUpRun(tmp_path, classes=3).add("tree", chances.argmax(1), truth, probabilities=sure)
    for ax in shown(errors, made.save())[1]["errors"].axes:
        assert list(ax.lines[0].get_xdata()[[0, -1]]) == [0, 1]
        assert ax.get_xlim() == ax.get_ylim() and ax.get_ylim()[0] < 0
