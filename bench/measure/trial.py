"""One configuration, placed on an engine with its data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backends.engines import EngineSpec, UnsupportedError, load_engine, select_engine
from backends.interface import Layout, Request, Shape, Task
from backends.model_spec import Model
from backends.weights import weight_argument
from bench.measure.clock import Clock
from bench.measure.layout import arrange, for_predicting
from bench.measure.matrices import Matrices
from bench.measure.targets import target_of
from bench.records.schema import Config
from bench.suite.grids import as_arguments

_Pairs: TypeAlias = tuple[tuple[str, Any], ...]
_ENCODINGS = {"onehot": "one-hot", "ordinal": "ordinal codes", "native": "its own categories"}
_MISSING = {
    "level": "missing as a level or the mean",
    "impute": "missing values imputed",
    "mixture": "missing values imputed by cluster",
    "keep": "its own missing values",
    "drop": "only complete training rows",
}


@dataclass(frozen=True)
class ModelSetup:
    """A model, and where and how this run may fit it."""

    model: Model
    engines: Sequence[EngineSpec]  # those allowed, by preference
    gpu: EngineSpec | None = None  # the run's, which a model that uses it by itself is timed by
    limit_rows: bool = False  # skip what would take hours on a CPU
    standardise_target: bool = False


class Trial:
    """Raises UnsupportedError or EngineFailedError if it cannot run on these data."""

    def __init__(
        self, data: Matrices, config: Config, seed: int, setup: ModelSetup, threads: int
    ) -> None:
        self.data, self.model, self._given = data, setup.model, (config, seed, setup, threads)
        target = partial(target_of, data, setup.standardise_target, log=config.log_target)
        dtype = np.float64 if data.shape.frame else data.encoded[0].dtype
        self.target = target(dtype)
        params = as_arguments(config.params)
        if isinstance(weights := params.get("class_weight"), dict):
            params["class_weight"] = self.target.numbered(weights, data.labels)
        task: Task = "classification" if data.labels else "regression"
        self.request = Request(self.model, task, params, _shape(data, config.pca), seed, threads)
        selected = select_engine(setup.engines, self.request)
        # The engine makes the estimator. The device is waited for, and named in the row.
        self.engine = self.device = selected.engine
        if self.model.needs_gpu:
            if not setup.gpu:
                raise UnsupportedError("the suite says that it needs a GPU, and this run has none")
            self.device = load_engine(setup.gpu)
        self.notes = [*selected.failures, *filter(None, [_input_note(self.model, config)])]
        if ours := self.model.our_settings(self.request):
            settings = ", ".join(f"{name}={value}" for name, value in ours.items())
            self.notes.append(f"{settings}, since a class is rare")
        if self.engine.backend == "cpu":
            self.notes += selected.unsupported
        # The parameter that this trial can grow in a fitted estimator, if any.
        grows = self.engine.warm_starts and self.model.can_grow(params, self.request.shape)
        self.warm_start_parameter = self.model.warm_start_parameter if grows else None
        self.layout = self.engine.layout(self.request)
        self.clock = Clock(self.device.synchronise)
        widen = self.model.needs_float64 and self.engine.backend == "cpu"
        if widen:
            self.target = target(np.float64)
        if reason := self._unsuited_reason(setup.limit_rows):
            raise UnsupportedError(reason)
        own = self.model if self.model.own_input and not config.pca else None
        self._adapting = tuple((k, params[k]) for k in self.model.adapter_parameters if k in params)
        self.x_train, self.x_test = _arranged(
            data, config.pca, self.layout, own, self._adapting, widen
        )
        if self.model.needs_non_negative and self.x_train.min() < 0:
            remedy = "PCA gives negative values" if config.pca else 'scale = "max" adds none'
            raise UnsupportedError(f"it needs features that are not negative ({remedy})")
        if data.weights is not None and not weight_argument(self.estimator()):
            self.notes.append("it takes no weights, so only its scores are weighted")

    def on(self, data: Matrices) -> "Trial":
        """The same configuration on other rows."""
        return Trial(data, *self._given)

    def fitter(self, estimator: Any) -> Callable[..., object]:
        """Its fit method, with any weights of the training rows."""
        name = self.data.weights is not None and weight_argument(estimator)
        return partial(estimator.fit, **{name: self.data.weights}) if name else estimator.fit

    def estimator(self, **params: Any) -> Any:
        return self.engine.estimator(self.request.with_params(params))

    def move(self, *arrays: Any) -> tuple[list[Any], float]:
        """The arrays on the device, and the seconds that took."""
        if self.model.is_users:  # a user's estimator may write into its input
            return [array.copy() for array in arrays], 0
        moved, seconds = self.clock.time(lambda: [self.engine.to_device(a) for a in arrays])
        return moved, seconds if self.device.backend == "gpu" else 0

    def fetch(self, predicted: Any) -> tuple[NDArray[Any], float]:
        """Predictions on the host, as the data set's codes or values, and the transfer time."""
        values, seconds = self.clock.time(self.device.to_host, predicted)
        return self.target.restore(values.ravel()), seconds if self.device.backend == "gpu" else 0

    def predict(self, estimator: Any, rows: Any) -> NDArray[Any]:
        """Untimed, from its own rows or adapted ones."""
        (x,), _ = self.move(self.for_predicting(rows))
        return self.fetch(estimator.predict(x))[0]

    def adapted(self, rows: Any) -> Any:
        """New preprocessed rows, as its own test rows are."""
        return _in_layout(rows, for_predicting(self.layout), self.model, self._adapting, self.data)

    def for_predicting(self, rows: Any) -> Any:
        return rows if self.layout == "frame" else arrange(rows, for_predicting(self.layout))

    def training_sample(self, rows: NDArray[np.intp]) -> tuple[Any, Any]:
        """Those training rows, as they are fitted and as they are predicted."""
        if self.layout == "frame":
            return self.x_train.take(rows), self.x_train.take(rows)
        few = self.for_predicting(self.x_train[rows])
        return arrange(few, self.layout), few

    def _unsuited_reason(self, limit_rows: bool) -> str | None:
        model, shape = self.model, self.request.shape
        limit = model.cpu_row_limit if limit_rows and self.engine.backend == "cpu" else None
        if limit and shape.rows > limit:
            return (
                f"on a CPU it could take hours with {shape.rows:,} training rows (over {limit:,}); "
                f"--models {model.name} runs it anyway"
            )
        return model.unsuited(self.request.params, shape)


