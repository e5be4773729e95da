"""A preprocessing step that runs on an engine, and is timed as a model is."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

from scipy import sparse

from backends.engines import EngineSpec, next_for_steps, select_engine
from backends.interface import Request, Shape
from backends.models import STEPS
from bench.measure.clock import Clock
from bench.measure.layout import arrange
from bench.measure.warm_up import COMPILE_TIMEOUT_S, paid_for_setup, warm_up
from bench.records.schema import Timed
from bench.workers.tasks import Deadline


def step_deadline(engines: Sequence[EngineSpec], timeout_s: float) -> Deadline:
    """A step that hangs on a GPU can go to the next engine. On the CPU there is none to go to."""
    is_last = next_for_steps(engines) is engines[-1]
    return Deadline(inf if is_last else max(timeout_s, COMPILE_TIMEOUT_S))


class Step:
    """The first of `engines` that takes the step runs it. Actions get their arrays moved there."""

    def __init__(
        self,
        engines: Sequence[EngineSpec],
        name: str,
        params: Mapping[str, Any],
        x: Any,
        seed: int = 0,
        threads: int = 1,
    ) -> None:
        shape = Shape(x.shape[0], x.shape[1], sparse=sparse.issparse(x))
        self._request = Request(STEPS[name], "regression", params, shape, seed, threads)
        selected = select_engine(engines, self._request)
        self.engine, self.note = selected.engine, "; ".join(selected.failures)

    def estimator(self, **params: Any) -> Any:
        settings = {**self._request.params, **params}
        return self.engine.estimator(replace(self._request, params=settings))

    def warm_up(self, action: Callable[..., object], *arrays: Any) -> None:
        def run_on(rows: int) -> None:
            action(*self._move(self._arranged([array[:rows] for array in arrays])))

        warm_up(self.engine, self._request, run_on)

    def time(self, action: Callable[..., Sequence[Any]], *arrays: Any) -> tuple[list[Any], Timed]:
        """The arrays that `action` returns, on the host, and the time that they took."""
        counts, arranged = self.engine.setup_counts(), self._arranged(arrays)
        results, timed = self._sample(action, arranged)
        if paid_for_setup(self.engine, counts, timed.seconds):
            results, timed = self._sample(action, arranged)
        return results, timed

    def _sample(
        self, action: Callable[..., Sequence[Any]], arrays: Sequence[Any]
    ) -> tuple[list[Any], Timed]:
        engine, clock = self.engine, Clock(self.engine.synchronise)
        moved, upload_s = clock.time(self._move, arrays)
        on_device, seconds = clock.time(action, *moved)
        results, download_s = clock.time(lambda: [engine.to_host(array) for array in on_device])
        transfer_s = upload_s + download_s if engine.backend == "gpu" else 0
        timed = Timed(engine=engine.name, seconds=seconds, transfer_s=transfer_s, note=self.note)
        return results, timed

    def _arranged(self, arrays: Sequence[Any]) -> list[Any]:
        layout = self.engine.layout(self._request)
        return [arrange(array, layout) if array.ndim == 2 else array for array in arrays]

    def _move(self, arrays: Sequence[Any]) -> list[Any]:
        return [self.engine.to_device(array) for array in arrays]
