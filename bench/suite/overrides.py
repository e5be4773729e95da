"""Applying the user's options to a suite."""

import re
from collections.abc import Mapping
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from backends.models import MODELS
from backends.user_models import name_object
from bench.errors import InputError
from bench.options import Options, as_list
from bench.read.paths import path_text
from bench.read.sources import BUILT_IN
from bench.splits import Split
from bench.suite.load import convert
from bench.suite.schema import Experiment, ModelGrid, Suite

FRAME = "a data frame"  # stands for data that was passed from Python


def data_name(data: Any) -> str:
    return path_text(data) if isinstance(data, str) or hasattr(data, "__fspath__") else FRAME


def apply_options(
    suite: Suite, options: Options, takes_data: set[str], objects: dict[str, Any]
) -> Suite:
    """`takes_data` names the experiments that options.data is for. Fills `objects` by name."""
    wanted = model_entries(options.models, objects)
    in_suite = {*suite.model_names, *suite.model_names.values()}
    # In a study, a target that some experiments have picks those.
    picked = [e for e in suite.experiments if str(options.target) in e.targets and not e.table_of]
    experiments = []
    for experiment in suite.experiments:
        written = msgspec.to_builtins(experiment)
        if experiment.name in takes_data:
            written |= _for_given_data(suite, experiment, options)
        elif picked and experiment not in picked and not experiment.table_of:
            continue
        if wanted:
            written["models"] = _chosen_models(experiment.models, wanted, in_suite)
            if not written["models"]:
                continue
        experiments.append(convert(written | _plain_overrides(written, options), "in the options"))
    title = experiments[0].title if takes_data and len(suite.experiments) == 1 else suite.title
    return replace(suite, title=title or suite.name, experiments=tuple(experiments))


def for_other_data(experiment: Experiment, data: str) -> dict[str, Any]:
    changes: dict[str, Any] = {"data": data, "gpu_note": ""}
    if not isinstance(experiment.rows, tuple):
        changes["rows"] = "all"  # the suite's sample size was chosen for its own data
    return changes


def _for_given_data(suite: Suite, experiment: Experiment, options: Options) -> dict[str, Any]:
    data = data_name(options.data)
    if data == experiment.data:
        return {}
    changes = for_other_data(experiment, data)
    if experiment.data in BUILT_IN and experiment.targets == default_target(experiment.data):
        changes["target"] = default_target(data) or experiment.targets
    if len(suite.experiments) == 1:
        changes |= {"title": f"The {suite.name} suite on {Path(data).name}", "description": ""}
    return changes


def default_target(data: str) -> tuple[str, ...]:
    return (BUILT_IN[data].default_target,) if data in BUILT_IN else ()


def _plain_overrides(written: Mapping[str, Any], options: Options) -> dict[str, Any]:
    changes: dict[str, Any] = {"task": options.task, "timeout": options.timeout}
    changes |= {"weight": options.weight, "budget": _budget(options.budget)}
    changes["permutations"] = options.permutations
    split = msgspec.convert(written["split"], Split)
    split = split.with_options(options.folds, options.seed, options.group, options.time)
    changes["split"], changes["select"] = msgspec.to_builtins(split), dict(written["select"])
    if options.metric is not None:
        changes["select"]["metric"] = options.metric
    if options.positive is not None:
        changes["positive"] = str(options.positive)
    if (target := options.target) is not None and not written["table_of"]:
        # A comma may be part of one name.
        changes["target"] = target if isinstance(target, str) else list(map(str, as_list(target)))
    for key, opposite in (("drop", "keep"), ("keep", "drop")):
        named, spared = (as_list(getattr(options, k)) for k in (key, opposite))
        changes[key] = [*(n for n in written.get(key, ()) if n not in spared), *map(str, named)]
    changes["types"] = written.get("types", {}) | _types(options.types)
    if options.rows is not None:
        sizes = [_whole_number(size, "--rows", "all") for size in as_list(options.rows)]
        changes["rows"] = sizes[0] if len(sizes) == 1 else sizes
        changes["select"]["race"] &= len(sizes) == 1  # each size is then wanted of every model
    for key in ("threads", "batch_sizes"):
        if (given := getattr(options, key)) is not None:
            option = f"--{key.replace('_', '-')}"
            changes[key] = sorted({_whole_number(n, option) for n in as_list(given)})
    if options.pca is not None:
        changes["pca"] = [_whole_number(n, "--pca", "none") for n in as_list(options.pca)]
        changes["models"] = [{**grid, "pca": None} for grid in written["models"]]
    return {key: value for key, value in changes.items() if value is not None}


