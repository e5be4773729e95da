import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

from bench.preprocess import outliers
from bench.suite.schema import Outliers
from tests.harness.commands import ROOT
from tests.harness.inputs import CPU
from tests.real_rows import adult_frame

ON_ADULT = """
import sys
from tests.preprocess.test_outliers import adult_frame, search
search(adult_frame().select_dtypes("number").drop(columns=sys.argv[1:]).to_numpy(float), eps=1.571)
print(*[line for line in open("/proc/self/status") if "VmHWM" in line])
"""


def search(numbers, **settings):
    *_, found = outliers.find_outliers(numbers, outliers.OutlierJob(Outliers(**settings), CPU), 1)
    return found


def lumpy_rows(rng):
    """Several clusters with long tails, rounded so that many rows are repeated."""
    centres = rng.uniform(-15, 15, (5, 2))
    return np.round(centres[rng.integers(5, size=600)] + rng.standard_t(3, (600, 2))) * [1, 50]


@pytest.mark.parametrize(("stored_pairs", "engine"), [(10**9, "sklearn"), (0, "scipy")])
@pytest.mark.parametrize("seed", range(8))
def test_distinct_weighted_rows_give_dbscan_of_all_rows(monkeypatch, stored_pairs, engine, seed):
    monkeypatch.setattr(outliers, "MAX_STORED_PAIRS", stored_pairs)
    rng = np.random.default_rng(seed)
    rows, min_samples = lumpy_rows(rng), int(rng.integers(3, 25))
    eps = rng.uniform(0.05, 0.4) if seed % 2 else "auto"
    noise, found = search(rows, eps=eps, min_samples=min_samples)
    x = StandardScaler().fit_transform(rows)
    labels = DBSCAN(found.eps, min_samples=min_samples).fit_predict(x)
    assert noise.any() and len(np.unique(rows, axis=0)) < len(rows) / 2
    assert_array_equal(noise, labels < 0)
    assert (found.clusters, found.outliers) == (labels.max() + 1, noise.sum())
    assert found.timed.engine == engine
    reach = NearestNeighbors(n_neighbors=min_samples).fit(x).kneighbors(x)[0][:, -1]
    assert_allclose(found.distances, np.sort(reach)[list(found.ranks)], atol=1e-12)


def test_the_automatic_elbow_removes_planted_outliers_and_can_be_written_down():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.uniform(5, 30, (8, 2)), rng.uniform(-1, 1, (1000, 2))])
    noise, found = search(rows)
    assert np.flatnonzero(noise).tolist() == list(range(8))
    assert found.eps == found.elbow == float(f"{found.elbow:.4g}")


def test_the_distance_that_the_census_study_squared_gives_112_outliers():
    """It is 1.25351, one row's own distance to its 20th neighbour; 1.2535 leaves out one more."""
    numbers = adult_frame()[:32_561].select_dtypes("number").drop(columns="fnlwgt")
    assert search(numbers.to_numpy(float), eps=1.25351)[1].outliers == 112


def test_equal_rows_and_gaps_are_no_outliers():
    rows = np.ones((50, 2))
    rows[0, 0] = np.nan
    noise, found = search(rows)
    assert (noise.any(), found.clusters) == (False, 1)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
@pytest.mark.parametrize("dropped", [["fnlwgt"], []], ids=["repeated rows", "distinct rows"])
def test_adult_needs_under_a_gigabyte(dropped):
    printed = subprocess.check_output([sys.executable, "-c", ON_ADULT, *dropped], cwd=ROOT)
    assert int(printed.split()[1]) * 1024 < 1e9


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_the_elbow_is_found_in_any_float_type(dtype):
    assert outliers._elbow(np.array([0, 0.125, 0.25, 0.375, 8], dtype)) == 0.3751
