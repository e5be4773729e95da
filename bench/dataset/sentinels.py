"""Sentinels: numbers such as -9999 that stand for a missing value."""

import re
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.read.codes import FEW_NUMBERS
from bench.read.columns import Column
from bench.read.phrases import spelt

# How far from the other values a sentinel lies, as a multiple of their range.
FAR = 20
FAR_FOR_A_CODE = 2  # a cap or the end of a long tail is nearer
FAR_FOR_A_NEGATIVE_CODE = 0.5
MAX_AT_AN_END = 4  # surveys have several, such as 97, 98 and 99
MIN_LONE_CODE = 999  # a shorter one must repeat, as it may be a measurement
_CODE = re.compile(r"-[1789]|-?(9+[6-9]|77+|88+|9\.9+|99+\.(9+|25)|3276[78]|65535|214748364[78])")
# How many values to try at each end, the most first.
_CUTS = sorted(product(range(MAX_AT_AN_END + 1), repeat=2), key=sum, reverse=True)[:-1]


def find_sentinels(column: Column) -> tuple[float, ...]:
    """The values at the ends of a number column that lie far outside the rest. Never 0."""
    if column.kind != "number" or column.missing.all():
        return ()
    values = np.asarray(column.values)

    def repeats(value: float) -> bool:
        return bool(value and np.count_nonzero(values == value) > 1)

    ends = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    has_code = any(map(_is_code, ends))
    if not has_code and not any(map(repeats, ends)):
        return ()
    distinct = np.sort(pd.unique(values))
    distinct = distinct[~np.isnan(distinct)]
    inner = distinct[MAX_AT_AN_END:-MAX_AT_AN_END]
    if not has_code and (len(inner) < 2 or max(_distance(end, inner) for end in ends) <= FAR):
        return ()

    def is_sentinel(value: float, rest: NDArray[np.float64]) -> bool:
        if is_missing_code(value, rest, values):
            return abs(value) >= MIN_LONE_CODE or repeats(value)
        if len(rest) <= FEW_NUMBERS or _distance(value, rest) <= FAR:
            return False
        # 32000 beside 30001 to 30094 is of their kind, as is one of several far values.
        alike = np.count_nonzero(np.abs(distinct - value) < abs(value) / 2)
        return bool(alike == 1) and repeats(value)

    for below, above in _CUTS:
        end = len(distinct) - above
        if end - below >= 2:
            outside = [*distinct[:below].tolist(), *distinct[end:].tolist()]
            if all(is_sentinel(value, distinct[below:end]) for value in outside):
                return tuple(outside)
    return ()


def is_missing_code(value: float, rest: NDArray[np.float64], every: NDArray[np.float64]) -> bool:
    """Whether `value` is spelt like a sentinel, and is out of place beside the sorted `rest`."""
    if not _is_code(value):
        return False
    if value < 0 and rest[0] >= 0:
        return value < -1 or (rest[0] > 0 and len(rest) > FEW_NUMBERS)
    distance = _distance(value, rest)
    if value < 0:
        return value < -10 and distance > FAR_FOR_A_NEGATIVE_CODE
    # Prices end in 9, and amounts that are mostly 0 have a long tail.
    are_prices = len(rest) > 2 and all(spelt(number).endswith("9") for number in rest[-3:])
    has_long_tail = len(rest) > FEW_NUMBERS and np.count_nonzero(every == 0) * 2 > len(every)
    return distance > (FAR if are_prices or has_long_tail else FAR_FOR_A_CODE)


def _is_code(value: float) -> bool:
    return _CODE.fullmatch(spelt(value)) is not None


def _distance(value: float, rest: NDArray[np.float64]) -> float:
    return float(max(rest[0] - value, value - rest[-1]) / (rest[-1] - rest[0]))
