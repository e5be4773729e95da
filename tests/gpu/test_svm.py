import numpy as np
import pytest
from sklearn import svm
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale

from backends.cupy_engine.distance import SVC, SVR, dual
from backends.cupy_engine.distance import svm as our_svm
from tests.real_rows import adult, adult_frame

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
slow = pytest.mark.slow


@pytest.fixture
def small_sets(monkeypatch):
    """Working sets much smaller than a test's few rows, as the real ones are beside real data."""
    monkeypatch.setattr(dual, "MOST_MEMBERS", 64)


def projected(rows, target, components):
    x, queries, y, _ = adult(rows, target)
    both = PCA(components, random_state=0).fit_transform(scale(np.vstack([x, queries], dtype="d")))
    both = np.ascontiguousarray(both, np.float32)
    return both[: len(x)], both[len(x) :], y


def assert_same_classes(device, x, queries, y, **params):
    ours, theirs = SVC(**params).fit(*device.put(x, y)), svm.SVC(**params).fit(x, y)
    assert (ours.predict(device.put(queries)).get() == theirs.predict(queries)).mean() >= 0.99
    return ours, theirs


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"kernel": "linear", "C": 0.1},
        {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": 0.1},
        {"kernel": "sigmoid", "gamma": "auto", "coef0": -0.5},
        {"class_weight": "balanced", "C": 3},
    ],
    ids=str,
)
def test_two_classes_get_scikit_learns_scores(device, small_sets, params):
    x, queries, y, _ = adult(430)
    ours, theirs = assert_same_classes(device, x, queries, y, tol=1e-6, **params)
    expected = theirs.decision_function(queries)[:, None] * [-1, 1]
    scores = ours.decision_function(device.put(queries)).get()
    np.testing.assert_allclose(scores, expected, atol=2e-4)


def test_working_sets_of_full_size(device):
    assert_same_classes(device, *projected(1700, "income", 8))


def test_six_classes_with_one_absent(device, small_sets):
    x, queries, y, _ = adult(400, "relationship")
    ours, theirs = assert_same_classes(device, x[y != 2], queries, y[y != 2], tol=1e-5)
    scores = ours.decision_function(device.put(queries)).get()
    assert (scores.argmin(axis=1) == 2).all()
    expected = theirs.decision_function(queries)
    np.testing.assert_allclose(scores[:, theirs.classes_], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("target", "components", "cost", "gamma"),
    [
        ("relationship", 8, 0.001, 0.001),
        ("relationship", 1, 1, 0.054),
        pytest.param("education", 8, 0.1, 0.025, marks=slow),
        pytest.param("education", 30, 1, 0.054, marks=slow),
    ],
)
def test_cubic_kernel_on_components(device, small_sets, target, components, cost, gamma):
    x, queries, y = projected(700, target, components)
    assert_same_classes(device, x, queries, y, kernel="poly", C=cost, gamma=gamma)


def unscaled():
    frame = adult_frame().iloc[:900].assign(sex=lambda frame: frame["sex"] == "Male")
    x = np.ascontiguousarray(frame[["age", "education-num", "sex", "hours-per-week"]], np.float32)
    return x[:500], x[500:], (frame["income"][:500] == ">50K").to_numpy(np.int32)


@pytest.mark.parametrize("kernel", ["poly", "rbf", pytest.param("linear", marks=slow)])
def test_unscaled_columns_with_duplicate_rows(device, small_sets, kernel):
    assert_same_classes(device, *unscaled(), kernel=kernel)


def test_an_indefinite_kernel_ends_at_one_of_scikit_learns_optima(device, small_sets):
    """There are several here, and the order of the rows decides which one libsvm finds."""
    x, queries, y = unscaled()
    ours = SVC(kernel="sigmoid").fit(*device.put(x, y)).predict(device.put(queries)).get()
    orders = [np.random.default_rng(seed).permutation(len(x)) for seed in range(8)]
    theirs = [svm.SVC(kernel="sigmoid").fit(x[order], y[order]) for order in orders]
    assert max((model.predict(queries) == ours).mean() for model in theirs) >= 0.99


