"""Python source for a value. Text is only ever written as a literal, so it stays text."""

import inspect
import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from keyword import iskeyword
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from bench.refit.bundle import PACKAGES

OUR_MODULE = "table_model"
WIDTH = 88
_INDENT = "    "


class NoSourceError(ValueError):
    """The value cannot be written as an expression."""


class Variable(str):
    """A name, which is written as it is."""


@dataclass(frozen=True)
class _Group:
    """Items in brackets, each behind a prefix such as `name=`."""

    opening: str
    items: list[tuple[str, "_Group | str"]]
    closing: str

    def __str__(self) -> str:
        return self.opening + ", ".join(f"{key}{item}" for key, item in self.items) + self.closing


@dataclass
class Writer:
    """Collects the imports that its expressions need."""

    names: Mapping[int, str] = field(default_factory=dict)  # variables, by the id of their value
    imports: dict[str, str] = field(default_factory=dict)  # the module, by name

    def line(self, start: str, value: Any, indent: str = "") -> str:
        """`start` and then the value, wrapped as a formatter would."""
        return _wrapped(start, self._parts(value), indent)

    def call(self, start: str, function: str, *arguments: Any, **keywords: Any) -> str:
        return _wrapped(start, self._call(function, arguments, keywords), "")

    def flat(self, function: str, *arguments: Any, **keywords: Any) -> str:
        """A call on one line, however long."""
        return str(self._call(function, arguments, keywords))

    def import_lines(self) -> list[str]:
        modules = sorted(set(self.imports.values()), key=lambda m: (m == OUR_MODULE, m))
        lines = []
        for module in modules:
            names = sorted(name for name, source in self.imports.items() if source == module)
            line = f"from {module} import {', '.join(names)}"
            group = _Group(f"from {module} import (", [("", name) for name in names], ")")
            lines.append(line if len(line) <= WIDTH else _wrapped("", group, ""))
        return lines

    def _parts(self, value: Any) -> _Group | str:
        if id(value) in self.names:
            return self.names[id(value)]
        if isinstance(value, np.generic):
            value = value.item()
        kind = type(value)
        if kind is Variable:
            return value
        if kind is str:
            text = repr(value)
            return text if '"' in value or "'" in value else f'"{text[1:-1]}"'
        if kind is float and not math.isfinite(value):
            return f'float("{value}")'
        if value is None or kind in (bool, int, float):
            return repr(value)
        if kind in (list, tuple):
            closing = "]" if kind is list else ",)" if len(value) == 1 else ")"
            return _Group(
                "[" if kind is list else "(", [("", self._parts(v)) for v in value], closing
            )
        if kind is dict:
            items = [(f"{self._parts(key)}: ", self._parts(each)) for key, each in value.items()]
            return _Group("{", items, "}")
        if kind is partial:
            return self._call(self._named(partial), (value.func, *value.args), value.keywords)
        if kind is Pipeline and _changed_arguments(value).keys() == {"steps"}:
            steps = [step for _, step in value.steps]
            if [*make_pipeline(*steps).named_steps] == [*value.named_steps]:
                return self._call(self._named(make_pipeline), steps, {})
        if hasattr(value, "__qualname__"):
            return self._named(value)
        return self._call(self._named(kind), (), _changed_arguments(value))

    def _call(self, function: str, arguments: Any, keywords: Mapping[str, Any]) -> _Group:
        plain = {k: v for k, v in keywords.items() if k.isidentifier() and not iskeyword(k)}
        items = [("", self._parts(value)) for value in arguments]
        items += [(f"{name}=", self._parts(value)) for name, value in plain.items()]
        if others := {name: value for name, value in keywords.items() if name not in plain}:
            items.append(("**", self._parts(others)))
        return _Group(f"{function}(", items, ")")

    def _named(self, value: Any) -> str:
        """A class or function, imported from the shortest module that has it."""
        name, steps = value.__qualname__, str(getattr(value, "__module__", "")).split(".")
        if steps == ["builtins"]:
            return name
        paths = (".".join(steps[:count]) for count in range(1, len(steps) + 1))
        module = next((p for p in paths if getattr(sys.modules.get(p), name, None) is value), None)
        if module in (None, "__main__"):
            raise NoSourceError(name)
        module = OUR_MODULE if steps[0] in PACKAGES else str(module)
        if self.imports.setdefault(name, module) != module:
            raise NoSourceError(name)
        return name


def _changed_arguments(value: Any) -> dict[str, Any]:
    """Those of its constructor that differ from their defaults."""
    try:
        # A class may pass some on to its base, as XGBoost's do.
        kinds = [kind for kind in reversed(type(value).__mro__) if "__init__" in vars(kind)]
        signatures = [*(vars(k)["__init__"] for k in kinds), type(value)]
        parameters = {n: p for s in signatures for n, p in inspect.signature(s).parameters.items()}
        if hasattr(value, "get_params"):
            given = value.get_params(deep=False)
        else:
            given = {n: getattr(value, n) for n in inspect.signature(type(value)).parameters}
    except (AttributeError, TypeError, ValueError):
        raise NoSourceError(type(value).__name__) from None
    defaults = {name: repr(parameter.default) for name, parameter in parameters.items()}
    names = [name for name in dict.fromkeys([*parameters, *given]) if name in given]
    return {name: given[name] for name in names if repr(given[name]) != defaults.get(name)}


def _wrapped(start: str, parts: _Group | str, indent: str, end: str = "") -> str:
    flat = f"{indent}{start}{parts}{end}"
    if isinstance(parts, str) or len(flat) <= WIDTH:
        return flat
    lines = [_wrapped(key, item, indent + _INDENT, ",") for key, item in parts.items]
    if all(not key and isinstance(item, str) for key, item in parts.items):
        lines = _filled(lines)  # such as a category's levels, of which there may be hundreds
    closing = indent + parts.closing.removeprefix(",") + end
    return "\n".join([f"{indent}{start}{parts.opening}", *lines, closing])


def _filled(lines: list[str]) -> list[str]:
    filled = lines[:1]
    for line in lines[1:]:
        if len(joined := f"{filled[-1]} {line.lstrip()}") <= WIDTH:
            filled[-1] = joined
        else:
            filled.append(line)
    return filled
