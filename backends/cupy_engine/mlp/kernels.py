"""A step of Adam in two kernels: back-propagation a block to a row, then the update.

Both find their batch from `clock`, so one recorded CUDA graph serves every step. Each reads one
of its two cells and writes the other. Steps past the end of the epoch do nothing.
"""

import cupy as cp
from cupyx import jit

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.products.slices import WARPS, sum_over_warps
from backends.cupy_engine.warp import (
    ALL_LANES,
    WARP,
    Scalar,
    blocks_for,
    grid_index,
    lane_index,
    thread_index,
    warp_max,
    warp_sum,
)

ACTIVATIONS = ("identity", "relu", "tanh", "logistic")
IDENTITY, RELU, TANH, LOGISTIC = range(4)
SQUARED_ERROR, BINARY_LOG_LOSS, LOG_LOSS = range(3)
TEAM = 8  # lanes that share one unit's sum
ROW_THREADS = 512
LEAST_CHANCE = 2.0**-23  # scikit-learn clips probabilities here


@jit.rawkernel(device=True)
def _activate(value: Scalar, activation: Scalar) -> Scalar:
    if activation == RELU:
        return cp.float32(0) if value < 0 else value
    if activation == TANH:
        return cp.tanh(value)
    if activation == LOGISTIC:
        return cp.float32(1) / (cp.float32(1) + cp.exp(-value))
    return value


@jit.rawkernel()
def _activate_all(values: DeviceArray, activation: int) -> None:
    at = grid_index()
    if at < values.size:
        values[at] = _activate(values[at], activation)


def activate_all(units: DeviceArray, activation: str) -> None:
    arguments = (units.reshape(-1), ACTIVATIONS.index(activation))
    _activate_all((blocks_for(units.size, ROW_THREADS),), (ROW_THREADS,), arguments)


@jit.rawkernel(device=True)
def _slope(output: Scalar, activation: Scalar) -> Scalar:
    if activation == RELU:
        return cp.float32(output != 0)
    if activation == TANH:
        return cp.float32(1) - output * output
    if activation == LOGISTIC:
        return output * (cp.float32(1) - output)
    return cp.float32(1)


@jit.rawkernel(device=True)
def _team_dot(
    parameters: DeviceArray,
    start: Scalar,
    stride: Scalar,
    values: DeviceArray,
    first: Scalar,
    count: Scalar,
) -> Scalar:
    total = cp.float32(0)
    for base in range(thread_index() & (TEAM - 1), count, 8 * TEAM):
        for turn in jit.range(8, unroll=True):  # eight loads in flight: latency is the cost
            at = base + turn * TEAM
            weight = parameters[start + at * stride] if at < count else cp.float32(0)
            total += weight * (values[first + at] if at < count else cp.float32(0))
    for step in jit.range(3, unroll=True):
        total += jit.shfl_xor_sync(ALL_LANES, total, 1 << step)
    return total


@jit.rawkernel(device=True)
def _output_errors(
    units: DeviceArray,
    errors: DeviceArray,
    first: Scalar,
    count: Scalar,
    target: Scalar,
    loss: Scalar,
) -> Scalar:
    """For one warp: write the output layer's errors and return the row's loss."""
    if loss == LOG_LOSS:
        top, total = units[first], cp.float32(0)
        for k in range(lane_index(), count, WARP):
            top = max(top, units[first + k])
        top = warp_max(top)
        for k in range(lane_index(), count, WARP):
            total += cp.exp(units[first + k] - top)
        total = warp_sum(total)
        for k in range(lane_index(), count, WARP):
            hit = cp.float32(k == cp.int32(target))
            errors[first + k] = cp.exp(units[first + k] - top) / total - hit
        chance = cp.exp(units[first + cp.int32(target)] - top) / total
    else:
        output = units[first] if loss == SQUARED_ERROR else _activate(units[first], LOGISTIC)
        error = output - target
        if lane_index() == 0:
            errors[first] = error
        if loss == SQUARED_ERROR:
            return error * error * cp.float32(0.5)
        chance = cp.float32(1) - cp.absolute(error)
    return -cp.log(cp.float32(LEAST_CHANCE) if chance < LEAST_CHANCE else chance)


