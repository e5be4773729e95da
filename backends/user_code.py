"""The code behind a user's estimator: its version, and sending it to other machines."""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from modulefinder import ModuleFinder
from pathlib import Path
from pickle import PicklingError
from types import ModuleType
from typing import Any

import cloudpickle


class UserModelError(ValueError):
    """A user's model cannot be used. Its cause, if it has one, says more."""


def version_of(estimator: Any) -> str:
    """Its package's version and, for the user's own code or object, a hash that changes with it."""
    package = sys.modules.get(estimator.__module__.partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    # Without the random identifier that cloudpickle gives each class that it copies.
    content = re.sub(rb"\x8c [0-9a-f]{32}", b"", _pickled(estimator))
    finder = ModuleFinder([str(Path.cwd())])
    for module in local_modules(estimator):
        with suppress(ImportError):  # it is under the working folder, but not imported from there
            finder.import_hook(module.__name__)
        content += Path(str(module.__file__)).read_bytes()
    files = {getattr(m, "__file__", None) for n, m in finder.modules.items() if not _is_ours(n)}
    content += b"".join(Path(file).read_bytes() for file in sorted(filter(None, files)))
    if version and isinstance(estimator, type) and not files:
        return version
    return "+".join(filter(None, [version, hashlib.sha256(content).hexdigest()[:12]]))


@contextmanager
def sent_by_value(estimators: Iterable[Any]) -> Iterator[None]:
    """Meanwhile their local modules are pickled as code, and not by name."""
    modules = {module for estimator in estimators for module in local_modules(estimator)}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def local_modules(estimator: Any) -> list[ModuleType]:
    """The modules under the working folder that a class or an object is made of."""
    content, here = _pickled(estimator), Path.cwd().resolve()
    named = {
        name: Path(file).resolve()
        for name, module in sorted(sys.modules.items())
        if bytes([0x8C, len(name) % 256]) + name.encode() in content  # as pickle writes a name
        and isinstance(file := getattr(module, "__file__", None), str)
        and not _is_ours(name)
    }
    installed = {Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()}
    return [
        sys.modules[name]
        for name, file in named.items()
        if here in file.parents and installed.isdisjoint(file.parents)
    ]


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("bench", "backends", "__main__")


def _pickled(estimator: Any) -> bytes:
    try:
        return cloudpickle.dumps(estimator)
    except (TypeError, PicklingError) as error:
        raise UserModelError(f"{estimator!r} cannot be sent to a worker") from error
