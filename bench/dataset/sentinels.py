"""Sentinels: values such as -9999 or 9999-12-31 that stand for a missing one."""

import re
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from bench.read.cells import sorted_distinct
from bench.read.codes import FEW_NUMBERS
from bench.read.columns import Column
from bench.read.phrases import spelt

# How far from the other values a sentinel lies, as a multiple of their range.
FAR = 10
FAR_FOR_A_CODE = 2  # a cap or the end of a long tail is nearer
FAR_FOR_A_SPIKE = 0.2  # a code with three times the rows of the average value near it
MIN_DATE_RANGE = 365  # a few weeks of rows do not make next year's dates far
MAX_AT_AN_END = 4  # surveys have several, such as 97, 98 and 99
MIN_LONE_CODE = 999  # a shorter one must repeat, as it may be a measurement
_CODE = re.compile(
    r"-[1789]|-?(9+[6-9]|77+|88+|9\.9+|99+\.(9+|25)|3276[78]|65535|214748364[78]|4294967295)"
)
_ROUND_NEGATIVE = re.compile(r"-([1-9]00+|([1-9])\2\2+)")
# How many values to try at each end, the most first.
_CUTS = sorted(product(range(MAX_AT_AN_END + 1), repeat=2), key=sum, reverse=True)[:-1]


def find_sentinels(column: Column) -> tuple[float, ...]:
    if column.kind not in ("number", "date"):
        return ()
    return sentinels_among(np.asarray(column.values), column.kind == "date")


def sentinels_among(values: NDArray[np.float64], are_dates: bool = False) -> tuple[float, ...]:
    """The lowest and highest values that are out of place beside the rest. NaN is passed over."""

    @cache
    def rows(low: float, high: float) -> int:
        """Counted on demand: counting every value would take several copies of the column."""
        return int(np.count_nonzero((values >= low) & (values <= high)))

    ends = [float(end.reduce(values, initial=np.nan)) for end in (np.fmin, np.fmax)]
    has_code = not are_dates and any(map(_looks_like_a_code, ends))
    if not has_code and all(rows(end, end) < 2 for end in ends):
        return ()
    distinct = sorted_distinct(values)
    distinct = distinct[: np.searchsorted(distinct, np.nan)]
    if not has_code and not _has_wide_gap(distinct):
        return ()

    def is_sentinel(place: int, kept: slice) -> bool:
        value, rest = float(distinct[place]), distinct[kept]
        gap, repeats = max(rest[0] - value, value - rest[-1]), rows(value, value) > 1
        distance = gap / max(rest[-1] - rest[0], MIN_DATE_RANGE if are_dates else 0)
        is_varied = len(rest) > FEW_NUMBERS
        if not are_dates and _looks_like_a_code(value):
            near = rest[:FEW_NUMBERS] if value < rest[0] else rest[-FEW_NUMBERS:]
            is_spike = is_varied and rows(value, value) >= 3 * rows(near[0], near[-1]) / len(near)
            if distance > _least_distance(value, rest, values, is_spike):
                return repeats or (abs(value) >= MIN_LONE_CODE and is_usual_code(value))
        if not (is_varied and repeats and distance > FAR and (value or are_dates)):
            return False
        # 32000 beside 30001 to 30094 is of their kind, as is one of several far values.
        reach = gap if are_dates else abs(value)
        return bool(np.count_nonzero(np.abs(distinct - value) < reach / 2) == 1)

    for below, above in _CUTS:
        end = len(distinct) - above
        outside = [*range(below), *range(end, len(distinct))]
        if end - below >= 2 and all(is_sentinel(place, slice(below, end)) for place in outside):
            return tuple(distinct[outside].tolist())
    return ()


def is_usual_code(value: float) -> bool:
    """Such as -9999; not -5000, which may as well be a refund."""
    return bool(_CODE.fullmatch(spelt(value)))


def _looks_like_a_code(value: float) -> bool:
    return is_usual_code(value) or bool(_ROUND_NEGATIVE.fullmatch(spelt(value)))


def _has_wide_gap(distinct: NDArray[np.float64]) -> bool:
    """Whether any value can be FAR from the rest: a short cut past most columns."""
    if len(distinct) <= FEW_NUMBERS:
        return False
    inner = distinct[-MAX_AT_AN_END - 1] - distinct[MAX_AT_AN_END]
    return bool(np.diff(distinct).max() > FAR * inner)


def _least_distance(
    code: float, rest: NDArray[np.float64], every: NDArray[np.float64], is_spike: bool
) -> float:
    """How far from the sorted `rest` a value that looks like a code must lie, to be one."""
    is_varied, is_round = len(rest) > FEW_NUMBERS, not is_usual_code(code)
    if code < 0 <= rest[0]:
        # A few steps from -1, or from -100, are a scale.
        is_step = (code == -1 or is_round) and len(rest) <= FEW_NUMBERS / 2
        return FAR_FOR_A_CODE if is_step else 0
    if -10 < code < 0:
        return np.inf
    if is_round:
        return FAR_FOR_A_CODE if is_varied else FAR
    if code < 0:
        return FAR_FOR_A_SPIKE if is_spike else FAR_FOR_A_CODE / 4
    # Prices end in 9, and amounts that are mostly 0 have a long tail.
    are_prices = len(rest) > 2 and all(spelt(number).endswith("9") for number in rest[-3:])
    if are_prices or (is_varied and np.count_nonzero(every == 0) * 2 > np.isfinite(every).sum()):
        return 2 * FAR
    return FAR_FOR_A_SPIKE if is_spike else FAR_FOR_A_CODE
