"""The scikit-learn estimator that `predict` uses and `export` writes: from raw rows to answers."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from backends.interface import Layout
from backends.weights import weight_argument
from bench.dataset.digests import summarise
from bench.dataset.features import feature_frame, reading_of
from bench.dataset.new_rows import NewRows, locate
from bench.dataset.table import FEATURE_USES
from bench.dataset.target import Target, recorded_target
from bench.dataset.weights import read_weights
from bench.errors import InputError
from bench.measure.layout import arrange, for_predicting
from bench.measure.predictor import by_class_code, correcting_rows, decided, mean_ratio
from bench.measure.targets import FitTarget, regression_target
from bench.read.columns import read_as, read_category
from bench.read.source import Source, from_frame
from bench.records.schema import ColumnUse
from bench.refit.pickling import reduced_with_code
from bench.refit.user_frames import frame_source

# Predicted at once. With these and the distances below, memory does not grow with the rows.
BATCH_CELLS = 2**22
MIN_BATCH_ROWS, MAX_BATCH_ROWS = 2**7, 2**14
DISTANCES_MB = 64

Weights = NDArray[np.float64] | None


def _has(method: str) -> Callable[[Any], bool]:
    return lambda model: hasattr(getattr(model, "estimator_", model.estimator), method)


class TableModel(BaseEstimator):
    """Cleans a table's cells as `columns` say, applies `preprocessing`, then `estimator`.

    `layout` and `float64` say how the estimator gets its matrix. `null_levels` has, by column,
    a level such as "None" that pandas reads as a missing value.
    """

    estimator: Any
    preprocessing: Any
    columns: Sequence[ColumnUse]
    layout: Layout
    float64: bool
    null_levels: Mapping[str, str] | None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row with no target, or with a weight that is blank or 0, is left out."""
        return self.fit_estimator(*self.fit_preprocessing(*self.read(X, y, sample_weight)))

    def predict(self, X: Any) -> NDArray[Any]:
        return self.predict_features(self._features(X))

    def read(self, X: Any, y: Any, sample_weight: Any = None) -> tuple[pd.DataFrame, Any, Weights]:
        """Training rows as typed features, the target's codes or numbers, and any weights."""
        source, labels = frame_source(X, self.columns, self.null_levels)
        found, columns = locate(source, self.columns), {}
        for use in (use for use in self.columns if use.use in FEATURE_USES):
            cells, is_category = source.columns[found[use.name]], use.use == "category"
            columns[use.name] = (
                read_category(cells, use.values)
                if is_category
                else read_as(use.use, cells, reading_of(use))
            )
        self.feature_names_in_ = np.array([str(labels[found[name]]) for name in columns], object)
        self.n_features_in_ = len(columns)
        target = self._read_target(y, source.rows)
        kept, weights = ~target.missing, None
        if sample_weight is not None:
            given = _lone_column(sample_weight, "sample_weight", source.rows)
            kept &= (weights := read_weights(given, "sample_weight")) > 0
        if not kept.any():
            raise InputError("no row has both a target and a weight above 0")
        features = feature_frame(self.columns, columns)
        return features[kept], target.values[kept], None if weights is None else weights[kept]

    def fit_preprocessing(
        self, features: pd.DataFrame, y: NDArray[Any], weights: Weights
    ) -> tuple[Any, NDArray[Any], Weights]:
        """The first half of `fit`, on what `read` gives. It returns what the second half takes."""
        self.trained_ = summarise(self.columns, features)
        self.dtypes_ = dict(features.select_dtypes("category").dtypes)
        with config_context(transform_output="default"):
            self.preprocessing_ = deepcopy(self.preprocessing)
            x = self.preprocessing_.fit_transform(features)
        width = max(x.shape[1], getattr(self.preprocessing_[-1], "n_features_in_", 1))
        self.batch_rows_ = min(max(BATCH_CELLS // width, MIN_BATCH_ROWS), MAX_BATCH_ROWS)
        return x, y, None if weights is None else weights / weights.mean()

    def fit_estimator(self, x: Any, y: NDArray[Any], weights: Weights) -> Self:
        x = x.astype(np.float64, copy=False) if self.float64 else x
        target = self._fit_target(y, np.float64 if self.layout == "frame" else x.dtype)
        estimator = deepcopy(self.estimator)
        name = weights is not None and weight_argument(estimator)
        with config_context(transform_output="default"):
            rows = self._arranged(x, self.layout)
            # An estimator may write into its input, which a logarithm's correction needs again.
            rows = rows.copy() if target.log_range else rows
            estimator.fit(rows, target.values.copy(), **{name: weights} if name else {})
        self.estimator_, self.target_ = estimator, replace(target, values=np.empty(0))
        return self

    def predict_features(self, features: pd.DataFrame) -> NDArray[Any]:
        raise NotImplementedError

    def new_rows(self, rows: Any) -> NewRows:
        """From a frame, an array, or the pieces of a file."""
        check_is_fitted(self, "trained_")
        if not (isinstance(rows, Sequence) and rows and isinstance(rows[0], Source)):
            rows = [frame_source(rows, self.columns, self.null_levels)[0]]
        return NewRows(rows, self.columns, self.trained_)

    @property
    def target_use(self) -> ColumnUse:
        return next(use for use in self.columns if use.use == "target")

    def __sklearn_clone__(self) -> Self:
        """A copy of the parameters, as scikit-learn cannot clone every library's estimator."""
        return type(self)(**deepcopy(self.get_params(deep=False)))

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced_with_code(self)

    def _read_target(self, y: Any, rows: int) -> Target:
        raise NotImplementedError

    def _fit_target(self, y: NDArray[Any], dtype: Any) -> FitTarget:
        raise NotImplementedError

    def _recorded_target(self, y: Any, rows: int, classes: tuple[str, ...]) -> Target:
        task, use = "classification" if classes else "regression", self.target_use
        like: Any = SimpleNamespace(target_use=use, task=task, task_reason="", classes=classes)
        null_level = (self.null_levels or {}).get(use.name)
        return recorded_target(_lone_column(y, "y", rows, null_level), "y", like)

    def _features(self, X: Any) -> pd.DataFrame:
        rows = self.new_rows(X)
        for note in rows.notes:
            warnings.warn(note, stacklevel=3)
        return next(iter(rows))

    def _batched(self, features: pd.DataFrame, answer: Callable[[Any], Any]) -> NDArray[Any]:
        with config_context(working_memory=DISTANCES_MB, transform_output="default"):
            return np.concatenate([answer(x) for x in self._batches(features)])

    def _batches(self, features: pd.DataFrame) -> Iterator[Any]:
        features = features.copy(deep=False)
        for name, trained in self.dtypes_.items():  # so that a level's code is as in training
            levels = trained.categories.union(features[name].cat.categories, sort=False)
            features[name] = features[name].cat.set_categories(levels)
        for start in range(0, len(features), self.batch_rows_):
            x = self.preprocessing_.transform(features.iloc[start : start + self.batch_rows_])
            x = x.astype(np.float64, copy=False) if self.float64 else x
            yield self._arranged(x, for_predicting(self.layout))

    def _arranged(self, x: Any, layout: Layout) -> Any:
        return x if self.layout == "frame" else arrange(x, layout)

    def _restored(self, x: Any) -> NDArray[Any]:
        predicted = np.asarray(self.estimator_.predict(x)).ravel()
        if len(predicted) != x.shape[0]:
            raise ValueError(f"it made {len(predicted)} predictions for {x.shape[0]} rows")
        return self.target_.restore(predicted)


class TableClassifier(ClassifierMixin, TableModel):
    """The estimator sees each of `classes` as its place in that list.

    With a `threshold`, a row is `positive` if that class has at least this probability or, for
    an estimator with none, this decision value.
    """

    def __init__(
        self,
        estimator: Any,
        preprocessing: Any,
        columns: Sequence[ColumnUse],
        classes: Sequence[Any],
        positive: Any = None,
        threshold: float | None = None,
        layout: Layout = "C",
        float64: bool = False,
        null_levels: Mapping[str, str] | None = None,
    ) -> None:
        self.estimator, self.preprocessing, self.columns = estimator, preprocessing, columns
        self.classes, self.positive, self.threshold = classes, positive, threshold
        self.layout, self.float64, self.null_levels = layout, float64, null_levels

    @available_if(_has("predict_proba"))
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A column for each of `classes_`."""
        return self.class_scores(self._features(X))[:, self.order_]

    @available_if(_has("decision_function"))
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        scores = self.class_scores(self._features(X), "decision_function")
        scores[:, np.setdiff1d(self.order_, np.asarray(self.target_.codes))] = -np.inf
        return scores[:, self.order_[1] if len(self.order_) == 2 else self.order_]

    def predict_features(self, features: pd.DataFrame) -> NDArray[Any]:
        return self.labels_[self.class_codes(features)]

    def class_codes(self, features: pd.DataFrame) -> NDArray[Any]:
        """Places in `classes`."""
        if self.threshold is None:
            return self._batched(features, self._restored)
        name = "predict_proba" if _has("predict_proba")(self) else "decision_function"
        positive = 1 if self.positive is None else list(self.classes).index(self.positive)
        return decided(self.class_scores(features, name), positive, self.threshold)

    def class_scores(self, features: pd.DataFrame, name: str = "predict_proba") -> NDArray[Any]:
        """A column for each of `classes`, by that method of the estimator."""

        def scores(x: Any) -> NDArray[np.float64]:
            assert self.target_.codes is not None
            own = np.asarray(getattr(self.estimator_, name)(x)).reshape(x.shape[0], -1)
            if (found := by_class_code(own, self.target_.codes, len(self.classes))) is None:
                raise ValueError(f"its {name} does not give a number for each class")
            return found

        return self._batched(features, scores)

    def _read_target(self, y: Any, rows: int) -> Target:
        target = self._recorded_target(y, rows, tuple(map(str, self.classes)))
        missing = target.missing | (False if target.is_sentinel is None else target.is_sentinel)
        if (is_new := (target.values < 0) & ~missing).any():
            label = np.ravel(np.asarray(y, object))[is_new.argmax()]
            raise InputError(f"y has {label!r}, which is not among the parameter `classes`")
        return replace(target, missing=missing)

    def _fit_target(self, y: NDArray[Any], dtype: Any) -> FitTarget:
        if self.threshold is not None and len(self.classes) != 2:
            raise InputError("a threshold needs two classes")
        self.labels_ = pd.Series(self.classes).to_numpy()
        self.order_ = np.argsort(self.labels_)  # scikit-learn's metrics expect sorted classes
        self.classes_ = self.labels_[self.order_]
        trained, numbers = np.unique(y, return_inverse=True)
        return FitTarget(numbers.astype(np.int32), trained)


class TableRegressor(RegressorMixin, TableModel):
    """The estimator is fitted to the target's logarithm, or to it standardised, if these say so.

    Predictions are in the target's own units, times `multiply_target`.
    """

    def __init__(
        self,
        estimator: Any,
        preprocessing: Any,
        columns: Sequence[ColumnUse],
        log_target: bool = False,
        standardise_target: bool = False,
        multiply_target: float = 1,
        layout: Layout = "C",
        float64: bool = False,
        null_levels: Mapping[str, str] | None = None,
    ) -> None:
        self.estimator, self.preprocessing, self.columns = estimator, preprocessing, columns
        self.log_target, self.standardise_target = log_target, standardise_target
        self.multiply_target = multiply_target
        self.layout, self.float64, self.null_levels = layout, float64, null_levels

    def fit_estimator(self, x: Any, y: NDArray[Any], weights: Weights) -> Self:
        super().fit_estimator(x, y, weights)
        self.mean_ratio_ = 1.0
        if self.log_target:
            rows = correcting_rows(len(y))
            few = x.take(rows) if self.layout == "frame" else x[rows]
            few = few.astype(np.float64) if self.float64 else few
            predicted = self._restored(self._arranged(few, for_predicting(self.layout)))
            self.mean_ratio_ = mean_ratio(y, weights, predicted)
        return self

    def predict_features(self, features: pd.DataFrame) -> NDArray[Any]:
        values = self.counted_from_offset(features)
        offset = self.target_use.offset * float(self.multiply_target)
        return values.astype(np.float64) + offset

    def counted_from_offset(self, features: pd.DataFrame) -> NDArray[Any]:
        return self._batched(features, self._restored) * self.mean_ratio_

    def _read_target(self, y: Any, rows: int) -> Target:
        target = self._recorded_target(y, rows, ())
        return replace(target, values=target.values * self.multiply_target)

    def _fit_target(self, y: NDArray[Any], dtype: Any) -> FitTarget:
        if self.log_target and y.min() <= 0:
            raise InputError("log_target needs a target above 0")
        return regression_target(y, self.standardise_target, dtype, log=self.log_target)


def _lone_column(values: Any, name: str, rows: int, null_level: str | None = None) -> Source:
    frame = pd.DataFrame(values).reset_index(drop=True)
    if frame.shape != (rows, 1):
        raise InputError(f"{name} must have one value for each of the {rows:,} rows of X")
    frame = frame.set_axis([name], axis=1)
    if null_level:
        frame = frame.astype(object).where(frame.notna(), null_level)
    return from_frame(frame, name)