@slow
def test_fifty_classes(device):
    x, queries, _ = projected(600, "age", 4)
    y = (x[:, 0].argsort().argsort() * 50 // len(x)).astype(np.int32)
    assert_same_classes(device, x, queries, y, C=10, tol=1e-5)


def test_constant_columns_and_one_query(device):
    x, y = np.ones((9, 2), np.float32), np.array([0, 1, 1] * 3, np.int32)
    assert_same_classes(device, x, x[:1], y)


@pytest.mark.parametrize(
    "params", [{"C": 10}, {"kernel": "linear", "epsilon": 2.0}, {"epsilon": 100.0}], ids=str
)
def test_regression_matches_scikit_learn(device, small_sets, params):
    x, queries, y = projected(300, "age", 10)
    ours = SVR(tol=1e-5, **params).fit(*device.put(x, y))
    theirs = svm.SVR(tol=1e-5, **params).fit(x, y)
    predicted = ours.predict(device.put(queries)).get()
    np.testing.assert_allclose(predicted, theirs.predict(queries), atol=0.005)


def test_fits_repeat_exactly_and_chunks_change_nothing(device, small_sets, monkeypatch):
    x, queries, y = device.put(*projected(300, "race", 4))
    first = SVC().fit(x, y).decision_function(queries).get()
    monkeypatch.setattr(our_svm, "MOST_SUM_BYTES", 5000)
    np.testing.assert_array_equal(SVC().fit(x, y).decision_function(queries).get(), first)


def test_max_iter_stops_with_a_warning(device):
    x, _, y = device.put(*projected(200, "income", 4))
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        assert SVC(max_iter=2).fit(x, y).n_iter_.tolist() == [2]


def test_bad_input_names_its_cause(device):
    x, _, y = projected(200, "income", 4)
    with pytest.raises(ValueError, match="two classes"):
        SVC().fit(*device.put(x, np.ones_like(y)))
    with pytest.raises(ValueError, match="NaN"):
        SVC().fit(*device.put(np.where(x > 1, np.nan, x), y))
    with pytest.raises(ValueError, match="too large"):
        SVC(kernel="poly", degree=9, gamma=1e6).fit(*device.put(x, y))
    with pytest.raises(ValueError, match="columns"):
        SVC().fit(*device.put(x, y)).predict(device.put(x[:, :3].copy()))


@pytest.mark.parametrize(
    "params", [{"kernel": "precomputed"}, {"class_weight": {0: 2}}, {"break_ties": True}]
)
def test_declines_what_it_would_do_differently(params):
    assert next(iter(params)) in SVC.unsupported_reason(params)


def test_too_little_memory_is_an_error(emulator):
    x, _, y = projected(200, "relationship", 4)
    emulator.counters.free_bytes = 100_000
    with pytest.raises(MemoryError, match="15 pairs"):
        SVC().fit(*emulator.put(x, y))


@pytest.mark.parametrize("target", ["income", "occupation"])
def test_launches_and_syncs_do_not_grow_with_class_pairs(emulator, target):
    x, queries, y = emulator.put(*projected(200, target, 4))
    counters = emulator.counters
    counters.array_calls = 0
    model = SVC().fit(x, y)
    assert (counters.launches, counters.array_calls, counters.syncs) == (16, 21, 8)
    counters.launches = counters.array_calls = counters.syncs = 0
    model.predict(queries)
    assert (counters.launches, counters.array_calls, counters.syncs) == (3, 4, 1)


@slow
@pytest.mark.parametrize("kernel", ["rbf", "poly"])
def test_every_schedule(every_schedule, small_sets, kernel):
    x, queries, y = projected(200, "relationship", 35)
    assert_same_classes(every_schedule, x, queries, y % 3, kernel=kernel)
