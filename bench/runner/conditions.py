"""Whether an entry of [[models]] is for a given data set."""

from importlib.util import find_spec
from math import inf

from backends.interface import Shape
from backends.models import MODELS
from bench.errors import unknown
from bench.suite.schema import When


def applies(when: When | None, shape: Shape) -> bool:
    if when is None:
        return True
    max_rows, max_classes = (inf if n is None else n for n in (when.max_rows, when.max_classes))
    return (
        when.task in (None, "classification" if shape.classes else "regression")
        and when.min_rows <= shape.rows <= max_rows
        and when.min_classes <= shape.classes <= max_classes
        and when.min_columns <= shape.columns
        and not (when.without and _is_installed(when.without))
    )


def _is_installed(name: str) -> bool:
    if name not in MODELS:
        raise unknown("model", name, MODELS, "in when.without")
    library = MODELS[name].library
    return not library or find_spec(library) is not None
