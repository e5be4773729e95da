"""The estimators. With the same seed they start and shuffle as scikit-learn's do."""

import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar, Self

import cupy as cp
import numpy as np
from sklearn.exceptions import ConvergenceWarning

from backends.cupy_engine.estimator import DeviceArray, Estimator
from backends.cupy_engine.memory import chunk_size
from backends.cupy_engine.mlp import kernels
from backends.cupy_engine.mlp.network import Network
from backends.cupy_engine.mlp.training import Recipe, epochs, require_memory
from backends.cupy_engine.products.classes import ScoringClassifier, class_counts
from backends.cupy_engine.products.rows import RowSums

AUTO_BATCH = 200


@dataclass(kw_only=True)
class Perceptron(Estimator):
    choices: ClassVar[Mapping[str, Collection[Any]]] = {
        "activation": kernels.ACTIVATIONS,
        "solver": ("adam",),
    }

    hidden_layer_sizes: Sequence[int] | int = (100,)
    activation: str = "relu"
    solver: str = "adam"
    alpha: float = 1e-4
    batch_size: int | str = "auto"
    learning_rate_init: float = 1e-3
    max_iter: int = 200
    shuffle: bool = True
    random_state: int | None = None
    tol: float = 1e-4
    beta_1: float = 0.9
    beta_2: float = 0.999
    epsilon: float = 1e-8
    n_iter_no_change: int = 10

    def _train(self, x: DeviceArray, targets: DeviceArray, outputs: int, loss: int) -> Any:
        """Keep the hidden layers; return the last one's weights, with its bias as one more row."""
        hidden = [int(size) for size in np.atleast_1d(self.hidden_layer_sizes)]
        if any(size < 1 for size in hidden):
            raise ValueError(f"hidden_layer_sizes must be above 0, not {self.hidden_layer_sizes}")
        network = Network((x.shape[1], *hidden, outputs))
        batch = min(len(x), AUTO_BATCH if self.batch_size == "auto" else int(self.batch_size))
        require_memory(network, batch, len(x))
        adam = (self.alpha, self.learning_rate_init, self.beta_1, self.beta_2, self.epsilon)
        recipe = Recipe(self.activation, loss, batch, self.shuffle, *adam)
        random = np.random.RandomState(self.random_state)
        parameters = cp.asarray(network.initial(self.activation, random))
        self._run_until_settled(epochs(x, targets, network, parameters, recipe, random))
        trained = parameters.get()
        if not np.isfinite(trained).all():
            raise ValueError("the MLP's weights overflowed: scale the input or lower the rate")
        *inner, last = network.matrices(trained)
        self._layers = [RowSums.upload(matrix[:-1], matrix[-1]) for matrix in inner]
        return last

    def _run_until_settled(self, losses: Iterator[float]) -> None:
        self.loss_curve_: list[float] = []
        best, idle = np.inf, 0
        for loss in islice(losses, self.max_iter):
            self.loss_curve_.append(loss)
            idle = 0 if loss <= best - self.tol else idle + 1
            best = min(best, loss)
            if idle > self.n_iter_no_change:
                break
        else:
            message = f"the MLP did not converge in max_iter={self.max_iter} epochs"
            warnings.warn(ConvergenceWarning(message), stacklevel=4)
        self.n_iter_ = len(self.loss_curve_)

    def _forward(self, x: DeviceArray, dtype: Any) -> DeviceArray:
        widths = [layer.table.shape[1] for layer in self._layers]
        out = cp.empty((len(x), widths[-1]), dtype)
        rows = chunk_size(len(x), 16 * max(widths), "one row of the MLP")
        for start in range(0, len(x), rows):
            units = x[start : start + rows]
            for layer in self._layers[:-1]:
                units = layer(units, cp.float32)
                kernels.activate_all(units, self.activation)
            out[start : start + rows] = self._layers[-1](units, dtype)
        return out


@dataclass(kw_only=True)
class MLPClassifier(Perceptron, ScoringClassifier):
    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        present = class_counts(y) > 0
        seen = np.flatnonzero(present)
        targets = cp.asarray((present.cumsum() - 1).astype(np.float32))[y]
        scored = seen[1:] if len(seen) == 2 else seen  # of two classes, the first scores zero
        loss = kernels.BINARY_LOG_LOSS if len(seen) == 2 else kernels.LOG_LOSS
        last = self._train(x, targets, len(scored), loss)
        table = np.zeros((len(last), len(present)))
        table[:, scored] = last
        table[-1, ~present] = -np.inf
        self._layers.append(RowSums.upload(table[:-1], table[-1]))
        return self

    def scores(self, x: DeviceArray) -> DeviceArray:
        return self._forward(x, cp.float64)


@dataclass(kw_only=True)
class MLPRegressor(Perceptron):
    def fit(self, x: DeviceArray, y: DeviceArray) -> Self:
        last = self._train(x, y.astype(cp.float32, copy=False), 1, kernels.SQUARED_ERROR)
        self._layers.append(RowSums.upload(last[:-1], last[-1]))
        return self

    def predict(self, x: DeviceArray) -> DeviceArray:
        return self._forward(x, cp.float32).reshape(-1)
