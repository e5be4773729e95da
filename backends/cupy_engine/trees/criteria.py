"""What a split gains, and which of two equal gains wins.

A node's purity is minus its weighted impurity, up to a term that no split changes, so a gain is
the purity of the two children less that of their parent.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.hashing import draw, draw_uniform, shuffled
from backends.cupy_engine.trees import layout as at
from backends.cupy_engine.warp import Scalar

# A score is a gain, which is never negative, or one of these. As in scikit-learn, a node whose
# drawn features are all constant goes on to the first that is not: its spare.
FORBIDDEN = -1.0  # a feature varies, but every cut leaves too few rows on one side
SPARE = -2.0  # minus the gain of the spare feature
NOTHING = -float("inf")
NO_RANK = 1 << 62


@jit.rawkernel(device=True)
def class_term(criterion: Scalar, weight: Scalar) -> Scalar:
    if criterion == at.ENTROPY and weight > 0:
        return weight * cp.log(weight)
    return weight * weight


@jit.rawkernel(device=True)
def purity(criterion: Scalar, terms: Scalar, weight: Scalar) -> Scalar:
    """`terms` is the sum of the class terms or, in regression, the square of the targets' sum."""
    if criterion == at.ENTROPY:
        return terms - class_term(criterion, weight)
    return terms / weight


@jit.rawkernel(device=True)
def gain_of(
    criterion: Scalar,
    left_terms: Scalar,
    left: Scalar,
    right_terms: Scalar,
    right: Scalar,
    parent_purity: Scalar,
) -> Scalar:
    """Rounded to float32, so that gains which differ by rounding alone are ties."""
    after = purity(criterion, left_terms, left) + purity(criterion, right_terms, right)
    return cp.float64(cp.float32(max(after - parent_purity, cp.float64(0))))


@jit.rawkernel(device=True)
def regression_gain(facts: DeviceArray, record: Scalar, weight: Scalar, total: Scalar) -> Scalar:
    """The gain when rows of this weight, whose scaled targets have this total, go right."""
    right, right_sum = cp.float64(weight), cp.float64(total)
    left, left_sum = facts[record, at.WEIGHT] - right, facts[record, at.TOTAL] - right_sum
    left_terms, right_terms = left_sum * left_sum, right_sum * right_sum
    return gain_of(at.SQUARED_ERROR, left_terms, left, right_terms, right, facts[record, at.PURITY])


@jit.rawkernel(device=True)
def scaled(target: Scalar, centre: Scalar, scale: Scalar) -> Scalar:
    return cp.int32(cp.rint((target - centre) * scale))


@jit.rawkernel(device=True)
def feature_at(key: Scalar, place: Scalar, drawn: Scalar, columns: Scalar) -> Scalar:
    """A node's features in the order it draws them."""
    if drawn == columns:
        return place
    return shuffled(draw(key, at.FOR_ORDER), place, columns)


@jit.rawkernel(device=True)
def tie_rank(key: Scalar, feature: Scalar) -> Scalar:
    """Of equal gains the lowest rank wins. The low 24 bits are free, to rank within a feature."""
    return cp.int64(draw(draw(key, at.FOR_TIES), feature)) << 24


@jit.rawkernel(device=True)
def random_cut(key: Scalar, counter: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """A float32 from `low` up to, but never at, `high`."""
    share = cp.float64(draw_uniform(draw(key, at.FOR_CUTS), counter))
    cut = cp.float32(low + share * (cp.float64(high) - low))
    return cut if cut < high else low


@jit.rawkernel(device=True)
def report(
    found: DeviceArray,
    slot: Scalar,
    group: Scalar,
    spare: Scalar,
    score: Scalar,
    feature: Scalar,
    cut: Scalar,
) -> None:
    """Record a group's best split: rows whose value is above `cut` go right."""
    if spare:
        score = SPARE - score if score >= 0 else cp.float64(NOTHING)
    found[slot, group, at.SCORE] = score
    found[slot, group, at.ON_FEATURE] = feature
    found[slot, group, at.CUT] = cut
