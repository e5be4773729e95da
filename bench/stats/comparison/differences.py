"""What differs between two runs, apart from their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from bench.records.identity import same_data
from bench.records.run import Run
from bench.records.schema import DatasetKey, Machine
from bench.stats.comparison.pairs import Pair, match_datasets
from bench.stats.summary import ranking
from bench.suite.schema import Preprocessing

# The scale is part of each configuration.
_PREPROCESSING = [key for key in Preprocessing.__struct_fields__ if key != "scale"]


@dataclass(frozen=True)
class Difference:
    what: str  # "version", "type", "engine", "threads", or a key of `_of_run` or `_of_dataset`
    before: Any
    after: Any
    of: tuple[str, ...] = ()  # the library, column or models


def differences(before: Run, after: Run, pairs: Sequence[Pair]) -> list[Difference]:
    found = list(_paired(_of_run(before), _of_run(after)))
    old, new = before.start.versions, after.start.versions
    found += [Difference("version", old.get(name), new.get(name), (name,)) for name in old | new]
    for ours, theirs in match_datasets(before, after).items():
        found += _paired(_of_dataset(before, ours), _of_dataset(after, theirs))
        retyped = same_data(before, ours, after, theirs) or {}
        found += [Difference("type", *types, (column,)) for column, types in retyped.items()]
    for attribute in ("engine", "threads"):
        models: dict[tuple[str, str], dict[str, None]] = {}
        for pair in pairs:
            if pair.sides:
                was, now = (side.ran_on(attribute) for side in pair.sides)
                models.setdefault((was, now), {})[pair.config.model] = None
        found += [Difference(attribute, *sides, tuple(names)) for sides, names in models.items()]
    return list(dict.fromkeys(each for each in found if each.before != each.after))


def _paired(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Difference]:
    return (Difference(what, before[what], after[what]) for what in before)


def _of_run(run: Run) -> dict[str, Any]:
    # A resumed run may have moved to another machine.
    return {
        "backend": run.start.backend,
        "hardware": tuple(dict.fromkeys(rounded_machine(start.machine) for start in run.starts)),
        "system": tuple(dict.fromkeys(start.machine.system for start in run.starts)),
        "jobs": run.start.jobs,
        "cluster": run.start.cluster,
        "time limit": run.start.timeout_s,
        "data": frozenset((info.source, key.target) for key, info in run.datasets.items()),
    }


def rounded_machine(machine: Machine) -> Machine:
    """The machine with its memory to three digits, since like machines differ by a few pages."""

    def rounded(size: int) -> int:
        return round(float(f"{size / 2**30:.3g}") * 2**30)

    host, gpu = rounded(machine.memory_bytes), rounded(machine.gpu_memory_bytes or 0)
    return replace(machine, system="", memory_bytes=host, gpu_memory_bytes=gpu or None)


def _of_dataset(run: Run, dataset: DatasetKey) -> dict[str, Any]:
    experiment, info = run.experiment(dataset), run.datasets[dataset]
    splitter, seeds, select = experiment.splitter(), tuple(experiment.seeds(0)), experiment.select
    return {
        "splits": (splitter.description, seeds, splitter.stratifies, select.stages, select.holdout),
        "ranking metric": ranking(run, dataset).metric,
        "positive class": None if info.positive is None else info.classes[info.positive],
        **{key: getattr(experiment, key) for key in _PREPROCESSING},
    }
