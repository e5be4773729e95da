"""A user's own estimator, as an engine of one model."""

import inspect
from typing import Any

from sklearn.base import clone

from backends.interface import Device, Engine, Layout, Request
from backends.sklearn_engine import SklearnEngine


def is_estimator(template: Any) -> bool:
    return all(callable(getattr(template, method, None)) for method in ("fit", "predict"))


def parameter_names(template: Any) -> set[str] | None:
    """Those that a class or an estimator object takes; None if it takes any."""
    if not isinstance(template, type):
        return set(template.get_params()) if hasattr(template, "get_params") else set()
    parameters = inspect.signature(template).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return None
    return {parameter.name for parameter in parameters}


def package_of(template: Any) -> str:
    return str(template.__module__).partition(".")[0]


class PlugInEngine(SklearnEngine):
    """It is given host arrays, which any estimator takes. With `gpu`, that device is awaited."""

    warm_starts = False

    def __init__(self, template: Any, gpu: Engine | None = None) -> None:
        self._template = template
        self._device: Engine = gpu or SklearnEngine()
        self.name, self.backend = package_of(template), self._device.backend

    def describe(self) -> Device:
        return self._device.describe()

    def layout(self, request: Request) -> Layout:
        if request.shape.sparse and self._takes_sparse(request):
            return "csr"
        return "C"

    def estimator(self, request: Request) -> Any:
        if isinstance(self._template, type):
            made = self._template(**request.params)
        else:
            made = clone(self._template, safe=False)
            if request.params:
                made.set_params(**request.params)
        settings = made.get_params() if hasattr(made, "get_params") else {}
        ours = {"random_state": request.seed, "n_jobs": request.threads}
        unset = {
            name: ours[last]
            for name, value in settings.items()
            if (last := name.rpartition("__")[2]) in ours and value is None
        }
        if unset:
            made.set_params(**unset)
        return made

    def to_host(self, array: Any) -> Any:
        return self._device.to_host(array)

    def synchronise(self) -> None:
        self._device.synchronise()

    def _takes_sparse(self, request: Request) -> bool:
        tags = getattr(self.estimator(request), "__sklearn_tags__", None)
        return bool(tags and tags().input_tags.sparse)
