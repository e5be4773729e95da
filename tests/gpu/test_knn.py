import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import neighbors

from backends.cupy_engine.distance import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestNeighbors,
    nearest,
    screen,
)
from tests.real_rows import adult, adult_frame

# Emulated, the float16 overflow that the screen allows for is reported by NumPy.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_exact(device, x, queries, k, metric="euclidean"):
    """Against every distance in float64 and a stable sort."""
    model = NearestNeighbors(n_neighbors=k, metric=metric).fit(device.put(x))
    distances, indices = (part.get() for part in model.kneighbors(device.put(queries)))
    every = cdist(queries, x, metric.replace("manhattan", "cityblock"))
    np.testing.assert_allclose(distances, np.sort(every)[:, :k], rtol=1e-12)
    np.testing.assert_allclose(distances, np.take_along_axis(every, indices, 1), rtol=1e-12)
    assert (np.diff(np.sort(indices)) > 0).all()
    return indices, every.argsort(kind="stable")[:, :k]


def unscaled(columns, rows):
    return np.ascontiguousarray(adult_frame()[columns].iloc[:rows], np.float32)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("k", [1, 20, 300])
def test_finds_the_exact_neighbours(device, k, metric):
    x, queries, _, _ = adult(7001)
    assert_exact(device, x, queries[:21], k, metric)


@pytest.mark.parametrize("k", [5, 512])
@pytest.mark.parametrize(
    "columns", [["education-num"], ["age", "hours-per-week"], ["age", "fnlwgt", "capital-gain"]]
)
def test_ties_go_to_the_earlier_row_in_unscaled_data(device, columns, k):
    x = unscaled(columns, 9013)
    np.testing.assert_array_equal(*assert_exact(device, x[13:], x[:13], k))


@pytest.mark.parametrize("seed", range(20))
def test_the_screen_loses_no_neighbour_at_any_scale(device, seed):
    random = np.random.default_rng(seed)
    columns = random.integers(1, 12)
    x = random.normal(size=(3030, columns)) * 10.0 ** random.uniform(-2, 2, columns)
    x += random.normal(size=(4, columns))[random.integers(4, size=len(x))] * 10.0 ** (seed % 5)
    x[[0, 1, -1]] *= 10.0 ** random.integers(0, 7, (3, 1))  # outliers on both sides
    x = (x * 10.0 ** random.integers(-12, 12)).astype(np.float32)
    assert_exact(device, x[30:], x[:30], 7, "manhattan" if seed % 4 == 0 else "euclidean")


@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (400, 2051)])
def test_one_query_against_tiny_and_wide_data(device, shape):
    x = np.random.default_rng(0).random((shape[0] + 1, shape[1]), np.float32)
    assert_exact(device, x[1:], x[:1], min(5, shape[0]))


def test_float64_rows_keep_their_precision(device):
    x = 1e9 + np.random.default_rng(0).random((700, 3))
    assert_exact(device, x, x[:40], 20)


@pytest.mark.parametrize(
    ("target", "params"),
    [
        ("income", {}),
        ("occupation", {"n_neighbors": 20, "algorithm": "brute", "leaf_size": 5}),
        ("relationship", {"weights": "distance", "p": 1}),
    ],
)
def test_classifier_matches_scikit_learn(device, target, params):
    x, queries, y, _ = adult(700, target)
    queries = np.vstack([queries, x[:9]])  # at distance 0
    ours = KNeighborsClassifier(**params).fit(*device.put(x, y))
    theirs = neighbors.KNeighborsClassifier(**params).fit(x.astype(float), y)
    assert (ours.predict(device.put(queries)).get() == theirs.predict(queries)).mean() >= 0.99
    shares = ours.predict_proba(device.put(queries)).get()[:, theirs.classes_]
    np.testing.assert_allclose(shares, theirs.predict_proba(queries), atol=1e-6)


