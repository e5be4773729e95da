"""The RAPIDS engine with no GPU: cuML's classes and our adapters, with scikit-learn's arithmetic.

Each estimator is built by the real cuML, and fitted by the scikit-learn estimator that cuML's own
converter names. It takes and returns the emulator's device arrays, in the types and memory orders
that cuML 26.10's source gives. pandas stands in for cuDF.
"""

from contextlib import ExitStack
from functools import cache, partialmethod
from pkgutil import resolve_name
from types import SimpleNamespace
from unittest.mock import patch

import cupyx.scipy.sparse
import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.utils import get_tags
from sklearn.utils.validation import check_non_negative

from backends import cuda, transfer
from backends.engines import EngineSpec
from backends.interface import Device, SetupCounts
from backends.rapids import adapters, least_squares, naive_bayes, recipes, svm
from backends.rapids.engine import RapidsEngine
from tests.emulation.emulator import emulate
from tests.emulation.fake_cupy import Array, unwrap, wrap

SOURCE = EngineSpec("cuml", "gpu", "tests.rapids.stand_in:StandInEngine", "cuml")
METHODS = ("predict", "predict_proba", "decision_function", "transform", "kneighbors")
DEVICE_ATTRIBUTES = (
    "coef_",
    "components_",
    "explained_variance_ratio_",
    "feature_log_prob_",
    "class_log_prior_",
)


class DeviceCsr:
    """What our adapters may use of CuPy's sparse matrix."""

    def __init__(self, host):
        self.host, self.data = host, Array(host.data)
        self.shape, self.dtype, self.nnz = host.shape, host.dtype, host.nnz

    def __array__(self, *args, **kwargs):
        raise TypeError("implicit conversion to NumPy")

    def astype(self, dtype):
        return DeviceCsr(self.host.astype(dtype))

    def __getitem__(self, rows):
        return DeviceCsr(self.host[unwrap(rows)])

    def __matmul__(self, other):
        return wrap(np.asfortranarray(self.host @ unwrap(other)))


def on_host(array):
    if not isinstance(array, Array | DeviceCsr):
        raise TypeError(f"cuML would copy a {type(array).__name__} to the device, on the clock")
    return array.host


def forest_thresholds(x, bins, seed):
    """Each column's thresholds: the tops of equal bins of one sample of four rows a bin."""
    if len(x) > 4 * bins:
        x = x[np.random.default_rng(seed).integers(len(x), size=4 * bins)]
    tops = np.floor(np.linspace(0, len(x), bins + 1)[1:] + 0.5).astype(int) - 1
    return [np.unique(column) for column in np.sort(x, axis=0)[tops].T]


class FitsOnHost:
    """Goes before a cuML class, in place of all that needs a GPU."""

    def fit(self, x, y=None, **options):
        x, y = on_host(x), None if y is None else on_host(y)
        name = type(self).__name__
        self._dtype = np.float32 if "Neighbors" in name else x.dtype
        self._thresholds = None
        if "Forest" in name:
            self._thresholds = forest_thresholds(x, self.n_bins, self.random_state)
        self._fitted = self._equivalent().fit(self._as_seen(x), y, **options)
        for attribute in ("classes_", "n_iter_", *DEVICE_ATTRIBUTES):
            if (value := getattr(self._fitted, attribute, None)) is not None:
                setattr(self, attribute, wrap(value) if attribute in DEVICE_ATTRIBUTES else value)
        return self

    def _equivalent(self):
        if hasattr(self, "_params_to_cpu"):
            params = self._params_to_cpu()
            if params.get("max_samples") == 1:
                params["max_samples"] = None
            if params.get("alpha") == 0:  # which MinimumNorm scales to this cut
                return LinearRegression(fit_intercept=self.fit_intercept)
            return resolve_name(self._cpu_class_path)(**params)
        params = self.get_params()
        del params["verbose"], params["output_type"]
        return resolve_name(f"sklearn.naive_bayes.{type(self).__name__}")(**params)

    def _as_seen(self, x):
        if get_tags(self).input_tags.positive_only:
            check_non_negative(x, "cuML")
        x = x.astype(self._dtype)
        if self._thresholds:  # values past the last threshold share its bin
            bins = [t[:-1].searchsorted(c) for t, c in zip(self._thresholds, x.T, strict=True)]
            return np.column_stack(bins)
        return x

    def _answer(self, method, x, *args):
        result = getattr(self._fitted, method)(self._as_seen(on_host(x)), *args)
        if method == "kneighbors":
            index_type = np.int32 if isinstance(x, DeviceCsr) else np.int64
            return wrap((result[0].astype(np.float32), result[1].astype(index_type)))
        if result.dtype.kind == "f":
            result = result.astype(self._result_type(method))
        return wrap(np.asarray(result, order="F" if method == "transform" else "C"))

    def _result_type(self, method):
        match type(self).__name__, method:
            case "LogisticRegression", "predict_proba" if len(self.classes_) == 2:
                return np.float64
            case "GaussianNB", "predict_proba":
                return np.float64
            case "KNeighborsRegressor", "predict":
                return self._fitted._y.dtype
        return self._dtype


def _fit_predict(self, x, y=None, sample_weight=None):
    self.eps = float(np.float32(self.eps))
    self.fit(x, sample_weight=None if sample_weight is None else on_host(sample_weight))
    return wrap(self._fitted.labels_.astype(np.int32))


@cache
def stand_in_class(path):
    """It has only the methods that the real class has."""
    real = resolve_name(path)
    members = {name: partialmethod(FitsOnHost._answer, name) for name in METHODS}
    members |= {"fit_predict": _fit_predict, **dict.fromkeys(DEVICE_ATTRIBUTES)}
    members = {name: member for name, member in members.items() if hasattr(real, name)}
    return type(real.__name__, (FitsOnHost, real), members)


class StandInEngine(RapidsEngine):
    """Stands in until `close`, or for the rest of a worker's life."""

    frames = SimpleNamespace(
        __name__="cudf", Series=pd.Series, get_dummies=pd.get_dummies, from_pandas=pd.DataFrame.copy
    )

    def __init__(self):
        self._stack = ExitStack()
        for change in (
            emulate(cuda, transfer, adapters, least_squares, naive_bayes, recipes, svm),
            patch.object(recipes, "resolve_name", stand_in_class),
            patch.object(cupyx.scipy.sparse, "csr_matrix", DeviceCsr),
        ):
            self._stack.enter_context(change)
        self.close = self._stack.close

    def describe(self):
        return Device("stand-in GPU", 0)

    def reset_peak_memory(self):
        pass

    def setup_counts(self):
        return SetupCounts()

    def peak_memory(self):
        return 0
