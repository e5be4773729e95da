"""One configuration, placed on an engine with its data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from numpy.typing import NDArray
from scipy import sparse

from backends import catalogue, registry
from backends.interface import Engine, Layout, Request, Shape, Task
from backends.plug_in import PlugInEngine
from backends.registry import DeclinedError, EngineSource
from bench.measure.targets import target_of
from bench.prepare.inputs import Inputs
from bench.runs.records import Config
from bench.suite.grids import as_arguments
from bench.timing.clock import Clock
from bench.timing.layout import arrange, for_predicting


@dataclass(frozen=True)
class PlugIn:
    template: Any  # a class or an estimator object
    gpu: bool = False


@dataclass(frozen=True)
class Offer:
    """Where a model may run."""

    engines: Sequence[EngineSource]  # by preference; scikit-learn is last
    pinned: bool = False  # only the first may run models
    plug_in: PlugIn | None = None
    limit_rows: bool = False  # skip what would take hours on a CPU
    standardise_target: bool = False


class Trial:
    """Raises DeclinedError, with the reason, if the configuration cannot run on these inputs."""

    def __init__(
        self, inputs: Inputs, config: Config, seed: int, offer: Offer, threads: int
    ) -> None:
        self.inputs, self._pca = inputs, config.pca
        shape = _shape(inputs, config)
        self.target = target_of(inputs, offer.standardise_target)
        params = as_arguments(config.params)
        if isinstance(weights := params.get("class_weight"), dict):
            params["class_weight"] = self.target.numbered(weights, inputs.labels)
        task: Task = "classification" if inputs.classes else "regression"
        self.request = Request(config.model, task, params, shape, seed, threads)
        self.engine, self.notes = _place(self.request, offer)
        self.layout = self.engine.layout(self.request)
        self.clock = Clock(self.engine.synchronise)
        self.x_train, self.x_test = _arranged(inputs, config.pca, self.layout)
        self._owns_data = offer.plug_in is not None
        self._check_suits(offer)

    def estimator(self, **params: Any) -> Any:
        settings = {**self.request.params, **params}
        return self.engine.estimator(replace(self.request, params=settings))

    def move(self, *arrays: Any) -> tuple[list[Any], float]:
        """The arrays on the device, and the seconds that took."""
        if self._owns_data:  # a user's estimator may write into its input
            return [array.copy() for array in arrays], 0
        moved, seconds = self.clock.time(lambda: [self.engine.to_device(a) for a in arrays])
        return moved, seconds if self.engine.backend == "gpu" else 0

    def fetch(self, predicted: Any) -> tuple[NDArray[Any], float]:
        """Predictions on the host, as the table's codes or values, and the seconds of transfer."""
        values, seconds = self.clock.time(self.engine.to_host, predicted)
        return self.target.restore(values.ravel()), seconds if self.engine.backend == "gpu" else 0

    def training_rows(self, rows: Any = slice(None)) -> Any:
        """Some of them, laid out for predicting."""
        return arrange(self.x_train[rows], for_predicting(self.layout))

    def _check_suits(self, offer: Offer) -> None:
        model, rows = catalogue.entry(self.request.name), self.request.shape.rows
        if model.needs_non_negative and self.x_train.min() < 0:
            remedy = "PCA gives negative values" if self._pca else 'scale = "max" adds none'
            raise DeclinedError(f"it needs features that are not negative ({remedy})")
        limit = model.cpu_row_limit if offer.limit_rows and self.engine.backend == "cpu" else None
        if limit and rows > limit:
            raise DeclinedError(
                f"on a CPU it could take hours with {rows:,} training rows (over {limit:,}); "
                f"--models {self.request.name} runs it anyway"
            )
        neighbours = self.request.params.get("n_neighbors", 5) if self.request.name == "knn" else 0
        if neighbours > rows:
            raise DeclinedError(f"{neighbours} neighbours are more than the {rows} training rows")


def _shape(inputs: Inputs, config: Config) -> Shape:
    rows, width = inputs.encoded[0].shape
    classes = 0 if inputs.trained_classes is None else len(inputs.trained_classes)
    if config.pca is None:
        return Shape(rows, width, classes, sparse.issparse(inputs.encoded[0]), inputs.density)
    if config.pca > min(rows, width):
        raise DeclinedError(
            f"PCA of {config.pca} is wider than the data ({width} encoded columns, {rows} "
            "training rows)"
        )
    if inputs.pca_failure:
        raise ValueError(f"PCA failed: {inputs.pca_failure}")
    return Shape(rows, config.pca, classes)


def _place(request: Request, offer: Offer) -> tuple[Engine, list[str]]:
    if offer.plug_in:
        gpu = registry.load(offer.engines[0]) if offer.plug_in.gpu else None
        if gpu and gpu.backend != "gpu":
            raise DeclinedError("the suite says that it needs a GPU, and this run has none")
        return PlugInEngine(offer.plug_in.template, gpu), []
    selected = registry.select_engine(offer.engines[: 1 if offer.pinned else None], request)
    on_cpu = selected.engine.backend == "cpu"
    return selected.engine, [*selected.failures, *(selected.unsupported if on_cpu else ())]


@lru_cache(maxsize=1)  # jobs are ordered so that neighbours share this
def _arranged(inputs: Inputs, pca: int | None, layout: Layout) -> tuple[Any, Any]:
    train, test = inputs.encoded
    if pca and inputs.components:
        train, test = (part[:, :pca] for part in inputs.components)
    return arrange(train, layout), arrange(test, for_predicting(layout))
