"""How a network lies in flat arrays, so that the kernels serve any depth.

A row's units lie layer after layer, each layer followed by a constant 1. A layer's parameters
are a row for each of its units: the weights of the layer before, then the bias.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Network:
    sizes: tuple[int, ...]  # of the input, the hidden layers and the output

    @property
    def units(self) -> int:
        return sum(self.sizes) + len(self.sizes)

    @property
    def parameters(self) -> int:
        return sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(self.sizes))

    def layers(self) -> NDArray[np.int32]:
        """For each layer: its size, its first unit, and the first parameter that leads out."""
        sizes = np.array(self.sizes)
        first_units = np.cumsum([0, *(sizes[:-1] + 1)])
        first_parameters = np.cumsum([0, *((sizes[:-1] + 1) * sizes[1:])])
        return np.column_stack([sizes, first_units, first_parameters]).astype(np.int32)

    def links(self) -> NDArray[np.int32]:
        """Three rows: the unit each parameter reads, the unit it feeds, and 1 for a weight."""
        parts = []
        for (fan_in, before, _), (fan_out, after, _) in pairwise(self.layers()):
            fed, read = np.indices((fan_out, fan_in + 1)).reshape(2, -1)
            parts.append(np.stack([before + read, after + fed, read < fan_in]))
        return np.hstack(parts).astype(np.int32)

    def initial(self, activation: str, random: np.random.RandomState) -> NDArray[np.float32]:
        """Glorot's uniform start, drawn in scikit-learn's order."""
        parts = []
        for fan_in, fan_out in pairwise(self.sizes):
            bound = np.sqrt((2 if activation == "logistic" else 6) / (fan_in + fan_out))
            parts.append(random.uniform(-bound, bound, (fan_in + 1, fan_out)).T.ravel())
        return np.concatenate(parts).astype(np.float32)

    def matrices(self, parameters: NDArray[Any]) -> list[NDArray[Any]]:
        """Each layer's weights, inputs by outputs, with the bias as one more row."""
        parts = np.split(parameters, self.layers()[1:-1, 2])
        return [part.reshape(size, -1).T for part, size in zip(parts, self.sizes[1:], strict=True)]
