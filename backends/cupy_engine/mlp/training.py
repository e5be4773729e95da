"""Adam's epochs, replayed from a CUDA graph: from Python, launching a step takes longer than it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import cupy as cp
import numpy as np

from backends.cupy_engine.estimator import DeviceArray
from backends.cupy_engine.launching import recorded
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.mlp import kernels
from backends.cupy_engine.mlp.network import Network
from backends.cupy_engine.products.slices import WARPS
from backends.cupy_engine.warp import WARP, blocks_for

MOST_GRAPH_STEPS = 32  # recording a step costs as much as running several
BYTES_A_PARAMETER = 32  # itself, two moments, three links and a float64 penalty


@dataclass(frozen=True)
class Recipe:
    activation: str
    loss: int
    batch: int
    shuffle: bool
    alpha: float
    learning_rate: float
    beta_1: float
    beta_2: float
    epsilon: float


def require_memory(network: Network, batch: int, rows: int) -> None:
    needed = BYTES_A_PARAMETER * network.parameters + 8 * batch * network.units + 8 * rows
    chunk_size(1, needed, f"an MLP of {network.parameters:,} parameters in batches of {batch:,}")


def epochs(
    x: DeviceArray,
    targets: DeviceArray,
    network: Network,
    parameters: DeviceArray,
    recipe: Recipe,
    random: np.random.RandomState,
) -> Iterator[float]:
    """Train `parameters` in place, an epoch for each loss that is asked for."""
    rows, batch = len(x), recipe.batch
    steps = blocks_for(rows, batch)
    replays = blocks_for(steps, MOST_GRAPH_STEPS)
    order, rates = cp.empty(rows, cp.int32), cp.empty(steps, cp.float32)
    clock = cp.empty(2, cp.int32)
    units = cp.ones((batch, network.units), cp.float32)
    errors = cp.empty_like(units)
    moments = cp.zeros((2, len(parameters)), cp.float32)
    costs = cp.empty(batch + len(parameters))  # the rows' losses, then the penalties
    activation = kernels.ACTIVATIONS.index(recipe.activation)
    settings = map(cp.float32, (recipe.alpha, recipe.beta_1, recipe.beta_2, recipe.epsilon))
    layers, links = cp.asarray(network.layers()), cp.asarray(network.links())
    model = (layers, parameters, activation, recipe.loss)
    forth = (x, targets, order, clock, *model, units, errors, costs[:batch])
    back = (units, errors, links, rows, clock, rates, *settings, parameters, moments, costs[batch:])

    def take_steps() -> None:
        for _ in range(blocks_for(steps, replays)):
            kernels.propagate((batch,), (kernels.ROW_THREADS,), forth)
            kernels.update((blocks_for(len(parameters), WARP),), (WARPS * WARP,), back)

    replay = recorded(take_steps)

    def shuffled(before: DeviceArray) -> DeviceArray:
        return before[random.permutation(rows)] if recipe.shuffle else before

    next_order = shuffled(np.arange(rows, dtype=np.int32))
    for done in count(step=steps):
        t = np.arange(done + 1, done + steps + 1)
        corrections = np.sqrt(1 - recipe.beta_2**t) / (1 - recipe.beta_1**t)
        rates.set((recipe.learning_rate * corrections).astype(np.float32))
        order.set(next_order)
        clock.fill(0)
        costs.fill(0)
        for _ in range(replays):
            replay()
        next_order = shuffled(next_order)  # while the GPU works
        yield float(costs.get().sum()) / rows
