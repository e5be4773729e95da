from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import StandardScaler

from bench.preprocess.imputing import CategoryImputer
from tests.harness.inputs import CPU

TOWNS = ["north", "middle", "south"]


def towns(rows, seed):
    """Three distant groups, the last the largest. The town of every fifth row is hidden."""
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.25, 0.25, 0.5])
    frame = pd.DataFrame(rng.normal(20 * group, 1, (2, rows)).T, columns=["x", "y"])
    truth = pd.Series(np.array(TOWNS)[group])
    return frame.assign(town=truth.mask(truth.index % 5 == 0).astype("category")), truth.tolist()


def fill(train, test, missing="mixture"):
    imputer = CategoryImputer(5 if missing == "mixture" else 0, CPU, 7).fit(train)
    return SimpleNamespace(
        train=imputer.transform(train), test=imputer.transform(test), bic=imputer.bic_
    )


def test_a_gap_takes_the_commonest_value_of_its_cluster():
    (train, train_truth), (test, test_truth) = towns(200, 0), towns(50, 1)
    filled = fill(train, test)
    assert filled.train["town"].tolist() == train_truth
    assert filled.test["town"].tolist() == test_truth
    assert train["town"].hasnans, "the table, which other folds share, keeps its gaps"


def test_bic_is_that_of_scikit_learns_mixtures_on_the_standardised_training_numbers():
    train, test = towns(200, 0)[0], towns(50, 1)[0]
    x = StandardScaler().fit_transform(train[["x", "y"]])
    expected = [GaussianMixture(size, random_state=7).fit(x).bic(x) for size in range(1, 6)]
    assert fill(train, test).bic == pytest.approx(expected)
    assert np.argmin(expected) == len(TOWNS) - 1


def test_a_cluster_with_no_known_value_takes_the_overall_mode():
    train = towns(200, 0)[0]
    north = train["x"] < 10
    filled = fill(train.assign(town=train["town"].mask(north)), train)
    assert set(filled.train["town"][north]) == {"south"}


@pytest.mark.parametrize(("missing", "columns"), [("impute", ["x", "town"]), ("mixture", ["town"])])
def test_without_mixtures_a_gap_takes_the_mode_even_if_the_new_rows_lack_that_level(
    missing, columns
):
    new = pd.DataFrame({"x": [0.0, 0.0], "town": pd.Categorical([None, "elsewhere"])})
    filled = fill(towns(200, 0)[0][columns], new[columns], missing)
    assert (filled.test["town"].tolist(), filled.bic) == (["south", "elsewhere"], ())
