"""What a user can ask of a run, from the command line or from Python."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Options:
    """None leaves the matter to the suite. A list may also be given as text with commas."""

    suite: str | Path | Mapping[str, Any] | None = None  # a dict has the keys of a suite file
    backend: str | Sequence[str] = "auto"
    data: Any = None  # a built-in name, a path or a data frame
    target: str | int | Sequence[str] | None = None
    task: str | None = None
    positive: object = None
    drop: str | Sequence[str] | None = None
    keep: str | Sequence[str] | None = None
    types: str | Mapping[str, str] | None = None  # by column, or as "a=category,b=number"
    models: Any = None  # names, estimators, or dicts as in a suite's [[models]]
    pca: int | str | Sequence[int | str | None] | None = None
    rows: int | str | Sequence[int] | None = None
    threads: int | str | Sequence[int] | None = None
    batch_sizes: int | str | Sequence[int] | None = None
    permutations: int | None = None
    metric: str | None = None
    weight: str | None = None
    folds: int | None = None
    seed: int | None = None
    group: str | None = None  # a column, or "none"
    time: str | None = None  # a column, or "none"
    budget: float | str | None = None  # seconds, or "none"
    out: str | Path | None = None
    jobs: int | None = None
    timeout: float | None = None
    repeats: int = 1
    scheduler: str | None = None

    @property
    def backends(self) -> list[str]:
        return list(dict.fromkeys(as_list(self.backend))) or ["auto"]


def as_list(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    if hasattr(given, "tolist"):  # an array, or a frame's columns
        given = given.tolist()
    if isinstance(given, list | tuple | range):
        return list(given)
    return [] if given is None else [given]
