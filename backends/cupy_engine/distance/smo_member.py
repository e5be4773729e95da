"""The weight of one member of a working set, as a tuple that stays in registers for a round."""

from typing import TypeAlias

import cupy as cp
from cupyx import jit

from backends.cupy_engine.distance.working_set import DOWN, UP
from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.tuples import Values
from backends.cupy_engine.warp import Scalar

Member: TypeAlias = Values
# The first four are float64. RISE and FALL are float32, to add to a score: 0 if the weight may
# move that way, else minus infinity.
WEIGHT, DIRECTION, LOWER, UPPER, RISE, FALL = range(6)


@jit.rawkernel(device=True)
def _member(weight: Scalar, direction: Scalar, lower: Scalar, upper: Scalar) -> Member:
    barred = cp.float32(-cp.inf)
    rise, fall = 0.0 if weight < upper else barred, 0.0 if weight > lower else barred
    return weight, direction, lower, upper, rise, fall


@jit.rawkernel(device=True)
def load_member(
    members: DeviceArray,
    place: Scalar,
    gradient: DeviceArray,
    top: Scalar,
    weights: DeviceArray,
    bounds: DeviceArray,
) -> tuple[Scalar, Scalar, Member]:
    """Its variable, its gradient less `top`, and itself. An empty place has variable -1."""
    variable = members[place] if place < len(members) else -1
    slope, weight, bound = 0.0, cp.float64(0), cp.float64(0)
    if variable >= 0:
        slope, weight, bound = gradient[variable] - top, weights[variable], bounds[variable]
    return variable, slope, _member(weight, cp.float64(0), min(bound, 0), max(bound, 0))


@jit.rawkernel(device=True)
def save_member(member: Member, variable: Scalar, weights: DeviceArray, moves: DeviceArray) -> None:
    if variable >= 0:
        weights[variable] = member[WEIGHT]
        moves[variable] = UP * cp.int32(member[RISE] == 0) + DOWN * cp.int32(member[FALL] == 0)


@jit.rawkernel(device=True)
def turned(member: Member, carry: Scalar, place: Scalar, i: Scalar, j: Scalar) -> Member:
    """With the direction that raises i, lowers j and keeps `carry` of the last one."""
    push = cp.float64(1) if place == i else (cp.float64(-1) if place == j else cp.float64(0))
    direction = member[DIRECTION] * carry + push
    return member[WEIGHT], direction, member[LOWER], member[UPPER], member[RISE], member[FALL]


@jit.rawkernel(device=True)
def _bound_ahead(member: Member) -> Scalar:
    return member[UPPER] if member[DIRECTION] > 0 else member[LOWER]


@jit.rawkernel(device=True)
def meets_bound(member: Member, length: Scalar) -> Scalar:
    room = cp.absolute(_bound_ahead(member) - member[WEIGHT])
    return (member[DIRECTION] != 0) & (length * cp.absolute(member[DIRECTION]) >= room)


@jit.rawkernel(device=True)
def reach_of(member: Member, length: Scalar) -> Scalar:
    """The length of step at which it meets a bound; infinite if that is beyond `length`."""
    if not meets_bound(member, length):
        return cp.float64(cp.inf)
    room, speed = _bound_ahead(member) - member[WEIGHT], member[DIRECTION]
    if cp.absolute(speed) == 1:  # the usual case, without a float64 division
        return room * speed
    return room / speed


@jit.rawkernel(device=True)
def moved(member: Member, length: Scalar, reach: Scalar) -> Member:
    """After a step; exactly on its bound if the step was as long as its `reach`."""
    along = member[WEIGHT] + length * member[DIRECTION]
    weight = _bound_ahead(member) if reach <= length else along
    return _member(weight, member[DIRECTION], member[LOWER], member[UPPER])
