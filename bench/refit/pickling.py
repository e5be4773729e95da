"""Pickling a model with the source of its classes, so that it loads where they are not installed.

Source, unlike bytecode, runs on any version of Python.
"""

import hashlib
import io
import pickle
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from bench.refit.bundle import PACKAGES, bundled_source

# Runs as the pickle loads. Each version of the source is a module of its own.
_LOADER = """
import sys, types
if name not in sys.modules:
    module = sys.modules[name] = types.ModuleType(name)
    module.SOURCE = source
    try:
        exec(compile(source, f"<{name}>", "exec"), vars(module))
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, ImportError):
            error.add_note("The model needs pandas, pyarrow and scikit-learn; see train.py")
        raise
model = sys.modules[name].restored(state, home)
"""


def reduced_with_code(model: Any) -> tuple[Any, ...]:
    """For the model's `__reduce__`."""
    source, state = bundled_source(), io.BytesIO()
    _pickler(state).dump((type(model), vars(model)))
    name = f"table_model_{hashlib.sha256(source.encode()).hexdigest()[:12]}"
    scope = {"loader": _LOADER, "name": name, "source": source, "home": __name__}
    return eval, ("exec(loader, globals()) or model", scope | {"state": state.getvalue()})


def restored(state: bytes, home: str) -> Any:
    """The model, made of this module's classes in place of those that it was pickled with."""

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            is_ours = module == home or module.partition(".")[0] in PACKAGES
            return super().find_class(__name__ if is_ours else module, name)

    kind, attributes = Unpickler(io.BytesIO(state)).load()
    model = kind.__new__(kind)
    vars(model).update(attributes)
    return model


def _pickler(file: io.BytesIO) -> pickle.Pickler:
    # cloudpickle also takes a notebook's own classes.
    base: Any = import_module("cloudpickle" if find_spec("cloudpickle") else "pickle").Pickler

    class Pickler(base):
        def reducer_override(self, value: Any) -> Any:
            kind: Any = type(value)
            names = getattr(kind, "__struct_fields__", ())
            if names and kind.__module__.partition(".")[0] in PACKAGES:
                fields = {name: getattr(value, name) for name in names}
                return partial(kind, **fields), ()  # it loads as a dataclass
            return NotImplemented if base is pickle.Pickler else super().reducer_override(value)

    return Pickler(file, 5)