@jit.rawkernel()
def propagate(
    x: DeviceArray,
    targets: DeviceArray,
    order: DeviceArray,
    clock: DeviceArray,
    layers: DeviceArray,
    parameters: DeviceArray,
    activation: int,
    loss: int,
    all_units: DeviceArray,
    all_errors: DeviceArray,
    losses: DeviceArray,
) -> None:
    """Fill one row of `all_units` and `all_errors`, and add its loss to `losses`."""
    slot, thread, step = cp.int32(jit.blockIdx.x), thread_index(), clock[0]
    if slot == 0 and thread == 0:
        clock[1] = step
    place = cp.int64(step) * cp.int64(jit.gridDim.x) + slot
    if place >= order.size:
        return
    row, last = order[place], cp.int32(layers.shape[0]) - 1
    units, errors, target = all_units[slot], all_errors[slot], targets[row]
    team, leads = thread >> 3, thread & (TEAM - 1) == 0
    for j in range(thread, layers[0, 0], ROW_THREADS):
        units[j] = x[row, j]
    jit.syncthreads()
    for layer in range(last):
        width, before, start = layers[layer, 0] + 1, layers[layer, 1], layers[layer, 2]
        size, first = layers[layer + 1, 0], layers[layer + 1, 1]
        for base in range(0, size, ROW_THREADS // TEAM):
            unit = base + team
            count = width if unit < size else 0
            total = _team_dot(parameters, start + unit * width, 1, units, before, count)
            if leads and unit < size:
                units[first + unit] = total if layer + 1 == last else _activate(total, activation)
        jit.syncthreads()
    if thread < WARP:
        value = _output_errors(units, errors, layers[last, 1], layers[last, 0], target, loss)
        if thread == 0:
            jit.atomic_add(losses, slot, cp.float64(value))  # unlike +=, it waits for no load
    for layer in range(last - 1, 0, -1):
        size, first, start = layers[layer, 0], layers[layer, 1], layers[layer, 2]
        width, after = layers[layer + 1, 0], layers[layer + 1, 1]
        jit.syncthreads()
        for base in range(0, size, ROW_THREADS // TEAM):
            unit = base + team
            count = width if unit < size else 0
            total = _team_dot(parameters, start + unit, size + 1, errors, after, count)
            if leads and unit < size:
                errors[first + unit] = total * _slope(units[first + unit], activation)


@jit.rawkernel()
def update(
    units: DeviceArray,
    errors: DeviceArray,
    links: DeviceArray,
    rows: int,
    clock: DeviceArray,
    rates: DeviceArray,
    alpha: float,
    beta_1: float,
    beta_2: float,
    epsilon: float,
    parameters: DeviceArray,
    moments: DeviceArray,
    penalties: DeviceArray,
) -> None:
    """A lane to a parameter, the warps sharing the batch. Adds each penalty to `penalties`."""
    scratch = jit.shared_memory(cp.float32, WARPS * WARP)
    step, thread, batch = clock[1], thread_index(), cp.int32(units.shape[0])
    own = cp.int32(jit.blockIdx.x) * WARP + lane_index()
    p = min(own, cp.int32(parameters.size) - 1)
    read, fed, decay = links[0, p], links[1, p], alpha * cp.float32(links[2, p])
    value, mean, square = parameters[p], moments[0, p], moments[1, p]
    if step >= rates.size:
        return
    rate, count = rates[step], min(batch, rows - step * batch)
    total = cp.float32(0)
    for base in range(thread >> 5, count, 16 * WARPS):
        for turn in jit.range(16, unroll=True):
            slot = base + turn * WARPS
            error = errors[slot, fed] if slot < count else cp.float32(0)
            total += error * (units[slot, read] if slot < count else cp.float32(0))
    total = sum_over_warps(total, scratch)
    if thread < WARP and own == p:
        gradient = (total + decay * value) / cp.float32(count)
        mean = beta_1 * mean + (cp.float32(1) - beta_1) * gradient
        square = beta_2 * square + (cp.float32(1) - beta_2) * gradient * gradient
        parameters[p] = value - rate * mean / (cp.sqrt(square) + epsilon)
        moments[0, p], moments[1, p] = mean, square
        jit.atomic_add(penalties, p, cp.float64(decay * value * value) / 2)
        if p == 0:
            clock[0] = step + 1
