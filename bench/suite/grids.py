"""From a grid as written to the settings that it stands for."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import product
from math import log10, prod
from typing import Any

import msgspec
import numpy as np

from bench.errors import InputError, unknown
from bench.suite.schema import Count, Grid, ModelGrid, Positive, Section

MAX_CASES = 1_000_000
# Of a range, so that its width is still a finite float.
MAX_BOUND = 1e300


class Range(Section, frozen=True, rename={"first": "from", "last": "to"}):
    """From `from` to `to`, both included: by `step` (1 if not given), or in `count` values."""

    first: int | float
    last: int | float
    step: int | Positive | None = None
    count: Count | None = None
    log: bool = False


def expand(grid: Grid | tuple[Grid, ...]) -> list[dict[str, Any]]:
    """Every combination of each table's values. An empty grid gives the defaults, once."""
    settings: list[dict[str, Any]] = []
    for table in (grid,) if isinstance(grid, Mapping) else grid or ({},):
        axes = [_values(name, written) for name, written in table.items()]
        check_size(len(settings) + prod(map(len, axes)), "settings in one grid")
        settings += (dict(zip(table, values, strict=True)) for values in product(*axes))
    return settings


def settings_of(entry: ModelGrid) -> list[dict[str, Any]]:
    """All of its grid, or its sample. A larger sample holds every smaller one."""
    settings = expand(entry.grid)
    if entry.sample is None:
        return settings
    drawn = np.random.default_rng(0).permutation(len(settings))[: entry.sample]
    return [settings[place] for place in sorted(drawn)]


def check_size(count: int, what: str) -> None:
    if count > MAX_CASES:
        shown = f"{count:,}" if count < 10**15 else f"about 1e{log10(count):.0f}"
        raise InputError(
            f"{shown} {what} are more than the limit of {MAX_CASES:,}; use coarser grids or "
            "fewer splits"
        )


def as_arguments(params: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as an estimator takes them: TOML and JSON have lists where it wants tuples."""
    return {name: tuple(v) if isinstance(v, list) else v for name, v in params.items()}


def _values(name: str, written: Any) -> list[Any]:
    if isinstance(written, Mapping) and name != "class_weight":
        return _range(name, written)
    values = list(written) if isinstance(written, list | tuple) else [written]
    if not values:
        raise InputError(f"the grid gives no value for {name!r}")
    # TOML has no null.
    return [None if value in ("none", "None") else value for value in values]


def _range(name: str, written: Mapping[str, Any]) -> list[Any]:
    keys = Range.__struct_encode_fields__
    for key in written.keys() - set(keys):
        raise unknown("key", key, keys, f"in the range of {name!r}")
    try:
        span = msgspec.convert(written, Range)
    except msgspec.ValidationError as error:
        raise InputError(f"the range of {name!r} is wrong: {error}") from None
    step = 1 if span.step is None else span.step
    if not -np.inf < span.first <= span.last < np.inf or step <= 0 or (span.count and span.step):
        raise InputError(f"the range of {name!r} needs from <= to, and a positive step or a count")
    if span.log and not (span.count and span.first > 0):
        raise InputError(f"the logarithmic range of {name!r} needs a count and from > 0")
    if max(-span.first, span.last, step) > MAX_BOUND:
        raise InputError(f"the range of {name!r} needs numbers within ±{MAX_BOUND:g}")
    written_whole = all(isinstance(number, int) for number in (span.first, span.last, step))
    steps = Fraction(span.last - span.first) / Fraction(step)  # a float could overflow
    count = span.count or int(steps + (0 if written_whole else Fraction(1e-9))) + 1
    check_size(count, f"values of {name!r}")
    if written_whole and not span.count:  # exactly, however many digits
        return [span.first + step * index for index in range(count)]
    last = span.last if span.count else span.first + step * (count - 1)
    values = (np.geomspace if span.log else np.linspace)(float(span.first), float(last), count)
    tidy = [float(f"{value:.10g}") for value in values]  # 0.3, not 0.30000000000000004
    return list(map(int, tidy)) if written_whole and all(v.is_integer() for v in tidy) else tidy
