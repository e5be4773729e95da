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
MAX_LOG_CLASSES = 8.0


@jit.rawkernel(device=True)
def class_term(criterion: Scalar, weight: Scalar) -> Scalar:
    if criterion == at.ENTROPY and weight > 0:
        return weight * cp.log(weight)
    return weight * weight


@jit.rawkernel(device=True)
def purity(criterion: Scalar, terms: Scalar, weight: Scalar) -> Scalar:
    """`terms` is the sum of the class terms."""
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
    return max(cp.float32(after - parent_purity), 0)


@jit.rawkernel(device=True)
def float32_slack(criterion: Scalar, classes: Scalar, weight: Scalar) -> Scalar:
    """Twice the most by which a node's gains can be off if they are worked out in float32."""
    size = cp.float32(weight)
    if criterion == at.ENTROPY:
        size *= MAX_LOG_CLASSES + cp.absolute(cp.log(size))
    return size * cp.float32(classes + 8) * 2.0**-21


@jit.rawkernel(device=True)
def regression_gain(weight: Scalar, mean: Scalar, right: Scalar, total: Scalar) -> Scalar:
    """The gain when rows of weight `right`, whose scaled targets have this total, go right.

    Only the one difference loses digits, so the rest can be in float32.
    """
    excess = cp.float32(cp.float64(total) - mean * cp.float64(right))
    return excess * excess * (cp.float32(weight) / (cp.float32(weight - right) * cp.float32(right)))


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
def found_at(found: DeviceArray, record: Scalar) -> Scalar:
    """A level's records are consecutive, so they can go round `found`."""
    return cp.int32(cp.uint32(record) % cp.uint32(len(found)))


@jit.rawkernel(device=True)
def report(
    found: DeviceArray,
    record: Scalar,
    group: Scalar,
    spare: Scalar,
    score: Scalar,
    feature: Scalar,
    cut: Scalar,
) -> None:
    """Record a group's best split: rows whose value is above `cut` go right."""
    slot, wide_score = found_at(found, record), cp.float64(score)
    if spare:
        wide_score = SPARE - wide_score if score >= 0 else cp.float64(NOTHING)
    found[slot, group, at.SCORE] = wide_score
    found[slot, group, at.ON_FEATURE] = feature
    found[slot, group, at.CUT] = cut
