"""A preparation step that runs on an engine, and is timed as a model is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from scipy import sparse

from backends import registry
from backends.interface import Request, Shape
from backends.registry import EngineSource
from bench.runs.records import Timed
from bench.timing.clock import Clock
from bench.timing.layout import arrange
from bench.timing.warm_up import warm_up

T = TypeVar("T")


class Step:
    """The first of `engines` that takes the step runs it. Actions get their arrays moved there."""

    def __init__(
        self,
        engines: Sequence[EngineSource],
        name: str,
        params: Mapping[str, Any],
        x: Any,
        seed: int = 0,
    ) -> None:
        shape = Shape(x.shape[0], x.shape[1], sparse=sparse.issparse(x))
        self._request = Request(name, "regression", params, shape, seed)
        self.engine, _ = registry.first_willing(engines, self._request)

    def estimator(self, **params: Any) -> Any:
        settings = {**self._request.params, **params}
        return self.engine.estimator(replace(self._request, params=settings))

    def warm_up(self, action: Callable[..., object], *arrays: Any) -> None:
        if self.engine.backend == "gpu":  # on a CPU it would cost more than it hides
            warm_up(
                self.engine, self._request, lambda n: action(*self._move(a[:n] for a in arrays))
            )

    def time(self, action: Callable[..., T], *arrays: Any) -> tuple[T, Timed]:
        clock, moved = Clock(self.engine.synchronise), self._move(arrays)
        compiled = self.engine.compilations()
        result, seconds = clock.time(action, *moved)
        if self.engine.compilations() != compiled:
            result, seconds = clock.time(action, *moved)
        return result, Timed(engine=self.engine.name, seconds=seconds)

    def _move(self, arrays: Any) -> list[Any]:
        layout = self.engine.layout(self._request)
        return [self.engine.to_device(arrange(a, layout) if a.ndim == 2 else a) for a in arrays]