def _input_note(model: Model, config: Config) -> str:
    """What it was given, if that is not what the experiment gives."""
    if config.encoding == "none":
        return "input: the typed data frame"
    parts = [_ENCODINGS.get(config.encoding), _MISSING.get(config.missing)]
    if config.scale == "rank" or any(parts) or (model.own_input and not config.pca):
        parts.append({"none": "no scaling", "rank": "numbers as ranks"}.get(config.scale))
    return f"input: {', '.join(filter(None, parts))}" if any(parts) else ""


def _shape(data: Matrices, pca: int | None) -> Shape:
    shape = replace(data.shape, weighted=data.weights is not None)
    if pca is None:
        return shape
    if pca > min(shape.rows, shape.columns):
        raise UnsupportedError(
            f"PCA of {pca} is wider than the data ({shape.columns} encoded columns, {shape.rows} "
            "training rows)"
        )
    if data.pca_failure:
        raise ValueError(f"PCA failed: {data.pca_failure}")
    return replace(shape, columns=pca, sparse=False, density=1.0, rarest_share=1.0)


@lru_cache(maxsize=2)  # neighbouring jobs share this, for a fold and its validation rows
def _arranged(
    data: Matrices,
    pca: int | None,
    layout: Layout,
    model: Model | None,
    adapting: _Pairs,
    widen: bool,
) -> tuple[Any, Any]:
    """`model` is given only where its input may differ from another's of the same layout."""
    train, test = data.encoded
    if pca and data.components:
        train, test = (part[:, :pca] for part in data.components)
    if widen:
        train, test = (part.astype(np.float64, copy=False) for part in (train, test))
    if model:  # shared rows are read-only, and scikit-learn's trees then refuse missing values
        train, test = train.copy(), test.copy()
    return (
        _in_layout(train, layout, model, adapting, data),
        _in_layout(test, for_predicting(layout), model, adapting, data),
    )


def _in_layout(
    rows: Any, layout: Layout, model: Model | None, adapting: _Pairs, data: Matrices
) -> Any:
    if not isinstance(rows, pd.DataFrame):
        return arrange(rows, layout)
    adapter = model and model.frame_adapter
    return resolve_name(adapter)(rows, data.encoded[0], **dict(adapting)) if adapter else rows
