"""A user's own estimator, as an engine of one model."""

import inspect
from typing import Any

from sklearn.base import clone

from backends.interface import Device, Engine, Layout, Request
from backends.sklearn_engine import SklearnEngine


def is_estimator(template: Any) -> bool:
    return all(callable(getattr(template, method, None)) for method in ("fit", "predict"))


def parameter_names(template: Any) -> tuple[set[str], bool]:
    """Those that a class or an estimator object is known to take, and whether it takes any."""
    names = set()
    is_class = isinstance(template, type)
    if not is_class and hasattr(template, "get_params"):
        names = set(template.get_params())
    takes_any = False
    for kind in (template if is_class else type(template)).__mro__[:-1]:
        if "__init__" in vars(kind):
            _, *parameters = inspect.signature(vars(kind)["__init__"]).parameters.values()
            names |= {parameter.name for parameter in parameters}
            if all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters):
                break
            takes_any = True
    return names, takes_any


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
