"""A user's own estimator, as a model: by "package.module:Class", or as an object from Python."""

import importlib
import sys
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np

from backends.interface import Layout, Request, Task
from backends.model_spec import Model, Params
from backends.user_code import UserModelError


@dataclass(frozen=True, eq=False)
class UserModel(Model):
    """Nothing is known of it, so it gets every core and shares no work."""

    is_users: ClassVar[bool] = True
    estimator: Any = None  # a class or an object

    def __reduce__(self) -> tuple[Any, ...]:
        return user_model, (self.name, self.estimator, self.needs_gpu)

    def suits(self, task: Task) -> bool:
        return True

    def template(self, task: Task) -> Any:
        return self.estimator

    def changed_settings(self, task: Task, params: Params) -> dict[str, Any]:
        return dict(params)

    def layout(self, request: Request) -> Layout:
        if request.shape.frame:
            return "frame"
        if request.shape.sparse:
            tags = getattr(self.build(request, self.estimator), "__sklearn_tags__", None)
            if tags and tags().input_tags.sparse:
                return "csr"
        return "C"

    def build(self, request: Request, template: Any) -> Any:
        from sklearn.base import clone
        from sklearn.compose import ColumnTransformer
        from sklearn.pipeline import FeatureUnion

        if isinstance(template, type):
            made = template(**request.params)
        else:
            made = clone(template, safe=False)
            if request.params:
                made.set_params(**request.params)
        settings = made.get_params() if hasattr(made, "get_params") else {}
        ours = {"random_state": request.seed, "n_jobs": request.threads}
        # These would send the rows to other processes at every call, even to predict one.
        joins = (n for n, v in settings.items() if isinstance(v, ColumnTransformer | FeatureUnion))
        serial = {f"{name}__n_jobs" for name in joins}
        unset = {
            name: ours[last]
            for name, value in settings.items()
            if (last := name.rpartition("__")[2]) in ours and value is None and name not in serial
        }
        if unset:
            made.set_params(**unset)
        return made


def user_model(name: str, estimator: Any, needs_gpu: bool = False) -> UserModel:
    return UserModel(
        name,
        "your own estimator",
        uses_threads=lambda _: True,
        takes_frames=True,
        takes_missing=True,
        library=str(estimator.__module__).partition(".")[0],
        needs_gpu=needs_gpu,
        estimator=estimator,
    )


def import_estimator(name: str) -> Any:
    """A class or an object, from a module that may be a file in the working folder."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    importlib.invalidate_caches()
    try:
        found = resolve_name(name)
    except (Exception, SystemExit) as error:
        raise UserModelError(f"the model {name!r} cannot be imported") from error
    if not _is_estimator(found):
        raise UserModelError(f"the model {name!r} has no fit and predict methods")
    return found


def selected_columns(estimator: Any) -> list[Any]:
    """The names, and the functions of a frame, by which its ColumnTransformers select columns."""
    from sklearn.compose import ColumnTransformer

    has_parts = hasattr(estimator, "get_params") and not isinstance(estimator, type)
    parts = [estimator, *(estimator.get_params().values() if has_parts else ())]
    found: list[Any] = []
    for part in parts:
        for *_, columns in part.transformers if isinstance(part, ColumnTransformer) else ():
            if isinstance(columns, slice):
                columns = [columns.start, columns.stop]
            each = [columns] if isinstance(columns, str) or not np.iterable(columns) else columns
            found += [column for column in each if isinstance(column, str) or callable(column)]
    return found


def name_object(estimator: Any, named: dict[str, Any]) -> str:
    """Add a class or an estimator object to `named`, under a name of its own."""
    if not _is_estimator(estimator):
        raise UserModelError(f"the model {estimator!r} has no fit and predict methods")
    if isinstance(estimator, type):
        name = f"{estimator.__module__}:{estimator.__qualname__}"
    else:
        shown = " ".join(repr(estimator).split())
        name = type(estimator).__name__ + "()" if " at 0x" in shown else shown
    stem, count = name, 1
    while named.setdefault(name, estimator) is not estimator:
        count += 1
        name = f"{stem} {count}"
    return name


def _is_estimator(candidate: Any) -> bool:
    return all(callable(getattr(candidate, method, None)) for method in ("fit", "predict"))
