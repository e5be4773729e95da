"""The role that a suite gives each column: target, split, feature or dropped."""

from collections.abc import Iterable
from dataclasses import dataclass

from bench.errors import InputError
from bench.read.source import Source
from bench.suite.schema import ColumnType, Experiment

DROPPED_FOR_TARGET = "dropped for this target"


@dataclass(frozen=True)
class Roles:
    """Columns by role, under the source's own names."""

    target: str
    split: str | None
    candidates: tuple[str, ...]  # features, unless they prove unusable
    forced: frozenset[str]  # features whatever they look like
    left_out: dict[str, str]  # and why
    types: dict[str, ColumnType]  # as the user gave them


def assign_roles(source: Source, experiment: Experiment, target: str) -> Roles:
    def resolve(names: Iterable[str], role: str) -> list[str]:
        return [source.resolve(name, role) for name in names]

    target = source.resolve(target, "target")
    column = experiment.splitter().column
    split = source.resolve(column, "split column") if column else None
    if split == target:
        raise InputError(f"{target!r} cannot be both the target and the split column")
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
    taken = {*left_out, target, split}
    candidates = tuple(name for name in source.columns if name not in taken)
    types = dict(
        zip(resolve(experiment.types, "column in --types"), experiment.types.values(), strict=True)
    )
    return Roles(target, split, candidates, frozenset({*kept, *chosen, *types}), left_out, types)
