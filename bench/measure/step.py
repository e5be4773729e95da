"""A preprocessing step that runs on an engine, and is timed as a model is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from scipy import sparse

from backends.engines import EngineSpec, next_for_steps, select_engine
from backends.interface import Request, Shape
from backends.models import STEPS
from bench.measure.clock import Clock
from bench.measure.layout import arrange
from bench.measure.warm_up import COMPILE_TIMEOUT_S, paid_for_setup, warm_up
from bench.records.schema import Timed
from bench.workers.tasks import Deadline

Action: TypeAlias = Callable[..., Sequence[Any]]

# Every case of a fold waits for its preparation, which a timeout meant for one must not cut short.
PREPARATION_TIMEOUTS = 5
MIN_PREPARATION_TIMEOUT_S = 30


def step_deadline(engines: Sequence[EngineSpec], timeout_s: float) -> Deadline:
    """From the timeout of one case. A step that hangs on a GPU goes to the next engine."""
    if next_for_steps(engines) is engines[-1]:
        return Deadline(max(PREPARATION_TIMEOUTS * timeout_s, MIN_PREPARATION_TIMEOUT_S))
    return Deadline(max(timeout_s, COMPILE_TIMEOUT_S))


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
        return self.engine.estimator(self._request.with_params(params))

    def warm_up(self, action: Action, *arrays: Any) -> None:
        def run_on(rows: int) -> None:
            self._sample(action, [array[:rows] for array in arrays])

        warm_up(self.engine, self._request, run_on)

    def time(self, action: Action, *arrays: Any) -> tuple[list[Any], Timed]:
        """The arrays that `action` returns, on the host, and the time that they took."""
        counts = self.engine.setup_counts()
        results, timed = self._sample(action, arrays)
        if paid_for_setup(self.engine, counts, timed.seconds):
            results, timed = self._sample(action, arrays)
        return results, timed

    def _sample(self, action: Action, arrays: Sequence[Any]) -> tuple[list[Any], Timed]:
        engine, clock = self.engine, Clock(self.engine.synchronise)
        layout = engine.layout(self._request)
        arranged = [arrange(array, layout) if array.ndim == 2 else array for array in arrays]
        moved, upload_s = clock.time(lambda: [engine.to_device(array) for array in arranged])
        on_device, seconds = clock.time(action, *moved)
        results, download_s = clock.time(lambda: [engine.to_host(array) for array in on_device])
        transfer_s = upload_s + download_s if engine.backend == "gpu" else 0
        return results, Timed(engine.name, seconds, transfer_s, self.note)
