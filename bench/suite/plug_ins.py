"""Users' own estimators: by "package.module:Class", or as objects from Python."""

import hashlib
import importlib
import sys
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import cloudpickle

from bench.errors import InputError
from bench.execute.tasks import describe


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
    """Its package's version or, for the user's own code, a hash that changes when it does."""
    module = sys.modules[template.__module__]
    package = sys.modules.get(module.__name__.partition(".")[0])
    parts = [str(getattr(package, "__version__", ""))]
    if is_local(module) or not parts[0]:
        file = Path(getattr(module, "__file__", None) or "")
        parts.append(_digest(file.read_bytes() if file.is_file() else cloudpickle.dumps(template)))
    if not isinstance(template, type):
        settings = template.get_params() if hasattr(template, "get_params") else vars(template)
        parts.append(_digest(repr(settings).encode()))
    return "+".join(filter(None, parts))


def is_local(module: ModuleType) -> bool:
    path = Path(getattr(module, "__file__", None) or "/").resolve()
    return path.is_relative_to(Path.cwd().resolve()) and "site-packages" not in path.parts


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
