"""The role that a suite gives each column: target, split, weight, feature or dropped."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.dataset.times import time_columns
from bench.errors import InputError
from bench.read.source import Source
from bench.suite.schema import ColumnType, Experiment

DROPPED_FOR_TARGET = "dropped for this target"


@dataclass(frozen=True)
class Roles:
    """Columns by role, under the source's own names."""

    target: str
    split: str | None
    group: str | None
    weight: str | None
    candidates: tuple[str, ...]  # features, unless they prove unusable
    forced: frozenset[str]  # features whatever they look like
    left_out: dict[str, str]  # and why
    types: dict[str, ColumnType]  # as the user gave them


def assign_roles(source: Source, experiment: Experiment, target: str) -> Roles:
    def resolve(names: Iterable[str], role: str) -> list[str]:
        return [source.resolve(name, role) for name in names]

    target = source.resolve(target, "target")
    split, group, weight = _special_columns(source, experiment, target)
    dropped = resolve(experiment.drop, "column to drop")
    kept = resolve(experiment.keep, "column to keep")
    chosen = resolve(experiment.features or (), "feature")
    if both := [name for name in kept if name in dropped]:
        raise InputError(f"the column {both[0]!r} is both kept and dropped")

    left_out = {}
    if experiment.features is not None:
        wanted = {*chosen, *kept}
        left_out = {name: "not among the features" for name in source.columns if name not in wanted}
    left_out |= dict.fromkeys(dropped, "dropped on request")
    for other, names in experiment.clean.drop_for.items():
        resolved = resolve(names, "column to drop")
        if source.resolve(other, "target in drop_for") == target:
            left_out |= dict.fromkeys(resolved, DROPPED_FOR_TARGET)
    # One list serves several targets, so it may name this one.
    taken = {*left_out, target, split, weight, None if group in kept else group}
    candidates = tuple(name for name in source.columns if name not in taken)
    types = dict(
        zip(resolve(experiment.types, "column in --types"), experiment.types.values(), strict=True)
    )
    forced = frozenset({*kept, *chosen, *types})
    return Roles(target, split, group, weight, candidates, forced, left_out, types)


def _special_columns(source: Source, experiment: Experiment, target: str) -> list[str | None]:
    """The split, group and weight columns. Refuses a column with two roles."""
    split = experiment.split
    named = {
        "split column": experiment.splitter().column,
        "group column": split.group_column,
        "weight column": experiment.weight,
    }
    found = {r: None if name is None else source.resolve(name, r) for r, name in named.items()}
    role_of = {target: "target"}
    for role, name in found.items():
        if name and role_of.setdefault(name, role) != role:
            raise InputError(f"{name!r} cannot be both the {role_of[name]} and the {role}")
    if split.time_column and target in time_columns(source, split.time_column):
        raise InputError(f"{target!r} cannot be both the target and the time column")
    return list(found.values())
