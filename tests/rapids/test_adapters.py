"""Our own logic around cuML, checked with no GPU by putting it around scikit-learn's estimators."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import NearestNeighbors
from sklearn.svm import SVC, SVR

from backends.rapids import adapters, least_squares, svm
from tests.real_rows import adult


@pytest.mark.parametrize("target", ["income", "relationship", "occupation"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_one_vs_one_is_scikit_learns_svm(target, class_weight):
    x, x_test, y, _ = adult(700, target)
    y = 2 * y + 1  # codes with gaps
    reference = SVC(class_weight=class_weight, tol=1e-7).fit(x, y)
    ours = svm.OneVsOne(SVC(class_weight=class_weight, tol=1e-7)).fit(x, y)
    assert ours.classes_.tolist() == reference.classes_.tolist()
    assert ours.predict(x_test).tolist() == reference.predict(x_test).tolist()
    scores = ours.decision_function(x_test)
    np.testing.assert_allclose(scores, reference.decision_function(x_test), atol=1e-4)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="two classes"):
        svm.OneVsOne(SVC()).fit(np.eye(3), np.zeros(3, np.int32))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, np.zeros_like])
def test_gamma_is_scikit_learns(form):
    x, _, y, _ = adult(200, "age")
    ours = svm.SupportVectorRegressor(SVR()).fit(form(x), y)
    assert ours.gamma == pytest.approx(SVR().fit(form(x), y)._gamma)


@pytest.mark.filterwarnings("ignore:lbfgs", "ignore:Solver", "ignore:Objective")
@pytest.mark.parametrize(
    "model",
    [
        adapters.Adapter(LogisticRegression(max_iter=2)),
        svm.OneVsOne(SVC(max_iter=2)),
        least_squares.LassoByTarget(Lasso(alpha=1e-4, max_iter=2)),
    ],
)
def test_reaching_max_iter_warns(model):
    x, _, y, _ = adult(300)
    with pytest.warns(ConvergenceWarning, match="stopped at max_iter=2"):
        model.fit(x, y)


@pytest.mark.filterwarnings("error")
def test_converging_does_not_warn():
    x, _, y, _ = adult(300)
    assert adapters.Adapter(LogisticRegression()).fit(x, y).n_iter_ < 100


@pytest.mark.parametrize("targets", [1, 3])
def test_lasso_by_target_is_scikit_learns_lasso(targets):
    x, x_test, y, _ = adult(600, "relationship")
    y = np.eye(6)[y][:, :targets].squeeze()
    before = x.copy()
    ours = least_squares.LassoByTarget(Lasso(alpha=0.01, tol=1e-9, copy_X=False)).fit(x, y)
    reference = Lasso(alpha=0.01, tol=1e-9).fit(x.astype(np.float64), y)
    np.testing.assert_allclose(ours.predict(x_test), reference.predict(x_test), atol=1e-6)
    np.testing.assert_array_equal(x, before)


@pytest.mark.parametrize("rows", [60, 900])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_cumls_singular_cut_falls_where_scikit_learns_does(rows, unit):
    x, _, y, _ = adult(rows, "age")
    x = x * np.float32(unit)
    ours = least_squares.MinimumNorm(Ridge()).fit(x, y)
    given = ours._rows(x)
    singular = np.linalg.svd(given - given.mean(axis=0), compute_uv=False)
    rank = LinearRegression().fit(x.astype(np.float64), y).rank_
    assert (singular >= least_squares.CUML_SINGULAR_CUT).sum() == rank < x.shape[1]


def test_centring_saves_float32_distances_far_from_the_origin():
    x = np.random.default_rng(0).integers(0, 20, (200, 4)).astype(np.float32) + 100_000
    search = adapters.Centred(NearestNeighbors()).fit(x)

    def expanded(rows):
        norms = (rows**2).sum(axis=1)
        return norms[:, None] + norms - 2 * rows @ rows.T

    exact = pairwise_distances(x.astype(np.float64), metric="sqeuclidean")
    assert not np.allclose(expanded(x), exact)
    np.testing.assert_array_equal(expanded(search._rows(x)), exact)
    distances, _ = search.kneighbors(x, n_neighbors=3)
    np.testing.assert_allclose(distances**2, np.sort(exact)[:, :3], atol=1e-3)


def test_cosine_distances_are_not_centred():
    x = adult(100)[0]
    assert adapters.Centred(NearestNeighbors(metric="cosine")).fit(x)._rows(x) is x


def test_clusters_count_the_weights():
    x = np.array([[0.0], [0.1], [5.0], [9.0]], np.float32)
    labels = adapters.Clusters(DBSCAN(min_samples=3)).fit_predict(x, sample_weight=[2, 1, 3, 1])
    assert labels.tolist() == [0, 0, 1, -1]
