"""Grouping the configurations of one fold so that no work is done twice."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import lru_cache
from json import loads

from backends.interface import Task
from backends.model_spec import Model
from bench.records.schema import Config


def warm_start_paths(
    configs: Iterable[Config], model: Model, task: Task
) -> list[list[list[Config]]]:
    """Paths of growing checkpoints, each a list of equivalent configurations."""
    paths: dict[Hashable, dict[int, list[Config]]] = defaultdict(lambda: defaultdict(list))
    for config in configs:
        path, size = place_on_path(config, model, task)
        paths[path][size].append(config)
    return [[path[size] for size in sorted(path)] for path in paths.values()]


def place_on_path(config: Config, model: Model, task: Task) -> tuple[Hashable, int]:
    """What it has in common with the rest of its path, and how far along that it lies."""
    _, params, *data = config.key
    other_settings, size = _place(model, params, task)
    return (config.model, other_settings, *data), size


@lru_cache(maxsize=2**16)  # asked again for each fold and PCA size
def _place(model: Model, params_json: str, task: Task) -> tuple[str, int]:
    params = loads(params_json)
    settings, size = model.path_settings(task, params), model.warm_start_size(task, params)
    return repr(sorted(settings.items())), size or 0
