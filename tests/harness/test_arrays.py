"""X, y and the other arrays that bench.run takes: joined rightly, or refused."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bench
from bench.api.arrays import with_arrays
from bench.options import Options
from bench.read.sources import read_source

X = pd.DataFrame({"a": [1.0, 2.0, 3.0], "b": [4.0, 5.0, 6.0]}, index=[7, 5, 5])
Y = pd.Series([10, 20, 30], X.index, name="price")


class OnDevice:
    """As a CuPy array is, it is not converted unasked."""

    __cuda_array_interface__ = shape = None

    def __init__(self, array):
        self.get = lambda: array

    def __array__(self, *_, **__):
        raise TypeError("implicit conversion is not allowed")


def read(x, y, **given):
    """The options, and each column as the run reads it."""
    options = with_arrays(Options(**given), x, y)
    source = read_source(options.data)
    assert source.resolve(options.target) == options.target
    return options, {name: list(cells) for name, cells in source.columns.items()}


@pytest.mark.parametrize(
    ("x", "y", "names"),
    [
        (X, Y, ["a", "b", "price"]),
        (X, Y.to_frame(), ["a", "b", "price"]),
        (X.rename_axis("id"), Y.rename(None), ["a", "b", "target"]),
        (X, [10, 20, 30], ["a", "b", "target"]),
        (X.to_numpy(), Y, ["x0", "x1", "price"]),
        (X.to_numpy(object), Y.to_numpy()[:, None], ["x0", "x1", "target"]),
        (X.to_numpy().tolist(), (10, 20, 30), ["x0", "x1", "target"]),
        (OnDevice(X.to_numpy()), OnDevice(Y.to_numpy()), ["x0", "x1", "target"]),
        (X.to_dict("records"), Y, ["a", "b", "price"]),
        (X.set_axis([1, 0], axis=1), Y.rename(2), ["1", "0", "2"]),
        (X.set_axis(["y", "target"], axis=1), Y.to_numpy(), ["y", "target", "target (2)"]),
        (X.set_axis(["a", "a"], axis=1), Y, ["a", "a (2)", "price"]),
        (pd.concat({"m": X}, axis=1), Y, ["m a", "m b", "price"]),
    ],
)
def test_each_row_of_x_keeps_its_y(x, y, names):
    options, columns = read(x, y)
    assert columns == dict(zip(names, [[1, 2, 3], [4, 5, 6], [10, 20, 30]], strict=True))
    assert options.target == names[-1]
    assert list(X) == ["a", "b"]


def test_groups_weights_and_times_may_be_arrays():
    options, columns = read(X, Y, group=X["a"], weight=[3, 2, 1], time=X["b"] * 2, drop="b")
    assert (options.group, options.drop) == ("a", ["b", "time"])
    assert (columns[options.weight], columns[options.time]) == ([3, 2, 1], [8, 10, 12])
    options, columns = read(None, None, data=X, target="a", weight=np.array([3, 2, 1]))
    assert columns[options.weight] == [3, 2, 1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"X": X}, "either X and y"),
        ({"y": Y, "data": X}, "either X and y"),
        ({"X": X, "y": Y, "target": "a"}, "either X and y"),
        ({"X": X, "y": "a"}, "y must be a frame, an array or a list, not str"),
        ({"X": X, "y": {10, 20, 30}}, "not set"),
        ({"X": X, "y": Y[:2]}, "X has 3 rows, but y has 2"),
        ({"X": X, "y": Y[::-1]}, "different indexes"),
        ({"X": X, "y": Y, "weight": Y.reset_index(drop=True)}, "and weight have different"),
        ({"X": X.to_numpy(), "y": Y, "weight": Y[::-1]}, "y and weight have different"),
        ({"X": X, "y": X}, "y must be one column"),
        ({"X": X, "y": Y.rename("a")}, "so is a column of X"),
        ({"X": X, "y": Y.rename(" a ")}, "so is a column of X"),
        ({"X": X.set_axis([0, 1], axis=1), "y": Y.rename(0)}, "so is a column of X"),
        ({"X": sparse.csr_array(X.to_numpy()), "y": Y}, "sparse"),
        ({"X": [[1, 2], [3], [4, 5]], "y": Y}, "differ in length"),
        ({"X": np.zeros((3, 2, 2)), "y": Y}, "cannot be read as a table"),
        ({"X": X[:0], "y": Y[:0]}, "X has no rows"),
        ({"data": "adult", "group": [1, 2]}, "unless the data is a frame"),
    ],
)
def test_what_cannot_be_paired_is_refused(given, message):
    with pytest.raises(bench.InputError, match=message):
        bench.run(**given)
