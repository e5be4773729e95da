"""Checking models and their settings, before any work starts."""

import inspect
import math
from collections.abc import Collection
from difflib import get_close_matches
from typing import Any

from backends.binned_boosting import BoosterModel
from backends.interface import Task
from backends.model_spec import Model
from bench.errors import InputError, unknown
from bench.suite.grids import as_arguments, expand, settings_of
from bench.suite.schema import ModelGrid


def check_grid(grid: ModelGrid, model: Model, task: Task, labels: Collection[str] = ()) -> None:
    """Each name and value, by the estimator's own rules where it has scikit-learn's kind."""
    # A booster's library has rules of its own, which runner/boosters.py applies.
    template, names, takes_any = None, set[str](), True
    if not isinstance(model, BoosterModel):
        template = model.template(task if model.suits(task) else "classification")
        names, takes_any = parameter_names(template)
    rules = getattr(template, "_parameter_constraints", {})
    tables = [grid.grid] if isinstance(grid.grid, dict) else grid.grid
    axes = (expand({name: written}) for table in tables for name, written in table.items())
    for name, value in (
        item for axis in axes for one in axis for item in as_arguments(one).items()
    ):
        # One that takes any keyword would ignore a misspelt one, so a near miss is refused too.
        if name not in names and (not takes_any or get_close_matches(name, names, cutoff=0.85)):
            raise unknown("parameter", name, names, f"of {grid.name}")
        if name == "class_weight" and isinstance(value, dict):
            for label in value.keys() - set(labels):
                raise unknown("class", label, labels, f"in {grid.name}'s class_weight")
        if not _storable(value):
            raise InputError(f"{grid.name}'s {name} = {value} is not a finite number, text or list")
        _check_value(grid.name, name, value, rules.get(name, "no_validation"))


def check_threads_unset(grid: ModelGrid, model: Model, task: Task) -> None:
    """A model with a thread count of its own would use that at every count of a sweep."""
    template: Any = model.template(task) if model.is_users else None
    is_object = hasattr(template, "get_params") and not isinstance(template, type)
    own = template.get_params() if is_object else {}
    for params in settings_of(grid):
        for name, value in (own | model.changed_settings(task, params)).items():
            if name.rpartition("__")[2] in ("n_jobs", "thread_count") and value is not None:
                raise InputError(
                    f"{grid.title[:60]} sets {name} = {value}, so it would use the same threads at "
                    "each count of --threads; leave it out, or make it None"
                )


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


def _storable(value: Any) -> bool:
    """Whether it comes back from JSON as it went in."""
    if isinstance(value, list | tuple | dict):
        return all(map(_storable, value.values() if isinstance(value, dict) else value))
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, int | str | None)


def _check_value(model: str, name: str, value: Any, rules: Collection[Any]) -> None:
    from sklearn.utils._param_validation import validate_parameter_constraints

    try:
        validate_parameter_constraints({name: rules}, {name: value}, model)
    except ValueError as error:
        words = [o for rule in rules for o in getattr(rule, "options", ()) if isinstance(o, str)]
        if isinstance(value, str) and words:
            raise unknown("value", value, words, f"for {model}'s {name}") from None
        raise InputError(str(error)) from None
