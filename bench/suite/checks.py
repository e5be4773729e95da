"""Checking models and their settings, before any work starts."""

import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from backends import catalogue
from backends.interface import Task
from backends.plug_in import parameter_names
from bench.errors import InputError, unknown
from bench.suite.grids import as_arguments, expand
from bench.suite.plug_ins import import_class
from bench.suite.schema import ModelGrid, Suite


def find_plug_ins(suite: Suite, objects: Mapping[str, Any]) -> dict[str, Any]:
    """The class or object of each model that is not in the catalogue."""
    found = dict(objects)
    for grid in (grid for experiment in suite.experiments for grid in experiment.models):
        if grid.name in catalogue.MODELS:
            if grid.gpu:
                raise InputError(
                    f"gpu = true is for your own models; {grid.name} follows --backend"
                )
        elif ":" not in grid.name and grid.name not in found:
            raise unknown("model", grid.name, catalogue.MODELS, "(your own is module:Class)")
        elif grid.name not in found:
            found[grid.name] = import_class(grid.name)
    return found


def check_grid(grid: ModelGrid, task: Task, plug_in: Any, labels: Collection[str] = ()) -> None:
    """Each name and value, by the estimator's own rules where it has scikit-learn's kind."""
    if plug_in is None:
        task = task if catalogue.entry(grid.name).class_path(task) else "classification"
        plug_in = catalogue.sklearn_class(grid.name, task)
    names, takes_any = parameter_names(plug_in)
    rules = getattr(plug_in, "_parameter_constraints", {})
    settings = (item for params in expand(grid.grid) for item in as_arguments(params).items())
    for name, value in {(n, repr(v)): (n, v) for n, v in settings}.values():
        # One that takes any keyword would ignore a misspelt one, so a near miss is refused too.
        if name not in names and (not takes_any or get_close_matches(name, names, cutoff=0.85)):
            raise unknown("parameter", name, names, f"of {grid.name}")
        if name == "class_weight" and isinstance(value, dict):
            for label in value.keys() - set(labels):
                raise unknown("class", label, labels, f"in {grid.name}'s class_weight")
        if not _storable(value):
            raise InputError(f"{grid.name}'s {name} = {value} is not a finite number, text or list")
        _check_value(grid.name, name, value, rules.get(name, "no_validation"))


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
