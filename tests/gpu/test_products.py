import numpy as np
import pytest
from scipy import sparse, special

from backends.cupy_engine.estimator import Csr
from backends.cupy_engine.products import classes, slices, terms
from backends.cupy_engine.products.columns import column_sums
from backends.cupy_engine.products.rows import RowSums
from backends.cupy_engine.products.scatter import scatter
from backends.cupy_engine.products.sparse import sparse_class_sums


def check_dense(device, rows, columns, outputs):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, columns)).astype(np.float32)
    weights = random.normal(size=(rows, outputs))
    table, centres = random.normal(size=(2, outputs, columns))
    deviations = x[:, None, :] - centres
    on_device, device_weights, device_centres = device.put(x, weights, centres)

    sums = RowSums.upload(table.T, 2.5, centres.T, terms.SQUARED_DEVIATION)(on_device)
    np.testing.assert_allclose(sums.get(), (deviations**2 * table).sum(axis=2) + 2.5, atol=1e-10)

    sums = column_sums(on_device, device_weights, device_centres, terms.SQUARED_DEVIATION).get()
    expected = np.einsum("ik,ikj->kj", weights, deviations**2)
    np.testing.assert_allclose(sums, np.column_stack([expected, weights.sum(axis=0)]), atol=1e-10)

    expected = np.einsum("ik,ikp,ikq->kpq", weights, deviations, deviations)
    found = scatter(on_device, device_centres, device_weights).get()
    np.testing.assert_allclose(found, expected, atol=1e-10)


def check_sparse(device):
    random = np.random.default_rng(0)
    x = random.random((37, 150), np.float32) * (random.random((37, 150)) < 0.4)
    x[5] = 0
    y, table = random.integers(3, size=37, dtype=np.int32), random.normal(size=(150, 3))
    rows = sparse.csr_array(x)
    matrix = Csr(*device.put(rows.data, rows.indices, rows.indptr), x.shape)
    np.testing.assert_allclose(RowSums.upload(table, 1)(matrix).get(), x @ table + 1)
    sums = sparse_class_sums(matrix, device.put(y), 3, 0, terms.PLAIN).get()
    np.testing.assert_allclose(sums, np.eye(3)[y].T @ np.column_stack([x, np.ones(37)]))


def check_classes(device):
    random = np.random.default_rng(0)
    y = random.integers(300, size=1500, dtype=np.int32)
    np.testing.assert_array_equal(classes.class_counts(device.put(y)), np.bincount(y))
    np.testing.assert_array_equal(classes.one_hot(device.put(y % 7), 7).get(), np.eye(7)[y % 7])
    scores = random.integers(4, size=(300, 5)) * 400.0  # with ties, and too large for exp
    model = classes.ScoringClassifier()
    model.scores = device.put
    np.testing.assert_array_equal(model.predict(scores).get(), scores.argmax(axis=1))
    np.testing.assert_allclose(model.predict_proba(scores).get(), special.softmax(scores, axis=1))


@pytest.mark.parametrize("shape", [(1, 1, 1), (128, 64, 4), (129, 65, 5), (2500, 3, 2)])
def test_dense_sums_equal_numpy(device, shape):
    check_dense(device, *shape)


def test_a_block_may_take_many_turns_over_the_rows(device, monkeypatch):
    monkeypatch.setattr(slices, "BLOCKS", 2)
    check_dense(device, 700, 5, 1)


def test_sparse_sums_equal_numpy(device):
    check_sparse(device)


def test_class_tables_equal_numpy(device):
    check_classes(device)


def test_another_width_is_refused(device):
    with pytest.raises(ValueError, match="fitted on 3 columns, not 4"):
        RowSums.upload(np.ones((3, 1)), 0)(device.put(np.ones((2, 4), np.float32)))


@pytest.mark.slow
def test_in_every_thread_order(every_schedule):
    check_dense(every_schedule, 270, 70, 5)
    check_sparse(every_schedule)
    check_classes(every_schedule)
