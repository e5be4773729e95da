"""Awkward cuts of the Adult rows, and the counting of launches, for the tests of dense models."""

import numpy as np

from tests.real_rows import adult


def _constant_columns(x_train, x_test, y_train, y_test):
    x_train, x_test = (np.insert(x, [0, 3], [7.3, 0], axis=1) for x in (x_train, x_test))
    return x_train, x_test, y_train, y_test


def _missing_classes(x_train, x_test, y_train, y_test, codes):
    kept = ~np.isin(y_train, codes)
    return x_train[kept], x_test, y_train[kept], y_test


def _duplicate_rows(x_train, x_test, y_train, y_test):
    return np.repeat(x_train[:150], 3, axis=0), x_test, np.repeat(y_train[:150], 3), y_test


def _one_feature(x_train, x_test, y_train, y_test):
    return x_train[:, 2:3].copy(), x_test[:, 2:3].copy(), y_train, y_test


def _one_test_row(x_train, x_test, y_train, y_test):
    return x_train, x_test[:1], y_train, y_test[:1]


def _wide(x_train, x_test, y_train, y_test):
    return x_train[:41], x_test, y_train[:41], y_test


CASES = {
    "two classes": lambda rows: adult(rows),
    "fifteen classes": lambda rows: adult(rows, "occupation"),
    "constant columns": lambda rows: _constant_columns(*adult(rows)),
    "missing classes": lambda rows: _missing_classes(*adult(rows, "relationship"), [0, 2]),
    "two of six classes": lambda rows: _missing_classes(*adult(rows, "relationship"), [0, 2, 4, 5]),
    "duplicate rows": lambda rows: _duplicate_rows(*adult(rows)),
    "one feature": lambda rows: _one_feature(*adult(rows)),
    "one test row": lambda rows: _one_test_row(*adult(rows)),
    "more columns than rows": lambda rows: _wide(*adult(rows)),
}


def assert_same_classifier(ours, theirs, device, x_test, atol):
    """Probabilities agree, absent codes get none, and the prediction is the likeliest code."""
    chances = ours.predict_proba(device.put(x_test)).get()
    expected = np.zeros((len(x_test), theirs.classes_.max() + 1))
    expected[:, theirs.classes_] = theirs.predict_proba(x_test)
    np.testing.assert_allclose(chances, expected, atol=atol)
    assert not np.delete(chances, theirs.classes_, axis=1).any()
    np.testing.assert_array_equal(ours.predict(device.put(x_test)).get(), chances.argmax(axis=1))


def cost(emulator, call, *arguments):
    """The (launches, array calls, syncs) of one call."""
    counters = emulator.counters
    counters.launches = counters.array_calls = counters.syncs = 0
    call(*arguments)
    return counters.launches, counters.array_calls, counters.syncs
