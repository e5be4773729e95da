"""Every kernel of the grower gives one result in any order of threads, and has no race."""

import numpy as np
import pytest

from backends.cupy_engine import trees
from tests.emulation.devices import emulated
from tests.gpu.test_tree import fitted, predicted
from tests.real_rows import adult

FEW = {"n_estimators": 2}
CASES = [
    (trees.DecisionTreeClassifier, "race", {"splitter": "random", "max_features": 3}),
    (trees.RandomForestClassifier, "income", {**FEW, "class_weight": "balanced"}),
    (trees.RandomForestRegressor, "age", {**FEW, "min_samples_leaf": 6, "max_features": 20}),
    (trees.GradientBoostingClassifier, "race", {**FEW, "subsample": 0.8}),
    (trees.GradientBoostingRegressor, "age", FEW),
]


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "target", "settings"), CASES)
def test_same_predictions_in_every_schedule(every_schedule, kind, target, settings):
    x, x_test, y, _ = adult(1000, target)
    got = predicted(every_schedule, fitted(every_schedule, kind, x, y, **settings), x_test)
    with emulated(order=7) as other:
        expected = predicted(other, fitted(other, kind, x, y, **settings), x_test)
    np.testing.assert_array_equal(got, expected)
