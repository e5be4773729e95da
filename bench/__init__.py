"""fitbench: time tabular models beside their scores, on the GPU or the CPU."""

# Nothing is imported until it is used, not even `typing`: `python -m bench` runs this file while a
# user's own typing.py or random.py would still take the library's place.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from bench.api.histories import history
    from bench.api.models import export, fitted_model, predict
    from bench.api.results import compare, load, render
    from bench.api.running import run
    from bench.errors import InputError

__all__ = [
    "InputError",
    "compare",
    "export",
    "fitted_model",
    "history",
    "load",
    "predict",
    "render",
    "run",
]
__version__ = "0.1.0"
_MODULES = {
    "InputError": "errors",
    "compare": "api.results",
    "export": "api.models",
    "fitted_model": "api.models",
    "history": "api.histories",
    "load": "api.results",
    "predict": "api.models",
    "render": "api.results",
    "run": "api.running",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'bench' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"bench.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