def test_an_absent_class_keeps_its_column(device):
    x, queries, y, _ = adult(300, "relationship")
    model = KNeighborsClassifier().fit(*device.put(x[y != 1], y[y != 1]))
    shares = model.predict_proba(device.put(queries)).get()
    assert shares.shape == (len(queries), 6)
    assert not shares[:, 1].any()


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_regressor_matches_scikit_learn(device, weights):
    x, queries, y, _ = adult(500, "age")
    ours = KNeighborsRegressor(weights=weights).fit(*device.put(x, y))
    theirs = neighbors.KNeighborsRegressor(weights=weights).fit(x, y)
    predicted = ours.predict(device.put(queries)).get()
    np.testing.assert_allclose(predicted, theirs.predict(queries), rtol=1e-5)


def test_bad_input_names_its_cause(device):
    x = adult(30)[0]
    holed = np.where(x > 1, np.nan, x)
    with pytest.raises(ValueError, match="NaN"):
        NearestNeighbors().fit(device.put(holed))
    model = NearestNeighbors().fit(device.put(x))
    with pytest.raises(ValueError, match="NaN"):
        model.kneighbors(device.put(holed))
    with pytest.raises(ValueError, match="columns"):
        model.kneighbors(device.put(x[:, :3].copy()))
    with pytest.raises(ValueError, match="21 training rows"):
        model.set_params(n_neighbors=22).kneighbors(device.put(x))


@pytest.mark.parametrize("params", [{"n_neighbors": 513}, {"metric": "cosine"}, {"p": 3}])
def test_declines_what_it_would_do_differently(params):
    assert next(iter(params)) in KNeighborsClassifier.unsupported_reason(params)


def test_queries_go_in_chunks(device, monkeypatch):
    x, queries, _, _ = adult(500)
    monkeypatch.setattr(nearest, "MOST_ROUGH_BYTES", 30_000)
    assert_exact(device, x, queries, 5)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("k", [1, 300])
def test_a_long_table_is_searched_in_parts(device, monkeypatch, k, metric):
    x = unscaled(["age", "hours-per-week"], 3013)
    monkeypatch.setattr(nearest, "MOST_ROWS", 1024)
    monkeypatch.setattr(nearest, "MOST_ROUGH_BYTES", 10_000)
    np.testing.assert_array_equal(*assert_exact(device, x[13:], x[:13], k, metric))


def test_rows_are_rounded_as_numpy_rounds_to_float16(device):
    halves = np.arange(0x7C00, dtype=np.int16).view(np.float16).astype(np.float32)
    middles = (halves[:-1] + halves[1:]) / 2
    sizes = np.concatenate([halves, middles, np.nextafter(middles, 0), np.nextafter(middles, 1e9)])
    x = np.resize(sizes[1:] * np.float32([[1], [-1]]), (250, 1024))
    packed, _ = screen.pack(device.put(x), device.put(np.zeros((1, 1024))), 1, training=False)
    np.testing.assert_array_equal(packed.get()[:, :1024], x.astype(np.float16))


def test_too_little_memory_is_an_error(emulator):
    emulator.counters.free_bytes = 10_000
    with pytest.raises(MemoryError, match="neighbour"):
        NearestNeighbors().fit(emulator.put(adult(500)[0]))


@pytest.mark.parametrize(("rows", "target"), [(100, "income"), (500, "occupation")])
def test_launches_and_syncs(emulator, rows, target):
    x, queries, y, _ = emulator.put(*adult(rows, target))
    counters = emulator.counters
    counters.array_calls = 0
    model = KNeighborsClassifier().fit(x, y)
    assert (counters.launches, counters.array_calls, counters.syncs) == (4, 5, 3)
    counters.launches = counters.array_calls = counters.syncs = 0
    model.predict(queries)
    assert (counters.launches, counters.array_calls, counters.syncs) == (4, 4, 1)


@pytest.mark.slow
def test_every_schedule(every_schedule, monkeypatch):
    monkeypatch.setattr(nearest, "MOST_ROWS", 2048)
    x = unscaled(["education-num", "age"], 3005)
    for columns, k in [(x[:, :1].copy(), 5), (x, 200)]:
        np.testing.assert_array_equal(*assert_exact(every_schedule, columns[5:], columns[:5], k))
    y = (x[:, 0] > 10).astype(np.int32)
    model = KNeighborsClassifier(n_neighbors=1).fit(*every_schedule.put(x, y))
    np.testing.assert_array_equal(model.predict(every_schedule.put(x[:9])).get(), y[:9])
