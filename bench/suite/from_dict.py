"""A suite given from Python, as a dict with the keys of a suite file."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec

from backends.models import BASELINE
from bench.errors import InputError
from bench.options import Options, as_list
from bench.suite.load import convert
from bench.suite.overrides import FRAME, data_name, model_entries, plain
from bench.suite.schema import Suite

NAME = "suite"


def suite_from_dict(given: Mapping[str, Any], options: Options, objects: dict[str, Any]) -> Suite:
    """Its data, target and models may be left to the options. Fills `objects` by name."""
    written = {"name": NAME} | {key: value for key, value in given.items() if value is not None}
    if (data := written.get("data", None if "tables" in written else options.data)) is not None:
        written["data"] = _named(data)
    if (target := written.get("target", options.target)) is not None:
        written["target"] = target if isinstance(target, str) else list(map(str, as_list(target)))
    if "tables" in written:
        written["tables"] = [t | {"data": _named(t["data"])} for t in listed_tables(given)]
    if "models" in written or as_list(options.models):
        written["models"] = model_entries(written.get("models", BASELINE), objects)
    for key, value in written.items():
        try:
            written[key] = msgspec.to_builtins(value, enc_hook=plain, str_keys=True)
        except (TypeError, AttributeError):
            raise InputError(f"in the suite: {key} cannot hold {value!r:.80}") from None
    experiment = convert(written, "in the suite")
    return Suite(name=NAME, title=experiment.title or experiment.name, experiments=(experiment,))


def listed_tables(given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Its `tables`, each as a dict. A frame with no name is called by its place."""
    tables = given["tables"]
    if not isinstance(tables, list | tuple):
        raise InputError(f"in the suite: tables must be a list, not a {type(tables).__name__}")
    entries = [dict(each) if isinstance(each, Mapping) else {"data": each} for each in tables]
    for number, entry in enumerate(entries, 1):
        if entry.get("data") is None:
            raise InputError(f"in the suite: table {number} has no data")
        if data_name(entry["data"]) == FRAME:
            if not hasattr(entry["data"], "columns"):
                raise InputError(f"in the suite: table {number} is not a frame, a path or a name")
            entry["name"] = entry.get("name") or f"table {number}"
    return entries


def _named(data: Any) -> str:
    return os.path.expanduser(data_name(data))