def _budget(given: float | str | None) -> float | str | None:
    if given is None or str(given).strip().lower() == "none":
        return given and "none"
    with suppress(ValueError):
        if 0 < (seconds := float(str(given))) < inf:
            return seconds
    raise InputError(f"--budget takes seconds, such as 60, or none: {given!r}")


def _types(given: str | Mapping[str, str] | None) -> dict[str, str]:
    if not isinstance(given, str):
        return {str(name): kind for name, kind in (given or {}).items()}
    # A name may hold a comma or an equals sign; a type holds neither.
    pairs = re.findall(r"\s*(.+?)\s*=\s*(\w+)\s*(?:,|$)", given)
    if not pairs or not given.rstrip(", ").endswith(pairs[-1][1]):
        raise InputError(f"--types takes COLUMN=TYPE, such as zip=category,age=number: {given!r}")
    return dict(pairs)


def _whole_number(given: Any, option: str, word: str | None = None) -> int | str:
    text = str(given).strip().lower().replace("_", "")
    if text != word and not (text.isdecimal() and int(text) > 0 and text[0] != "0"):
        other = f", or {word}" if word else ""
        raise InputError(f"{option} takes whole numbers from 1, such as 1000{other}: {given!r}")
    return text if text == word else int(text)


def model_entries(given: Any, objects: dict[str, Any]) -> list[dict[str, Any]]:
    """As a suite's [[models]]. Fills `objects` by name."""
    by_label = isinstance(given, Mapping) and "name" not in given
    return [_entry(each, objects) for each in (given.items() if by_label else as_list(given))]


def _entry(given: Any, objects: dict[str, Any]) -> dict[str, Any]:
    if isinstance(given, str) and "=" in given:
        given = tuple(part.strip() for part in given.rsplit("=", 1))
    if isinstance(given, tuple) and len(given) == 2:
        return _entry(given[1], objects) | {"label": given[0]}
    entry = dict(given) if isinstance(given, Mapping) else {"name": given}
    if not isinstance(entry.get("name", ""), str):
        entry["name"] = name_object(entry["name"], objects)
    try:
        return msgspec.to_builtins(entry, enc_hook=plain, str_keys=True)
    except (TypeError, AttributeError):
        raise InputError(
            f"a grid holds only numbers, text, booleans, None and lists of them: {entry!r}"
        ) from None


def plain(value: Any) -> Any:
    return list(value) if isinstance(value, range) else value.tolist()


def _chosen_models(
    grids: tuple[ModelGrid, ...], wanted: list[dict[str, Any]], in_suite: set[str]
) -> list[dict[str, Any]]:
    """A bare name that the suite has keeps the suite's grids."""
    chosen = []
    for entry in wanted:
        name = entry.get("name", "")
        if entry.keys() <= {"name", "label"} and name in in_suite:
            named = [grid for grid in grids if name in (grid.name, grid.label)]
            chosen += [msgspec.to_builtins(g) | entry | {"name": g.name} for g in _loosened(named)]
        elif name in MODELS and MODELS[name].own_input:  # the suite's PCA was not meant for it
            chosen.append({"pca": ["none"], **entry})
        else:
            chosen.append(entry)
    return [entry | {"favoured": True} for entry in chosen]  # so it gets its full chance in a race


def _loosened(named: list[ModelGrid]) -> list[ModelGrid]:
    """So that a named model gets its best settings, and a row even if it cannot do the task."""
    has_one_task = len({grid.when and grid.when.task for grid in named}) == 1
    lifted = {"without": None, "task": None} if has_one_task else {"without": None}
    return [replace(g, when=replace(g.when, **lifted)) if g.when else g for g in named]
