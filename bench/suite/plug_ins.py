"""Users' own estimators: by "package.module:Class", or as objects from Python."""

import hashlib
import importlib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from modulefinder import ModuleFinder
from pathlib import Path
from pickle import PicklingError
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import cloudpickle

from bench.errors import InputError
from bench.workers.tasks import describe


def import_class(name: str) -> type:
    """Imports the module, which may be a file in the working folder. Calls nothing."""
    from backends.plug_in import is_estimator

    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    try:
        found = resolve_name(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"the model {name!r} cannot be imported ({describe(error)})") from None
    if not isinstance(found, type) or not is_estimator(found):
        raise InputError(f"the model {name!r} is not a class with fit and predict methods")
    return found


def name_object(template: Any, named: dict[str, Any]) -> str:
    """Add a class or an estimator object to `named`, under a name of its own."""
    from backends.plug_in import is_estimator

    if not is_estimator(template):
        raise InputError(f"the model {template!r} has no fit and predict methods")
    if isinstance(template, type):
        name = f"{template.__module__}:{template.__qualname__}"
    else:
        shown = " ".join(repr(template).split())
        name = type(template).__name__ + "()" if " at 0x" in shown else shown
    stem, count = name, 1
    while named.setdefault(name, template) is not template:
        count += 1
        name = f"{stem} {count}"
    return name


def version_of(template: Any) -> str:
    """Its package's version and, for the user's own code or object, a hash that changes with it."""
    package = sys.modules.get(template.__module__.partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    # Without the random identifier that cloudpickle gives each class that it copies.
    content = re.sub(rb"\x8c [0-9a-f]{32}", b"", _pickled(template))
    finder = ModuleFinder([str(Path.cwd())])
    for module in _local_modules(template):
        with suppress(ImportError):  # it is under the working folder, but not imported from there
            finder.import_hook(module.__name__)
        content += Path(str(module.__file__)).read_bytes()
    files = {getattr(m, "__file__", None) for n, m in finder.modules.items() if not _is_ours(n)}
    content += b"".join(Path(file).read_bytes() for file in sorted(filter(None, files)))
    if version and isinstance(template, type) and not files:
        return version
    return "+".join(filter(None, [version, hashlib.sha256(content).hexdigest()[:12]]))


@contextmanager
def sent_whole(templates: Iterable[Any]) -> Iterator[None]:
    """Meanwhile their local modules are pickled as code, and not by name."""
    modules = {module for template in templates for module in _local_modules(template)}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _local_modules(template: Any) -> list[ModuleType]:
    """The modules under the working folder that a class or an object is made of."""
    content, here = _pickled(template), Path.cwd().resolve()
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


def _pickled(template: Any) -> bytes:
    try:
        return cloudpickle.dumps(template)
    except (TypeError, PicklingError) as error:
        raise InputError(f"{template!r} cannot be sent to a worker ({describe(error)})") from None
