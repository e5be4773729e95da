"""The score to expect of the best of many. test_calibration.py has its bias and coverage."""

import numpy as np
import pytest

from bench.records.schema import Fold
from bench.splits import Split
from bench.stats.analysis import Analysis
from bench.stats.choice import Question
from tests.stats.made_up_runs import DATASET, TRUTH, MadeUpRun, mistaken


def expected(made, metric):
    return Analysis(made.save(), DATASET, Question(metric)).expected.score


@pytest.mark.parametrize("metric", ["r2", "rmse", "mae"])
@pytest.mark.parametrize("error", [100, 1e12])
def test_a_rival_with_one_wild_prediction_costs_the_best_nothing(tmp_path, metric, error):
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    close, wild = truth + noise / 3, truth + noise / 3 + error * (np.arange(200) == 7)
    made = MadeUpRun(tmp_path, classes=0).add("tree", close, truth).add("linear", wild, truth)
    assert expected(made, metric) == pytest.approx(made.records[2].scores[metric], abs=1e-3)


def test_a_rival_that_led_on_one_split_hides_no_luck(tmp_path):
    rng, made = np.random.default_rng(0), MadeUpRun(tmp_path, split=Split(folds=5))
    for model in range(8):
        for index in range(5):
            predicted = mistaken(TRUTH, rng.choice(200, 60, replace=False))
            made.add(f"model{model}", predicted, fold=Fold(index=index))
    without = expected(made, "accuracy")
    made.add("dropped", mistaken(TRUTH, range(40)))
    assert expected(made, "accuracy") < without + 0.002 < 0.69
