"""From the cases wanted on one fold to jobs that do no work twice."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from json import loads

from backends import catalogue
from backends.interface import Task
from bench.records.schema import Config

# With any of these changed, growing in steps is not the same as one fit.
_SPOIL_A_LADDER = {"n_iter_no_change", "oob_score", "class_weight", "warm_start"}


@dataclass(frozen=True)
class _Place:
    family: Hashable  # equal for configurations that differ at most in their ladder's height
    height: int


def ladders(configs: Iterable[Config], task: Task) -> list[list[list[Config]]]:
    """Ladders of rising rungs, each rung a list of equal configurations. Most have one of each."""
    families: dict[Hashable, dict[int, list[Config]]] = defaultdict(lambda: defaultdict(list))
    for config in configs:
        model, params, *data = config.key
        place = _place(model, params, task)
        families[model, place.family, *data][place.height].append(config)
    return [[rungs[height] for height in sorted(rungs)] for rungs in families.values()]


@lru_cache(maxsize=2**16)  # asked again for each fold and PCA size
def _place(model: str, params_json: str, task: Task) -> _Place:
    if model not in catalogue.MODELS:
        return _Place(params_json, 0)
    settings = catalogue.changed_settings(model, task, loads(params_json))
    ladder, height = catalogue.MODELS[model].ladder, 0
    if ladder and not _SPOIL_A_LADDER & settings.keys():
        height = settings.pop(ladder, catalogue.defaults(model, task)[ladder])
    return _Place(repr(sorted(settings.items())), height)
